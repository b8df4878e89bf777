"""Boards on which a greedy placement falls short, however it breaks ties."""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any, TypeAlias

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Mask, Square
from cpmodel.solvers.solving import solve

TIE_BREAKS = 8
STEPS = 100  # Of a search for one trap, once it has a foothold.

# How a greedy ranks a square, from the numbers of squares on its two lines, and whether it counts
# again after each bishop. The least goes first.
Greedy: TypeAlias = tuple[Callable[[int, int], Any], bool]
GREEDIES: list[Greedy] = [
    (lambda one, other: sorted((one, other)), True),  # The line with the fewest squares.
    *[(min, True)] * 3,  # With so many ties, it has a way past any one trap.
    (lambda one, other: one + other, True),  # The least attacked square.
    (lambda one, other: one + other, False),
    (lambda one, other: (one, other), True),
    (lambda one, other: (other, one), True),
]


def traps(size: int, seed: int) -> list[Mask]:
    """For each greedy, a board with a trap on either colour; then the same boards turned round."""
    random = Random(seed)
    found = [_trap(size, 0, greedy, random) + _trap(size, 1, greedy, random) for greedy in GREEDIES]
    return [
        np.rot90(_as_mask(size, squares), turns)
        for turns in range(4)
        for squares in found
        if squares
    ]


def _trap(size: int, shade: int, greedy: Greedy, random: Random) -> list[Square]:
    """Find a board of one colour on which some tie-break fails, and change it until most do."""
    colour = [(r, c) for r in range(size) for c in range(size) if (r + c) % 2 == shade]

    def failures(squares: list[Square], tries: int) -> int:
        counts = [_count(random.sample(squares, len(squares)), greedy) for _ in range(tries)]
        most = solve(Board(_as_mask(size, squares)), "matching").count
        return sum(count != most for count in counts)

    starts = (
        _without_easy_lines(colour, random)
        if turn % 4
        else random.sample(colour, len(colour) * 3 // 5)
        for turn in range(size**3 * 2 if size > 2 else 0)
    )
    best, score = next((squares for squares in starts if failures(squares, 2)), []), 0
    for _ in range(STEPS if best else 0):
        changed = sorted(set(best) ^ {random.choice(colour)}) if score else best
        if (failed := failures(changed, TIE_BREAKS)) >= score:
            best, score = changed, failed
        if score == TIE_BREAKS:
            break
    return best


def _without_easy_lines(colour: list[Square], random: Random) -> list[Square]:
    """Few squares, but no line with just one: the bishop for such a line is never a mistake."""
    dropped = {line for square in colour for line in _lines(square) if random.random() < 0.1}
    squares = [square for square in colour if dropped.isdisjoint(_lines(square))]
    while min((sizes := _sizes(squares)).values(), default=2) < 2:
        squares = [square for square in squares if all(sizes[line] > 1 for line in _lines(square))]
    for square in random.sample(squares, len(squares)):
        if all(sizes[line] > 2 for line in _lines(square)) and random.random() < 0.9:
            squares.remove(square)
            sizes.subtract(_lines(square))
    return squares


def _count(squares: list[Square], greedy: Greedy) -> int:
    """Ties go to the earliest square."""
    (rank, recounts), count = greedy, 0
    left = list(map(_lines, squares))
    while left:
        if recounts or not count:
            sizes = Counter(line for lines in left for line in lines)
        one, other = min(left, key=lambda lines: rank(sizes[lines[0]], sizes[lines[1]]))
        left = [lines for lines in left if lines[0] != one and lines[1] != other]
        count += 1
    return count


def _lines(square: Square) -> tuple[int, int]:
    return square[0] - square[1] - 1000, square[0] + square[1]


def _sizes(squares: list[Square]) -> Counter[int]:
    return Counter(line for square in squares for line in _lines(square))


def _as_mask(size: int, squares: list[Square]) -> Mask:
    mask = np.zeros((size, size), bool)
    for square in squares:
        mask[square] = True
    return mask
