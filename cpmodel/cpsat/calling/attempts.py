"""Runs CP-SAT so that Ctrl-C works, and reads back only what it has established.

An attempt is one call of CP-SAT: a model and a set of parameters. Attempts run on other threads,
so that the calling thread stays free to take Ctrl-C and to print CP-SAT's log.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import chain
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from time import sleep
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters, protos
from cpmodel.errors import InputError
from cpmodel.result import STATISTICS, Request
from cpmodel.stopping.deadline import NO_DEADLINE, Deadline
from cpmodel.stopping.waiting import MOMENT


@dataclass(frozen=True, eq=False)
class Attempt:
    """One call of CP-SAT."""

    model: cp_model.CpModel
    parameters: Mapping[str, Any]
    # It is called with each solution, on CP-SAT's own thread, and stops the search by being true.
    is_enough: Callable[[Ints], bool] | None = None
    allows_tuning: bool = True  # Whether the model has only `parameters.TUNED_KINDS`.

    def new_solver(self, request: Request) -> cp_model.CpSolver:
        ours = self.parameters if self.allows_tuning else parameters.without_tuning(self.parameters)
        return parameters.new_solver(ours, request.parameters)


@dataclass(frozen=True)
class Report:
    """What an attempt has established, on its way or at its end."""

    attempt: Attempt
    solution: Ints | None = None  # The value of every variable.
    inner_bound: int | None = None  # CP-SAT's lower bound on the sum that it minimises.
    is_complete: bool = False  # Whether the search ran to its end.
    is_last: bool = True  # Whether this is the attempt's last report.
    response: Any = None  # CP-SAT's whole response, in the last report of an attempt that began.

    @property
    def is_empty(self) -> bool:
        """Whether it says only that the attempt is still at work."""
        return not self.is_last and self.solution is None and self.inner_bound is None

    @property
    def is_infeasible(self) -> bool:
        """Whether the attempt proved that its model has no solution."""
        return self.is_complete and self.solution is None


class _LogLine(NamedTuple):
    attempt: Attempt
    text: str


# What the threads send to the caller: a report, a line of the log, or an attempt that has ended.
Message: TypeAlias = Report | _LogLine | Future[Report]

# CP-SAT stops within moments, except while it loads a huge model. It then ends in the background.
SECONDS_TO_STOP = 0.3
SECONDS_TO_READ_A_VALUE = 1e-6  # CP-SAT must stop in time for its solution to be read.
_ADDING_UP = Lock()  # Two attempts may end at once.


@contextmanager
def running(
    attempts: Sequence[Attempt], request: Request, at_once: int = 1, waits: bool = True
) -> Iterator[Iterator[Report]]:
    """Make `attempts` in order, `at_once` at a time, and give their reports as they come.

    The user's own parameters, from `request`, go on top of those of every attempt. Each attempt
    reports at its end and, if the request is watched, at each improvement too. Leaving the `with`
    block stops any attempts that are still running. After Ctrl-C, it raises KeyboardInterrupt in
    whatever way the block is left. Unless it `waits`, an empty report says that there is no news.
    """
    race = _Race(attempts, request, at_once)
    try:
        race.start()
        yield race.reports(waits)
    finally:
        race.stop()
        if race.interrupt:
            raise race.interrupt


class _Race:
    """Attempts that run on other threads, and the messages that they send to this one."""

    def __init__(self, attempts: Sequence[Attempt], request: Request, at_once: int) -> None:
        self._request = request
        self._at_once = at_once
        self._solvers = {attempt: attempt.new_solver(request) for attempt in attempts}
        self._pool = ThreadPoolExecutor(at_once, thread_name_prefix="cpmodel-cpsat")
        self._futures: list[Future[Report]] = []
        self._messages: SimpleQueue[Message] = SimpleQueue()
        self._stopper: Thread | None = None
        self.interrupt: KeyboardInterrupt | None = None
        # Logs that ran into each other could not be read, so all but the first are held back.
        self._held_logs: dict[Attempt, list[str]] = {attempt: [] for attempt in attempts[1:]}

    def start(self) -> None:
        for attempt in self._solvers:
            future = self._pool.submit(self._solve, attempt)
            self._futures.append(future)
            future.add_done_callback(self._messages.put)

    def reports(self, waits: bool) -> Iterator[Report]:
        """On Ctrl-C this stops the attempts, and gives what they had found before it raises."""
        unfinished = list(self._solvers)
        deadline, give_up = self._request.deadline, NO_DEADLINE
        try:
            while unfinished and not (give_up.has_passed() and self._messages.empty()):
                if deadline.has_passed():  # Another thread may have ended it early.
                    give_up = deadline.ending_in(min(give_up.remaining(), SECONDS_TO_STOP))
                    for solver in self._solvers.values():
                        solver.stop_search()
                try:
                    report = self._take(self._messages.get(timeout=MOMENT if waits else 0))
                except Empty:
                    report = None if waits else Report(unfinished[0], is_last=False)
                if report:
                    if report.is_last:
                        unfinished.remove(report.attempt)
                    yield report
        except KeyboardInterrupt as interrupt:
            self.interrupt = interrupt
            self._halt()
            yield from self._remaining_reports()
            raise
        yield from map(Report, unfinished)  # These overran the time limit, and are left behind.

    def stop(self) -> None:
        self._halt()
        with suppress(InputError):
            self._remaining_reports()  # This prints the end of the log.
        for line in chain.from_iterable(self._held_logs.values()):
            print(line)

    def _take(self, message: Message) -> Report | None:
        if isinstance(message, Report):
            return message
        if isinstance(message, Future):
            return None if message.cancelled() else message.result()
        if message.attempt in self._held_logs:
            self._held_logs[message.attempt].append(message.text)
        else:
            print(message.text + "\n", end="")  # In one piece, so that no display runs into it.
        return None

    def _remaining_reports(self) -> list[Report]:
        messages = [self._messages.get() for _ in range(self._messages.qsize())]
        return list(filter(None, map(self._take, messages)))

    def _halt(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        if self._stopper is None and not all(future.done() for future in self._futures):
            self._stopper = Thread(target=self._ask_to_stop, daemon=True)
            self._stopper.start()
            if self._request.deadline.remaining() > -SECONDS_TO_STOP:
                self._stopper.join(SECONDS_TO_STOP)

    def _ask_to_stop(self) -> None:
        # A request to stop is lost if it comes before the solve begins, so keep asking.
        while not all(future.done() for future in self._futures):
            for solver in self._solvers.values():
                solver.stop_search()
            sleep(0.001)
        self._pool.shutdown()  # This waits until the last reports have been sent.

    # What follows runs on the other threads.

    def _solve(self, attempt: Attempt) -> Report:
        solver = self._solvers[attempt]
        if not self._set_limits(attempt, solver):
            return Report(attempt)
        send = self._messages.put
        if solver.parameters.log_search_progress and solver.parameters.log_to_stdout:
            # CP-SAT would write to the process's output, which a notebook does not show.
            solver.parameters.log_to_stdout = False
            solver.log_callback = lambda text: send(_LogLine(attempt, text))
        proves = not solver.parameters.fix_variables_to_their_hinted_value
        callback = None
        if self._request.is_watched or attempt.is_enough:
            callback = _SolutionCallback(attempt, proves, send)
        if self._request.is_watched and proves and attempt.model.has_objective():
            solver.best_bound_callback = lambda bound: send(
                Report(attempt, None, protos.inner_bound(attempt.model, bound), is_last=False)
            )

        model = attempt.model
        if not attempt.allows_tuning:
            model = protos.with_safe_reservoirs(model)
        status = solver.solve(model, callback)
        if status == cp_model.MODEL_INVALID:
            raise InputError(f"CP-SAT rejects the model or a parameter: {solver.solution_info()}")
        with _ADDING_UP:
            for name, field in STATISTICS.items():
                self._request.statistics[name] += getattr(solver.response_proto, field)
        has_solution = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
        return _read_response(attempt, solver.response_proto, has_solution, proves)

    def _set_limits(self, attempt: Attempt, solver: cp_model.CpSolver) -> bool:
        """Give an attempt its share of what is left of each limit; false if one is used up."""
        request = self._request
        seconds = request.deadline.remaining()
        seconds -= protos.variable_count(attempt.model) * SECONDS_TO_READ_A_VALUE
        solver.parameters.max_time_in_seconds = max(0, seconds)
        for limit in parameters.SHARED_LIMITS.keys() & request.parameters.keys():
            spent = request.statistics[parameters.SHARED_LIMITS[limit]]
            left = request.parameters[limit] - spent
            if left <= 0 and spent:
                return False
            share = min(left / self._at_once, attempt.parameters.get(limit, math.inf))
            if limit == "max_number_of_conflicts":
                share = min(math.ceil(share), cp_model.INT_MAX)
            setattr(solver.parameters, limit, share)
        return True


def run_alone(attempt: Attempt, request: Request) -> Report:
    """Make one attempt, and return its last report."""
    with running([attempt], request) as reports:
        return list(reports)[-1]


def propagated_domains(model: cp_model.CpModel, deadline: Deadline) -> list[tuple[int, int]]:
    """The least and the greatest value that propagation leaves each variable; [] if time is up."""
    copy = model.clone()
    protos.clear_objective(copy)
    # Leaving constraints out only widens the domains, and these kinds are safe without presolve.
    for index in protos.constraints_not_of(copy, parameters.PROPAGATED_KINDS):
        protos.remove_constraint(copy, index)
    report = run_alone(Attempt(copy, parameters.PROPAGATION_ONLY), Request(deadline))
    variables = report.response.tightened_variables if report.response else []
    domains = [(min(variable.domain), max(variable.domain)) for variable in variables]
    return domains[: protos.variable_count(model)]


def narrow_the_helpers(model: cp_model.CpModel, squares: int, deadline: Deadline) -> None:
    """Shrink the domain of each variable after the first `squares` to what propagation leaves."""
    if protos.variable_count(model) > squares:
        for index, domain in enumerate(propagated_domains(model, deadline)[squares:], squares):
            protos.narrow(model, index, *domain)


class _SolutionCallback(cp_model.CpSolverSolutionCallback):
    def __init__(self, attempt: Attempt, proves: bool, send: Callable[[Report], None]) -> None:
        super().__init__()
        self._attempt = attempt
        self._proves = proves
        self._send = send

    def on_solution_callback(self) -> None:
        report = _read_response(self._attempt, self.response_proto, True, self._proves)
        assert report.solution is not None
        if self._attempt.is_enough is None:
            self._send(replace(report, is_complete=False, is_last=False, response=None))
        elif self._attempt.is_enough(report.solution):
            self.stop_search()


def _read_response(attempt: Attempt, response: Any, has_solution: bool, proves: bool) -> Report:
    # Without a solution, CP-SAT's values are garbage and its bound can be a false 0.
    solution = inner_bound = None
    if has_solution:
        solution = _values_in(response)[: protos.variable_count(attempt.model)]
    if not proves:  # With the variables fixed to a hint, what CP-SAT proved is true only of that.
        return Report(attempt, solution, response=response)
    # OPTIMAL may mean "within the gap limit", so only the bound counts as proof of an optimum.
    if has_solution and attempt.model.has_objective():
        inner_bound = response.inner_objective_lower_bound
    is_complete = response.status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return Report(attempt, solution, inner_bound, is_complete, response=response)


def _values_in(response: Any) -> Ints:
    """Parsing the response's text takes a quarter of the time of asking for each value."""
    text, field = str(response), "\nsolution: "
    if field not in text:  # The model has no variables.
        return np.empty(0, np.int64)
    lines = text[text.index(field) : text.index("\n", text.rindex(field) + 1)]
    return np.fromstring(lines.replace(field, " "), np.int64, sep=" ")
