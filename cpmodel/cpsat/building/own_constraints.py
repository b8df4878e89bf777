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
from cpmodel.cpsat.building.other_constraints import OtherConstraint, add_others, read_other
from cpmodel.cpsat.constraints import (
    LinearRow,
    as_row,
    count_of,
    kind_of,
    magnitude_of,
    terms_of,
    with_big_m,
)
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
    sources: Ints  # For each row, the index of its constraint, or -1 if it stands for a domain.
    lower: Ints  # The least value of each variable.
    upper: Ints
    helpers: Ints  # The indices of the helpers that a constraint or the objective uses.
    domains: list[list[int]]
    others: list[OtherConstraint]
    largest: float  # The size of the largest term or number in any constraint.
    allows_tuning: bool  # Whether every constraint is of the `TUNED_KINDS`.
    is_read: bool  # If time ran out first, this has every helper, but none of the constraints.

    @property
    def is_empty(self) -> bool:
        """Whether nothing was added that could change the answer."""
        return self.is_read and not (len(self.low) or len(self.helpers) or self.others)

    @cached_property
    def pushes(self) -> Ints:
        """For each row: 1 if only its least total is allowed, -1 if only its greatest, else 0."""
        least, most = row_ranges(self.matrix, self.lower, self.upper)
        pushes: Ints = (self.high == least).astype(int) - (self.low == most)
        return pushes

    @cached_property
    def settled(self) -> tuple[Mask, Mask]:
        """The variables that some row holds at their least value, and those at their greatest."""
        signs = self.matrix.sign().multiply(self.pushes[:, None])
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
    def _by_row(self) -> Any:
        return self.matrix.tocsr()

    @cached_property
    def _about_intervals(self) -> Ints:
        return np.flatnonzero([other.is_about_intervals for other in self.others])

    def add_to(self, model: cp_model.CpModel, free: Ints, values: Ints, is_local: bool) -> Ints:
        """Add the constraints, and the helpers that are returned, to a model of the squares `free`.

        All other variables keep their `values`, and a helper that the rows settle gets its value
        there. If `is_local`, the values are a solution, so only what the squares reach is needed.
        """
        helpers, kept = self.helpers, np.arange(len(self.low) + len(self.others))
        if is_local:
            helpers = self._helpers_near(free)
            reached = self._uses[0][:, np.concatenate([free, helpers])].indices
            kept = np.union1d(reached, len(self.low) + self._about_intervals)
        kept, kept_others = np.split(kept, [np.searchsorted(kept, len(self.low))])
        matrix, columns = self._by_row[kept], np.concatenate([free, helpers])

        def rows_on(columns: Ints) -> tuple[Any, Ints, Ints]:
            values[columns] = 0
            used = matrix @ values
            return matrix[:, columns], self.low[kept] - used, self.high[kept] - used

        lower, upper = _narrowed(*rows_on(columns), self.lower[columns], self.upper[columns])
        is_at_an_end = (lower == self.lower[columns]) | (upper == self.upper[columns])
        is_open = ~((lower == upper) & is_at_an_end)
        is_open[: len(free)] = True
        values[columns] = lower
        columns, lower, upper = columns[is_open], lower[is_open], upper[is_open]

        helpers = np.delete(columns, slice(len(free)))
        for helper in helpers.tolist():
            model.proto.variables.add().domain.extend(self.domains[helper])
        upper = np.maximum(lower, upper)  # If they cross, some row will be found impossible.
        is_narrowed = (lower > self.lower[columns]) | (upper < self.upper[columns])
        for index in np.flatnonzero(is_narrowed).tolist():
            protos.add_linear(model, "", [index], [1], [lower[index], upper[index]])
        _add_rows_that_can_fail(model, *rows_on(columns), lower, upper)
        if len(kept_others):
            others = [self.others[index] for index in kept_others - len(self.low)]
            add_others(model, others, columns, values)
        return helpers

    def loosened(self, solution: Ints, objective: Objective) -> Ints:
        """The solution with each helper that costs nothing at the end that eases most rows.

        A flag such as "this line has a bishop" may be false though the line has one. Held at that
        value, it would block the moves of every neighbourhood that does not reach it.
        """
        least, most = row_ranges(self.matrix, self.lower, self.upper)
        pull = self.matrix.sign().T @ ((least < self.low) * 1 - (most > self.high))
        may_move = np.isin(np.arange(len(pull)), self.helpers) & (objective.gains == 0)
        may_move[[*objective.unrounded, *self._uses[0][len(self.low) :].nonzero()[1]]] = False
        pull[~may_move] = 0
        moved = np.select([pull > 0, pull < 0], [self.upper, self.lower], solution)
        least, most = row_ranges(self.matrix, *np.sort([solution, moved], axis=0))
        may_break_a_row = abs(self.matrix.sign()).T @ ((least < self.low) | (most > self.high)) > 0
        return np.where(may_break_a_row, solution, moved)

    def _helpers_near(self, squares: Ints) -> Ints:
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
    sources = [-1] * len(rows)
    try:
        for index, constraint in enumerate(deadline.guard(added), first_constraint):
            exact_rows = _as_rows(constraint, message)
            if exact_rows is None:
                others.append(read_other(written.model, index))
            rows += _implied_rows(constraint, message) if exact_rows is None else exact_rows
            sources += [index] * (len(rows) - len(sources))
    except OutOfTimeError:
        rows, others, is_read = [], [], False

    lower, upper = np.zeros(len(domains), int), np.ones(len(domains), int)
    lower[squares:] = [domain[0] for domain in domains[squares:]]
    upper[squares:] = [domain[-1] for domain in domains[squares:]]
    matrix, low, high, kept = _as_matrix(rows, lower, upper)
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
        np.array(sources, int)[kept],
        lower,
        upper,
        helpers,
        domains,
        others,
        largest=_largest_term(rows, others, lower, upper) if is_read else math.inf,
        allows_tuning=set(map(kind_of, added)) <= {*TUNED_KINDS, ""},
        is_read=is_read,
    )


def _largest_term(
    rows: list[LinearRow], others: list[OtherConstraint], lower: Ints, upper: Ints
) -> float:
    reach = np.maximum(abs(lower.astype(float)), abs(upper.astype(float))).clip(min=1).tolist()
    terms = (abs(factor) * reach[index] for row in rows for index, factor in row.terms.items())
    return float(max(chain(reach, terms, (other.largest for other in others)), default=0))


def row_ranges(matrix: Any, lower: Ints, upper: Ints) -> tuple[Ints, Ints]:
    """The least and the most that each row can add up to."""
    positive, negative = matrix.maximum(0), matrix.minimum(0)
    return positive @ lower + negative @ upper, positive @ upper + negative @ lower


def _add_rows_that_can_fail(
    model: cp_model.CpModel, rows: Any, low: Ints, high: Ints, lower: Ints, upper: Ints
) -> None:
    least, most = row_ranges(rows, lower, upper)
    if ((least > high) | (most < low)).any():
        protos.add_clause(model, [])  # There is no solution.
        return
    variables, factors, ends = rows.indices.tolist(), rows.data.tolist(), rows.indptr.tolist()
    limits = np.column_stack([low, high]).tolist()
    for row in np.flatnonzero((least < low) | (most > high)).tolist():
        terms = slice(ends[row], ends[row + 1])
        protos.add_linear(model, "", variables[terms], factors[terms], limits[row])


def _narrowed(rows: Any, low: Ints, high: Ints, lower: Ints, upper: Ints) -> tuple[Ints, Ints]:
    """`lower` and `upper`, narrowed in place by the rows that are left with one variable."""
    is_single = abs(rows).sum(axis=1) == 1
    singles = rows[is_single]
    ends = singles.data * [low[is_single], high[is_single]]
    np.maximum.at(lower, singles.indices, ends.min(axis=0))
    np.minimum.at(upper, singles.indices, ends.max(axis=0))
    return lower, upper


def _as_rows(constraint: ConstraintProto, message: CpModelProto) -> list[LinearRow] | None:
    """Rows that say just what the constraint says, or None if there are none."""
    kind, conditions = kind_of(constraint), constraint.enforcement_literal[:]
    if conditions and kind == "bool_and":  # An implication is a clause, and needs no big M.
        unless = [~condition for condition in conditions]
        return [count_of([*unless, each], 1, math.inf) for each in constraint.bool_and.literals[:]]
    row = as_row(constraint, message)
    if row is None:
        return None if kind else []
    if not conditions:
        return [row]
    sides = with_big_m(row, conditions, message)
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


def _as_matrix(rows: list[LinearRow], lower: Ints, upper: Ints) -> tuple[Any, Ints, Ints, Ints]:
    """The rows that can fail, as a matrix with its finite limits; and which rows those are."""
    ends = np.cumsum([0, *(len(row.terms) for row in rows)])
    columns = np.fromiter(chain.from_iterable(row.terms for row in rows), int)
    factors = np.fromiter(chain.from_iterable(row.terms.values() for row in rows), int)
    matrix = load("scipy.sparse").csr_array((factors, columns, ends), (len(rows), len(lower)))
    matrix.eliminate_zeros()
    least, most = row_ranges(matrix, lower, upper)
    limits = np.array([[row.low for row in rows], [row.high for row in rows]], object)
    low, high = limits.clip(least - 1, most + 1).astype(int)
    kept = np.flatnonzero((least < low) | (most > high))
    return matrix[kept].tocsc(), low[kept], high[kept], kept
