"""Every optimal placement of a model, once each.

The optimum becomes a constraint, and CP-SAT enumerates the solutions. Its enumeration cannot pause,
so it runs in growing batches, and the placements of one batch are forbidden before the next.

A helper is a variable that the user added. CP-SAT repeats a placement for every value of a helper
that the bishops leave free, so free helpers are fixed for as long as that gives new placements.
"""

from collections.abc import Iterator

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.problem import Problem, solution_for
from cpmodel.cpsat.calling.attempts import Attempt, propagated_domains, run_alone
from cpmodel.cpsat.objective import take_objective
from cpmodel.cpsat.search.route import find_best
from cpmodel.errors import InputError
from cpmodel.result import Request
from cpmodel.stopping.deadline import Deadline

MOST_REPEATS = 16  # After this many repeated placements in a row, a fresh batch is quicker.


def optimal_placements(problem: Problem, seconds: float) -> Iterator[Ints]:
    """The squares of each optimal placement. This changes the problem's written model.

    `seconds` limits the search alone, and not what the caller does between placements.
    """
    assert problem.written
    model, squares, deadline = problem.written.model, problem.squares, Deadline(seconds)
    best = find_best(problem, Request(deadline, threads=1))  # So that the order never varies.
    if best.is_exhausted and not best.is_final:
        raise InputError("ties need exact totals, and these numbers differ too much in size")
    if not best.is_final:
        raise TimeoutError("time ran out before the first placement was proven optimal")
    if best.placement is None:
        return
    first = solution_for(squares, best.placement, best.helper_values)
    objective = take_objective(model)
    if objective:  # In its place, every placement must tie with the first.
        used, tie = np.flatnonzero(objective.gains), [objective.whole_score(first)] * 2
        protos.add_linear(model, "", used.tolist(), objective.gains[used].tolist(), tie)
        protos.clear_objective(model)
    model.clear_hints()  # type: ignore[no-untyped-call]
    same_count = objective is not None and objective.counts_bishops(len(squares))
    seconds = deadline.remaining()

    yield best.placement
    for chosen in _other_placements(model, len(squares), first, same_count, seconds):
        yield squares[chosen]


class _Batch:
    """Collects the distinct placements of one enumeration, until there are `size` of them."""

    def __init__(self, squares: int, size: int) -> None:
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


def _other_placements(
    model: cp_model.CpModel, squares: int, first: Ints, same_count: bool, seconds: float
) -> Iterator[Ints]:
    """Each placement but that of `first`, as the true ones of the first `squares` variables."""
    fixed_helpers = _free_helpers(model, squares, first, seconds)
    found: list[Ints] = [np.flatnonzero(first[:squares])]
    total = 1
    allows_tuning = not protos.constraints_not_of(model, parameters.TUNED_KINDS)
    while True:
        for chosen in found:
            _forbid(model, squares, chosen, same_count)
        batch = _Batch(squares, size=max(4, total))
        deadline = Deadline(seconds)
        restricted = _with_values(model, fixed_helpers)
        attempt = Attempt(restricted, parameters.ENUMERATION, batch.add, allows_tuning)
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
