"""Reads a model's constraints back from its protocol buffer, as linear rows or in words."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ortools.sat.cp_model_pb2 import ConstraintProto, CpModelProto
from ortools.sat.python import cp_model

# For each kind of clause, the fewest and the most of its literals that may be true.
_CLAUSES = {"at_most_one": (-math.inf, 1), "exactly_one": (1, 1), "bool_or": (1, math.inf)}


class LinearRow(NamedTuple):
    """low ≤ the total of `terms` ≤ high, where `terms` maps a variable to its coefficient."""

    terms: dict[int, int]
    low: float
    high: float

    def sides(self) -> list[tuple[str, float]]:
        """Each comparison that it makes, such as (">=", 2)."""
        if self.low == self.high:
            return [("=", self.low)]
        return [side for side in ((">=", self.low), ("<=", self.high)) if math.isfinite(side[1])]


def kind_of(constraint: ConstraintProto) -> str:
    """CP-SAT's name for a constraint's kind, such as "linear"; "" if the constraint is empty."""
    return constraint.WhichOneof("constraint") or ""


def as_row(constraint: ConstraintProto, message: CpModelProto) -> LinearRow | None:
    """A constraint as one linear row, apart from any `only_enforce_if`; None if it is not one."""
    kind = kind_of(constraint)
    if kind == "bool_and":
        literals = constraint.bool_and.literals[:]
        return count_of(literals, len(literals), len(literals))
    if kind in _CLAUSES:
        return count_of(getattr(constraint, kind).literals[:], *_CLAUSES[kind])
    if kind != "linear":
        return None

    linear = constraint.linear
    terms = terms_of(linear.vars[:], linear.coeffs[:])
    ends = [end if abs(end) < cp_model.INT_MAX else end * math.inf for end in linear.domain[:]]
    if len(ends) == 2:
        return LinearRow(terms, *ends)
    least, most = range_of(terms, message)  # `x != 0` has two ranges, but a boolean reaches one.
    ranges = zip(ends[::2], ends[1::2], strict=True)
    reached = [(low, high) for low, high in ranges if low <= most and high >= least]
    if not reached:
        return LinearRow({}, 1, 1)  # It can never hold.
    return LinearRow(terms, *reached[0]) if len(reached) == 1 else None


def terms_of(variables: list[int], coefficients: list[int]) -> dict[int, int]:
    """One coefficient for each variable. A variable may be listed twice, or negated as ~i."""
    terms = dict(zip(variables, coefficients, strict=True))
    if len(terms) == len(variables) and min(variables, default=0) >= 0:
        return terms
    merged: Counter[int] = Counter()
    for variable, coefficient in zip(variables, coefficients, strict=True):
        merged[max(variable, ~variable)] += coefficient if variable >= 0 else -coefficient
    return dict(merged)


def count_of(literals: Iterable[int], low: float, high: float) -> LinearRow:
    """The row that bounds the number of true literals. The literal ~i is 1 − (variable i)."""
    terms: dict[int, int] = {}
    for literal in literals:
        if literal >= 0:
            terms[literal] = terms.get(literal, 0) + 1
        else:
            terms[~literal] = terms.get(~literal, 0) - 1
            low, high = low - 1, high - 1
    return LinearRow(terms, low, high)


def range_of(terms: dict[int, int], message: CpModelProto) -> tuple[int, int]:
    """The least and the most that the terms can add up to."""
    variables = message.variables
    ends = [[factor * end for end in variables[i].domain[:]] for i, factor in terms.items()]
    return sum(map(min, ends)), sum(map(max, ends))


def magnitude_of(row: LinearRow, message: CpModelProto) -> float:
    """A number that no partial sum of the row's terms, less its lower limit, can pass."""
    largest = {i: max(1, *map(abs, message.variables[i].domain)) for i in row.terms}
    return abs(row.low) + sum(abs(factor) * largest[i] for i, factor in row.terms.items())


def with_big_m(
    row: LinearRow, conditions: Iterable[int], message: CpModelProto
) -> list[tuple[LinearRow, int]]:
    """`only_enforce_if` as a row for each side, with its big M.

    Each false condition moves the row's limit by M, which is out of the terms' reach.
    """
    least, most = range_of(row.terms, message)
    # The number of false conditions is the total of these terms, less `false.low`.
    false = count_of([~literal for literal in conditions], 0, 0)
    rows = []
    for side in (row._replace(high=math.inf), row._replace(low=-math.inf)):
        if side.sides():
            is_lower = math.isfinite(side.low)
            big_m = int(max(0, side.low - least) if is_lower else min(0, side.high - most))
            terms = dict(side.terms)
            for index, factor in false.terms.items():
                terms[index] = terms.get(index, 0) + big_m * factor
            shift = big_m * false.low
            rows.append((LinearRow(terms, side.low + shift, side.high + shift), abs(big_m)))
    return rows


def written_terms(terms: dict[int, Any], names: Sequence[str]) -> list[str]:
    """Such as ["x", "- 2 y"]."""
    words: list[str] = []
    for index, factor in terms.items():
        word = names[index] if abs(factor) == 1 else f"{abs(factor)} {names[index]}"
        if factor < 0:
            word = f"- {word}"
        elif words:
            word = f"+ {word}"
        words.append(word)
    return words


def describe(message: CpModelProto, index: int, first_own: int, names: Sequence[str]) -> str:
    """Words for a constraint without a name, such as "unnamed constraint 2: x + y <= 1 if z"."""
    constraint = message.constraints[index]
    text = kind_of(constraint)
    if row := as_row(constraint, message):
        words = written_terms(row.terms, names) or ["0"]
        if len(words) > 6:
            words = [*words[:3], "+ ...", words[-1]]
        text = " and ".join(f"{' '.join(words)} {sign} {end}" for sign, end in row.sides())
    for literal in constraint.enforcement_literal:
        text += f" if {names[literal]}" if literal >= 0 else f" if not {names[~literal]}"
    return f"unnamed constraint {index - first_own + 1}: {text}"
