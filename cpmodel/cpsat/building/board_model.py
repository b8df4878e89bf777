"""The model of a whole board, together with what it was built from."""

from dataclasses import dataclass

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import as_tuples
from cpmodel.cpsat import protos
from cpmodel.cpsat.building.bulk import build_in_bulk
from cpmodel.cpsat.model import build_model, variable_name
from cpmodel.cpsat.named_rules import add_rules
from cpmodel.graph.lines import Graph, whole_graph
from cpmodel.limits import MODEL
from cpmodel.rules import Rules
from cpmodel.stopping.deadline import NO_DEADLINE, Deadline

BULK_FROM = 1_000  # Up to this many usable squares, model.py takes only a few milliseconds.


@dataclass(frozen=True)
class BoardModel:
    """Its first variables are the squares of `graph`, in reading order, and any others are helpers.

    Its constraints are those of the board, then those of the rules, and then the user's own.
    """

    board: Board
    rules: Rules
    graph: Graph
    model: cp_model.CpModel
    built_constraint_count: int  # The number of constraints of the board and the rules together.
    is_edited: bool = False  # Whether a user has changed any of those, or a square's boolean.

    @property
    def board_constraint_count(self) -> int:
        """The number of constraints that stand for the lines and the fixed bishops."""
        lines = len(np.bincount(self.graph.diagonal)) + len(np.bincount(self.graph.anti))
        return lines + len(self.board.fixed_array)

    def names(self) -> list[str]:
        """The name of every variable: x_2_3 for a square, and v7 for a helper that has no name."""
        variables = self.model.proto.variables
        names = list(map(variable_name, as_tuples(self.graph.squares)))
        return names + [variables[i].name or f"v{i}" for i in range(len(names), len(variables))]


def build_board_model(board: Board, rules: Rules, deadline: Deadline = NO_DEADLINE) -> BoardModel:
    """Build it with model.py and named_rules.py or, if it is large, with their fast twin."""
    MODEL.require("the whole model", board)
    if board.usable_count <= BULK_FROM:
        return build_as_in_a_textbook(board, rules)
    graph = whole_graph(board)
    model = build_in_bulk(board, graph, rules, graph.squares[:0], deadline)
    return BoardModel(board, rules, graph, model, protos.constraint_count(model))


def build_as_in_a_textbook(board: Board, rules: Rules) -> BoardModel:
    """Build it with model.py and named_rules.py, however long that takes."""
    model, has_bishop = build_model(board)
    add_rules(model, has_bishop, board, rules)
    return BoardModel(board, rules, whole_graph(board), model, protos.constraint_count(model))
