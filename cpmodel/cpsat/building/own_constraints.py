"""The constraints that a user added to a model, in one form however they were written.

Linear constraints, clauses and their `only_enforce_if` become the rows of one sparse matrix, which
has a column for every variable. Any other constraint, such as a maximum, is kept as CP-SAT's text.
Rows that the variables' domains already imply are dropped, and so are helpers that nothing uses.
"""

import math
import re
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
from cpmodel.cpsat.constraints import Row, as_row, kind_of, magnitude_of, terms_of, with_big_m
from cpmodel.cpsat.objective import LARGEST_TOTAL, Objective
from cpmodel.cpsat.parameters import TUNED_KINDS
from cpmodel.errors import OutOfTimeError
from cpmodel.stopping.deadline import Deadline
from cpmodel.stopping.imports import load

LARGEST_BIG_M = 2**40  # With a larger one, the row could overflow.
# In CP-SAT's text, these fields hold the index of a variable, and these that of a constraint.
_VARIABLE = re.compile(
    r"^( *(?:vars|\w*literals?|f_direct|f_inverse|index|target): )(-?\d+)$", re.MULTILINE
)
_INTERVAL = re.compile(r"^( *\w*intervals: )(\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class OwnConstraints:
    """`low` ≤ `matrix` x ≤ `high`, where x has the squares' booleans and then the helpers."""

    matrix: Any  # A SciPy sparse matrix of integers, stored by column.
    low: Ints
    high: Ints
    lower: Ints  # The least value of each variable.
    upper: Ints
    helpers: Ints  # The indices of the helpers that a constraint or the objective uses.
    helper_domains: list[list[int]]
    other_text: list[str]  # The other constraints' text, cut wherever it names a variable.
    other_references: Ints  # The variable, or negated variable, at each of those cuts.
    allows_tuning: bool  # Whether every constraint is of the `TUNED_KINDS`.
    is_read: bool  # If time ran out first, this has every helper, but none of the constraints.

    @property
    def is_empty(self) -> bool:
        """Whether nothing was added that could change the answer."""
        return self.is_read and not (len(self.low) or len(self.helpers) or any(self.other_text))

    @cached_property
    def settled(self) -> tuple[Mask, Mask]:
        """The variables that some row holds at their least value, and those at their greatest."""
        least, most = row_ranges(self.matrix, self.lower, self.upper)
        pushed_down = (self.high == least).astype(int) - (self.low == most)
        signs = self.matrix.sign().multiply(pushed_down[:, None])
        return (signs > 0).sum(axis=0) > 0, (signs < 0).sum(axis=0) > 0

    def add_to(self, model: cp_model.CpModel, free: Ints, held: Ints) -> None:
        """Add the helpers and the constraints to a model whose variables are the squares `free`.

        The squares `held` have a bishop, and all others are empty.
        """
        for domain in self.helper_domains:
            model.proto.variables.add().domain.extend(domain)
        columns = np.concatenate([free, self.helpers])
        rows, used = self.matrix[:, columns].tocsr(), self.matrix[:, held].sum(axis=1)
        low, high = self.low - used, self.high - used
        variables, factors, ends = rows.indices.tolist(), rows.data.tolist(), rows.indptr.tolist()
        for row in _rows_that_can_fail(rows, low, high, self.lower[columns], self.upper[columns]):
            terms = slice(ends[row], ends[row + 1])
            add_linear(model, "", variables[terms], factors[terms], [low[row], high[row]])
        if any(self.other_text):
            self._add_the_others(model, columns, held)

    def _add_the_others(self, model: cp_model.CpModel, columns: Ints, held: Ints) -> None:
        renumbered = np.full(len(self.lower), model.new_constant(0).index)
        renumbered[held] = model.new_constant(1).index
        renumbered[columns] = np.arange(len(columns))
        old = self.other_references
        new = np.where(old < 0, ~renumbered[np.maximum(old, ~old)], renumbered[old])
        text = "".join(chain(*zip(self.other_text, [*map(str, new.tolist()), ""], strict=True)))
        first = protos.constraint_count(model)
        text = _INTERVAL.sub(lambda found: f"{found[1]}{first + int(found[2])}", text)
        if not model.proto.merge_text_format(text):
            raise RuntimeError("CP-SAT could not read its own text of a constraint")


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
        Row({square: 1}, domains[square][0], domains[square][-1])
        for square in range(first_variable, squares)
    ]

    added, others, is_read = message.constraints[first_constraint:], [], True
    try:
        for index, constraint in enumerate(deadline.guard(added), first_constraint):
            exact_rows = _as_rows(constraint, message)
            if exact_rows is None:
                others.append(index)
            rows += _implied_rows(constraint, message) if exact_rows is None else exact_rows
    except OutOfTimeError:
        rows, others, is_read = [], [], False
    other_text, other_references = _as_text(written.model, others)

    lower, upper = np.zeros(len(domains), int), np.ones(len(domains), int)
    lower[squares:] = [domain[0] for domain in domains[squares:]]
    upper[squares:] = [domain[-1] for domain in domains[squares:]]
    matrix, low, high = _as_matrix(rows, lower, upper)
    is_used = (np.diff(matrix.indptr) > 0) | (not is_read)
    is_used[np.maximum(other_references, ~other_references)] = True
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
        [domains[index] for index in helpers],
        other_text,
        other_references,
        allows_tuning=set(map(kind_of, added)) <= {*TUNED_KINDS, ""},
        is_read=is_read,
    )


def row_ranges(matrix: Any, lower: Ints, upper: Ints) -> tuple[Ints, Ints]:
    """The least and the most that each row can add up to."""
    positive, negative = matrix.maximum(0), matrix.minimum(0)
    return positive @ lower + negative @ upper, positive @ upper + negative @ lower


def _rows_that_can_fail(rows: Any, low: Ints, high: Ints, lower: Ints, upper: Ints) -> list[int]:
    """In a part, many a row is left with one helper, and settles it. That settles further rows."""
    least, most = row_ranges(rows, lower, upper)
    is_single = (abs(rows).sum(axis=1) == 1) & ((least < low) | (most > high))
    singles = rows[is_single]
    ends = singles.data * [low[is_single], high[is_single]]
    np.maximum.at(lower, singles.indices, ends.min(axis=0))
    np.minimum.at(upper, singles.indices, ends.max(axis=0))
    least, most = row_ranges(rows, lower, upper)
    return list(np.flatnonzero(is_single | (least < low) | (most > high)))


def _as_rows(constraint: ConstraintProto, message: CpModelProto) -> list[Row] | None:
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


def _implied_rows(constraint: ConstraintProto, message: CpModelProto) -> list[Row]:
    """A maximum is at least each of its terms. CP-SAT writes `min` and `abs` as maxima too."""
    if kind_of(constraint) != "lin_max" or constraint.enforcement_literal:
        return []
    target = constraint.lin_max.target
    rows = [
        Row(
            terms_of([*target.vars, *term.vars], [*target.coeffs, *(-c for c in term.coeffs)]),
            term.offset - target.offset,
            math.inf,
        )
        for term in constraint.lin_max.exprs
    ]
    # A row adds up two expressions, so it can overflow where neither does. It only helps the LP.
    return [row for row in rows if magnitude_of(row, message) <= LARGEST_TOTAL]


def _as_matrix(rows: list[Row], lower: Ints, upper: Ints) -> tuple[Any, Ints, Ints]:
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


def _as_text(model: cp_model.CpModel, indices: list[int]) -> tuple[list[str], Ints]:
    """The text of these constraints, cut at its variables. Intervals count from its start."""
    position_of = {index: position for position, index in enumerate(indices)}
    text = "".join(f"constraints {{\n{model.proto.constraints[index]}}}\n" for index in indices)
    text = _INTERVAL.sub(lambda found: f"{found[1]}{position_of[int(found[2])]}", text)
    pieces = _VARIABLE.split(text)  # Each cut gives the text before it, a field, and a number.
    before = map(str.__add__, pieces[::3], [*pieces[1::3], ""])
    return list(before), np.fromiter(map(int, pieces[2::3]), int)
