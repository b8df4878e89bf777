"""Every solution of a model without an objective, once for each placement of its bishops.

CP-SAT's own enumeration cannot pause, so it runs in batches that grow, and what a batch found is
forbidden before the next. It also repeats a placement for each value of a helper variable that the
bishops leave free. So such helpers are held still for as long as that gives new placements.
"""

from collections.abc import Iterator
from time import perf_counter

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters
from cpmodel.cpsat.attempts import Attempt, domains, narrow, run

MOST_REPEATS = 16  # In a row; after that a fresh batch is quicker.


class _Batch:
    def __init__(self, squares: int, size: int) -> None:
        self.squares, self.size = squares, size
        self.found: dict[bytes, Ints] = {}
        self.last: Ints | None = None
        self.repeats = 0
        self.is_full = False

    def add(self, solution: Ints) -> bool:
        chosen, self.last = np.flatnonzero(solution[: self.squares]), solution
        self.repeats = self.repeats + 1 if chosen.tobytes() in self.found else 0
        self.found[chosen.tobytes()] = chosen
        self.is_full |= len(self.found) >= self.size or self.repeats >= MOST_REPEATS
        return self.is_full


def other_placements(
    model: cp_model.CpModel, squares: int, first: Ints, same_count: bool, seconds: float
) -> Iterator[Ints]:
    """The placements besides that of the solution `first`, as the true among `squares` variables.

    `model` is changed. `seconds` limits the search alone, not the caller's work between items.
    """
    held = _free_helpers(model, squares, first, seconds)
    found: list[Ints] = [np.flatnonzero(first[:squares])]
    total = 1
    while True:
        for chosen in found:
            _forbid(model, squares, chosen, same_count)
        batch, started = _Batch(squares, size=max(4, total)), perf_counter()
        attempt = Attempt(_holding(model, held), parameters.ENUMERATION, batch.add)
        [report] = run([attempt], started + seconds)
        seconds -= perf_counter() - started
        found = list(batch.found.values())
        total += len(found)
        yield from found
        if batch.last is not None and batch.repeats >= MOST_REPEATS:
            held |= _free_helpers(model, squares, batch.last, seconds)
        elif batch.is_full:
            continue
        elif not report.finished:
            raise TimeoutError(f"time ran out after {total:,} placements; there may be more")
        elif held:
            held = {}
        else:
            return


def _free_helpers(
    model: cp_model.CpModel, squares: int, solution: Ints, seconds: float
) -> dict[int, int]:
    """The variables that may take other values beside these bishops, with those they have."""
    if len(solution) == squares:
        return {}
    fixed = _holding(model, dict(enumerate(solution[:squares].tolist())))
    left = domains(fixed, perf_counter() + seconds)
    return {index: int(solution[index]) for index, (least, most) in enumerate(left) if least < most}


def _holding(model: cp_model.CpModel, values: dict[int, int]) -> cp_model.CpModel:
    copy = model.clone() if values else model
    for index, value in values.items():
        narrow(copy, index, value, value)
    return copy


def _forbid(model: cp_model.CpModel, squares: int, chosen: Ints, same_count: bool) -> None:
    """Some bishop must leave its square or, if the count can vary, another must be added."""
    literals = (-chosen - 1).tolist()
    if not same_count:
        literals += np.setdiff1d(np.arange(squares), chosen).tolist()
    model.proto.constraints.add().bool_or.literals.extend(literals)
