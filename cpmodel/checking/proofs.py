"""Whether a cover proves what it is said to prove."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cpmodel.board import WALL, Board
from cpmodel.board.arrays import Ints, Mask, locate, row_blocks
from cpmodel.checking.legality import off_board
from cpmodel.checking.prices import number_groups
from cpmodel.wording import plural, square_name


def cover_fault(
    board: Board, squares: Ints, is_anti: Mask, count: int, base: int = 0
) -> str | None:
    """Why a cover fails to prove that at most `count` bishops fit, or None if it proves that.

    The cover has a line through each of `squares`: the anti-diagonal where `is_anti` is true, and
    otherwise the diagonal. If these lines touch every square that no fixed bishop attacks, then
    every other bishop stands on one of them, and no line holds two.
    """
    fixed = board.fixed_array
    if len(squares) + len(fixed) != count:
        lines, bishops = plural(len(squares), "line"), plural(count - len(fixed), "placed bishop")
        return f"the cover has {lines} for {bishops}"

    if len(outside := squares[off_board(board, squares)]):
        return f"the cover's line through {square_name(outside[0], base)} is off the board"
    if len(walled := squares[board.squares[*squares.T] == WALL]):
        return f"the cover's line through {square_name(walled[0], base)} starts in a wall"

    starts = [np.concatenate([squares[is_anti == flag], fixed]) for flag in (False, True)]
    off_diagonals, off_antis = _off_the_lines(board, *starts)
    usable = board.usable
    for block in row_blocks(board.shape):
        missed = usable[block] & off_diagonals[block] & off_antis[block]
        if missed.any():
            square = locate(missed)[0] + (block.start, 0)
            return f"the cover misses the usable square {square_name(square, base)}"
    return None


def _off_the_lines(board: Board, on_diagonals: Ints, on_antis: Ints) -> list[Mask]:
    """The squares that share no diagonal with the first, and no anti-diagonal with the second."""
    height, width = board.shape
    if board.wall_count:
        pairs = zip(number_groups(board), (on_diagonals, on_antis), strict=False)
        return [~np.isin(line_at, line_at[*starts.T]) for line_at, starts in pairs]

    # A line then crosses the whole board, so each row sees the same flags, shifted by one.
    uncovered = np.ones((2, height + width - 1), bool)
    uncovered[0, on_diagonals[:, 1] - on_diagonals[:, 0] + height - 1] = False
    uncovered[1, on_antis[:, 1] + on_antis[:, 0]] = False
    off_diagonals, off_antis = sliding_window_view(uncovered, width, axis=1)
    return [off_diagonals[::-1], off_antis]
