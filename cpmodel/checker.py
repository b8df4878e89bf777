"""Judges placements and covers from the board alone, with none of the engines' geometry.

Each function returns the first fault as a sentence, or None. `base` is the number that the
sentence gives to the first row and column.
"""

import numpy as np

from cpmodel.arrays import Ints, Mask, Square, locate, row_blocks
from cpmodel.board import HOLE, WALL, Board
from cpmodel.errors import plural
from cpmodel.rays import first_attack, off_lines


def placement_fault(board: Board, bishops: Ints, base: int = 0) -> str | None:
    if (outside := _off_board(board, bishops)).any():
        rows, columns = board.shape
        return f"{_name(bishops[outside.argmax()], base)} is off the {rows}×{columns} board"
    codes = board.squares[bishops[:, 0], bishops[:, 1]]
    if (blocked := (codes == HOLE) | (codes == WALL)).any():
        kind = "hole" if codes[blocked.argmax()] == HOLE else "wall"
        return f"{_name(bishops[blocked.argmax()], base)} is a {kind}"
    indices = bishops[:, 0] * board.shape[1] + bishops[:, 1]
    order = np.argsort(indices, kind="stable")
    if len(repeats := order[1:][np.diff(indices[order]) == 0]):
        return f"{_name(bishops[repeats.min()], base)} is listed twice"
    if len(fixed := board._fixed):
        listed = np.isin(fixed[:, 0] * board.shape[1] + fixed[:, 1], indices)
        if not listed.all():
            return f"the fixed bishop at {_name(fixed[listed.argmin()], base)} is missing"
    if pair := first_attack(bishops, board._walls):
        return f"{_name(pair[0], base)} and {_name(pair[1], base)} attack each other"
    return None


def cover_fault(
    board: Board, squares: Ints, is_anti: Mask, count: int, base: int = 0
) -> str | None:
    """Whether the lines through `squares` prove that at most `count` bishops fit.

    Every bishop that is not fixed stands on a line of the cover, and no line holds two.
    """
    fixed = board._fixed
    if len(squares) + len(fixed) != count:
        return (
            f"the cover has {plural(len(squares), 'line')} "
            f"for {plural(count - len(fixed), 'placed bishop')}"
        )
    if (outside := _off_board(board, squares)).any():
        return f"the cover's line through {_name(squares[outside.argmax()], base)} is off the board"
    if (walled := board.squares[squares[:, 0], squares[:, 1]] == WALL).any():
        return f"the cover's line through {_name(squares[walled.argmax()], base)} starts in a wall"
    on_diagonals = np.concatenate([squares[~is_anti], fixed])
    on_antis = np.concatenate([squares[is_anti], fixed])
    if missed := _first_missed(
        board, *off_lines(board.shape, board._walls, on_diagonals, on_antis)
    ):
        return f"the cover misses the usable square {_name(missed, base)}"
    return None


def _first_missed(board: Board, off_diagonals: Mask, off_antis: Mask) -> Square | None:
    usable = board.usable
    if 100 * board._usable_count < usable.size:  # So few that looking each one up is quicker.
        rows, columns = locate(usable).T
        hits = np.flatnonzero(off_diagonals[rows, columns] & off_antis[rows, columns])
        return (int(rows[hits[0]]), int(columns[hits[0]])) if len(hits) else None
    for block in row_blocks(board.shape):
        if (missed := usable[block] & off_diagonals[block] & off_antis[block]).any():
            row, column = divmod(int(missed.argmax()), board.shape[1])
            return block.start + row, column
    return None


def _off_board(board: Board, squares: Ints) -> Mask:
    rows, columns, (height, width) = squares[:, 0], squares[:, 1], board.shape
    return (rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)


def _name(square: Square | Ints, base: int) -> str:
    return f"({square[0] + base}, {square[1] + base})"
