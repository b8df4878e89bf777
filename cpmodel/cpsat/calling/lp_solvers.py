"""OR-Tools' two LP solvers, called so that Ctrl-C and the time limit work."""

import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmodel.result import Request
from cpmodel.stopping import other_process
from cpmodel.stopping.deadline import Deadline
from cpmodel.stopping.imports import load

# PDLP's relative error. The first is enough to guide a search. The second takes ten times as long.
ROUGH, FINE = 1e-4, 1e-8
# GLOP, a simplex method, gives exact corners, but takes minutes on large LPs with many ties. So
# from this many variables on, PDLP, a first-order method, takes over.
PDLP_FROM = 2_000
# PDLP cannot be interrupted, so it runs in slices, each from where the last one ended. A slice
# takes about a third of a second if its iterations times the matrix's entries come to this much.
SLICE = 20_000_000
FEWEST_ITERATIONS = 40  # A shorter slice would be mostly set-up.
# With more entries than this, even that takes too long. So long slices run in another process.
HUGE, LONG_SLICE = 1_000_000, 200
_REDIRECTING = Lock()


class LinearProgram(NamedTuple):
    """Maximise `values` · x, where `low` ≤ `matrix` x ≤ `high` and `lower` ≤ x ≤ `upper`."""

    values: NDArray[Any]
    matrix: Any  # A SciPy sparse matrix.
    high: NDArray[Any]
    low: NDArray[Any]
    lower: NDArray[Any]
    upper: NDArray[Any]


class Iterate(NamedTuple):
    """Where an LP solver has got to. Until it has converged, neither side need be feasible."""

    primal: NDArray[Any]
    dual: NDArray[Any]
    optimum: float | None  # Once it has converged, the optimum plus the error that is allowed.


def solve_lp(program: LinearProgram, accuracy: float, request: Request) -> Iterator[Iterate]:
    """Better and better solutions of a packing, until one is within `accuracy` or time is up."""
    if len(program.values) < PDLP_FROM:
        yield from _glop(program, request.deadline)
        return
    latest = Iterate(np.zeros(len(program.values)), np.zeros(len(program.high)), None)
    while latest.optimum is None:
        # A packing's values, shares and prices are all about 1, so PDLP need not find that out.
        found = continue_lp(program, latest, accuracy, request, is_balanced=True)
        if found is None:
            return
        latest = found
        yield latest


def continue_lp(
    program: LinearProgram,
    start: Iterate,
    accuracy: float,
    request: Request,
    is_balanced: bool = False,
) -> Iterate | None:
    """Where one slice of PDLP gets to from `start`; None if it fails or time runs out first."""
    iterations = max(FEWEST_ITERATIONS, SLICE // max(program.matrix.nnz, PDLP_FROM))
    seconds, threads = request.deadline.remaining(), min(request.threads, 2)
    is_huge = program.matrix.nnz > HUGE
    if is_huge:  # The other process needs time to start, and to hand its answer back.
        iterations, seconds = LONG_SLICE, seconds / 2
    one_slice = partial(_pdlp, program, start, accuracy, iterations, seconds, threads, is_balanced)
    return other_process.call(one_slice, is_huge, request.deadline)


def _pdlp(
    program: LinearProgram,
    start: Iterate,
    accuracy: float,
    iterations: int,
    seconds: float,
    threads: int,
    is_balanced: bool,
) -> Iterate | None:
    """One slice. PDLP minimises, so the values and the duals change their signs."""
    solve_log_pb2 = load("ortools.pdlp.solve_log_pb2")
    solvers_pb2 = load("ortools.pdlp.solvers_pb2")
    pdlp = load("ortools.pdlp.python.pdlp")

    problem = pdlp.QuadraticProgram()
    problem.resize_and_initialize(len(program.values), len(program.high))
    problem.objective_vector = -program.values
    problem.variable_lower_bounds, problem.variable_upper_bounds = program.lower, program.upper
    problem.constraint_matrix = program.matrix
    problem.constraint_lower_bounds, problem.constraint_upper_bounds = program.low, program.high
    point = pdlp.PrimalAndDualSolution()
    point.primal_solution, point.dual_solution = start.primal, -start.dual

    settings = solvers_pb2.PrimalDualHybridGradientParams(
        initial_primal_weight=1 if is_balanced else None,
        l_inf_ruiz_iterations=0,
        num_threads=threads,
    )
    stop = settings.termination_criteria
    stop.iteration_limit, stop.time_sec_limit = iterations, seconds
    stop.simple_optimality_criteria.eps_optimal_absolute = accuracy
    stop.simple_optimality_criteria.eps_optimal_relative = accuracy
    with _output_sent_to_standard_error():
        found = pdlp.primal_dual_hybrid_gradient(problem, settings, point)

    reason = solve_log_pb2.TerminationReason.Name(found.solve_log.termination_reason)
    if reason.endswith("_LIMIT"):
        return Iterate(found.primal_solution, -found.dual_solution, None)
    # If the LP is infeasible, the duals show why. After any other ending, the vectors mean nothing.
    if not reason.endswith(("_OPTIMAL", "_PRIMAL_INFEASIBLE")):
        return None
    optimum = float(program.values @ found.primal_solution) * (1 + accuracy)
    return Iterate(found.primal_solution, -found.dual_solution, optimum)


@contextmanager
def _output_sent_to_standard_error() -> Iterator[None]:
    """PDLP prints its warnings on standard output, which carries answers or a child's pickle."""
    with _REDIRECTING, ExitStack() as undo:
        with suppress(OSError):  # A process may have been started without these streams.
            saved = os.dup(1)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 1)
            os.dup2(2, 1)
        yield


def _glop(program: LinearProgram, deadline: Deadline) -> list[Iterate]:
    """The optimum, or nothing if time ran out. GLOP works on another thread, to be interrupted."""
    model_builder_helper = load("ortools.linear_solver.python.model_builder_helper")
    model = model_builder_helper.ModelBuilderHelper()
    model.fill_model_from_sparse_data(
        variable_lower_bound=program.lower,
        variable_upper_bound=program.upper,
        objective_coefficients=program.values,
        constraint_lower_bounds=program.low,
        constraint_upper_bounds=program.high,
        constraint_matrix=program.matrix.tocsr(),
    )
    model.set_maximize(True)
    solver = model_builder_helper.ModelSolverHelper("glop")
    if math.isfinite(deadline.remaining()):
        solver.set_time_limit_in_seconds(max(0.001, deadline.remaining()))
    with ThreadPoolExecutor(1) as pool:
        solving = pool.submit(solver.solve, model)
        try:
            while not solving.done():
                wait([solving], timeout=0.1)  # An endless wait would ignore Ctrl-C on Windows.
        finally:
            solver.interrupt_solve()
    solving.result()
    if not solver.has_solution() or len(solver.dual_values()) != len(program.high):
        return []
    return [Iterate(solver.variable_values(), solver.dual_values(), solver.objective_value())]
