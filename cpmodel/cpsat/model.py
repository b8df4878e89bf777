"""The CP-SAT model: the most bishops that fit on a board, none attacking another.

A line is a diagonal or an anti-diagonal, cut at any wall. Two bishops attack each other exactly if
they share a line. The board lists its lines, each as the (row, column) of its squares that may
hold a bishop.
"""

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Square, as_tuples


def build_model(board: Board) -> tuple[cp_model.CpModel, dict[Square, cp_model.IntVar]]:
    """The model of `board`, and the boolean of each (row, column)."""
    model = cp_model.CpModel()

    # One boolean for each square that may hold a bishop, in reading order.
    squares = as_tuples(np.argwhere(board.open_squares))
    has_bishop = {square: model.new_bool_var(variable_name(square)) for square in squares}

    # At most one bishop on each line.
    for line in board.lines():
        model.add_at_most_one(has_bishop[square] for square in line)

    # A fixed bishop is one that is already on the board, so its boolean must be true.
    for square in board.fixed:
        model.add_bool_and(has_bishop[square])

    # As many bishops as possible.
    model.maximize(sum(has_bishop.values()))

    return model, has_bishop


def variable_name(square: Square) -> str:
    """Such as "x_2_3" for row 2, column 3."""
    row, column = square
    return f"x_{row}_{column}"
