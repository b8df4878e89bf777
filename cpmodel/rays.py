"""How bishops attack, for boards and the checker.

The engines get their geometry from `lines` instead, so that one mistake cannot fool both.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cpmodel.arrays import Ints, Mask, Square, as_tuples, locate


def first_attack(bishops: Ints, walls: Mask | None) -> tuple[Square, Square] | None:
    """Two of the distinct `bishops` that attack each other: the pair first complete in the list."""
    if len(bishops) < 2:
        return None
    height = int(bishops[:, 0].max()) + 1
    wall_squares = bishops[:0] if walls is None else locate(walls[:height])
    pairs = []
    for slope in (-1, 1):
        # With the tracks laid end to end, neighbours attack unless a wall lies between them.
        spots, wall_spots = (
            (squares[:, 1] + slope * squares[:, 0]) * height + squares[:, 0]
            for squares in (bishops, wall_squares)
        )
        order = np.argsort(spots)
        spots = spots[order]
        walls_before = np.searchsorted(np.sort(wall_spots), spots)
        clash = (np.diff(spots // height) == 0) & (np.diff(walls_before) == 0)
        pairs.append(np.stack([order[:-1][clash], order[1:][clash]], axis=1))
    clashes = np.sort(np.concatenate(pairs), axis=1)
    if not len(clashes):
        return None
    first, second = as_tuples(bishops[clashes[clashes[:, 1].argmin()]])
    return first, second


def off_lines(
    shape: tuple[int, int], walls: Mask | None, on_diagonals: Ints, on_antis: Ints
) -> tuple[Mask, Mask]:
    """The squares off the diagonals through `on_diagonals`, and those off the given antis."""
    height, width = shape
    if walls is not None:
        mirrored = on_antis * (1, -1) + (0, width - 1)
        return (
            ~_walk_diagonals(on_diagonals, ~walls),
            ~_walk_diagonals(mirrored, ~walls[:, ::-1])[:, ::-1],
        )
    # A whole track is touched or not, so a sliding window spreads its flag over the board.
    clear = np.ones((2, height + width - 1), bool)
    clear[0, on_diagonals[:, 1] - on_diagonals[:, 0] + height - 1] = False
    clear[1, on_antis[:, 1] + on_antis[:, 0]] = False
    off_diagonals, off_antis = sliding_window_view(clear, width, axis=1)
    return off_diagonals[::-1], off_antis


def _walk_diagonals(starts: Ints, passable: Mask) -> Mask:
    """The squares that rays reach from `starts`, down to the right and up to the left."""
    if passable.shape[0] > passable.shape[1]:  # One step a row: take the short way.
        return _walk_diagonals(starts[:, ::-1], passable.T).T
    reached = np.zeros(passable.shape, bool)
    reached[starts[:, 0], starts[:, 1]] = True
    for row in range(1, len(reached)):
        reached[row, 1:] |= reached[row - 1, :-1] & passable[row, 1:]
    for row in range(len(reached) - 1, 0, -1):
        reached[row - 1, :-1] |= reached[row, 1:] & passable[row - 1, :-1]
    return reached
