"""The constraints that a user added to a model, in one form however they were written.

Linear constraints, clauses and their `only_enforce_if` become the rows of one sparse matrix, which
has a column for every variable. Any other constraint, such as a maximum, is kept as CP-SAT's text.
Rows that the variables' domains already imply are dropped, and so are helpers that nothing uses.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
from ortools.sat.cp_model_pb2 import ConstraintProto, CpModelProto
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints, Mask
from cpmodel.cpsat import protos
from cpmodel.cpsat.building.board_model import BoardModel
from cpmodel.cpsat.building.bulk import add_linear
from cpmodel.cpsat.building.other_constraints import OtherConstraint, add_others, read_other
from cpmodel.cpsat.constraints import LinearRow, as_row, kind_of, magnitude_of, terms_of, with_big_m
from cpmodel.cpsat.objective import LARGEST_TOTAL, Objective
from cpmodel.cpsat.parameters import TUNED_KINDS
from cpmodel.errors import OutOfTimeError
from cpmodel.stopping.deadline import Deadline
from cpmodel.stopping.imports import load

LARGEST_BIG_M = 2**40  # With a larger one, the row could overflow.
# A neighbourhood reaches no further once its helpers stand in this many places in the constraints.
MOST_REACH = 3_000


@dataclass(frozen=True)
class OwnConstraints:
    """`low` ≤ `matrix` x ≤ `high`, where x has the squares' booleans and then the helpers."""

    matrix: Any  # A SciPy sparse matrix of integers, stored by column.
    low: Ints
    high: Ints
    lower: Ints  # The least value of each variable.
    upper: Ints
    helpers: Ints  # The indices of the helpers that a constraint or the objective uses.
    domains: list[list[int]]
    others: list[OtherConstraint]
    allows_tuning: bool  # Whether every constraint is of the `TUNED_KINDS`.
    is_read: bool  # If time ran out first, this has every helper, but none of the constraints.

    @property
    def is_empty(self) -> bool:
        """Whether nothing was added that could change the answer."""
        return self.is_read and not (len(self.low) or len(self.helpers) or self.others)

    @cached_property
    def settled(self) -> tuple[Mask, Mask]:
        """The variables that some row holds at their least value, and those at their greatest."""
        least, most = row_ranges(self.matrix, self.lower, self.upper)
        pushed_down = (self.high == least).astype(int) - (self.low == most)
        signs = self.matrix.sign().multiply(pushed_down[:, None])
        return (signs > 0).sum(axis=0) > 0, (signs < 0).sum(axis=0) > 0

    @cached_property
    def _uses(self) -> tuple[Any, Any]:
        """Which row or other constraint uses which variable: by column, and the helpers by row."""
        sparse, variables = load("scipy.sparse"), [other.variables for other in self.others]
        columns, ends = np.fromiter(chain(*variables), int), np.cumsum([0, *map(len, variables)])
        shape = len(self.others), len(self.lower)
        others = sparse.csr_array((np.ones(len(columns), bool), columns, ends), shape)
        uses = sparse.vstack([self.matrix != 0, others], "csc")
        return uses, uses[:, self.helpers].tocsr()

    @cached_property
    def _about_intervals(self) -> Ints:
        return np.flatnonzero([other.is_about_intervals for other in self.others])

    def helpers_near(self, squares: Ints) -> Ints:
        """The helpers that share a constraint with `squares`, then with those, and so on."""
        by_column, by_row = self._uses
        reached, frontier = np.empty(0, int), squares
        while len(frontier):
            rows = np.unique(by_column[:, frontier].indices)
            rows = rows[by_row.indptr[rows + 1] - by_row.indptr[rows] <= MOST_REACH]
            frontier = np.setdiff1d(self.helpers[by_row[rows].indices], reached)
            further = np.union1d(reached, frontier)
            if len(reached) and by_column[:, further].nnz > MOST_REACH:
                break
            reached = further
        return reached

    def helpers_left_open(self, free: Ints, values: Ints) -> Ints:
        """The helpers that no row forces to an end of their domain. `values` gets the others'."""
        columns = np.concatenate([free, self.helpers])
        values[columns] = 0
        used, lower, upper = self.matrix @ values, self.lower[columns], self.upper[columns]
        _narrow(self.matrix[:, columns].tocsr(), self.low - used, self.high - used, lower, upper)
        is_at_an_end = (lower == self.lower[columns]) | (upper == self.upper[columns])
        values[self.helpers] = lower[len(free) :]
        return self.helpers.compress(~((lower == upper) & is_at_an_end)[len(free) :])

    def add_to(
        self, model: cp_model.CpModel, free: Ints, helpers: Ints, values: Ints, is_local: bool
    ) -> None:
        """Add `helpers` and the constraints to a model whose variables are the squares `free`.

        All other variables keep their `values`. If `is_local`, the constraints that have only such
        variables are known to hold.
        """
        for helper in helpers.tolist():
            model.proto.variables.add().domain.extend(self.domains[helper])
        columns, values = np.concatenate([free, helpers]), values.copy()
        values[columns] = 0
        kept = np.arange(len(self.low) + len(self.others))
        if is_local:
            reached = self._uses[0][:, columns].indices
            kept = np.union1d(reached, len(self.low) + self._about_intervals)
        kept, kept_others = np.split(kept, [np.searchsorted(kept, len(self.low))])

        rows, used = self.matrix[:, columns].tocsr()[kept], (self.matrix @ values)[kept]
        low, high = self.low[kept] - used, self.high[kept] - used
        variables, factors, ends = rows.indices.tolist(), rows.data.tolist(), rows.indptr.tolist()
        for row in _rows_that_can_fail(rows, low, high, self.lower[columns], self.upper[columns]):
            terms = slice(ends[row], ends[row + 1])
            add_linear(model, "", variables[terms], factors[terms], [low[row], high[row]])
        if len(kept_others):
            others = [self.others[index] for index in kept_others - len(self.low)]
            add_others(model, others, columns, values)


def read_own_constraints(
    written: BoardModel, objective: Objective | None, deadline: Deadline
) -> OwnConstraints:
    """What `written` says beyond its board and its rules."""
    message, squares = protos.as_message(written.model), len(written.graph)
    first_variable, first_constraint = squares, written.built_constraint_count
    if written.is_edited:
        first_variable = first_constraint = 0
    domains = [[0, 1]] * first_variable
    domains += [variable.domain[:] for variable in message.variables[first_variable:]]
    rows = [
        LinearRow({square: 1}, domains[square][0], domains[square][-1])
        for square in range(first_variable, squares)
    ]

    added, others, is_read = message.constraints[first_constraint:], [], True
    try:
        for index, constraint in enumerate(deadline.guard(added), first_constraint):
            exact_rows = _as_rows(constraint, message)
            if exact_rows is None:
                others.append(read_other(written.model, index))
            rows += _implied_rows(constraint, message) if exact_rows is None else exact_rows
    except OutOfTimeError:
        rows, others, is_read = [], [], False

    lower, upper = np.zeros(len(domains), int), np.ones(len(domains), int)
    lower[squares:] = [domain[0] for domain in domains[squares:]]
    upper[squares:] = [domain[-1] for domain in domains[squares:]]
    matrix, low, high = _as_matrix(rows, lower, upper)
    is_used = (np.diff(matrix.indptr) > 0) | (not is_read)
    is_used[[variable for other in others for variable in other.variables]] = True
    if objective:
        is_used |= objective.gains != 0
        is_used[list(objective.unrounded)] = True
    helpers = squares + np.flatnonzero(is_used[squares:])
    return OwnConstraints(
        matrix,
        low,
        high,
        lower,
        upper,
        helpers,
        domains,
        others,
        allows_tuning=set(map(kind_of, added)) <= {*TUNED_KINDS, ""},
        is_read=is_read,
    )


def row_ranges(matrix: Any, lower: Ints, upper: Ints) -> tuple[Ints, Ints]:
    """The least and the most that each row can add up to."""
    positive, negative = matrix.maximum(0), matrix.minimum(0)
    return positive @ lower + negative @ upper, positive @ upper + negative @ lower


def _rows_that_can_fail(rows: Any, low: Ints, high: Ints, lower: Ints, upper: Ints) -> list[int]:
    least, most = row_ranges(rows, lower, upper)
    if len(impossible := np.flatnonzero((least > high) | (most < low))):
        return [impossible[0]]  # One such row is enough to show that there is no solution.
    is_single = _narrow(rows, low, high, lower, upper)
    least, most = row_ranges(rows, lower, upper)
    return list(np.flatnonzero(is_single | (least < low) | (most > high)))


def _narrow(rows: Any, low: Ints, high: Ints, lower: Ints, upper: Ints) -> Mask:
    """Narrow `lower` and `upper` by the rows that are left with one variable, and say which."""
    least, most = row_ranges(rows, lower, upper)
    is_single: Mask = (abs(rows).sum(axis=1) == 1) & ((least < low) | (most > high))
    singles = rows[is_single]
    ends = singles.data * [low[is_single], high[is_single]]
    np.maximum.at(lower, singles.indices, ends.min(axis=0))
    np.minimum.at(upper, singles.indices, ends.max(axis=0))
    return is_single


def _as_rows(constraint: ConstraintProto, message: CpModelProto) -> list[LinearRow] | None:
    """Rows that say just what the constraint says, or None if there are none."""
    row = as_row(constraint, message)
    if row is None:
        return None if kind_of(constraint) else []
    if not constraint.enforcement_literal:
        return [row]
    sides = with_big_m(row, constraint.enforcement_literal, message)
    if any(big_m > LARGEST_BIG_M for _, big_m in sides):
        return None
    return [side for side, _ in sides]


def _implied_rows(constraint: ConstraintProto, message: CpModelProto) -> list[LinearRow]:
    """A maximum is at least each of its terms. CP-SAT writes `min` and `abs` as maxima too."""
    if kind_of(constraint) != "lin_max" or constraint.enforcement_literal:
        return []
    target = constraint.lin_max.target
    rows = [
        LinearRow(
            terms_of([*target.vars, *term.vars], [*target.coeffs, *(-c for c in term.coeffs)]),
            term.offset - target.offset,
            math.inf,
        )
        for term in constraint.lin_max.exprs
    ]
    # A row adds up two expressions, so it can overflow where neither does. It only helps the LP.
    return [row for row in rows if magnitude_of(row, message) <= LARGEST_TOTAL]


def _as_matrix(rows: list[LinearRow], lower: Ints, upper: Ints) -> tuple[Any, Ints, Ints]:
    """The rows that can fail, as a matrix with its finite limits."""
    ends = np.cumsum([0, *(len(row.terms) for row in rows)])
    columns = np.fromiter(chain.from_iterable(row.terms for row in rows), int)
    factors = np.fromiter(chain.from_iterable(row.terms.values() for row in rows), int)
    matrix = load("scipy.sparse").csr_array((factors, columns, ends), (len(rows), len(lower)))
    matrix.eliminate_zeros()
    least, most = row_ranges(matrix, lower, upper)
    limits = np.array([[row.low for row in rows], [row.high for row in rows]], object)
    low, high = limits.clip(least - 1, most + 1).astype(int)
    kept = np.flatnonzero((least < low) | (most > high))
    return matrix[kept].tocsc(), low[kept], high[kept]
