"""The side constraints that have names, as one immutable value."""

import math
from dataclasses import dataclass
from decimal import MAX_EMAX, MAX_PREC, Context, Decimal, localcontext
from fractions import Fraction
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, locate, row_blocks, unmasked
from cpmodel.board.labels import require_sorted_labels
from cpmodel.errors import ImpossibleRulesError, InputError, quote, require_choice, require_whole
from cpmodel.wording import square_name

Exact: TypeAlias = int | Fraction
Weights: TypeAlias = tuple[tuple[float, ...], ...]
SYMMETRIES = ("mirror", "half-turn", "quarter-turn")
MOST_WEIGHT = 10**18  # CP-SAT's numbers have 64 bits.
UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX)  # Sums and products of Decimals are exact in it.

_LAZY_TUPLES: Any = cached_property(lambda rules: _as_tuples(rules.weight_array))


@dataclass(frozen=True, init=False, repr=False, eq=False)
class Rules:
    """Side constraints with names, as in `solve(board, rules=Rules(per_row=1))`.

    They combine, and one that is left out does not apply.

    Args:
        per_row: At most this many bishops in each row, fixed ones included, whatever the walls.
        per_column: The same for each column.
        symmetry: The placement must be unchanged by a "mirror" (left to right), a "half-turn" or a
            "quarter-turn".
        weights: A number for each square, in rows. Their total is maximised instead of the count.
            A NumPy array or a DataFrame will do. A hole or a wall may have NaN, which counts as 0.
    """

    per_row: int | None
    per_column: int | None
    symmetry: str | None
    if TYPE_CHECKING:  # These two are attributes, but not fields of the dataclass.
        weight_array: NDArray[Any] | None
        blank_weights: Mask | None  # Where the weights were NaN.
    # Tuples of a million numbers are slow to make, so this field is made only if it is asked for.
    weights: Weights | None = _LAZY_TUPLES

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
        array, blanks = (None, None) if weights is None else as_weight_array(weights)
        object.__setattr__(self, "weight_array", array)
        object.__setattr__(self, "blank_weights", blanks)

    @property
    def has_weights(self) -> bool:
        """Whether a total of weights is maximised, instead of the count."""
        return self.weight_array is not None

    def weights_at(self, squares: ArrayLike) -> list[float]:
        """The weight of each (row, column) in `squares`, as a Python int or float."""
        assert self.weight_array is not None
        rows, columns = np.reshape(squares, (-1, 2)).T.astype(int)
        return list(self.weight_array[rows, columns].tolist())

    def score(self, bishops: Ints) -> Exact:
        """What is maximised: the exact total of the weights or, without weights, the count."""
        if self.weight_array is None:
            return len(bishops)
        weights = self.weight_array[*bishops.T]
        if weights.dtype.kind == "i":
            return int(sum(weights.tolist()))
        with localcontext(UNROUNDED):
            return Fraction(exact_decimals(weights).sum())

    @property
    def given(self) -> dict[str, Any]:
        """The rules that apply, as the keywords that make them."""
        return self._others() | ({"weights": self.weights} if self.has_weights else {})

    @property
    def names(self) -> list[str]:
        """The keywords of the rules that apply."""
        return list(self._others()) + (["weights"] if self.has_weights else [])

    def _others(self) -> dict[str, Any]:
        names = ("per_row", "per_column", "symmetry")
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def __bool__(self) -> bool:
        return self.has_weights or bool(self._others())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rules) or self._others() != other._others():
            return False
        if self.weight_array is None or other.weight_array is None:
            return self.weight_array is other.weight_array
        return np.array_equal(self.weight_array, other.weight_array)

    def __hash__(self) -> int:
        return hash(repr(self))

    def __str__(self) -> str:
        phrases = {
            "per_row": f"at most {self.per_row} a row",
            "per_column": f"at most {self.per_column} a column",
            "symmetry": f"{self.symmetry} symmetry",
        }
        applied = [phrases[name] for name in self._others()]
        if self.has_weights:
            applied.append("weights")
        return ", ".join(applied) or "no rules"

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name, value in self._others().items()]
        if self.weight_array is not None:
            shown.append("weights=<{}×{}>".format(*self.weight_array.shape))
        return f"Rules({', '.join(shown)})"


NO_RULES = Rules()


def with_weights(rules: Rules, weights: ArrayLike | None) -> Rules:
    """The same rules with other weights, or with none."""
    return Rules(
        per_row=rules.per_row, per_column=rules.per_column, symmetry=rules.symmetry, weights=weights
    )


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
    if rules.weight_array is not None and rules.weight_array.shape != board.shape:
        raise ImpossibleRulesError(
            "the weights are {}×{}, ".format(*rules.weight_array.shape)
            + f"but the board is {rows}×{columns}"
        )
    if rules.blank_weights is not None:
        lacking = locate(rules.blank_weights & board.open_squares)
        if len(lacking):
            raise ImpossibleRulesError(
                f"the weight of {square_name(lacking[0])} is NaN, but it is no hole or wall"
            )
    return rules


def exact(number: float) -> Exact:
    """A float as the decimal that it prints as, so that 0.1 + 0.2 ties with 0.3."""
    if number == int(number):
        return int(number)
    return Fraction(Decimal(repr(float(number))))


def exact_decimals(numbers: NDArray[Any]) -> NDArray[Any]:
    """`exact` for each number, but as a Decimal, which is ten times as fast as a Fraction."""
    distinct, index = np.unique(numbers, return_inverse=True)
    return np.fromiter(map(Decimal, map(repr, distinct.tolist())), object)[index]


def as_number(number: Exact) -> float:
    """An exact total as users get it: an int if it is whole, and otherwise a float."""
    return int(number) if number.denominator == 1 else float(number)


def as_decimal(number: Exact) -> float | Decimal:
    """As `as_number`, but a Decimal where a float would print as another number."""
    rounded = as_number(number)
    if exact(rounded) == number:
        return rounded
    return Context(prec=1_000).divide(number.numerator, number.denominator)


def decimal_places(weights: NDArray[Any]) -> int | None:
    """The fewest decimal places that show every weight, or None if some need over 15 digits."""
    if weights.dtype.kind == "i":
        return 0
    places = 0
    for block in np.array_split(weights.astype(float), 1 + len(weights) // 2**16):
        while places <= 15 and (block.round(places) != block).any():
            places += 1
    if places > 15 or abs(weights).max(initial=0) >= 10 ** (15 - places):
        return None
    return places


def as_weight_array(table: ArrayLike) -> tuple[NDArray[Any], Mask | None]:
    """A read-only copy of a table of weights, with 0 for NaN; and where the NaNs were, if any.

    The array holds integers if every weight is whole, and otherwise floats. If floats would round
    a whole number, it holds Python's own numbers.
    """
    require_sorted_labels(table)
    table = unmasked(table)
    try:
        array = np.asarray(table)
    except ValueError:
        array = np.empty(0)
    if array.ndim != 2 or not array.size:
        raise InputError("the weights must be rows of numbers, all equally long")

    # Doubles hold every whole number below 2^53. Anything else is looked at cell by cell.
    if array.dtype.kind not in "biuf" or _largest_magnitude(array) >= 2**53:
        array = np.array(table, object)
        for square, value in np.ndenumerate(array):
            array[square] = _as_weight(value, square)
    blanks = array != array
    if blanks.any():
        array = array.copy()
        np.putmask(array, blanks, 0)

    dtype: Any = np.int64
    blocks = (array[rows] for rows in row_blocks(array.shape))
    if array.dtype.kind in "fO" and any(
        (block != block.astype(np.int64)).any() for block in blocks
    ):
        dtype = float if _largest_magnitude(array) < 2**53 else object
    weights = array.astype(dtype, order="C", copy=not blanks.any())
    weights.flags.writeable = False
    return weights, blanks if blanks.any() else None


def _largest_magnitude(array: NDArray[Any]) -> float:
    """NaN is passed over."""
    if array.dtype.hasobject:
        return float(abs(array).max())
    return max(float(np.fmax.reduce(array, axis=None)), -float(np.fmin.reduce(array, axis=None)))


def _as_weight(value: Any, square: Any) -> float:
    if value is None or str(value) in ("nan", "NaN", "<NA>"):
        return math.nan
    number: Any = value
    if isinstance(value, Real | Decimal | np.bool_) and abs(number) <= MOST_WEIGHT:
        return int(number) if number == int(number) else float(number)
    raise InputError(
        f"the weight of {square_name(square)} is {quote(str(value))}; "
        f"expected a number within ±{MOST_WEIGHT:.0e}"
    )


def _as_tuples(array: NDArray[Any] | None) -> Weights | None:
    if array is None:
        return None
    return tuple(tuple(x if x % 1 else int(x) for x in row) for row in array.tolist())
