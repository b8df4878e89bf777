"""The boards to try, as square masks of usable squares, and the order to try them in."""

from collections.abc import Iterable, Iterator
from itertools import chain, combinations, count, takewhile, zip_longest

import numpy as np

from cpmodel.board.arrays import Mask
from cpmodel.board.generators import random_board

EXHAUSTIVE_UP_TO = 3
EVERY_SIZE_UP_TO = 17
DENSITIES = (0.5, 0.2, 0.7, 0.35, 0.9, 0.1, 0.6, 0.8, 0.05)


def size_of(mask: Mask) -> tuple[int, int]:
    """What "smaller" means: a shorter side, or else fewer usable squares."""
    return len(mask), int(np.count_nonzero(mask))


def smallest_first(least: int) -> Iterator[Mask]:
    """Every board there is, from this side up."""
    for size in count(least):
        for usable in range(size * size + 1):
            for squares in combinations(range(size * size), usable):
                yield _only(size, squares)


def trial_boards(min_size: int, max_size: int, randoms: int, seed: int) -> list[Mask]:
    """Every tiny board, then edge cases, then random boards, each once.

    Every third board comes from the largest size instead, until those run out, so that a program
    that starts slowly still meets it at once.
    """
    most_tiny = min(max_size, EXHAUSTIVE_UP_TO)
    tiny = list(takewhile(lambda mask: len(mask) <= most_tiny, smallest_first(min_size)))
    sizes = [
        size
        for size in range(max(min_size, EXHAUSTIVE_UP_TO + 1), max_size + 1)
        # Further up, a size matters where it ends an array or a machine word.
        if size <= EVERY_SIZE_UP_TO or size % 16 <= 1 or size in (min_size, max_size - 1, max_size)
    ]
    edges = [mask for size in sizes for mask in edge_cases(size)]
    random = [
        random_mask(sizes[-1 - index % len(sizes)], index // len(sizes), seed)
        for index in range(randoms if sizes else 0)
    ]
    largest = _alternate(
        *([mask for mask in kind if len(mask) == max_size] for kind in (edges, random))
    )
    rest = [mask for mask in chain(tiny, edges, random) if len(mask) < max_size or not sizes]
    ordered = _alternate(rest[0::2], rest[1::2], largest)
    return list({mask.tobytes(): mask for mask in ordered}.values())


def random_mask(size: int, turn: int, seed: int) -> Mask:
    density = DENSITIES[turn % len(DENSITIES)]
    return random_board(size, usable=density, seed=(seed << 40) + (size << 28) + turn).usable


def edge_cases(size: int) -> list[Mask]:
    row, column = np.indices((size, size))
    last, middle = size - 1, size // 2
    ends = (last, 0, middle)
    rim = (row == 0) | (row == last) | (column == 0) | (column == last)
    light = (row + column) % 2 == 0
    return [
        row < 0,
        _only(size, [size * size - 1]),
        rim,
        row >= 0,
        light,
        ~light,
        *(_only(size, [r * size + c]) for r in ends for c in ends),
        _only(size, [0, last, last * size, size * size - 1]),
        row == column,
        row + column == last,
        *(line == end for line in (row, column) for end in (0, last)),
        ~rim,
    ]


def _only(size: int, squares: Iterable[int]) -> Mask:
    mask = np.zeros(size * size, bool)
    mask[list(squares)] = True
    return mask.reshape(size, size)


def _alternate(*lists: list[Mask]) -> list[Mask]:
    return [mask for turn in zip_longest(*lists) for mask in turn if mask is not None]
