"""Quick, legal and usually near-maximum placements, for when time runs out."""

import numpy as np

from cpmodel.arrays import Ints, Mask, unflatten
from cpmodel.lines import Lines


def greedy_sweep(lines: Lines, free: Mask) -> tuple[Ints, int]:
    """A rougher placement, and a bound by counting lines, for boards too large for `greedy`.

    The squares of one row share no line, so a whole row is filled at once, from the rim inward.
    """
    turned = free.shape[0] > free.shape[1]
    mask, diagonal, anti = (a.T if turned else a for a in (free, lines.diagonal, lines.anti))
    taken, occupied = np.zeros((2, 2, lines.count), bool)
    picks = []
    for row in sorted(range(len(mask)), key=lambda row: min(row, len(mask) - 1 - row)):
        columns = np.flatnonzero(mask[row])
        diagonals, antis = diagonal[row][columns], anti[row][columns]
        occupied[0][diagonals] = occupied[1][antis] = True
        fits = ~(taken[0][diagonals] | taken[1][antis])
        taken[0][diagonals[fits]] = taken[1][antis[fits]] = True
        picks.append(row * mask.shape[1] + columns[fits])
    squares = unflatten(np.concatenate(picks), mask.shape[1])
    return squares[:, ::-1] if turned else squares, int(occupied.sum(axis=1).min())
