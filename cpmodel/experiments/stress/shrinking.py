"""Makes a failing board smaller, first in size and then in usable squares."""

from collections.abc import Callable, Iterator
from itertools import islice, product, takewhile
from typing import Literal, TypeAlias

import numpy as np

from cpmodel.board.arrays import Mask
from cpmodel.experiments.stress.trial_boards import DENSITIES, random_mask, size_of, smallest_first

Extent: TypeAlias = Literal["smallest", "local", "budget", "interrupted"]  # How far shrinking got.

# How many of the very smallest boards are tried one by one. That is all those below any 3×3
# board, or below a 4×4 board with four usable squares.
MOST_TRIED_IN_ORDER = 1_300


class OutOfTime(Exception):
    """Raised by `fails` when the budget for shrinking is spent."""


def shrink(mask: Mask, fails: Callable[[Mask], bool], least: int) -> Extent:
    """Call `fails` on ever smaller boards. It is for `fails` to remember the smallest that failed.

    Args:
        mask: A board on which the program fails.
        fails: Says whether the program fails on a board, or raises `OutOfTime`.
        least: The shortest side to try.

    Returns:
        "smallest" if every board below the smallest failing one was tried, "local" if only the
        boards near it were, and "budget" if time ran out before that.
    """
    try:
        mask = _shrink_step_by_step(mask, fails, least)
    except OutOfTime:
        return "budget"

    all_smaller = takewhile(lambda other: size_of(other) < size_of(mask), smallest_first(least))
    to_try = list(islice(all_smaller, MOST_TRIED_IN_ORDER + 1))
    try:
        if any(fails(other) for other in to_try):
            return "smallest"  # They are in order, so the first that fails is the smallest.
    except OutOfTime:
        return "local"
    return "smallest" if len(to_try) <= MOST_TRIED_IN_ORDER else "local"


def _shrink_step_by_step(mask: Mask, fails: Callable[[Mask], bool], least: int) -> Mask:
    """Move to the first smaller neighbour that still fails, until there is none."""
    while True:
        for smaller in _smaller_neighbours(mask):
            if len(smaller) >= least and fails(smaller):
                mask = smaller
                break
        else:
            return mask


def _smaller_neighbours(mask: Mask) -> Iterator[Mask]:
    """Smaller boards to try in place of `mask`, with the largest cuts first."""
    size = len(mask)

    # Keep only a corner.
    for side in range(1, size):
        for top, left in product((0, size - side), repeat=2):
            yield mask[top : top + side, left : left + side]

    # Turn usable squares into holes: all of them, then each half, each quarter, and so on.
    usable = np.flatnonzero(mask)
    chunk = len(usable)
    while chunk:
        for start in range(0, len(usable), chunk):
            thinner = mask.copy()
            thinner.put(usable[start : start + chunk], False)
            yield thinner
        chunk //= 2

    # Delete a row and a column that have no usable square, or that meet on the main diagonal.
    if size > 1:
        for row, column in product(range(size), repeat=2):
            both_are_empty = not mask[row].any() and not mask[:, column].any()
            if both_are_empty or row == column:
                yield np.delete(np.delete(mask, row, axis=0), column, axis=1)

    # The same fault often shows on a smaller board that is no part of this one.
    for side, turn in product(range(2, size), range(len(DENSITIES))):
        yield random_mask(side, turn, seed=0)
