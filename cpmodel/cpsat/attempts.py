"""Runs CP-SAT so that Ctrl-C works, and reads back only what it has established."""

from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import Empty, SimpleQueue
from threading import Event, Thread
from time import perf_counter, sleep
from typing import Any, NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat.parameters import DOMAINS, new_solver
from cpmodel.errors import InputError


class Attempt(NamedTuple):
    model: cp_model.CpModel
    parameters: Mapping[str, Any]
    # Sees each solution in CP-SAT's own thread, and says whether that is enough.
    on_solution: Callable[[Ints], bool] | None = None


class Report(NamedTuple):
    """What an attempt has established, on its way or at its end."""

    attempt: int
    solution: Ints | None = None  # The value of every variable.
    floor: int | None = None  # No solution has a lower total of the proto's integer objective.
    finished: bool = False  # The search ran to its end: without a solution, there is none.
    response: Any = None  # CP-SAT's own, at the end of an attempt that was begun.

    @property
    def branches(self) -> int:
        return int(self.response.num_branches) if self.response else 0


def run(
    attempts: Sequence[Attempt], deadline: float, threads: int = 1, every_solution: bool = False
) -> Generator[Report, None, None]:
    """Make `attempts` in order, `threads` at a time. Closing the generator stops the rest.

    They run off the calling thread, which stays free to take Ctrl-C and to print CP-SAT's log.
    """
    news: SimpleQueue[Report | str | Future[Report]] = SimpleQueue()
    solvers = [new_solver(attempt.parameters) for attempt in attempts]
    pool = ThreadPoolExecutor(threads, thread_name_prefix="cpmodel-cpsat")
    futures: list[Future[Report]] = []
    try:
        for index, (attempt, solver) in enumerate(zip(attempts, solvers, strict=True)):
            if solver.parameters.log_search_progress and solver.parameters.log_to_stdout:
                # CP-SAT writes to the process's output, which a notebook does not show.
                solver.parameters.log_to_stdout, solver.log_callback = False, news.put
            watcher = None
            if every_solution or attempt.on_solution:
                watcher = _Watcher(index, attempt, news.put if every_solution else None)
            futures.append(pool.submit(_solve, index, attempt, solver, deadline, watcher))
            futures[-1].add_done_callback(news.put)
        waiting = len(futures)
        while waiting:
            try:
                item = news.get(timeout=0.1)  # An endless wait ignores Ctrl-C on Windows.
            except Empty:
                continue
            if isinstance(item, str):
                print(item)
            else:
                waiting -= isinstance(item, Future)
                yield item.result() if isinstance(item, Future) else item
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        if not all(future.done() for future in futures):
            stopped = Event()
            Thread(target=_stop, args=(solvers, futures, stopped), daemon=True).start()
            # Loading a huge model cannot be stopped. It then winds down in the background.
            stopped.wait(0.5)


def domains(model: cp_model.CpModel, deadline: float) -> list[tuple[int, int]]:
    """The least and the most that presolve leaves each variable; none if it stopped early."""
    copy = model.clone()
    copy.clear_objective()  # type: ignore[no-untyped-call]
    [report] = run([Attempt(copy, DOMAINS)], deadline)
    variables = report.response.tightened_variables if report.response else []
    return [(min(variable.domain), max(variable.domain)) for variable in variables]


def narrow(model: cp_model.CpModel, index: int, least: int, most: int) -> None:
    domain = model.proto.variables[index].domain
    within = cp_model.Domain.from_flat_intervals(list(domain)).intersection_with(
        cp_model.Domain(least, most)
    )
    domain.clear()
    domain.extend(within.flattened_intervals())


class _Watcher(cp_model.CpSolverSolutionCallback):
    def __init__(self, index: int, attempt: Attempt, tell: Callable[[Report], None] | None) -> None:
        super().__init__()
        self._index, self._attempt, self._tell = index, attempt, tell

    def on_solution_callback(self) -> None:
        report = _read(self._index, self._attempt, self.response_proto, solved=True)
        if self._tell:
            self._tell(report._replace(finished=False, response=None))
        assert report.solution is not None
        if self._attempt.on_solution and self._attempt.on_solution(report.solution):
            self.stop_search()


def _solve(
    index: int,
    attempt: Attempt,
    solver: cp_model.CpSolver,
    deadline: float,
    watcher: _Watcher | None,
) -> Report:
    if (left := deadline - perf_counter()) <= 0:
        return Report(index)
    solver.parameters.max_time_in_seconds = min(left, solver.parameters.max_time_in_seconds)
    status = solver.solve(attempt.model, watcher)
    if status == cp_model.MODEL_INVALID:
        raise InputError(f"CP-SAT rejects the model or a parameter: {solver.solution_info()}")
    solved = status in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return _read(index, attempt, solver.response_proto, solved)


def _read(index: int, attempt: Attempt, response: Any, solved: bool) -> Report:
    """Without a solution, CP-SAT's values are garbage and its bound can be a false 0."""
    solution = np.fromiter(response.solution, np.int64, len(response.solution)) if solved else None
    if attempt.parameters.get("fix_variables_to_their_hinted_value"):
        return Report(index, solution, response=response)  # It proved things of the hint alone.
    # OPTIMAL may mean "within a gap", so only this bound is taken for proof of an objective.
    bounded = solved and attempt.model.proto.has_objective()
    floor = response.inner_objective_lower_bound if bounded else None
    finished = response.status in (cp_model.OPTIMAL, cp_model.INFEASIBLE)
    return Report(index, solution, floor, finished, response)


def _stop(solvers: list[cp_model.CpSolver], futures: list[Future[Report]], stopped: Event) -> None:
    # A request made before a solve begins is lost, so keep asking.
    while not all(future.done() for future in futures):
        for solver in solvers:
            solver.stop_search()
        sleep(0.001)
    stopped.set()
