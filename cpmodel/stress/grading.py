"""A small set of BOJ boards to grade with, chosen to break the programs that people write.

Edge cases catch special cases, overruns and slow searches. Random boards catch wrong geometry. A
good greedy survives both, so traps are searched for: boards on which most of its tie-breaks fail.
"""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any

import numpy as np

from cpmodel.arrays import Mask
from cpmodel.board import Board
from cpmodel.lines import free_graph
from cpmodel.result import Result
from cpmodel.solving import solve
from cpmodel.stress.boards import random_mask, size_of

MOST_BOARDS = 60
TRAP_SIZE = 10  # Larger traps are no better, and far slower to find.
CANDIDATES = 1_200
TIE_BREAKS = 12

# How a greedy ranks a square, from the numbers of squares on its two lines, and whether it counts
# again after each bishop. The least goes first.
Rank = Callable[[int, int], Any]
GREEDIES: list[tuple[Rank, bool]] = [
    (lambda one, other: one + other, True),  # The least attacked square.
    (lambda one, other: one + other, False),
    (lambda one, other: sorted((one, other)), True),  # The line with the fewest squares.
    (lambda one, other: (one, other), True),
]


def grading_set(size: int, seed: int) -> list[Result]:
    """Solved boards of up to this size, named and in order from the smallest."""
    named = _edge_cases(size)
    for side in sorted({*range(3, min(size, TRAP_SIZE) + 1), size - 1, size} - {0}):
        named.append(("random", random_mask(side, 0, seed)))
    named += [
        ("trap", mask) for mask in _traps(min(size, TRAP_SIZE), seed, MOST_BOARDS - len(named))
    ]
    distinct = {mask.tobytes(): (name, mask) for name, mask in reversed(named)}.values()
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


def _traps(size: int, seed: int, wanted: int) -> list[Mask]:
    """For each greedy in turn, the random boards on which it fails most often."""
    random = Random(seed)
    masks, scores = [], []
    for _ in range(CANDIDATES if size > 2 else 0):
        side = random.randint(max(3, size - 3), size)
        share = random.uniform(2.5, 5) / max(
            side, 6
        )  # A few squares to a line: ties, but few leaves.
        mask = np.array([[random.random() < share for _ in range(side)] for _ in range(side)])
        graph, most = free_graph(Board(mask)), solve(Board(mask), "matching").count
        squares = list(zip(graph.diagonal.tolist(), (~graph.anti).tolist(), strict=True))

        def fails(
            greedy: tuple[Rank, bool],
            squares: list[tuple[int, int]] = squares,
            most: int | None = most,
        ) -> bool:
            return _greedy_count(random.sample(squares, len(squares)), *greedy) != most

        masks.append(mask)
        scores.append(
            [fails(each) and 1 + sum(fails(each) for _ in range(TIE_BREAKS)) for each in GREEDIES]
        )
    chosen: dict[int, None] = {}
    for ranked in np.argsort(
        -np.array(scores, int).reshape(-1, len(GREEDIES)), axis=0, kind="stable"
    ):
        chosen |= dict.fromkeys(int(at) for kind, at in enumerate(ranked) if scores[at][kind])
    return [masks[at] for at in list(chosen)[:wanted]]


def _greedy_count(squares: list[tuple[int, int]], rank: Rank, recounts: bool) -> int:
    """Each square is its two lines. Ties go to the earliest."""
    count = 0
    while squares:
        if recounts or not count:
            sizes = Counter(line for square in squares for line in square)
        one, other = min(squares, key=lambda square: rank(sizes[square[0]], sizes[square[1]]))
        squares = [square for square in squares if square[0] != one and square[1] != other]
        count += 1
    return count
