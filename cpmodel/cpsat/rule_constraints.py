"""The named rules as constraints, in OR-Tools' ordinary calls."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Square, as_tuples
from cpmodel.cpsat.objective import maximize_exactly
from cpmodel.graph.lines import Graph
from cpmodel.rules import Rules


def add_rules(
    model: cp_model.CpModel,
    has_bishop: Mapping[Square, cp_model.IntVar],
    board: Board,
    rules: Rules,
) -> None:
    # At most so many bishops in each row, and in each column.
    for axis, (name, most) in enumerate(
        (("per_row", rules.per_row), ("per_column", rules.per_column))
    ):
        if most is not None:
            groups = defaultdict(list)
            for square, bishop in has_bishop.items():
                groups[square[axis]].append(bishop)
            for bishops in groups.values():
                model.add(cp_model.LinearExpr.sum(bishops) <= min(most, len(bishops))).with_name(
                    name
                )

    # A square holds a bishop exactly if its image does.
    if rules.symmetry:
        for square, bishop in has_bishop.items():
            image = _image(square, board, rules.symmetry)
            if image != square:
                model.add(bishop == has_bishop.get(image, 0)).with_name("symmetry")

    # The weights take the place of the count.
    if weights := rules.weights:
        maximize_exactly(model, {x.index: weights[r][c] for (r, c), x in has_bishop.items()})


def greedy_under(board: Board, rules: Rules, graph: Graph) -> list[int]:
    """A placement that keeps the rules, for when time runs out, as positions in the whole graph."""
    position = {square: index for index, square in enumerate(as_tuples(graph.squares))}
    # The bishops that each line, row and column has room for, and those that each square lies on.
    limits = [1, 1, rules.per_row, rules.per_column]
    kinds = [graph.diagonal, graph.anti, *graph.squares.T]
    room = [
        [len(graph) if most is None else most] * len(np.bincount(kind))
        for most, kind in zip(limits, kinds, strict=True)
    ]
    lies_on = list(zip(*(kind.tolist() for kind in kinds), strict=True))
    chosen: list[int] = []

    def place(orbit: list[Square]) -> None:
        if all(square in position for square in orbit):
            needs = Counter(
                need for square in orbit for need in enumerate(lies_on[position[square]])
            )
            if all(count <= room[kind][at] for (kind, at), count in needs.items()):
                for (kind, at), count in needs.items():
                    room[kind][at] -= count
                chosen.extend(position[square] for square in orbit)

    place(_forced(board, rules))
    worth = np.array(rules.weights, float)[tuple(graph.squares.T)] if rules.weights else None
    for index in np.argsort(graph.crowding() if worth is None else -worth, kind="stable").tolist():
        diagonal, anti, row, column = lies_on[index]
        if room[0][diagonal] and room[1][anti] and room[2][row] and room[3][column]:
            orbit = _orbit((row, column), board, rules)
            if not rules.weights or sum(rules.weights[r][c] for r, c in orbit) > 0:
                place(orbit)
    return chosen


def _forced(board: Board, rules: Rules) -> list[Square]:
    """The fixed bishops and their images. If these keep the rules, the rules can be kept."""
    return sorted({image for square in board.fixed for image in _orbit(square, board, rules)})


def _orbit(square: Square, board: Board, rules: Rules) -> list[Square]:
    orbit = [square]
    while rules.symmetry and (image := _image(orbit[-1], board, rules.symmetry)) != square:
        orbit.append(image)
    return orbit


def _image(square: Square, board: Board, symmetry: str) -> Square:
    (row, column), (rows, columns) = square, board.shape
    if symmetry == "mirror":
        return row, columns - 1 - column
    if symmetry == "half-turn":
        return rows - 1 - row, columns - 1 - column
    return column, rows - 1 - row
