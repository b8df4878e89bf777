"""The named rules, as constraints on the model of model.py. `conflict` reports their names."""

from collections import defaultdict

from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Square
from cpmodel.cpsat.objective import divide_objective, scale_to_whole_numbers
from cpmodel.graph.symmetry import image_of
from cpmodel.rules import Rules


def add_rules(
    model: cp_model.CpModel, has_bishop: dict[Square, cp_model.IntVar], board: Board, rules: Rules
) -> None:
    """Add `rules` to what `build_model(board)` returned."""
    # At most so many bishops in each row, and in each column.
    for name, most, axis in (("per_row", rules.per_row, 0), ("per_column", rules.per_column, 1)):
        if most is not None:
            for bishops in _grouped(has_bishop, axis):
                model.add(sum(bishops) <= min(most, len(bishops))).with_name(name)

    # Under a symmetry, a square holds a bishop exactly if its image does.
    if rules.symmetry:
        for square, bishop in has_bishop.items():
            image = image_of(*square, rules.symmetry, board.shape)
            if image != square:
                model.add(bishop == has_bishop.get(image, 0)).with_name("symmetry")

    # With weights, the largest total takes the place of the largest count.
    if rules.has_weights:
        # CP-SAT is exact only in whole numbers, so 0.5 and 1.25 become 50 and 125 hundredths.
        weights, scale = scale_to_whole_numbers(rules.weights_at(list(has_bishop)))
        model.maximize(cp_model.LinearExpr.weighted_sum(list(has_bishop.values()), weights))
        divide_objective(model, scale)


def _grouped(has_bishop: dict[Square, cp_model.IntVar], axis: int) -> list[list[cp_model.IntVar]]:
    """The booleans of each row (axis 0), or of each column (axis 1)."""
    groups = defaultdict(list)
    for square, bishop in has_bishop.items():
        groups[square[axis]].append(bishop)
    return [groups[number] for number in sorted(groups)]
