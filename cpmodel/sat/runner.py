"""Runs CP-SAT so that Ctrl-C works, and reads back only what it has established."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from threading import Event, Thread
from time import perf_counter, sleep
from typing import Any, TypeVar

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.arrays import Ints
from cpmodel.errors import InputError

T = TypeVar("T")

# The LP relaxation is integral, so the aim is one root LP, whole and solved to the end.
ROOT_LP = {
    "linearization_level": 2,
    "add_lp_constraints_lazily": False,
    "root_lp_iterations": 10_000_000,
}
# Where that LP settles the matter, these cost more time and memory than they save.
NO_EXTRAS = {
    "cp_model_presolve": False,
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
    "use_sat_inprocessing": False,
    "cut_level": 0,
}


def new_solver(parameters: Mapping[str, Any]) -> cp_model.CpSolver:
    solver = cp_model.CpSolver()
    for name, value in parameters.items():
        if not hasattr(solver.parameters, name):
            raise InputError(f"CP-SAT has no parameter {name!r}")
        try:
            if isinstance(value, list | tuple):
                getattr(solver.parameters, name).extend(value)
            else:
                setattr(solver.parameters, name, value)
        except (AttributeError, TypeError):
            raise InputError(f"CP-SAT's parameter {name} cannot be {value!r}") from None
    # CP-SAT's own handler swallows Ctrl-C, and leaves the next one to kill the interpreter.
    solver.parameters.catch_sigint_signal = False
    return solver


def solve_until(
    solver: cp_model.CpSolver,
    model: cp_model.CpModel,
    deadline: float,
    callback: cp_model.CpSolverSolutionCallback | None = None,
) -> cp_model.CpSolverStatus:
    """Solve with the time that is left. Call it from a task of `interruptibly`."""
    left = max(0.0, deadline - perf_counter())
    solver.parameters.max_time_in_seconds = min(left, solver.parameters.max_time_in_seconds)
    status = solver.solve(model, callback)
    if status == cp_model.MODEL_INVALID:
        raise InputError(f"CP-SAT rejects the model or a parameter: {solver.solution_info()}")
    return status


def interruptibly(
    tasks: Sequence[Callable[[], T]], solvers: Sequence[cp_model.CpSolver], threads: int = 1
) -> list[T]:
    """Run `tasks` off the calling thread, which stays free to take Ctrl-C and stop `solvers`."""
    pool = ThreadPoolExecutor(threads, thread_name_prefix="cpmodel-cpsat")
    futures: list[Future[T]] = []
    try:
        futures.extend(pool.submit(task) for task in tasks)
        while wait(futures, timeout=0.1).not_done:  # An endless wait ignores Ctrl-C on Windows.
            pass
        return [future.result() for future in futures]
    except BaseException:
        pool.shutdown(wait=False, cancel_futures=True)
        stopped = Event()
        Thread(target=_stop, args=(solvers, futures, stopped), daemon=True).start()
        # Loading a huge model cannot be stopped. It then winds down in the background.
        stopped.wait(0.5)
        raise
    finally:
        pool.shutdown(wait=False)


def _stop(solvers: Sequence[cp_model.CpSolver], futures: list[Future[T]], stopped: Event) -> None:
    # A request made before a solve begins is lost, so keep asking.
    while not all(future.done() for future in futures):
        for solver in solvers:
            solver.stop_search()
        sleep(0.01)
    stopped.set()


def has_solution(status: cp_model.CpSolverStatus) -> bool:
    """Otherwise the solver's values are garbage and its bound can be a false 0."""
    return status in (cp_model.OPTIMAL, cp_model.FEASIBLE)


def true_variables(solution: Any, count: int) -> Ints:
    """Which of the first `count` variables are 1 in a response's `solution`."""
    return np.flatnonzero(np.fromiter(solution, np.int64, count))
