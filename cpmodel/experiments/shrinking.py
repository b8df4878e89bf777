"""Makes a failing board smaller, first in size and then in usable squares."""

from collections.abc import Callable, Iterator
from itertools import islice, product, takewhile
from typing import Literal, TypeAlias

import numpy as np

from cpmodel.board.arrays import Mask
from cpmodel.experiments.stress_boards import DENSITIES, random_mask, size_of, smallest_first

Extent: TypeAlias = Literal["smallest", "local", "budget"]
MOST_EXHAUSTED = 1_300  # Enough to prove any 3×3 smallest, and a 4×4 with four usable squares.


class OutOfTime(Exception):
    """Raised by `fails` when the budget for shrinking is spent."""


def shrink(mask: Mask, fails: Callable[[Mask], bool], least: int) -> Extent:
    """Offer `fails` ever smaller boards, down to the side `least`, and say how far that got.

    "smallest": every smaller board was tried. "local": no step from the last one fails.
    "budget": time ran out first.
    """
    extent: Extent = "budget"
    try:
        while (
            smaller := next(
                (step for step in _steps(mask) if len(step) >= least and fails(step)), None
            )
        ) is not None:
            mask = smaller
        extent = "local"
        smaller_ones = takewhile(
            lambda other: size_of(other) < size_of(mask), smallest_first(least)
        )
        below = list(islice(smaller_ones, MOST_EXHAUSTED + 1))
        return "smallest" if any(map(fails, below)) or len(below) <= MOST_EXHAUSTED else "local"
    except OutOfTime:
        return extent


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
