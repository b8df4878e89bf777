"""Which constraints of an infeasible model are to blame."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from cpmodel.cpsat import protos
from cpmodel.cpsat.constraints import describe, variable_names
from cpmodel.cpsat.problem import Problem
from cpmodel.cpsat.search import find_best
from cpmodel.deadlines import until_the_deadline
from cpmodel.errors import OutOfTimeError
from cpmodel.result import Request


def find_conflict(problem: Problem, deadline: float) -> tuple[str, ...]:
    """Names that cannot all hold, though without any one the rest can. The board always holds.

    Constraints are left out of a copy of the model. Assumptions would be quicker, but CP-SAT cannot
    switch every kind of constraint off with one.
    """
    protos.make_constraints_explicit(problem.model)
    protos.clear_objective(problem.model)
    names = variable_names(problem)
    indices_by_name = defaultdict(list)
    indices = range(problem.board_constraint_count, protos.constraint_count(problem.model))
    for index in until_the_deadline(indices):
        name = protos.constraint_name(problem.model, index) or describe(problem, index, names)
        indices_by_name[name].append(index)

    def can_hold(kept: list[str]) -> bool:
        model = problem.model.clone()
        for name in indices_by_name.keys() - kept:
            for index in until_the_deadline(indices_by_name[name]):
                protos.remove_constraint(model, index)
        found = find_best(replace(problem, model=model, is_changed_by_hand=True), Request(deadline))
        if found.squares is None and not found.is_infeasible:
            raise OutOfTimeError
        return found.squares is not None

    if can_hold(list(indices_by_name)):
        return ()
    if not can_hold([]):
        return ("the domains of the variables",)
    return tuple(_to_blame([], list(indices_by_name), can_hold))


def _to_blame(
    given: list[str], suspects: list[str], can_hold: Callable[[list[str]], bool]
) -> list[str]:
    """Junker's QuickXplain. `given` can hold, but not together with all of `suspects`."""
    if len(suspects) == 1:
        return suspects
    half = len(suspects) // 2
    early, late = suspects[:half], suspects[half:]
    if not can_hold(given + early):
        return _to_blame(given, early, can_hold)
    late = _to_blame(given + early, late, can_hold)
    if not can_hold(given + late):
        return late
    return _to_blame(given + late, early, can_hold) + late
