"""How bishops attack, for boards and the checker.

The engines get their geometry from `lines` instead, so that one mistake cannot fool both.
"""

import numpy as np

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
