"""Finds traps: boards on which a greedy algorithm places too few bishops, however it breaks ties.

A good greedy algorithm is right on nearly every random board, so traps have to be searched for.
This script writes the boards that `cpmodel stress` and `cpmodel generate --test-set` use:

    python notebooks/find_traps.py > cpmodel/experiments/stress/traps.txt
"""

from collections import Counter
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

import numpy as np

from cpmodel import Board, solve
from cpmodel.board.arrays import Mask, Square

TIE_BREAKS = 8  # A trap is good enough once this many random tie-breaks all fall into it.
IMPROVING_STEPS = 100  # The most changes that are tried on one trap.


class Greedy(NamedTuple):
    """An algorithm that keeps placing a bishop on the free square of lowest rank."""

    rank: Callable[[int, int], Any]  # From the numbers of free squares on the square's two lines.
    recounts: bool  # Whether it counts those again after each bishop, or only at the start.


GREEDIES = [
    # The square on the shortest line; among those, the one whose other line is shortest.
    Greedy(lambda diagonal, anti: sorted((diagonal, anti)), recounts=True),
    # Any square on the shortest line. This leaves so many ties that some tie-break escapes any
    # one trap, so it is listed three times and gets three.
    *[Greedy(min, recounts=True)] * 3,
    # The least attacked square.
    Greedy(lambda diagonal, anti: diagonal + anti, recounts=True),
    Greedy(lambda diagonal, anti: diagonal + anti, recounts=False),
    # The shortest diagonal first, or the shortest anti-diagonal first.
    Greedy(lambda diagonal, anti: (diagonal, anti), recounts=True),
    Greedy(lambda diagonal, anti: (anti, diagonal), recounts=True),
]


def traps(size: int, seed: int) -> list[Mask]:
    """For each greedy algorithm, a board with a trap on each colour.

    A small board may have no trap for some algorithms, which then get no board.
    """
    random = Random(seed)
    squares = [(row, column) for row in range(size) for column in range(size)]
    light = [square for square in squares if sum(square) % 2 == 0]
    dark = [square for square in squares if sum(square) % 2 == 1]
    boards = []
    for greedy in GREEDIES:
        usable = _find_trap(size, light, greedy, random) + _find_trap(size, dark, greedy, random)
        if usable:
            boards.append(_as_mask(size, usable))
    return boards


def _find_trap(size: int, colour: list[Square], greedy: Greedy, random: Random) -> list[Square]:
    """Choose usable squares among those of one colour that trap `greedy`, or return none."""

    def count_failures(usable: list[Square], tie_breaks: int) -> int:
        shuffles = [random.sample(usable, len(usable)) for _ in range(tie_breaks)]
        maximum = solve(Board(_as_mask(size, usable)), "matching").count
        return sum(_greedy_count(shuffled, greedy) != maximum for shuffled in shuffles)

    # First, draw boards until some tie-break fails on one.
    for attempt in range(2 * size**3):
        if attempt % 4 == 0:
            best = random.sample(colour, len(colour) * 3 // 5)
        else:
            best = _sparse_without_lone_squares(colour, random)
        if count_failures(best, tie_breaks=2):
            break
    else:
        return []

    # Then climb: add or remove one square, and keep the change unless fewer tie-breaks fail.
    best_failures = 0
    for _ in range(IMPROVING_STEPS):
        candidate = best
        if best_failures > 0:  # Until then, the first board is still being measured.
            candidate = sorted(set(best) ^ {random.choice(colour)})
        failures = count_failures(candidate, TIE_BREAKS)
        if failures >= best_failures:
            best = candidate
            best_failures = failures
        if best_failures == TIE_BREAKS:
            break
    return best


def _sparse_without_lone_squares(colour: list[Square], random: Random) -> list[Square]:
    """Draw a few squares of this colour, none of them alone on either of its lines.

    A bishop on a square that is alone on a line is never a mistake, so it would trap nobody.
    """
    # Drop some whole lines.
    dropped = {line for square in colour for line in _lines_of(square) if random.random() < 0.1}
    squares = [square for square in colour if dropped.isdisjoint(_lines_of(square))]

    # Drop the squares that are alone, which may leave others alone.
    lengths = _line_lengths(squares)
    while 1 in lengths.values():
        squares = [square for square in squares if _shorter_line(square, lengths) > 1]
        lengths = _line_lengths(squares)

    # Drop most of the squares that both their lines can spare.
    for square in random.sample(squares, len(squares)):
        if _shorter_line(square, lengths) > 2 and random.random() < 0.9:
            squares.remove(square)
            lengths.subtract(_lines_of(square))
    return squares


def _greedy_count(squares: list[Square], greedy: Greedy) -> int:
    """How many bishops `greedy` places. Among squares of equal rank, it takes the first listed."""
    free = [_lines_of(square) for square in squares]  # Each free square, as its two lines.
    placed = 0
    while free:
        if greedy.recounts or placed == 0:
            lengths = Counter(line for lines in free for line in lines)
        ranks = [greedy.rank(lengths[diagonal], lengths[anti]) for diagonal, anti in free]
        diagonal, anti = free[ranks.index(min(ranks))]
        free = [lines for lines in free if lines[0] != diagonal and lines[1] != anti]
        placed += 1
    return placed


def _lines_of(square: Square) -> tuple[int, int]:
    """Number the diagonal (evenly) and the anti-diagonal (oddly), so that no two lines clash."""
    row, column = square
    return 2 * (row - column), 2 * (row + column) + 1


def _line_lengths(squares: list[Square]) -> Counter[int]:
    """How many of these squares lie on each line."""
    return Counter(line for square in squares for line in _lines_of(square))


def _shorter_line(square: Square, lengths: Counter[int]) -> int:
    """The length of the shorter of the square's two lines."""
    diagonal, anti = _lines_of(square)
    return min(lengths[diagonal], lengths[anti])


def _as_mask(size: int, squares: list[Square]) -> Mask:
    mask = np.zeros((size, size), bool)
    for square in squares:
        mask[square] = True
    return mask


if __name__ == "__main__":
    print("# Traps for greedy algorithms, written by notebooks/find_traps.py")
    for side in range(3, 11):
        for trap in traps(side, seed=0):
            print(Board(trap).to_text())
