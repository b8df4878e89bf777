"""Which constraints of an infeasible model are to blame."""

from collections import defaultdict
from dataclasses import replace

from cpmodel.cpsat import protos
from cpmodel.cpsat.constraints import describe
from cpmodel.cpsat.export import variable_names
from cpmodel.cpsat.problem import Problem
from cpmodel.cpsat.search import find_best
from cpmodel.result import Request


def find_conflict(problem: Problem, deadline: float) -> tuple[str, ...]:
    """Names that cannot all hold, though without any one the rest can. The board always holds.

    Constraints are left out of a copy, and not switched off by assumptions, since CP-SAT has no
    switch for some kinds.
    """
    whole = problem.model
    protos.clear_objective(whole)
    for literal in whole.proto.assumptions:
        whole.proto.constraints.add().bool_and.literals.append(literal)
    whole.proto.assumptions.clear()

    names, proto = variable_names(problem), whole.proto
    groups = defaultdict(list)
    for index in range(problem.board_constraint_count, len(proto.constraints)):
        constraint = proto.constraints[index]
        if not constraint.has_interval():  # That defines a variable, which others refer to.
            name = constraint.name or describe(
                index - problem.built_constraint_count + 1, constraint, proto.variables, names
            )
            groups[name].append(index)

    def can_hold(kept: list[str]) -> bool:
        model = whole.clone()
        for name in groups.keys() - kept:
            for index in groups[name]:
                protos.remove_constraint(model, index)
        without_others = replace(problem, model=model, is_changed_by_hand=True)
        found = find_best(without_others, Request(deadline, rules=problem.rules))
        if found.squares is None and not found.is_infeasible:
            raise TimeoutError("time ran out before a minimal conflict was found")
        return found.squares is not None

    def needed(given: list[str], suspects: list[str]) -> list[str]:
        """Junker's QuickXplain: `given` can hold, but not with all of `suspects`."""
        if len(suspects) == 1:
            return suspects
        early, late = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        if not can_hold(given + early):
            return needed(given, early)
        late = needed(given + early, late)
        return (needed(given + late, early) if can_hold(given + late) else []) + late

    if can_hold(list(groups)):
        return ()
    return tuple(needed([], list(groups))) if can_hold([]) else ("the domains of the variables",)
