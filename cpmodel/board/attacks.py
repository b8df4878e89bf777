"""How bishops attack, for validating a board and for the checker.

The engines get their geometry from graph/lines.py instead, so that one mistake cannot fool both.
"""

import numpy as np

from cpmodel.board.arrays import Ints, Mask, Square, as_tuples, locate


def attacking_pairs(bishops: Ints, walls: Mask | None) -> Ints:
    """Each two bishops that have nothing between them on a line, as positions in `bishops`."""
    if len(bishops) < 2:
        return np.empty((0, 2), int)
    height = int(bishops[:, 0].max()) + 1
    wall_squares = bishops[:0] if walls is None else locate(walls[:height])
    pairs = []
    for slope in (-1, 1):
        # Sort the bishops along the diagonals. Two neighbours in that order attack each other if
        # they are on the same diagonal and have the same number of walls before them.
        keys = _diagonal_order(bishops, slope, height)
        order = np.argsort(keys)
        keys = keys[order]
        walls_before = np.searchsorted(np.sort(_diagonal_order(wall_squares, slope, height)), keys)
        attack = (np.diff(keys // height) == 0) & (np.diff(walls_before) == 0)
        pairs.append(np.stack([order[:-1][attack], order[1:][attack]], axis=1))
    return np.sort(np.concatenate(pairs), axis=1)


def first_attack(bishops: Ints, walls: Mask | None) -> tuple[Square, Square] | None:
    """The attacking pair whose second bishop comes earliest in `bishops`, or None."""
    pairs = attacking_pairs(bishops, walls)
    if not len(pairs):
        return None
    first, second = as_tuples(bishops[pairs[pairs[:, 1].argmin()]])
    return first, second


def _diagonal_order(squares: Ints, slope: int, height: int) -> Ints:
    """A key that sorts squares by their diagonal of this slope, and then by their row."""
    rows, columns = squares[:, 0], squares[:, 1]
    return (columns + slope * rows) * height + rows
