"""The LP solvers. OR-Tools' two are called through MathOpt, so that Ctrl-C and time limits work."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from ortools.math_opt.callback_pb2 import CallbackRegistrationProto
from ortools.math_opt.core.python import solver
from ortools.math_opt.model_parameters_pb2 import ModelSolveParametersProto
from ortools.math_opt.model_pb2 import ModelProto
from ortools.math_opt.parameters_pb2 import (
    SOLVER_TYPE_GLOP,
    SOLVER_TYPE_PDLP,
    SolveParametersProto,
    SolverInitializerProto,
)
from ortools.math_opt.result_pb2 import TERMINATION_REASON_OPTIMAL
from ortools.math_opt.sparse_containers_pb2 import SparseDoubleVectorProto
from ortools.pdlp import solve_log_pb2
from ortools.pdlp.solvers_pb2 import PrimalDualHybridGradientParams
from ortools.util.python.pybind_solve_interrupter import PySolveInterrupter

from cpmodel.cpsat.calling.attempts import SECONDS_TO_STOP
from cpmodel.result import Request
from cpmodel.stopping.deadline import Deadline
from cpmodel.stopping.imports import load
from cpmodel.stopping.waiting import wait_for

# PDLP's relative error. The first is enough to guide a search. The second takes ten times as long.
ROUGH, FINE = 1e-4, 1e-8
# GLOP, a simplex method, gives exact corners, but takes minutes on large LPs with many ties. So
# from this many variables on, PDLP, a first-order method, takes over.
PDLP_FROM = 2_000
# PDLP runs in slices, each from where the last one ended, and each gives a bound. A slice takes
# about a third of a second if its iterations times the matrix's entries come to this much.
SLICE = 20_000_000
FEWEST_ITERATIONS = 128  # A shorter slice would be mostly set-up.
SECONDS_FOR_AN_ENTRY = 5e-7  # To hand the matrix over, which cannot be interrupted.
SECONDS_WITHOUT_CTRL_C = 1  # The longest that a solver may run if it cannot be interrupted.


@dataclass(frozen=True)
class LinearProgram:
    """Maximise `values` · x, where `low` ≤ `matrix` x ≤ `high` and `lower` ≤ x ≤ `upper`."""

    values: NDArray[Any]
    matrix: Any  # A SciPy sparse matrix.
    high: NDArray[Any]
    low: NDArray[Any]
    lower: NDArray[Any]
    upper: NDArray[Any]

    @cached_property
    def proto(self) -> ModelProto:
        """MathOpt's own `Model` would take a Python call for each entry."""
        model, entries = ModelProto(), self.matrix.tocsr().sorted_indices().tocoo()
        for part, lower, upper in (
            (model.variables, self.lower, self.upper),
            (model.linear_constraints, self.low, self.high),
        ):
            part.ids.extend(range(len(lower)))
            part.lower_bounds.extend(lower.tolist())
            part.upper_bounds.extend(upper.tolist())
        model.variables.integers.extend([False] * len(self.values))
        model.objective.maximize = True
        model.objective.linear_coefficients.MergeFrom(_vector(self.values))
        model.linear_constraint_matrix.row_ids.extend(entries.row.tolist())
        model.linear_constraint_matrix.column_ids.extend(entries.col.tolist())
        model.linear_constraint_matrix.coefficients.extend(entries.data.tolist())
        return model


class Iterate(NamedTuple):
    """Where an LP solver has got to. Until it has converged, neither side need be feasible."""

    primal: NDArray[Any]
    dual: NDArray[Any]
    optimum: float | None  # Once it has converged, the optimum plus the error that is allowed.


def solve_lp(program: LinearProgram, accuracy: float, request: Request) -> Iterator[Iterate]:
    """Better and better solutions of a packing, until one is within `accuracy` or time is up."""
    if len(program.values) < PDLP_FROM:
        yield from filter(None, [_solve(program, request, 0, SOLVER_TYPE_GLOP, {}, [])])
        return
    latest = Iterate(np.zeros(len(program.values)), np.zeros(len(program.high)), None)
    while latest.optimum is None:
        found = continue_lp(program, latest, accuracy, request, is_packing=True)
        if found is None:
            return
        latest = found
        yield latest


def continue_lp(
    program: LinearProgram,
    start: Iterate,
    accuracy: float,
    request: Request,
    is_packing: bool = False,
) -> Iterate | None:
    """Where one slice of PDLP gets to from `start`; None if it fails or time runs out first."""
    # PDLP rejects such numbers, and MathOpt can crash on Windows as it raises that error.
    if not (abs(np.concatenate([program.values, start.primal, start.dual])) < 1e50).all():
        return None
    fewest = 4 * FEWEST_ITERATIONS if is_packing else FEWEST_ITERATIONS  # Restarts slow it down.
    iterations = max(fewest, SLICE // max(program.matrix.nnz, PDLP_FROM))
    tolerances = {"eps_optimal_absolute": accuracy, "eps_optimal_relative": accuracy}
    pdlp = {
        # A packing's values, shares and prices are all about 1, so PDLP need not find that out.
        "initial_primal_weight": 1 if is_packing else None,
        "l_inf_ruiz_iterations": 0,
        "verbosity_level": 0,
        "termination_criteria": {"simple_optimality_criteria": tolerances},
    }
    if is_packing and request.deadline.remaining() < SECONDS_WITHOUT_CTRL_C:
        return _solve_directly(program, start, request, accuracy, iterations, pdlp)
    settings = {"iteration_limit": iterations, "threads": min(request.threads, 2), "pdlp": pdlp}
    hint = {"variable_values": _vector(start.primal), "dual_values": _vector(start.dual)}
    return _solve(program, request, accuracy, SOLVER_TYPE_PDLP, settings, [hint])


def _solve_directly(
    program: LinearProgram,
    start: Iterate,
    request: Request,
    accuracy: float,
    iterations: int,
    settings: dict[str, Any],
) -> Iterate | None:
    """PDLP's own interface starts far sooner than MathOpt, but only its time limit can stop it."""
    if request.deadline.has_passed():
        return None
    pdlp = load("ortools.pdlp.python.pdlp")
    problem, point = pdlp.QuadraticProgram(), pdlp.PrimalAndDualSolution()
    problem.resize_and_initialize(len(program.values), len(program.high))
    problem.objective_vector, problem.constraint_matrix = -program.values, program.matrix
    problem.variable_lower_bounds, problem.variable_upper_bounds = program.lower, program.upper
    problem.constraint_lower_bounds, problem.constraint_upper_bounds = program.low, program.high
    point.primal_solution, point.dual_solution = start.primal, -start.dual  # It minimises.
    parameters = PrimalDualHybridGradientParams(num_threads=min(request.threads, 2), **settings)
    parameters.termination_check_frequency = 8  # It looks at the clock no more often than this.
    parameters.termination_criteria.iteration_limit = iterations
    parameters.termination_criteria.time_sec_limit = max(0, request.deadline.remaining())
    found = pdlp.primal_dual_hybrid_gradient(problem, parameters, point)
    optimum = None
    if found.solve_log.termination_reason == solve_log_pb2.TERMINATION_REASON_OPTIMAL:
        optimum = float(program.values @ found.primal_solution) * (1 + accuracy)
    return Iterate(found.primal_solution, -found.dual_solution, optimum)


def solve_to_a_vertex(program: LinearProgram, deadline: Deadline) -> Iterate | None:
    """A solution with few non-zero values, by SciPy's HiGHS; None if it fails or time runs out.

    Ctrl-C must wait for it, so it suits only LPs of some thousands of variables.
    """
    has_high, has_low = np.isfinite(program.high), np.isfinite(program.low)
    rows = program.matrix.tocsr()
    found = load("scipy.optimize").linprog(
        -program.values,
        load("scipy.sparse").vstack([rows[has_high], -rows[has_low]]),
        np.concatenate([program.high[has_high], -program.low[has_low]]),
        bounds=np.column_stack([program.lower, program.upper]),
        method="highs-ipm",  # With so many ties, the simplex method takes four times as long.
        options={"time_limit": min(max(0, deadline.remaining()), SECONDS_WITHOUT_CTRL_C)},
    )
    if not found.success:
        return None
    of_high, of_low = np.split(found.ineqlin.marginals, [has_high.sum()])
    dual = np.zeros(len(has_high))
    dual[has_high] -= of_high
    dual[has_low] += of_low
    return Iterate(found.x, dual, -found.fun)


def _solve(
    program: LinearProgram,
    request: Request,
    accuracy: float,
    solver_type: Any,
    settings: dict[str, Any],
    hints: list[dict[str, Any]],
) -> Iterate | None:
    """The solver works on another thread, and hands over what it has when it is interrupted."""
    deadline, to_hand_over = request.deadline, program.matrix.nnz * SECONDS_FOR_AN_ENTRY
    if deadline.remaining() <= to_hand_over:
        return None
    interrupter, thread = PySolveInterrupter(), ThreadPoolExecutor(1)
    try:
        solving = thread.submit(
            solver.solve,
            program.proto,
            solver_type,
            SolverInitializerProto(),
            SolveParametersProto(**settings),
            ModelSolveParametersProto(solution_hints=hints),
            lambda lines: None,  # Otherwise PDLP prints warnings among the answers.
            CallbackRegistrationProto(),
            None,
            interrupter,
        )
        wait_for(solving, unless=deadline.has_passed)
    finally:
        interrupter.interrupt()
        thread.shutdown(wait=False)
    # MathOpt raises an error for numbers that the solver cannot take. The search can do without it.
    if not wait([solving], SECONDS_TO_STOP + to_hand_over).done or solving.exception():
        return None
    return _as_iterate(solving.result(), program, accuracy)


def _as_iterate(result: Any, program: LinearProgram, accuracy: float) -> Iterate | None:
    if result.dual_rays:  # The LP is infeasible, and the ray shows why.
        ray = np.array(result.dual_rays[0].dual_values.values)
        return Iterate(np.zeros(len(program.values)), ray, 0)
    if not (result.solutions and result.solutions[0].HasField("dual_solution")):
        return None
    primal = np.array(result.solutions[0].primal_solution.variable_values.values)
    dual = np.array(result.solutions[0].dual_solution.dual_values.values)
    if result.termination.reason != TERMINATION_REASON_OPTIMAL:
        return Iterate(primal, dual, None)
    return Iterate(primal, dual, float(program.values @ primal) * (1 + accuracy))


def _vector(values: NDArray[Any]) -> SparseDoubleVectorProto:
    return SparseDoubleVectorProto(ids=range(len(values)), values=values.tolist())
