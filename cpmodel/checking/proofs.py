"""Whether a cover proves what it is said to prove."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cpmodel.board import WALL, Board
from cpmodel.board.arrays import Ints, Mask, Square, row_blocks, unflatten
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

    on_diagonals = np.concatenate([squares[~is_anti], fixed])
    on_antis = np.concatenate([squares[is_anti], fixed])
    if board.wall_count:
        missed = _first_missed_among_walls(board, on_diagonals, on_antis)
    else:
        missed = _first_missed(board, on_diagonals, on_antis)
    if missed:
        return f"the cover misses the usable square {square_name(missed, base)}"
    return None


def _first_missed(board: Board, on_diagonals: Ints, on_antis: Ints) -> Square | None:
    """Without walls a line crosses the whole board, so one flag says whether it is covered."""
    height, width = board.shape
    uncovered = np.ones((2, height + width - 1), bool)
    uncovered[0, on_diagonals[:, 1] - on_diagonals[:, 0] + height - 1] = False
    uncovered[1, on_antis[:, 1] + on_antis[:, 0]] = False
    if board.few_usable is None:
        # Each row of the board sees the same flags, shifted by one.
        off_diagonals, off_antis = sliding_window_view(uncovered, width, axis=1)
        return _first_usable(board, off_diagonals[::-1], off_antis)

    rows, columns = unflatten(board.few_usable, width).T
    missed = uncovered[0].take(columns - rows + (height - 1)) & uncovered[1].take(columns + rows)
    if not missed.any():
        return None
    return int(rows[missed.argmax()]), int(columns[missed.argmax()])


def _first_missed_among_walls(board: Board, on_diagonals: Ints, on_antis: Ints) -> Square | None:
    passable = ~board.walls
    off_diagonals = ~_walk_diagonals(on_diagonals, passable)
    # The anti-diagonals are the diagonals of the board's mirror image.
    mirrored = on_antis * (1, -1) + (0, board.shape[1] - 1)
    off_antis = ~_walk_diagonals(mirrored, passable[:, ::-1])[:, ::-1]
    return _first_usable(board, off_diagonals, off_antis)


def _first_usable(board: Board, off_diagonals: Mask, off_antis: Mask) -> Square | None:
    usable = board.usable
    for block in row_blocks(board.shape):
        missed = usable[block] & off_diagonals[block] & off_antis[block]
        if missed.any():
            row, column = divmod(int(missed.argmax()), board.shape[1])
            return block.start + row, column
    return None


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
