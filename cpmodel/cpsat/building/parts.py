"""What CP-SAT is given: the model of a whole problem, or of a part of it.

`restrict` is the one way to make a model of only some squares. Each solution of a part is one of
the whole problem. A bound is not, so a part gives its bounds only through `bound_for_the_whole`.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints, positions_in
from cpmodel.cpsat import protos
from cpmodel.cpsat.building.board_model import BoardModel, build_board_model
from cpmodel.cpsat.building.bulk import build_in_bulk
from cpmodel.cpsat.building.problem import Problem, solution_for
from cpmodel.cpsat.calling.attempts import Attempt
from cpmodel.cpsat.objective import Objective, has_fractional_objective, take_objective, write_gains
from cpmodel.cpsat.parameters import FOR_LARGE_NUMBERS, KEEP_EVERY_SOLUTION, LARGE_NUMBER
from cpmodel.graph.lines import Graph
from cpmodel.graph.packing import build_packing
from cpmodel.limits import MODEL
from cpmodel.rules import Exact
from cpmodel.stopping.deadline import Deadline


@dataclass(frozen=True)
class Part:
    """A model whose variables are the squares of `graph`, and then the `helpers`."""

    problem: Problem
    graph: Graph
    model: cp_model.CpModel
    built_constraint_count: int  # The constraints of the lines and the named rules come first.
    objective: Objective | None  # Its value is the problem's score, without the `held` bishops.
    helpers: Ints  # Which of the user's helpers the model has, counted from the first.
    helper_values: Ints  # A value for every helper, which those outside the model keep.
    held: Ints  # The bishops that stand outside the model.
    # No placement that the model leaves out scores more. This is −∞ if it leaves out none.
    bound_outside: Exact | float

    @property
    def allows_tuning(self) -> bool:
        """Whether our parameters are known to be safe on every constraint of the model."""
        return self.problem.own is None or self.problem.own.allows_tuning

    @property
    def suits_an_lp(self) -> bool:
        """Whether our searches that rest on the LP relaxation are safe, and can prove anything."""
        return self.allows_tuning and not (self.objective and self.objective.outgrows_doubles)

    def attempt(self, settings: Mapping[str, Any]) -> Attempt:
        """A call of CP-SAT on the model, with the guards that its constraints and numbers need."""
        if self.problem.own:
            settings = {**settings, **KEEP_EVERY_SOLUTION}
        gains = self.objective.gains if self.objective else np.zeros(1, int)
        largest = max(
            abs(gains).max(initial=0), self.problem.own.largest if self.problem.own else 0
        )
        if largest >= LARGE_NUMBER:
            settings = {**settings, **FOR_LARGE_NUMBERS}
        return Attempt(self.model, settings, allows_tuning=self.allows_tuning)

    def bound_for_the_whole(self, inner_bound: int | None) -> Exact | float:
        """The bound on the score that follows from CP-SAT's. None says that it has no solution."""
        if inner_bound is None:
            return self.bound_outside
        assert self.objective
        inside = self.objective.value(self.objective.slack - inner_bound)
        held = self.problem.score(self.held, np.zeros_like(self.problem.resting_helper_values))
        return max(inside + held, self.bound_outside)

    def read(self, solution: Ints) -> tuple[Ints, Ints]:
        """The placement and the values of all the user's helpers, from a solution of the model."""
        booleans, rest = np.split(solution, [len(self.graph)])
        helper_values = self.helper_values.copy()
        helper_values[self.helpers] = rest[: len(self.helpers)]
        return np.concatenate([self.held, self.graph.squares[booleans == 1]]), helper_values

    def solution_for(self, placement: Ints, helper_values: Ints) -> Ints:
        """The reverse of `read`, if the squares are in reading order."""
        return solution_for(self.graph.squares, placement, helper_values[self.helpers])


def whole_model(problem: Problem, deadline: Deadline, built: BoardModel | None = None) -> Part:
    """The model of every square. It is the user's own if there is one, and is built if need be."""
    built = built or problem.written or build_board_model(problem.board, problem.rules, deadline)
    model, graph = built.model, built.graph
    if problem.changes:
        objective = problem.objective and problem.objective.as_score()
    else:
        if has_fractional_objective(model):
            _hold_worthless_squares_empty(built, deadline)
        objective = take_objective(model, deadline)
    values, count = problem.resting_helper_values, built.built_constraint_count
    helpers, held = np.arange(len(values)), graph.squares[:0]
    return Part(problem, graph, model, count, objective, helpers, values, held, -math.inf)


def restrict(
    problem: Problem,
    squares: Ints,
    deadline: Deadline,
    held: Ints | None = None,
    helper_values: Ints | None = None,
    bound_outside: Exact | float = math.inf,
) -> Part:
    """The model in which only `squares` may get a bishop, beside those that are `held`.

    The held bishops must keep the named rules, and include the forced ones, which are the default.
    Give `helper_values` if they and the held bishops come from a solution whose other bishops are
    among `squares`. The helpers and constraints that those squares cannot reach are then left out.
    Under named rules alone, give `bound_outside` if no placement that this leaves out can score
    more than that.
    """
    held = problem.forced if held is None else held
    if problem.own and not problem.own.is_read:
        return _with_other_squares_banned(problem, np.concatenate([held, squares]), deadline)
    graph = problem.lines.graph(with_room_beside(held, squares, problem))
    MODEL.require("a part of the model", problem.board, len(graph))
    model = build_in_bulk(problem.board, graph, problem.rules, held, deadline)
    count = protos.constraint_count(model)
    values = problem.resting_helper_values if helper_values is None else helper_values
    if problem.own is None:
        objective, helpers = take_objective(model, deadline), np.empty(0, int)
        return Part(problem, graph, model, count, objective, helpers, values, held, bound_outside)

    free = positions_in(problem.squares, graph.squares)
    outside = solution_for(problem.squares, held, values)
    helpers = problem.own.add_to(model, free, outside, is_local=helper_values is not None)
    objective = problem.objective
    if objective:
        gains = objective.gains[np.concatenate([free, helpers])]
        objective = replace(objective.as_score(), gains=gains, unrounded={})
        write_gains(model, gains)
    else:
        protos.clear_objective(model)
    helpers, values = helpers - len(problem.squares), outside[len(problem.squares) :]
    # The objective leaves out the helpers that are held, so CP-SAT's bound says nothing.
    return Part(problem, graph, model, count, objective, helpers, values, held, math.inf)


def _with_other_squares_banned(problem: Problem, squares: Ints, deadline: Deadline) -> Part:
    """Constraints that we had no time to read can be tried only in the user's own model."""
    whole = whole_model(problem, deadline)
    model = whole.model.clone()
    banned = np.flatnonzero(solution_for(problem.squares, squares) == 0)
    model.proto.constraints.add().bool_and.literals.extend((~banned).tolist())
    return replace(whole, model=model, bound_outside=math.inf)


def with_room_beside(held: Ints, squares: Ints, problem: Problem) -> Ints:
    """The usable `squares` whose lines, row and column the held bishops have not filled."""
    squares = squares.compress(problem.board.usable[*squares.T], axis=0)
    if not len(held):
        return squares
    lines, rules = problem.lines, problem.rules
    fits = np.ones(len(squares), bool)
    for groups, taken, most in zip(
        [*lines.through(squares), *squares.T],
        [*lines.through(held), *held.T],
        [1, 1, rules.per_row, rules.per_column],
        strict=True,
    ):
        if most is not None:
            fits &= np.bincount(taken, minlength=lines.count)[groups] < min(most, lines.count)
    return squares[fits]


def _hold_worthless_squares_empty(built: BoardModel, deadline: Deadline) -> None:
    """Fractional weights must be scaled into 64 bits, and these would use up digits for nothing."""
    packing = build_packing(built.board, built.rules)
    is_worthless = np.ones(len(built.graph), bool)
    for squares in (packing.forced, packing.squares):
        is_worthless[positions_in(built.graph.squares, squares)] = False
    for index in deadline.guard(np.flatnonzero(is_worthless).tolist()):
        protos.narrow(built.model, index, 0, 0)
