"""The whole CP-SAT model, in OR-Tools' ordinary calls.

The default engine builds it here for boards of up to 1,000 usable squares; bulk.py writes the same
model more quickly for larger ones. search.py shows how it is then solved, and docs/architecture.md
follows one solve from the command line to the answer. The rest of this folder relies on the order
of the variables and constraints here, and on the names of the rules.
"""

from collections import defaultdict

from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Square
from cpmodel.cpsat.objective import divide_objective, scale_to_whole_numbers
from cpmodel.graph.symmetry import image_of
from cpmodel.rules import NO_RULES, Rules


def build_model(
    board: Board, rules: Rules = NO_RULES
) -> tuple[cp_model.CpModel, dict[Square, cp_model.IntVar]]:
    """The model of `board` under `rules`, and the boolean of each (row, column)."""
    model = cp_model.CpModel()
    lines = board.lines()  # The squares of each diagonal and anti-diagonal, cut at any walls.

    # One boolean for each square that may hold a bishop.
    squares = sorted({square for line in lines for square in line})
    has_bishop = {square: model.new_bool_var(variable_name(square)) for square in squares}

    # At most one bishop on each line.
    for line in lines:
        model.add_at_most_one(has_bishop[square] for square in line)

    # The fixed bishops stay.
    for square in board.fixed:
        model.add_bool_and(has_bishop[square])

    # At most so many bishops in each row, and in each column.
    for name, most, axis in (("per_row", rules.per_row, 0), ("per_column", rules.per_column, 1)):
        if most is not None:
            for bishops in _grouped(has_bishop, axis):
                model.add(sum(bishops) <= min(most, len(bishops))).with_name(name)

    # Under a symmetry, a square holds a bishop exactly if its image does.
    if rules.symmetry:
        for square in squares:
            image = image_of(*square, rules.symmetry, board.shape)
            if image != square:
                model.add(has_bishop[square] == has_bishop.get(image, 0)).with_name("symmetry")

    # As many bishops as possible or, with weights, the largest total.
    if not rules.has_weights:
        model.maximize(sum(has_bishop.values()))
    else:
        # CP-SAT is exact only in whole numbers, so 0.5 and 1.25 become 50 and 125 hundredths.
        weights, scale = scale_to_whole_numbers(rules.weights_at(squares))
        model.maximize(cp_model.LinearExpr.weighted_sum(list(has_bishop.values()), weights))
        divide_objective(model, scale)

    return model, has_bishop


def variable_name(square: Square) -> str:
    """Such as "x_2_3" for row 2, column 3."""
    row, column = square
    return f"x_{row}_{column}"


def _grouped(has_bishop: dict[Square, cp_model.IntVar], axis: int) -> list[list[cp_model.IntVar]]:
    """The booleans of each row (axis 0), or of each column (axis 1)."""
    groups = defaultdict(list)
    for square, bishop in has_bishop.items():
        groups[square[axis]].append(bishop)
    return [groups[number] for number in sorted(groups)]
