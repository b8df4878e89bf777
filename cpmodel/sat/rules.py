"""The named rules as constraints, in OR-Tools' ordinary calls."""

from collections import Counter, defaultdict
from collections.abc import Mapping

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.arrays import Square, as_tuples
from cpmodel.board import Board
from cpmodel.checking.placements import placement_fault
from cpmodel.checking.rules import rule_fault
from cpmodel.errors import ImpossibleRulesError
from cpmodel.lines import Graph
from cpmodel.rules import Rules
from cpmodel.sat.objective import maximize_exactly


def add_rules(
    model: cp_model.CpModel,
    has_bishop: Mapping[Square, cp_model.IntVar],
    board: Board,
    rules: Rules,
) -> None:
    _forced(board, rules)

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
    squares = as_tuples(graph.squares)
    position = {square: index for index, square in enumerate(squares)}
    diagonal, anti = graph.diagonal.tolist(), graph.anti.tolist()
    room = {"diagonal": 1, "anti": 1, "row": rules.per_row, "column": rules.per_column}
    used: Counter[tuple[str, int]] = Counter()
    chosen: list[int] = []

    def place(orbit: list[Square]) -> None:
        needs: Counter[tuple[str, int]] = Counter()
        for square in orbit:
            if (at := position.get(square)) is None:
                return
            needs.update(zip(room, (diagonal[at], anti[at], *square), strict=True))
        if all(
            room[key[0]] is None or used[key] + needs[key] <= (room[key[0]] or 0) for key in needs
        ):
            used.update(needs)
            chosen.extend(position[square] for square in orbit)

    place(_forced(board, rules))
    worth = np.array(rules.weights, float)[tuple(graph.squares.T)] if rules.weights else None
    crowd = np.bincount(graph.diagonal)[graph.diagonal] + np.bincount(graph.anti)[graph.anti]
    for at in np.argsort(crowd if worth is None else -worth, kind="stable").tolist():
        if ("diagonal", diagonal[at]) not in used and ("anti", anti[at]) not in used:
            orbit = _orbit(squares[at], board, rules)
            if not rules.weights or sum(rules.weights[row][column] for row, column in orbit) > 0:
                place(orbit)
    return chosen


def _forced(board: Board, rules: Rules) -> list[Square]:
    """The fixed bishops and their images. If these keep the rules, the rules can be kept."""
    forced = sorted({image for square in board.fixed for image in _orbit(square, board, rules)})
    bishops = np.array(forced, int).reshape(-1, 2)
    if fault := placement_fault(board, bishops):
        raise ImpossibleRulesError(
            f"the fixed bishops make {rules.symmetry} symmetry impossible: "
            f"their images need bishops too, but {fault}"
        )
    if fault := rule_fault(board, rules, bishops):
        who = "they" if len(forced) == len(board.fixed) else "they and their images"
        limit = (
            Rules(per_row=rules.per_row) if "row" in fault else Rules(per_column=rules.per_column)
        )
        raise ImpossibleRulesError(
            f"the fixed bishops make the rule of {limit} impossible: where {who} stand, {fault}"
        )
    return forced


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
