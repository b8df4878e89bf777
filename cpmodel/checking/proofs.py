"""Whether a cover proves what it is said to prove."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cpmodel.board import WALL, Board
from cpmodel.board.arrays import Ints, Mask, locate, row_blocks
from cpmodel.checking.legality import off_board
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

    outside = off_board(board, squares)
    if outside.any():
        name = square_name(squares[outside.argmax()], base)
        return f"the cover's line through {name} is off the board"

    walled = board.squares[squares[:, 0], squares[:, 1]] == WALL
    if walled.any():
        name = square_name(squares[walled.argmax()], base)
        return f"the cover's line through {name} starts in a wall"

    starts = [np.concatenate([squares[is_anti == flag], fixed]) for flag in (False, True)]
    off_diagonals, off_antis = _off_the_lines(board, *starts)
    usable = board.usable
    for block in row_blocks(board.shape):
        missed = usable[block] & off_diagonals[block] & off_antis[block]
        if missed.any():
            square = locate(missed)[0] + (block.start, 0)
            return f"the cover misses the usable square {square_name(square, base)}"
    return None


def _off_the_lines(board: Board, on_diagonals: Ints, on_antis: Ints) -> tuple[Mask, Mask]:
    """The squares that share no diagonal with the first, and no anti-diagonal with the second."""
    height, width = board.shape
    if board.wall_count:
        passable = ~board.walls
        # The anti-diagonals are the diagonals of the board's mirror image.
        mirrored = _walk_diagonals(on_antis * (1, -1) + (0, width - 1), passable[:, ::-1])
        return ~_walk_diagonals(on_diagonals, passable), ~mirrored[:, ::-1]

    # A line then crosses the whole board, so each row sees the same flags, shifted by one.
    uncovered = np.ones((2, height + width - 1), bool)
    uncovered[0, on_diagonals[:, 1] - on_diagonals[:, 0] + height - 1] = False
    uncovered[1, on_antis[:, 1] + on_antis[:, 0]] = False
    off_diagonals, off_antis = sliding_window_view(uncovered, width, axis=1)
    return off_diagonals[::-1], off_antis


def _walk_diagonals(starts: Ints, passable: Mask) -> Mask:
    """The squares that bishops reach from `starts`, down to the right and up to the left."""
    if passable.shape[0] > passable.shape[1]:  # The loops take a step a row, so have fewer rows.
        return _walk_diagonals(starts[:, ::-1], passable.T).T
    reached = np.zeros(passable.shape, bool)
    reached[starts[:, 0], starts[:, 1]] = True
    for row in range(1, len(reached)):
        reached[row, 1:] |= reached[row - 1, :-1] & passable[row, 1:]
    for row in range(len(reached) - 1, 0, -1):
        reached[row - 1, :-1] |= reached[row, 1:] & passable[row - 1, :-1]
    return reached
