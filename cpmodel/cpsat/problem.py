"""A model together with what it was built from, and the best that a search of it has found."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import FIXED, Board
from cpmodel.board.arrays import Ints
from cpmodel.cpsat.bulk import build_in_bulk
from cpmodel.cpsat.model import build_model
from cpmodel.cpsat.objective import Objective
from cpmodel.cpsat.parameters import TUNED_KINDS
from cpmodel.cpsat.protos import constraint_count, has_only
from cpmodel.graph.lines import Graph, free_graph, whole_graph
from cpmodel.limits import MODEL
from cpmodel.result import Proposal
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
    objective: Objective | None = None  # The search reads this from the model when it starts.

    @cached_property
    def allows_tuning(self) -> bool:
        """Whether our parameters are known to be safe on every constraint of the model."""
        return has_only(self.model, TUNED_KINDS, first=self.built_constraint_count)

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
    """The best placement and the tightest bound that a search has found so far.

    `value` and `bound` are in the user's own terms. When bishops are counted, a value of 7 and a
    bound of 8 mean that a placement has 7 bishops and that none has more than 8.
    """

    board: Board
    search_started: float  # On `time.perf_counter`.
    most_bishops: int
    # The user's objective, if that is anything but the number of bishops, as a function that
    # turns an exact value into the number that the user gets.
    as_number: Callable[[Exact], float] | None = None
    maximises: bool = True
    bound: Exact | None = None  # None if the user cleared the objective; any placement will do.

    placement: Ints | None = None  # Fixed bishops included.
    value: Exact = 0
    solution: Ints | None = None  # The value of every variable, if CP-SAT's model is at hand.

    is_infeasible: bool = False
    is_within_tolerance: bool = False  # Rounded numbers cannot make `value` and `bound` meet.
    is_exhausted: bool = False  # Whether CP-SAT has searched its model to the end.
    branches: int = 0

    @property
    def is_optimal(self) -> bool:
        """Whether the placement is proven to be the best."""
        if self.placement is None or self.bound is None:
            return False
        return self.value == self.bound or self.is_within_tolerance

    @property
    def is_final(self) -> bool:
        """Whether no search could change anything."""
        has_any = self.bound is None and self.placement is not None
        return self.is_optimal or self.is_infeasible or has_any

    def with_placement(self, placement: Ints, value: Exact, solution: Ints | None = None) -> "Best":
        """With this placement, if it is the first or is better."""
        if self.placement is None or self._is_better(value, self.value):
            return replace(self, placement=placement, value=value, solution=solution)
        return self

    def with_bound(self, bound: Exact) -> "Best":
        """With this bound, if it is tighter, which means that it promises less."""
        if self.bound is not None and self._is_better(self.bound, bound):
            return replace(self, bound=bound)
        return self

    def as_proposal(self) -> Proposal:
        """In the form that the checker takes, which leaves out the fixed bishops."""
        most_bishops = self.most_bishops
        if self.as_number is None and self.bound is not None:
            most_bishops = int(self.bound)
        proposal = Proposal(
            squares=None,
            bound=most_bishops - len(self.board.fixed_array),
            built_at=self.search_started,
            nodes=self.branches,
            is_optimal=self.is_optimal,
            is_infeasible=self.is_infeasible,
            solution=self.solution,
            lacks_precision=self.is_exhausted and not self.is_final,
        )
        if self.placement is None:
            return proposal
        is_placed = self.board.squares[self.placement[:, 0], self.placement[:, 1]] != FIXED
        proposal = replace(proposal, squares=self.placement[is_placed])
        if self.as_number is None or self.bound is None:
            return proposal
        objective, bound = self.as_number(self.value), self.as_number(self.bound)
        return replace(proposal, objective=objective, objective_bound=bound)

    def _is_better(self, value: Exact, other: Exact) -> bool:
        return value > other if self.maximises else value < other
