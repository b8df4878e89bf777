"""Checks a result against the model as the user wrote it.

The search rewrites that model, and gives CP-SAT only parts of it. This check shares none of that
code: CP-SAT gets an untouched copy, in which every variable is fixed to its value in the result.
"""

import math
from fractions import Fraction

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters, protos
from cpmodel.errors import CheckError
from cpmodel.result import Result
from cpmodel.rules import Exact, as_number, exact

SECONDS_FOR_EACH_PART = 4e-6  # To check one variable or one constraint.


def seconds_to_check(model: cp_model.CpModel) -> float:
    """About how long `require_a_solution` takes."""
    return SECONDS_FOR_EACH_PART * (len(model.proto.variables) + len(model.proto.constraints))


def require_a_solution(model: cp_model.CpModel, result: Result) -> None:
    """Raise a CheckError unless the result's values solve `model`, and have its objective."""
    if result.solution is None:
        return
    # The model of a user who added nothing to the objective maximises the count.
    claimed = result.count if result.objective is None else result.objective
    total = _objective_value(model, result.solution)
    if total is not None and claimed is not None:
        is_exact = isinstance(claimed, int) and isinstance(total, int)
        if not (claimed == total if is_exact else math.isclose(claimed, total, rel_tol=1e-12)):
            raise CheckError(f"cpsat gave the objective {claimed}, which is {as_number(total)}")
    if not _holds(model, result.solution):
        raise CheckError("cpsat gave values that break a constraint of the model")


def _holds(model: cp_model.CpModel, solution: Ints) -> bool:
    if len(solution) != len(model.proto.variables):
        return False
    fixed = protos.with_safe_reservoirs(model)  # This is a copy.
    proto = fixed.proto
    if not (proto.has_objective() and len(proto.objective.domain)):  # A domain is a constraint.
        proto.clear_objective()
    proto.clear_floating_point_objective()
    proto.clear_solution_hint()
    proto.solution_hint.vars.extend(range(len(solution)))
    proto.solution_hint.values.extend(solution.tolist())
    return parameters.new_solver(parameters.FIXED_TO_THE_HINT, {}).solve(fixed) == cp_model.OPTIMAL


def _objective_value(model: cp_model.CpModel, solution: Ints) -> Exact | None:
    proto, scale = model.proto, 1.0
    if proto.has_floating_point_objective():
        objective = proto.floating_point_objective
    elif proto.has_objective():
        objective, scale = proto.objective, proto.objective.scaling_factor or 1
    else:
        return None
    literals = np.fromiter(objective.vars, int)  # In an objective, ~i stands for −(variable i).
    values = np.where(literals < 0, -1, 1) * solution[np.maximum(literals, ~literals)]
    terms = (exact(objective.coeffs[at]) * int(values[at]) for at in values.nonzero()[0].tolist())
    total = Fraction(sum(terms) + exact(objective.offset)) * exact(scale)
    return int(total) if total.denominator == 1 and abs(scale) == 1 else total
