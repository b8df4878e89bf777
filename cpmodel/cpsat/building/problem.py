"""What the search is asked to solve, in a normal form: maximise a score over the placements.

The score is the number of bishops, the total of their weights, or that of a user's objective.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cpmodel.board import Board, with_only
from cpmodel.board.arrays import Ints, positions_in
from cpmodel.cpsat import protos
from cpmodel.cpsat.building.board_model import BoardModel
from cpmodel.cpsat.building.own_constraints import OwnConstraints, read_own_constraints
from cpmodel.cpsat.calling.attempts import narrow_the_helpers
from cpmodel.cpsat.objective import (
    LARGEST_TOTAL,
    Objective,
    has_fractional_objective,
    take_objective,
)
from cpmodel.graph.covers import largest_matching
from cpmodel.graph.lines import Lines
from cpmodel.graph.packing import Packing, build_packing
from cpmodel.graph.symmetry import with_images
from cpmodel.result import Request
from cpmodel.rules import MOST_WEIGHT, Exact, Rules, as_number, with_weights
from cpmodel.stopping.deadline import NO_DEADLINE, Deadline


class Changes(NamedTuple):
    """What a user made of a `BishopModel`. A hint is no change."""

    objective: Objective | None  # None if it was cleared. Its gains give the score.
    # Whatever the model says that named rules cannot. If it says nothing more, this is None, and
    # the objective's gains are the rules' weights.
    own: OwnConstraints | None


@dataclass(frozen=True)
class Problem:
    """A board and its rules. The other fields come from a `BishopModel`."""

    board: Board
    rules: Rules
    hint: Ints | None = None  # Squares.
    written: BoardModel | None = None  # A copy of the user's model, if CP-SAT must get that one.
    changes: Changes | None = None  # None if that model is as it was built.

    @property
    def objective(self) -> Objective | None:
        return self.changes.objective if self.changes else None

    @property
    def own(self) -> OwnConstraints | None:
        return self.changes.own if self.changes else None

    @cached_property
    def lines(self) -> Lines:
        """The lines through each square."""
        return Lines(self.board)

    @cached_property
    def forced(self) -> Ints:
        """The fixed bishops and, under a symmetry, their images."""
        return with_images(self.board.fixed_array, self.rules.symmetry, self.board.shape)

    @cached_property
    def packing(self) -> Packing:
        """The board under its named rules, as arrays."""
        return build_packing(self.board, self.rules).without_misfits()

    @cached_property
    def plain_placement(self) -> Ints:
        """A largest placement on the board without any rule or constraint, by max flow."""
        placed = largest_matching(self.board, Request(NO_DEADLINE)).squares
        assert placed is not None
        return np.concatenate([self.board.fixed_array, placed])

    @property
    def squares(self) -> Ints:
        """The square of each of the written model's first variables."""
        assert self.written
        return self.written.graph.squares

    @property
    def has_objective(self) -> bool:
        """If not, every placement scores 0, and any will do."""
        return self.changes is None or self.objective is not None

    @cached_property
    def scores_the_count(self) -> bool:
        """Whether the score is the number of bishops."""
        if self.own:
            return bool(self.objective and self.objective.scores_the_count(len(self.squares)))
        return not self.rules.has_weights

    def score(self, placement: Ints, helper_values: Ints) -> Exact:
        """The exact score of a placement, which includes the fixed bishops."""
        if self.own:
            solution = solution_for(self.squares, placement, helper_values)
            return self.objective.score(solution) if self.objective else 0
        return self.rules.score(placement)

    @cached_property
    def resting_helper_values(self) -> Ints:
        """A value for each helper, which it keeps if nothing uses it."""
        if not self.written:
            return np.empty(0, int)
        variables = self.written.model.proto.variables
        helpers = range(len(self.squares), len(variables))
        return np.array([variables[index].domain[0] for index in helpers], int)

    @cached_property
    def reports_an_objective(self) -> bool:
        """Whether the result has an `objective` beside its count. Weights of 1 are weights too."""
        if not (self.written and self.objective):
            return self.has_objective and self.rules.has_weights
        return self.written.rules.has_weights or not self.objective.counts_bishops(
            len(self.squares)
        )

    def in_users_terms(self, score: Exact) -> float:
        """The value of the user's objective at this score."""
        if self.objective is None:
            return as_number(score)
        return self.objective.as_number(self.objective.value(score))


def solution_for(squares: Ints, placement: Ints, helper_values: Ints | None = None) -> Ints:
    """The value of every variable: first a boolean for each of `squares`, and then the helpers."""
    booleans = np.zeros(len(squares), int)
    booleans[positions_in(squares, placement)] = 1
    return booleans if helper_values is None else np.concatenate([booleans, helper_values])


def read_changed_model(written: BoardModel, deadline: Deadline) -> Problem:
    """The normal form of a model that a user has changed. This rewrites `written.model`.

    If only the squares' coefficients in the objective have changed, they become named weights.
    """
    model, squares = written.model, len(written.graph)
    protos.make_constraints_explicit(model)
    # Fractions must be scaled into 64 bits, and a helper's wide domain would use up digits.
    if has_fractional_objective(model):
        narrow_the_helpers(model, squares, deadline)
    # No placement can be scored without the objective, so it gets a second more. A legal hint must
    # never be lost, so with one it gets all the time that it needs.
    seconds = math.inf if model.proto.has_solution_hint() else deadline.remaining() + 1
    objective = take_objective(model, deadline.ending_in(seconds))
    own = read_own_constraints(written, objective, deadline)
    rules = with_weights(written.rules, None)
    problem = Problem(written.board, rules, written=written, changes=Changes(objective, own))
    if not (own.is_empty and objective) or objective.is_rounded:
        return problem
    weighted = with_gains_as_weights(problem, objective.gains[:squares])
    if weighted is None:
        return problem
    return replace(problem, rules=weighted, changes=Changes(objective, own=None))


def without_own_constraints(problem: Problem) -> Problem | None:
    """The named rules alone, with the squares' gains as weights; None if those are too large.

    A square that a constraint bans, or that attacks one that a constraint forces, becomes a hole.
    """
    assert problem.own and problem.written
    graph, gains = problem.written.graph, np.ones(len(problem.squares), int)
    is_banned, is_forced = (each[: len(graph)].copy() for each in problem.own.settled)
    for lines in (graph.diagonal, graph.anti):
        is_banned |= np.isin(lines, lines[is_forced]) & ~is_forced
    is_banned[positions_in(graph.squares, problem.forced)] = False
    board = with_only(problem.board, graph.squares[~is_banned], problem.board.fixed_array)
    if problem.objective:
        gains = problem.objective.gains[: len(graph)]
    rules = with_gains_as_weights(problem, gains)
    return None if rules is None else Problem(board, rules)


def with_gains_as_weights(problem: Problem, gains: Ints) -> Rules | None:
    """The named rules under which each square scores its gain; None if the gains are too large."""
    if (gains == 1).all():
        return problem.rules
    if abs(gains).max() > MOST_WEIGHT or sum(abs(gains).tolist()) > LARGEST_TOTAL:
        return None
    weights = np.zeros(problem.board.shape, int)
    weights[*problem.squares.T] = gains
    return with_weights(problem.rules, weights)
