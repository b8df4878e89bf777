"""Every optimal placement of a model, once each.

CP-SAT enumerates the solutions of the model of ties.py. Its enumeration cannot pause, so it runs in
growing batches, and the placements of one batch are forbidden before the next.

A helper is a variable that the user added. CP-SAT repeats a placement for every value of a helper
that the bishops leave free, so free helpers are fixed for as long as that gives new placements.
"""

from collections.abc import Iterator

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.attempts import Attempt, propagated_domains, run_alone
from cpmodel.cpsat.editable.ties import Ties, model_of_ties
from cpmodel.cpsat.search.route import find_best
from cpmodel.errors import InputError
from cpmodel.result import Request
from cpmodel.stopping.deadline import Deadline

MOST_REPEATS = 16  # After this many repeated placements in a row, a fresh batch is quicker.


def optimal_placements(problem: Problem, seconds: float, limit: float) -> Iterator[Ints]:
    """The squares of each optimal placement. This changes the problem's written model.

    `seconds` limits the search alone, and not what the caller does between placements. No more
    than `limit` are searched for at once.
    """
    request = Request(Deadline(seconds), threads=1)  # One thread, so that the order never varies.
    best = find_best(problem, request)
    if best.is_exhausted and not best.is_final:
        raise InputError("ties need exact totals, and these numbers differ too much in size")
    if not best.is_final:
        raise TimeoutError("time ran out before the first placement was proven optimal")
    if best.placement is None:
        return
    placement, ties = best.placement, model_of_ties(problem, request, best)
    seconds = request.deadline.remaining()

    yield placement
    for chosen in _other_placements(ties, seconds, limit):
        yield np.concatenate([ties.part.held, ties.part.graph.squares[chosen]])


class _Batch:
    """Collects the distinct placements of one enumeration, until there are `size` of them."""

    def __init__(self, squares: int, size: float) -> None:
        self.squares = squares
        self.size = size
        self.placements: dict[bytes, Ints] = {}
        self.last_solution: Ints | None = None
        self.repeats = 0
        self.was_stopped = False

    def add(self, solution: Ints) -> bool:
        """Take a solution, and say whether the enumeration should stop."""
        self.last_solution = solution
        chosen = np.flatnonzero(solution[: self.squares])
        self.repeats = self.repeats + 1 if chosen.tobytes() in self.placements else 0
        self.placements[chosen.tobytes()] = chosen
        if len(self.placements) >= self.size or self.repeats >= MOST_REPEATS:
            self.was_stopped = True
        return self.was_stopped


def _other_placements(ties: Ties, seconds: float, limit: float) -> Iterator[Ints]:
    """Each placement but the first, as the positions of its squares in the model."""
    model, squares, first = ties.part.model, len(ties.part.graph), ties.first
    same_count = ties.part.problem.scores_the_count
    settings = parameters.ENUMERATION_WITHOUT_AN_LP if ties.is_implied else parameters.ENUMERATION
    fixed_helpers = _free_helpers(model, squares, first, seconds)
    found: list[Ints] = [np.flatnonzero(first[:squares])]
    total = 1
    allows_tuning = not protos.constraints_not_of(model, parameters.TUNED_KINDS)
    while True:
        for chosen in found:
            _forbid(model, squares, chosen, same_count)
        batch = _Batch(squares, size=min(max(4, total), limit - total))
        deadline = Deadline(seconds)
        restricted = _with_values(model, fixed_helpers)
        if ties.is_implied:  # The next placement is likely to be near the last.
            protos.set_hint(restricted, np.bincount(found[-1], minlength=squares))
        attempt = Attempt(restricted, settings, batch.add, allows_tuning)
        report = run_alone(attempt, Request(deadline))
        seconds = deadline.remaining()
        found = list(batch.placements.values())
        total += len(found)
        yield from found

        if batch.last_solution is not None and batch.repeats >= MOST_REPEATS:
            fixed_helpers |= _free_helpers(model, squares, batch.last_solution, seconds)
        elif batch.was_stopped:
            continue
        elif not report.is_complete:
            raise TimeoutError(f"time ran out after {total:,} placements; there may be more")
        elif fixed_helpers:  # Other placements may need other values of the helpers.
            fixed_helpers = {}
        else:
            return


def _free_helpers(
    model: cp_model.CpModel, squares: int, solution: Ints, seconds: float
) -> dict[int, int]:
    """The helpers that could take other values beside these bishops, and their present values."""
    if len(solution) == squares:
        return {}
    with_bishops = _with_values(model, dict(enumerate(solution[:squares].tolist())))
    domains = propagated_domains(with_bishops, Deadline(seconds))
    return {index: int(solution[index]) for index, (low, high) in enumerate(domains) if low < high}


def _with_values(model: cp_model.CpModel, values: dict[int, int]) -> cp_model.CpModel:
    if not values:
        return model
    copy = model.clone()
    for index, value in values.items():
        protos.narrow(copy, index, value, value)
    return copy


def _forbid(model: cp_model.CpModel, squares: int, chosen: Ints, same_count: bool) -> None:
    """Some bishop must leave its square or, if the count can vary, another must be added."""
    literals = (~chosen).tolist()
    if not same_count:
        literals += np.setdiff1d(np.arange(squares), chosen).tolist()
    protos.add_clause(model, literals)
