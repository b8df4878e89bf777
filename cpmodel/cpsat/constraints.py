"""Reading a proto's constraints back: as linear rows, or as words."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

_CLAUSES = {"at_most_one": (-math.inf, 1), "exactly_one": (1, 1), "bool_or": (1, math.inf)}


class Row(NamedTuple):
    """low ≤ the total of `terms` ≤ high, where `terms` maps a variable to its coefficient."""

    terms: dict[int, int]
    low: float
    high: float

    def sides(self) -> list[tuple[str, float]]:
        if self.low == self.high:
            return [("=", self.low)]
        return [side for side in ((">=", self.low), ("<=", self.high)) if math.isfinite(side[1])]


def kind_of(constraint: Any) -> str:
    """The proto's name for it, such as "linear"; empty for a constraint that says nothing."""
    kinds = ["linear", "bool_and", *_CLAUSES]  # The usual ones first.
    kind = next((kind for kind in kinds if getattr(constraint, f"has_{kind}")()), None)
    tests = (name for name in dir(constraint) if name.startswith("has_"))
    return kind or next((test[4:] for test in tests if getattr(constraint, test)()), "")


def as_row(constraint: Any, variables: Any) -> Row | None:
    """The constraint apart from what enforces it, if that is one linear row."""
    kind = kind_of(constraint)
    if kind == "bool_and":
        literals = list(constraint.bool_and.literals)
        return count_of(literals, len(literals), len(literals))
    if kind in _CLAUSES:
        return count_of(list(getattr(constraint, kind).literals), *_CLAUSES[kind])
    if kind != "linear":
        return None
    terms: Counter[int] = Counter()
    for index, coefficient in zip(constraint.linear.vars, constraint.linear.coeffs, strict=True):
        terms[max(index, ~index)] += coefficient if index >= 0 else -coefficient
    ends = [end if abs(end) < 2**63 - 1 else end * math.inf for end in constraint.linear.domain]
    ranges = list(zip(ends[::2], ends[1::2], strict=True))
    if len(ranges) > 1:  # Such as x != 0, of which only one side may be within reach.
        least, most = reach(terms, variables)
        ranges = [(low, high) for low, high in ranges if low <= most and high >= least]
    if not ranges:
        return Row({}, 1, 1)
    return Row(dict(terms), *ranges[0]) if len(ranges) == 1 else None


def count_of(literals: list[int], low: float, high: float) -> Row:
    """The row that bounds the number of true literals. ~i stands for 1 − (variable i)."""
    terms: dict[int, int] = {}
    for literal in literals:
        index = max(literal, ~literal)
        terms[index] = terms.get(index, 0) + (1 if literal >= 0 else -1)
    negated = sum(literal < 0 for literal in literals)
    return Row(terms, low - negated, high - negated)


def reach(terms: dict[int, int], variables: Any) -> tuple[int, int]:
    """The least and the most that the terms can add up to."""
    ends = [[factor * end for end in variables[index].domain] for index, factor in terms.items()]
    return sum(map(min, ends)), sum(map(max, ends))


def spelled(terms: dict[int, Any], names: Sequence[str]) -> list[str]:
    """Such as ["x", "- 2 y"]."""
    words = [
        ("- " if factor < 0 else "+ ") + f"{abs(factor)} " * (abs(factor) != 1) + names[index]
        for index, factor in terms.items()
    ]
    return [word.removeprefix("+ ") for word in words[:1]] + words[1:]


def describe(number: int, constraint: Any, variables: Any, names: Sequence[str]) -> str:
    """For a constraint without a name. `number` counts the user's own constraints from 1."""
    text = kind_of(constraint)
    if row := as_row(constraint, variables):
        words = spelled(row.terms, names) or ["0"]
        total = " ".join(words if len(words) < 7 else [*words[:3], "+ ...", words[-1]])
        text = " and ".join(f"{total} {sign} {end}" for sign, end in row.sides())
    conditions = [
        names[i] if i >= 0 else f"not {names[~i]}" for i in constraint.enforcement_literal
    ]
    return f"unnamed constraint {number}: {text}" + "".join(f" if {name}" for name in conditions)
