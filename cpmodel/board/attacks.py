"""How bishops attack, for boards and the checker.

The engines get their geometry from `lines` instead, so that one mistake cannot fool both.
"""

import numpy as np

from cpmodel.board.arrays import Ints, Mask, Square, as_tuples, locate


def attacking_pairs(bishops: Ints, walls: Mask | None) -> Ints:
    """Positions in `bishops`, which are distinct, of each two with nothing between them."""
    if len(bishops) < 2:
        return np.empty((0, 2), int)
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
    return np.sort(np.concatenate(pairs), axis=1)


def first_attack(bishops: Ints, walls: Mask | None) -> tuple[Square, Square] | None:
    """Of the pairs that attack each other, the one that is first complete in the list."""
    if not len(pairs := attacking_pairs(bishops, walls)):
        return None
    first, second = as_tuples(bishops[pairs[pairs[:, 1].argmin()]])
    return first, second
