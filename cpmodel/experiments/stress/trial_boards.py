"""The boards that `stress` tries, and their order. Each is a square mask of usable squares."""

from collections.abc import Iterator
from itertools import combinations, count, takewhile, zip_longest
from pathlib import Path

import numpy as np

from cpmodel.board.arrays import Mask
from cpmodel.board.generators import random_board
from cpmodel.formats import read_all

EXHAUSTIVE_UP_TO = 3  # Up to this side, every possible board is tried.
EVERY_SIZE_UP_TO = 17  # Up to this side, no side is skipped.
DENSITIES = (0.5, 0.2, 0.7, 0.35, 0.9, 0.1, 0.6, 0.8, 0.05)  # Shares of usable squares.

TRAP_SIDE = 10  # Larger traps are no better, and far slower to find.


def size_of(mask: Mask) -> tuple[int, int]:
    """The key that says which board is smaller: its side, and then its usable squares."""
    return len(mask), int(np.count_nonzero(mask))


def smallest_first(least: int) -> Iterator[Mask]:
    """Every possible board with a side of at least `least`, in order of `size_of`, without end."""
    for size in count(least):
        for usable_count in range(size * size + 1):
            for squares in combinations(range(size * size), usable_count):
                mask = np.zeros((size, size), bool)
                mask.put(squares, True)
                yield mask


def trial_boards(min_size: int, max_size: int, randoms: int, seed: int) -> list[Mask]:
    """Every tiny board, then edge cases, then `randoms` random boards, without repeats.

    The boards of the largest size, and traps for greedy algorithms, take turns with the others from
    the start. So a fault that needs one shows early, even in a program that is slow to start.
    """
    largest_tiny = min(max_size, EXHAUSTIVE_UP_TO)
    tiny = list(takewhile(lambda mask: len(mask) <= largest_tiny, smallest_first(min_size)))
    sizes = _sizes_to_sample(min_size, max_size)
    if not sizes:
        return tiny

    edges = [mask for size in sizes for mask in edge_cases(size).values()]
    random = []
    for index in range(randoms):  # Go round the sizes, from the largest down.
        turn, position = divmod(index, len(sizes))
        random.append(random_mask(sizes[-1 - position], turn, seed))

    largest = _interleave(
        [mask for mask in edges if len(mask) == max_size],
        [mask for mask in random if len(mask) == max_size],
    )
    smaller = [mask for mask in tiny + edges + random if len(mask) < max_size]
    trapping = traps(max(min_size, TRAP_SIDE)) if max_size >= TRAP_SIDE else []
    ordered = _interleave(smaller[0::2], smaller[1::2], largest, trapping)
    distinct = {mask.tobytes(): mask for mask in ordered}
    return list(distinct.values())


def traps(size: int) -> list[Mask]:
    """Boards on which a greedy algorithm places too few bishops, and then those boards rotated.

    Finding them takes seconds, so notebooks/find_traps.py has stored them. A board of over
    `TRAP_SIDE` gets a trap in its corner.
    """
    stored, side = read_all(Path(__file__).with_name("traps.txt")), min(size, TRAP_SIDE)
    masks = [np.pad(each.usable, (0, size - side)) for each in stored if len(each.usable) == side]
    return [np.rot90(mask, quarter_turns) for quarter_turns in range(4) for mask in masks]


def _sizes_to_sample(min_size: int, max_size: int) -> list[int]:
    """The sides that get edge cases and random boards, in rising order."""
    sizes = []
    for size in range(max(min_size, EXHAUSTIVE_UP_TO + 1), max_size + 1):
        # A large side is worth trying where it may just fill, or overrun, a word or an array.
        is_at_word_boundary = size % 16 in (0, 1)
        is_at_either_end = size in (min_size, max_size - 1, max_size)
        if size <= EVERY_SIZE_UP_TO or is_at_word_boundary or is_at_either_end:
            sizes.append(size)
    return sizes


def random_mask(size: int, turn: int, seed: int) -> Mask:
    """Random board number `turn` of this size. Successive turns go round the `DENSITIES`."""
    density = DENSITIES[turn % len(DENSITIES)]
    board_seed = (seed << 40) + (size << 28) + turn  # The three numbers, side by side.
    return random_board(size, usable=density, seed=board_seed).usable


def edge_cases(size: int) -> dict[str, Mask]:
    """Boards of this size, by name, with the regular patterns that programs tend to get wrong.

    Two names may have the same board.
    """
    row, column = np.indices((size, size))
    last = size - 1
    outer_rows, outer_columns = np.isin(row, (0, last)), np.isin(column, (0, last))
    light = (row + column) % 2 == 0
    spots = (last, 0, size // 2)
    return {
        "none": np.zeros((size, size), bool),
        "last-square": (row == last) & (column == last),
        "rim": outer_rows | outer_columns,
        "full": np.ones((size, size), bool),
        "light": light,
        "dark": ~light,
        **{f"only-{r}-{c}": (row == r) & (column == c) for r in spots for c in spots},
        "corners": outer_rows & outer_columns,
        "diagonal": row == column,
        "anti-diagonal": row + column == last,
        "first-row": row == 0,
        "last-row": row == last,
        "first-column": column == 0,
        "last-column": column == last,
        "inside": ~(outer_rows | outer_columns),
    }


def _interleave(*lists: list[Mask]) -> list[Mask]:
    """One from each list in turn, until all have run out."""
    return [mask for turn in zip_longest(*lists) for mask in turn if mask is not None]
