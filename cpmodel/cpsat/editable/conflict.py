"""Which constraints of an infeasible model are to blame."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

from cpmodel.cpsat import protos
from cpmodel.cpsat.building.board_model import BoardModel
from cpmodel.cpsat.constraints import describe, kind_of
from cpmodel.cpsat.editable.feasibility import Feasibility, feasibility
from cpmodel.rules import NO_RULES
from cpmodel.stopping.deadline import NO_DEADLINE, Deadline


def constraints_by_name(
    written: BoardModel, with_unnamed: bool = True, deadline: Deadline = NO_DEADLINE
) -> dict[str, list[int]]:
    """The indices of the constraints of each name. One without a name goes by its description."""
    message, first_own = protos.as_message(written.model), written.built_constraint_count
    variables = written.names() if with_unnamed else []
    indices_by_name = defaultdict(list)
    for index in deadline.guard(range(written.board_constraint_count, len(message.constraints))):
        constraint = message.constraints[index]
        if constraint.name:
            indices_by_name[constraint.name].append(index)
        elif with_unnamed and kind_of(constraint):
            indices_by_name[describe(message, index, first_own, variables)].append(index)
    return dict(indices_by_name)


def as_constraints_alone(written: BoardModel) -> BoardModel:
    """The model without its objective. A named rule may be to blame, so it counts as the user's."""
    protos.make_constraints_explicit(written.model)
    protos.clear_objective(written.model)
    return replace(written, rules=NO_RULES, built_constraint_count=written.board_constraint_count)


def find_conflict(
    written: BoardModel,
    deadline: Deadline,
    on_conflict: Callable[[tuple[str, ...]], None] = lambda names: None,
    decide: Callable[[BoardModel, Deadline], Feasibility] = feasibility,
) -> tuple[str, ...]:
    """Names that cannot all hold, though without any one the rest can. The board always holds.

    Constraints are left out of a copy of the model. Assumptions would be quicker, but CP-SAT cannot
    switch every kind of constraint off with one. `on_conflict` hears of each set that cannot hold.
    """
    alone = as_constraints_alone(written)
    indices_by_name = constraints_by_name(written, deadline=deadline)

    def test(kept: list[str]) -> Feasibility:
        model = alone.model.clone()
        for name in indices_by_name.keys() - kept:
            for index in deadline.guard(indices_by_name[name]):
                protos.remove_constraint(model, index)
        found = decide(replace(alone, model=model), deadline)
        if not found.can_hold:
            on_conflict(tuple(kept))
        return found

    def can_hold(kept: list[str]) -> bool:
        return test(kept).can_hold

    names = list(indices_by_name)
    everything = test(names)
    if everything.can_hold:
        return ()
    if not can_hold([]):
        return ("the domains of the variables",)
    if everything.suspects is not None:
        indices = set(everything.suspects.tolist())
        suspects = [name for name in names if indices.intersection(indices_by_name[name])]
        if len(suspects) < len(names) and not can_hold(suspects):
            names = suspects
    return tuple(_to_blame([], names, can_hold))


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
