"""Reads a model's constraints back from its protocol buffer, as linear rows or in words."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ortools.sat.python import cp_model

from cpmodel.board.arrays import as_tuples
from cpmodel.cpsat.model import variable_name
from cpmodel.cpsat.problem import Problem
from cpmodel.deadlines import until_the_deadline

# For each kind of clause, the fewest and the most of its literals that may be true.
_CLAUSES = {"at_most_one": (-math.inf, 1), "exactly_one": (1, 1), "bool_or": (1, math.inf)}


class Row(NamedTuple):
    """low ≤ the total of `terms` ≤ high, where `terms` maps a variable to its coefficient."""

    terms: dict[int, int]
    low: float
    high: float

    def sides(self) -> list[tuple[str, float]]:
        """Each comparison that it makes, such as (">=", 2)."""
        if self.low == self.high:
            return [("=", self.low)]
        return [side for side in ((">=", self.low), ("<=", self.high)) if math.isfinite(side[1])]


def variable_names(problem: Problem) -> list[str]:
    """The name of every variable: x_2_3 for a square, and v7 for a user's that has no name."""
    variables = problem.model.proto.variables
    names = list(map(variable_name, until_the_deadline(as_tuples(problem.graph.squares))))
    return names + [variables[i].name or f"v{i}" for i in range(len(names), len(variables))]


def kind_of(model: cp_model.CpModel, index: int) -> str:
    """CP-SAT's name for a constraint's kind, such as "linear"; "" if the constraint is empty."""
    constraint = model.proto.constraints[index]
    for kind in ("linear", "bool_and", *_CLAUSES):  # Trying the usual kinds first is quicker.
        if getattr(constraint, f"has_{kind}")():
            return kind
    kinds = (name.removeprefix("has_") for name in dir(constraint) if name.startswith("has_"))
    return next((kind for kind in kinds if getattr(constraint, f"has_{kind}")()), "")


def as_row(model: cp_model.CpModel, index: int) -> Row | None:
    """A constraint as one linear row, apart from any `only_enforce_if`; None if it is not one."""
    constraint, kind = model.proto.constraints[index], kind_of(model, index)
    if kind == "bool_and":
        literals = list(constraint.bool_and.literals)
        return count_of(literals, len(literals), len(literals))
    if kind in _CLAUSES:
        return count_of(list(getattr(constraint, kind).literals), *_CLAUSES[kind])
    if kind != "linear":
        return None

    terms: Counter[int] = Counter()
    for variable, coefficient in zip(constraint.linear.vars, constraint.linear.coeffs, strict=True):
        if variable < 0:
            variable, coefficient = ~variable, -coefficient
        terms[variable] += coefficient
    ends = [
        end if abs(end) < cp_model.INT_MAX else end * math.inf for end in constraint.linear.domain
    ]
    ranges = list(zip(ends[::2], ends[1::2], strict=True))
    if len(ranges) > 1:  # `x != 0` has two ranges, but a boolean can reach only one of them.
        least, most = range_of(terms, model)
        ranges = [(low, high) for low, high in ranges if low <= most and high >= least]
    if not ranges:
        return Row({}, 1, 1)  # It can never hold.
    return Row(dict(terms), *ranges[0]) if len(ranges) == 1 else None


def count_of(literals: list[int], low: float, high: float) -> Row:
    """The row that bounds the number of true literals. The literal ~i is 1 − (variable i)."""
    terms: Counter[int] = Counter()
    for literal in literals:
        terms[max(literal, ~literal)] += 1 if literal >= 0 else -1
    negated = sum(literal < 0 for literal in literals)
    return Row(dict(terms), low - negated, high - negated)


def range_of(terms: dict[int, int], model: cp_model.CpModel) -> tuple[int, int]:
    """The least and the most that the terms can add up to."""
    variables = model.proto.variables
    ends = [[factor * end for end in variables[index].domain] for index, factor in terms.items()]
    return sum(map(min, ends)), sum(map(max, ends))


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


def describe(problem: Problem, index: int, names: Sequence[str]) -> str:
    """Words for a constraint without a name, such as "unnamed constraint 2: x + y <= 1 if z"."""
    text = kind_of(problem.model, index)
    if row := as_row(problem.model, index):
        words = written_terms(row.terms, names) or ["0"]
        if len(words) > 6:
            words = [*words[:3], "+ ...", words[-1]]
        text = " and ".join(f"{' '.join(words)} {sign} {end}" for sign, end in row.sides())
    for literal in problem.model.proto.constraints[index].enforcement_literal:
        text += f" if {names[literal]}" if literal >= 0 else f" if not {names[~literal]}"
    return f"unnamed constraint {index - problem.built_constraint_count + 1}: {text}"
