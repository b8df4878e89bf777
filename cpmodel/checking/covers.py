"""Whether a cover proves what it is said to."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cpmodel.arrays import Ints, Mask, Square, row_blocks, unflatten
from cpmodel.board import WALL, Board
from cpmodel.checking.placements import named, off_board
from cpmodel.errors import plural


def cover_fault(
    board: Board, squares: Ints, is_anti: Mask, count: int, base: int = 0
) -> str | None:
    """Whether the lines through `squares` prove that at most `count` bishops fit.

    Every bishop that is not fixed stands on a line of the cover, and no line holds two.
    """
    fixed = board.fixed_array
    if len(squares) + len(fixed) != count:
        return (
            f"the cover has {plural(len(squares), 'line')} "
            f"for {plural(count - len(fixed), 'placed bishop')}"
        )
    if (outside := off_board(board, squares)).any():
        return f"the cover's line through {named(squares[outside.argmax()], base)} is off the board"
    if (walled := board.squares[squares[:, 0], squares[:, 1]] == WALL).any():
        return f"the cover's line through {named(squares[walled.argmax()], base)} starts in a wall"
    on_diagonals = np.concatenate([squares[~is_anti], fixed])
    on_antis = np.concatenate([squares[is_anti], fixed])
    find = _first_missed_among_walls if board.wall_count else _first_missed
    if missed := find(board, on_diagonals, on_antis):
        return f"the cover misses the usable square {named(missed, base)}"
    return None


def _first_missed(board: Board, on_diagonals: Ints, on_antis: Ints) -> Square | None:
    """Without walls a whole track is touched or not, so one flag serves it."""
    height, width = board.shape
    clear = np.ones((2, height + width - 1), bool)
    clear[0, on_diagonals[:, 1] - on_diagonals[:, 0] + height - 1] = False
    clear[1, on_antis[:, 1] + on_antis[:, 0]] = False
    if board.few_usable is None:
        off_diagonals, off_antis = sliding_window_view(clear, width, axis=1)
        return _first_usable(board, off_diagonals[::-1], off_antis)
    rows, columns = unflatten(board.few_usable, width).T
    missed = clear[0].take(columns - rows + (height - 1)) & clear[1].take(columns + rows)
    return (int(rows[missed.argmax()]), int(columns[missed.argmax()])) if missed.any() else None


def _first_missed_among_walls(board: Board, on_diagonals: Ints, on_antis: Ints) -> Square | None:
    passable, mirrored = ~board.walls, on_antis * (1, -1) + (0, board.shape[1] - 1)
    off_antis = ~_walk_diagonals(mirrored, passable[:, ::-1])[:, ::-1]
    return _first_usable(board, ~_walk_diagonals(on_diagonals, passable), off_antis)


def _first_usable(board: Board, off_diagonals: Mask, off_antis: Mask) -> Square | None:
    usable = board.usable
    for block in row_blocks(board.shape):
        if (missed := usable[block] & off_diagonals[block] & off_antis[block]).any():
            row, column = divmod(int(missed.argmax()), board.shape[1])
            return block.start + row, column
    return None


def _walk_diagonals(starts: Ints, passable: Mask) -> Mask:
    """The squares that bishops reach from `starts`, down to the right and up to the left."""
    if passable.shape[0] > passable.shape[1]:  # One step a row: take the short way.
        return _walk_diagonals(starts[:, ::-1], passable.T).T
    reached = np.zeros(passable.shape, bool)
    reached[starts[:, 0], starts[:, 1]] = True
    for row in range(1, len(reached)):
        reached[row, 1:] |= reached[row - 1, :-1] & passable[row, 1:]
    for row in range(len(reached) - 1, 0, -1):
        reached[row - 1, :-1] |= reached[row, 1:] & passable[row - 1, :-1]
    return reached
