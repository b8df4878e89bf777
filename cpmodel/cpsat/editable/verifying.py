"""Which of a model's constraints a given placement breaks."""

from functools import partial

import numpy as np

from cpmodel.board.arrays import Ints
from cpmodel.checking.legality import placement_fault
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.board_model import BoardModel
from cpmodel.cpsat.building.own_constraints import read_own_constraints, row_ranges
from cpmodel.cpsat.building.problem import solution_for
from cpmodel.cpsat.calling.attempts import Attempt, run_alone
from cpmodel.cpsat.editable.conflict import as_constraints_alone, constraints_by_name, find_conflict
from cpmodel.cpsat.editable.feasibility import Feasibility
from cpmodel.errors import OutOfTimeError
from cpmodel.result import Request
from cpmodel.rules import NO_RULES
from cpmodel.stopping.deadline import Deadline
from cpmodel.verdict import Verdict
from cpmodel.wording import listed, plural


def verdict_on(bishops: Ints, written: BoardModel, deadline: Deadline) -> Verdict:
    """As `BishopModel.verify`. This changes `written.model`."""
    verdict = partial(
        Verdict, count=len(bishops), maximum=None, rules=written.rules, side_constraints=True
    )
    if fault := placement_fault(written.board, NO_RULES, bishops):
        return verdict(legal=False, faults=(fault,), sentence=f"illegal: {fault}")
    broken = _broken(solution_for(written.graph.squares, bishops), written, deadline)
    sentence = f"legal, and it keeps every constraint: {plural(len(bishops), 'bishop')}"
    if broken:
        sentence = f"it breaks {plural(len(broken), 'constraint')}: {listed(broken)}"
    return verdict(legal=not broken, faults=tuple(broken), sentence=sentence)


def _broken(booleans: Ints, written: BoardModel, deadline: Deadline) -> list[str]:
    """Take out what is found to be broken, until the rest can hold."""
    decide, alone = partial(_with_these_bishops, booleans), as_constraints_alone(written)
    if decide(alone, deadline).can_hold:
        return []
    indices_by_name = constraints_by_name(written, deadline=deadline)
    indices = _plainly_broken(booleans, alone, deadline)
    found = [name for name, own in indices_by_name.items() if indices.intersection(own)]
    broken: list[str] = []
    while True:
        broken += found
        for name in found:
            if name not in indices_by_name:  # It is a variable's domain, which cannot be taken out.
                return broken
            for index in indices_by_name[name]:
                protos.remove_constraint(written.model, index)
        found = list(find_conflict(written, deadline, decide=decide))
        if not found:
            return broken


def _plainly_broken(booleans: Ints, written: BoardModel, deadline: Deadline) -> set[int]:
    """The linear constraints that no values of the helpers can mend. They need no search."""
    own = read_own_constraints(written, None, deadline)
    lower, upper = (np.append(booleans, ends[len(booleans) :]) for ends in (own.lower, own.upper))
    least, most = row_ranges(own.matrix, lower, upper)
    return set(own.sources[(least > own.high) | (most < own.low)].tolist())


def _with_these_bishops(booleans: Ints, written: BoardModel, deadline: Deadline) -> Feasibility:
    """As in the check of a result, CP-SAT gets the user's own model, with the squares fixed."""
    model, squares = written.model.clone(), np.arange(len(booleans))
    model.proto.clear_solution_hint()
    literals = np.where(booleans == 1, squares, ~squares)
    model.proto.constraints.add().bool_and.literals.extend(literals.tolist())
    report = run_alone(
        Attempt(model, parameters.ANY_HELPERS, allows_tuning=False), Request(deadline)
    )
    if not report.is_complete:
        raise OutOfTimeError
    return Feasibility(report.solution is not None)
