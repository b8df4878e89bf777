"""A CP-SAT model together with what it was built from."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board, with_only
from cpmodel.board.arrays import Ints, positions_in
from cpmodel.cpsat import protos
from cpmodel.cpsat.attempts import presolved_domains
from cpmodel.cpsat.bulk import build_in_bulk
from cpmodel.cpsat.model import build_model
from cpmodel.cpsat.named_rules import add_rules
from cpmodel.cpsat.objective import Objective, has_fractional_objective, take_objective
from cpmodel.cpsat.parameters import TUNED_KINDS
from cpmodel.deadlines import until_the_deadline
from cpmodel.graph.lines import Graph, whole_graph
from cpmodel.graph.packing import build_packing, most_bishops
from cpmodel.limits import MODEL
from cpmodel.rules import Exact, Rules

# Up to this many usable squares, building with model.py takes only a few milliseconds.
SMALL_BOARD = 1_000


@dataclass(frozen=True)
class Problem:
    """The model of a board.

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
    # If `board` is only a part of the user's: no placement that uses another square beats this.
    bound_outside: Exact | None = None
    # How many squares `model` holds empty, so that it proves nothing of the user's.
    left_out: int = 0

    @cached_property
    def allows_tuning(self) -> bool:
        """Whether our parameters are known to be safe on every constraint of the model."""
        return protos.has_only(self.model, TUNED_KINDS, first=self.built_constraint_count)

    @property
    def suits_an_lp(self) -> bool:
        """Whether our searches that rest on the LP relaxation are safe, and can prove anything."""
        return self.allows_tuning and not (self.objective and self.objective.outgrows_doubles)

    @property
    def is_packing(self) -> bool:
        """Whether it is like the models that we tuned on: linear, maximising, with no helpers."""
        maximises = self.objective is not None and self.objective.maximises
        return self.suits_an_lp and maximises and not self.has_helpers

    @property
    def has_helpers(self) -> bool:
        """Whether the user added variables."""
        return protos.variable_count(self.model) > len(self.graph)

    @property
    def free_variable_count(self) -> int:
        """The number of variables, without those of squares that are left out."""
        return protos.variable_count(self.model) - self.left_out

    @cached_property
    def board_constraint_count(self) -> int:
        """The number of constraints that stand for the lines and the fixed bishops."""
        lines = len(np.bincount(self.graph.diagonal)) + len(np.bincount(self.graph.anti))
        return lines + len(self.board.fixed_array)

    @cached_property
    def most_bishops(self) -> int:
        """An upper bound on the number of bishops, from counting lines, rows and columns."""
        return most_bishops(self.board, self.rules)

    def for_whole_board(self, bound: Exact) -> Exact:
        """The bound for the user's board that follows from a bound for this model."""
        return bound if self.bound_outside is None else max(bound, self.bound_outside)

    def solution_for(self, placement: Ints) -> Ints:
        """The value of each square's variable, with bishops on `placement`."""
        solution = np.zeros(len(self.graph), int)
        solution[positions_in(self.graph.squares, placement)] = 1
        return solution


def build_problem(board: Board, rules: Rules, allow_bulk: bool = True) -> Problem:
    """Build the model with model.py and named_rules.py or, if it is large, with their fast twin."""
    MODEL.require("the whole model", board)
    graph = whole_graph(board)
    if allow_bulk and board.usable_count > SMALL_BOARD:
        model = build_in_bulk(board, graph, rules)
    else:
        model, has_bishop = build_model(board)
        add_rules(model, has_bishop, board, rules)
    return Problem(board, rules, graph, model, protos.constraint_count(model))


def build_part(board: Board, rules: Rules, squares: Ints, bound_outside: Exact) -> Problem:
    """The model of only some usable squares, as if all the others were holes."""
    part = build_problem(with_only(board, squares, board.fixed_array), rules)
    return replace(part, bound_outside=bound_outside)


def with_objective(problem: Problem, deadline: float) -> Problem:
    """Read the model's objective, and rewrite it in whole numbers if it has fractions.

    Fractions must be scaled into 64 bits, so first drop whatever would use up digits for nothing.
    """
    model, squares = problem.model, len(problem.graph)
    if has_fractional_objective(model) and not problem.is_changed_by_hand:
        packing = build_packing(problem.board, problem.rules)
        is_worthwhile = problem.solution_for(np.concatenate([packing.forced, packing.squares]))
        for index in until_the_deadline(np.flatnonzero(is_worthwhile == 0).tolist()):
            protos.narrow(model, index, 0, 0)
    if has_fractional_objective(model) and protos.variable_count(model) > squares:
        domains = presolved_domains(model, deadline)
        for index in range(squares, len(domains)):
            protos.narrow(model, index, *domains[index])
    return replace(problem, objective=take_objective(model))


def with_exact_count(problem: Problem, bishops: int) -> cp_model.CpModel:
    """A copy of the model with no objective, in which exactly `bishops` rows and columns are full.

    Each row holds exactly one bishop or is marked as empty, and so is each column.
    """
    model = problem.model.clone()
    protos.clear_objective(model)
    # The new constraints imply these rules, and CP-SAT is slower if it has both.
    for index in range(problem.board_constraint_count, problem.built_constraint_count):
        if protos.constraint_name(model, index) in ("per_row", "per_column"):
            protos.remove_constraint(model, index)

    rows, columns = list(problem.graph.rows()), list(problem.graph.columns())
    for groups in (rows, columns):  # Each group is a list of variable indices.
        if len(groups) > bishops:
            is_empty = [model.new_bool_var("") for _ in groups]
            groups = [[*group, flag.index] for group, flag in zip(groups, is_empty, strict=True)]
            model.add(sum(is_empty) == len(groups) - bishops)
        for group in groups:
            protos.add_exactly_one(model, group)
    return model
