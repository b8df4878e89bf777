"""The side constraints that have names, as one immutable value."""

from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from cpmodel.board import Board
from cpmodel.errors import ImpossibleRulesError, InputError, quote, require_choice, require_whole

Exact: TypeAlias = int | Fraction
Weights: TypeAlias = tuple[tuple[float, ...], ...]
SYMMETRIES = ("mirror", "half-turn", "quarter-turn")
MOST_WEIGHT = 10**18  # CP-SAT's numbers have 64 bits.


@dataclass(frozen=True, init=False, repr=False)
class Rules:
    """Side constraints with names, as in `solve(board, rules=Rules(per_row=1))`.

    They combine, and one that is left out does not apply.

    Args:
        per_row: At most this many bishops in each row, fixed ones included, whatever the walls.
        per_column: The same for each column.
        symmetry: The placement must be unchanged by a "mirror" (left to right), a "half-turn" or a
            "quarter-turn".
        weights: A number for each square, in rows. Their total is maximised instead of the count.
    """

    per_row: int | None
    per_column: int | None
    symmetry: str | None
    weights: Weights | None

    def __init__(
        self,
        *,
        per_row: int | None = None,
        per_column: int | None = None,
        symmetry: str | None = None,
        weights: ArrayLike | None = None,
    ) -> None:
        for name, most in (("per_row", per_row), ("per_column", per_column)):
            if most is not None:
                require_whole(name, most, least=0)
            object.__setattr__(self, name, None if most is None else int(most))
        if symmetry is not None:
            require_choice("symmetry", symmetry, SYMMETRIES)
        object.__setattr__(self, "symmetry", symmetry)
        object.__setattr__(self, "weights", None if weights is None else _as_weights(weights))

    @cached_property
    def given(self) -> dict[str, Any]:
        """The rules that apply, as the keywords that make them."""
        names = ("per_row", "per_column", "symmetry", "weights")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def __bool__(self) -> bool:
        return bool(self.given)

    def __str__(self) -> str:
        phrases = {
            "per_row": f"at most {self.per_row} a row",
            "per_column": f"at most {self.per_column} a column",
            "symmetry": f"{self.symmetry} symmetry",
            "weights": "weights",
        }
        return ", ".join(phrases[name] for name in self.given) or "no rules"

    def __repr__(self) -> str:
        shown = {name: repr(value) for name, value in self.given.items()}
        if self.weights:
            shown["weights"] = f"<{len(self.weights)}×{len(self.weights[0])}>"
        return f"Rules({', '.join(f'{name}={value}' for name, value in shown.items())})"


NO_RULES = Rules()


def rules_for(board: Board, rules: Rules | None) -> Rules:
    """A `rules=` argument, once it is known to suit the shape of `board`."""
    if rules is None:
        return NO_RULES
    if not isinstance(rules, Rules):
        raise InputError(
            f"rules must be a Rules, such as Rules(per_row=1), not {quote(str(rules))}"
        )
    rows, columns = board.shape
    if rules.symmetry == "quarter-turn" and rows != columns:
        raise ImpossibleRulesError(
            f"quarter-turn symmetry needs a square board, not {rows}×{columns}"
        )
    if rules.weights and (shape := (len(rules.weights), len(rules.weights[0]))) != board.shape:
        raise ImpossibleRulesError(
            "the weights are {}×{}, but the board is {}×{}".format(*shape, *board.shape)
        )
    return rules


def exact(number: float) -> Exact:
    """A float as the decimal that it prints as, so that 0.1 + 0.2 ties with 0.3."""
    if number == int(number):
        return int(number)
    return Fraction(Decimal(repr(float(number))))


def as_number(number: Exact) -> float:
    """An exact total as users get it: an int if it is whole, and otherwise a float."""
    return int(number) if number.denominator == 1 else float(number)


def _as_weights(table: ArrayLike) -> Weights:
    array = np.array(table, object)  # As objects, so that no whole number is rounded.
    if array.ndim != 2 or not array.size:
        raise InputError("the weights must be rows of numbers, all equally long")
    return tuple(
        tuple(_as_weight(value, row, column) for column, value in enumerate(values))
        for row, values in enumerate(array.tolist())
    )


def _as_weight(value: Any, row: int, column: int) -> float:
    number: Any = value
    is_number = type(value) in (int, float) or isinstance(value, Real | Decimal | np.bool_)
    if is_number and number == number and abs(number) <= MOST_WEIGHT:
        return int(number) if number == int(number) else float(number)
    raise InputError(
        f"the weight of ({row}, {column}) is {quote(str(value))}; "
        f"expected a number within ±{MOST_WEIGHT:.0e}"
    )
