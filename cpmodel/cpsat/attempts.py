"""Runs CP-SAT so that Ctrl-C works, and reads back only what it has established.

An attempt is one call of CP-SAT: a model and a set of parameters. Attempts run on other threads,
so that the calling thread stays free to take Ctrl-C and to print CP-SAT's log.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from threading import Event, Thread
from time import perf_counter, sleep
from typing import Any, TypeAlias

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters, protos
from cpmodel.errors import InputError
from cpmodel.result import Request


@dataclass(frozen=True, eq=False)
class Attempt:
    """One call of CP-SAT."""

    model: cp_model.CpModel
    parameters: Mapping[str, Any]
    # It is called with each solution, on CP-SAT's own thread, and stops the search by being true.
    is_enough: Callable[[Ints], bool] | None = None


@dataclass(frozen=True)
class Report:
    """What an attempt has established, on its way or at its end."""

    attempt: Attempt
    solution: Ints | None = None  # The value of every variable.
    inner_bound: int | None = None  # CP-SAT's own form of the bound; see `Objective.bound`.
    is_complete: bool = False  # Whether the search ran to its end.
    is_last: bool = True  # Whether this is the attempt's last report.
    response: Any = None  # CP-SAT's whole response, in the last report of an attempt that began.

    @property
    def is_infeasible(self) -> bool:
        """Whether the attempt proved that its model has no solution."""
        return self.is_complete and self.solution is None

    @property
    def branches(self) -> int:
        """The number of branches that the search took."""
        return int(self.response.num_branches) if self.response else 0


# What the threads send to the caller: a report, a line of the log, or an attempt that has ended.
Message: TypeAlias = Report | str | Future[Report]


@contextmanager
def running(
    attempts: Sequence[Attempt], request: Request, at_once: int = 1
) -> Iterator[Iterator[Report]]:
    """Make `attempts` in order, `at_once` at a time, and give their reports as they come.

    Each attempt reports at its end and, if the request has `on_solution`, at each solution too.
    Leaving the `with` block stops any that are still running.
    """
    messages: SimpleQueue[Message] = SimpleQueue()
    solvers = [parameters.new_solver(attempt.parameters) for attempt in attempts]
    pool = ThreadPoolExecutor(at_once, thread_name_prefix="cpmodel-cpsat")
    futures: list[Future[Report]] = []
    try:
        for attempt, solver in zip(attempts, solvers, strict=True):
            if solver.parameters.log_search_progress and solver.parameters.log_to_stdout:
                # CP-SAT would write to the process's output, which a notebook does not show.
                solver.parameters.log_to_stdout = False
                solver.log_callback = messages.put
            callback = None
            if request.on_solution or attempt.is_enough:
                callback = _SolutionCallback(attempt, messages.put)
            future = pool.submit(_solve, attempt, solver, request.deadline, callback)
            futures.append(future)
            future.add_done_callback(messages.put)
        yield _reports(messages, len(attempts))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        if not all(future.done() for future in futures):
            stopped = Event()
            Thread(target=_stop, args=(solvers, futures, stopped), daemon=True).start()
            # CP-SAT cannot be stopped while it loads a huge model. It then ends in the background.
            stopped.wait(0.5)


def run_alone(attempt: Attempt, deadline: float) -> Report:
    """Make one attempt, and return its last report."""
    with running([attempt], Request(deadline)) as reports:
        return list(reports)[-1]


def presolved_domains(model: cp_model.CpModel, deadline: float) -> list[tuple[int, int]]:
    """The least and the greatest value that presolve leaves each variable; [] if time ran out."""
    copy = model.clone()
    protos.clear_objective(copy)
    report = run_alone(Attempt(copy, parameters.PRESOLVE_ONLY), deadline)
    variables = report.response.tightened_variables if report.response else []
    return [(min(variable.domain), max(variable.domain)) for variable in variables]


def _reports(messages: SimpleQueue[Message], unfinished: int) -> Iterator[Report]:
    while unfinished:
        try:
            message = messages.get(timeout=0.1)  # An endless wait ignores Ctrl-C on Windows.
        except Empty:
            continue
        if isinstance(message, str):
            print(message)
        elif isinstance(message, Report):
            yield message
        else:
            unfinished -= 1
            yield message.result()


class _SolutionCallback(cp_model.CpSolverSolutionCallback):
    def __init__(self, attempt: Attempt, send: Callable[[Report], None]) -> None:
        super().__init__()
        self._attempt = attempt
        self._send = send

    def on_solution_callback(self) -> None:
        report = _read_response(self._attempt, self.response_proto, has_solution=True)
        assert report.solution is not None
        if self._attempt.is_enough is None:
            self._send(replace(report, is_complete=False, is_last=False, response=None))
        elif self._attempt.is_enough(report.solution):
            self.stop_search()


def _solve(
    attempt: Attempt, solver: cp_model.CpSolver, deadline: float, callback: _SolutionCallback | None
) -> Report:
    seconds_left = deadline - perf_counter()
    if seconds_left <= 0:
        return Report(attempt)
    solver.parameters.max_time_in_seconds = min(seconds_left, solver.parameters.max_time_in_seconds)
    status = solver.solve(attempt.model, callback)
    if status == cp_model.MODEL_INVALID:
        raise InputError(f"CP-SAT rejects the model or a parameter: {solver.solution_info()}")
    has_solution = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return _read_response(attempt, solver.response_proto, has_solution)


def _read_response(attempt: Attempt, response: Any, has_solution: bool) -> Report:
    # Without a solution, CP-SAT's values are garbage and its bound can be a false 0.
    solution = inner_bound = None
    if has_solution:
        solution = np.fromiter(response.solution, np.int64, len(response.solution))
    if attempt.parameters.get("fix_variables_to_their_hinted_value"):
        # Whatever CP-SAT proved is true only of the hint.
        return Report(attempt, solution, response=response)
    # OPTIMAL may mean "within the gap limit", so only the bound counts as proof of an optimum.
    if has_solution and attempt.model.has_objective():
        inner_bound = response.inner_objective_lower_bound
    is_complete = response.status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return Report(attempt, solution, inner_bound, is_complete, response=response)


def _stop(solvers: list[cp_model.CpSolver], futures: list[Future[Report]], stopped: Event) -> None:
    # A request to stop is lost if it comes before the solve begins, so keep asking.
    while not all(future.done() for future in futures):
        for solver in solvers:
            solver.stop_search()
        sleep(0.001)
    stopped.set()
