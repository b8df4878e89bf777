"""A small set of BOJ boards to grade with, chosen to break the programs that people write.

Edge cases catch special cases, overruns and slow searches, and random boards catch wrong geometry.
A good greedy survives both, and needs traps.
"""

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Mask
from cpmodel.experiments.stress_boards import random_mask, size_of
from cpmodel.experiments.traps import traps
from cpmodel.result import Result
from cpmodel.solvers.solving import solve

MOST_BOARDS = 60
TRAP_SIZE = 10  # Larger traps are no better, and far slower to find.


def grading_set(size: int, seed: int) -> list[Result]:
    """Solved boards of up to this size, named and in order from the smallest."""
    named = _edge_cases(size)
    for side in sorted({*range(3, min(size, TRAP_SIZE) + 1), size - 1, size} - {0}):
        named.append(("random", random_mask(side, 0, seed)))
    named += [("trap", mask) for mask in traps(min(size, TRAP_SIZE), seed)]
    # Small boards have few traps, which leaves room for more of these.
    named += [("random", random_mask(size, turn, seed)) for turn in range(1, MOST_BOARDS)]
    distinct = {
        mask.tobytes(): (name, mask) for name, mask in reversed(named[:MOST_BOARDS])
    }.values()
    ordered = sorted(distinct, key=lambda pair: size_of(pair[1]))
    return [
        solve(Board(mask, name=f"{number:02}-{name}-{len(mask)}"), "matching")
        for number, (name, mask) in enumerate(ordered, 1)
    ]


def _edge_cases(largest: int) -> list[tuple[str, Mask]]:
    cases = []
    for size in sorted({1, 2, largest - 1, largest} & set(range(1, largest + 1))):
        row, column = np.indices((size, size))
        light = (row + column) % 2 == 0
        cases += [("full", row >= 0), ("none", row < 0)]
        if size > 1:
            cases += [("light", light), ("dark", ~light)]
        if size > 2:
            cases += [("rim", (row % (size - 1) == 0) | (column % (size - 1) == 0))]
            cases += [("corners", (row % (size - 1) == 0) & (column % (size - 1) == 0))]
            cases += [("no-last-row", row < size - 1)]  # Slow for a search that stops at 2N − 2.
    return cases
