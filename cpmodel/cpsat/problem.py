"""A model together with what it was built from, and the best that a search of it has found."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.cpsat.bulk import build_in_bulk
from cpmodel.cpsat.model import build_model
from cpmodel.cpsat.objective import Objective
from cpmodel.cpsat.protos import constraint_count
from cpmodel.graph.lines import Graph, free_graph, whole_graph
from cpmodel.limits import MODEL
from cpmodel.rules import Exact, Rules

# Up to this many usable squares, building with model.py takes only a few milliseconds.
SMALL_BOARD = 1_000


@dataclass(frozen=True)
class Problem:
    """The model of a whole board.

    Its first variables are the squares of `graph`, in reading order. Its constraints are those of
    the board, then those of the rules, and then any that the user added by hand.
    """

    board: Board
    rules: Rules
    graph: Graph
    model: cp_model.CpModel
    built_constraint_count: int  # The number of constraints of the board and the rules together.
    is_changed_by_hand: bool = False

    @cached_property
    def board_constraint_count(self) -> int:
        """The number of constraints that stand for the lines and the fixed bishops."""
        lines = len(np.bincount(self.graph.diagonal)) + len(np.bincount(self.graph.anti))
        return lines + len(self.board.fixed_array)

    @cached_property
    def most_bishops(self) -> int:
        """An upper bound on the number of bishops, from counting lines, rows and columns."""
        bounds = [free_graph(self.board).line_bound() + len(self.board.fixed_array)]
        for axis, most in enumerate((self.rules.per_row, self.rules.per_column)):
            if most is not None:
                sizes = np.bincount(self.graph.squares[:, axis]).tolist()
                bounds.append(sum(min(size, most) for size in sizes))
        return min(bounds)


def build_problem(board: Board, rules: Rules, allow_bulk: bool = True) -> Problem:
    """Build the model with model.py or, on a large board, with its fast twin."""
    MODEL.require("the whole model", board)
    graph = whole_graph(board)
    if allow_bulk and board.usable_count > SMALL_BOARD:
        model = build_in_bulk(board, graph, rules)
    else:
        # From here on variables go by their index: variable i belongs to `graph.squares[i]`.
        model, _ = build_model(board, rules)
    return Problem(board, rules, graph, model, constraint_count(model))


@dataclass(frozen=True)
class Best:
    """The best solution and the tightest bound that a search has found so far.

    `value` and `bound` are in the user's own terms. When bishops are counted, a value of 7 and a
    bound of 8 mean that a placement has 7 bishops and that none has more than 8.
    """

    objective: Objective | None  # None if the user cleared it; then any solution will do.
    search_started: float  # On `time.perf_counter`.
    counts_bishops: bool = False  # Whether the objective is the number of bishops.
    bound: Exact = 0
    solution: Ints | None = None  # The value of every variable.
    value: Exact = 0
    is_infeasible: bool = False
    branches: int = 0

    @property
    def is_final(self) -> bool:
        """Whether further search can change nothing."""
        if self.solution is None:
            return self.is_infeasible
        if self.objective is None:
            return True
        return self.objective.is_optimal(self.solution, self.value, self.bound)

    def with_solution(self, solution: Ints) -> "Best":
        """With `solution`, if that is the first or is better."""
        if self.objective is None:
            return self if self.solution is not None else replace(self, solution=solution)
        value = self.objective.value(solution)
        if self.solution is None or self.objective.is_better(value, self.value):
            return replace(self, solution=solution, value=value)
        return self

    def with_bound(self, bound: Exact) -> "Best":
        """With `bound`, if that is tighter, which means that it promises less."""
        if self.objective and self.objective.is_better(self.bound, bound):
            return replace(self, bound=bound)
        return self
