"""Makes a failing board smaller, first in size and then in usable squares."""

from collections.abc import Callable, Iterator
from itertools import islice, product, takewhile
from typing import Literal, TypeAlias

import numpy as np

from cpmodel.arrays import Mask
from cpmodel.stress.boards import DENSITIES, random_mask, smallest_first

Extent: TypeAlias = Literal["smallest", "local", "budget"]
MOST_EXHAUSTED = 1_300  # Enough to prove any 3×3 smallest, and a 4×4 with four usable squares.


class OutOfTime(Exception):
    """Raised by `fails` when the budget for shrinking is spent."""


def shrink(mask: Mask, fails: Callable[[Mask], bool]) -> tuple[Mask, Extent]:
    """A board that still fails, and how far shrinking got.

    "smallest": every smaller board was tried. "local": no step from this one fails.
    "budget": time ran out first.
    """
    extent: Extent = "budget"
    try:
        while (smaller := next(filter(fails, _steps(mask)), None)) is not None:
            mask = smaller
        extent = "local"
        below = list(islice(takewhile(_smaller_than(mask), smallest_first()), MOST_EXHAUSTED + 1))
        if (smallest := next(filter(fails, below), None)) is not None:
            return smallest, "smallest"
        return mask, "smallest" if len(below) <= MOST_EXHAUSTED else "local"
    except OutOfTime:
        return mask, extent


def _smaller_than(mask: Mask) -> Callable[[Mask], bool]:
    return lambda other: (len(other), other.sum()) < (len(mask), mask.sum())


def _steps(mask: Mask) -> Iterator[Mask]:
    """Smaller boards near `mask`, the boldest first."""
    size = len(mask)
    for side in range(1, size):
        for top, left in product((0, size - side), repeat=2):
            yield mask[top : top + side, left : left + side]
    usable = np.flatnonzero(mask)
    chunk = len(usable)
    while chunk:
        for start in range(0, len(usable), chunk):
            thinner = mask.copy()
            thinner.put(usable[start : start + chunk], False)
            yield thinner
        chunk //= 2
    if size > 1:
        for row, column in product(range(size), repeat=2):
            if not (mask[row].any() or mask[:, column].any()) or row == column:
                yield np.delete(np.delete(mask, row, axis=0), column, axis=1)
    # The same fault often shows on a smaller board that is no part of this one.
    for side, turn in product(range(2, size), range(len(DENSITIES))):
        yield random_mask(side, turn, seed=0)
