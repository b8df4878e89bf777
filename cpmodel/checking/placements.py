"""Whether a placement is legal."""

import numpy as np

from cpmodel.arrays import Ints, Mask, Square
from cpmodel.attacks import first_attack
from cpmodel.board import HOLE, WALL, Board


def placement_fault(board: Board, bishops: Ints, base: int = 0) -> str | None:
    if (outside := off_board(board, bishops)).any():
        rows, columns = board.shape
        return f"{named(bishops[outside.argmax()], base)} is off the {rows}×{columns} board"
    codes = board.squares[bishops[:, 0], bishops[:, 1]]
    if (blocked := (codes == HOLE) | (codes == WALL)).any():
        kind = "hole" if codes[blocked.argmax()] == HOLE else "wall"
        return f"{named(bishops[blocked.argmax()], base)} is a {kind}"
    indices = bishops[:, 0] * board.shape[1] + bishops[:, 1]
    order = np.argsort(indices, kind="stable")
    if len(repeats := order[1:][np.diff(indices[order]) == 0]):
        return f"{named(bishops[repeats.min()], base)} is listed twice"
    if len(fixed := board.fixed_array):
        listed = np.isin(fixed[:, 0] * board.shape[1] + fixed[:, 1], indices)
        if not listed.all():
            return f"the fixed bishop at {named(fixed[listed.argmin()], base)} is missing"
    if pair := first_attack(bishops, board.walls if board.wall_count else None):
        return f"{named(pair[0], base)} and {named(pair[1], base)} attack each other"
    return None


def off_board(board: Board, squares: Ints) -> Mask:
    rows, columns, (height, width) = squares[:, 0], squares[:, 1], board.shape
    return (rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)


def named(square: Square | Ints, base: int) -> str:
    return f"({square[0] + base}, {square[1] + base})"
