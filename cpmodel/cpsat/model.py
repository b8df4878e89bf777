"""The model. Start here: the rest of this package builds it faster, tunes it or adds to it."""

from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Square


def build_model(board: Board) -> tuple[cp_model.CpModel, dict[Square, cp_model.IntVar]]:
    model = cp_model.CpModel()
    lines = board.lines()

    # One boolean for each square that may hold a bishop.
    squares = sorted({square for line in lines for square in line})
    has_bishop = {square: model.new_bool_var(variable_name(square)) for square in squares}

    # At most one bishop on each diagonal, and on each anti-diagonal.
    for line in lines:
        model.add_at_most_one(has_bishop[square] for square in line)

    # The fixed bishops stay.
    for square in board.fixed:
        model.add_bool_and(has_bishop[square])

    # As many bishops as possible.
    model.maximize(sum(has_bishop.values()))
    return model, has_bishop


def variable_name(square: Square) -> str:
    row, column = square
    return f"x_{row}_{column}"
