"""What somebody claims about a board, and the conversion of its parts to arrays."""

import math
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal, InvalidOperation
from fractions import Fraction
from itertools import chain
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from cpmodel.board.arrays import Ints, Mask
from cpmodel.errors import InputError, quote, require_choice
from cpmodel.result import ANTI_DIAGONAL, DIRECTIONS, PRICE_KINDS, Prices, Result
from cpmodel.rules import Rules


class Claim(NamedTuple):
    """The fields of a `Result` as a user or a file gives them. Not even their types are checked."""

    placement: Any
    count: Any = None
    bound: Any = None
    cover: Any = None
    prices: Any = None
    objective: Any = None
    objective_bound: Any = None
    side_constraints: Any = False
    status: Any = None
    rules: Rules | None = None  # What it was solved under, if it says so.
    from_zero: bool = False  # Whether its file format says that rows and columns count from 0.
    may_start_with_header: bool = False  # Whether its first pair is what pandas writes as one.


def claim_of(result: Result) -> Claim:
    """Everything that a result claims."""
    fields = [name for name in Claim._fields if name not in ("from_zero", "may_start_with_header")]
    return Claim(**{name: getattr(result, name) for name in fields})


def require_numbers(claim: Claim) -> None:
    """Raise an InputError if a count, a bound or an objective is not a number of its kind."""
    for what, value in (("count", claim.count), ("bound", claim.bound)):
        if value is not None and not _is_whole(value):
            raise InputError(f"the {what} must be a whole number, not {quote(str(value))}")
    for value in (claim.objective, claim.objective_bound):
        if not isinstance(value, Real | None) or isinstance(value, bool) or value != value:
            raise InputError(f"an objective must be a number, not {quote(str(value))}")
    if not isinstance(claim.side_constraints, bool | None):
        raise InputError("side_constraints must be true or false")


def as_squares(pairs: Any) -> Ints:
    """A list of (row, column) pairs, or a DataFrame with those columns, as an array."""
    if hasattr(pairs, "columns"):
        if not {"row", "column"} <= set(pairs.columns):
            raise InputError("a table of bishops needs the columns 'row' and 'column'")
        pairs = pairs[["row", "column"]].convert_dtypes().to_numpy(object).tolist()
    pairs = _items(pairs, "a list")
    with suppress(TypeError, ValueError, OverflowError):  # Nearly every list takes this short cut.
        if set(map(type, pairs)) <= {tuple, list} and set(map(type, chain(*pairs))) == {int}:
            array = np.array(pairs, np.int64)
            if array.shape[1:] == (2,) and -(2**62) < array.min() <= array.max() < 2**62:
                return array
    squares = [_items(pair, "a [row, column] pair", 2) for pair in pairs]
    for pair in squares:
        if not all(map(_is_whole, pair)):
            raise InputError(
                f"expected a row and a column as whole numbers, not {quote(str(pair))}"
            )
    return np.array(squares, np.int64).reshape(-1, 2)


def as_lines(cover: Any) -> tuple[Ints, Mask]:
    """A cover as a square on each of its lines, and whether that line is an anti-diagonal."""
    lines = [_items(line, "a [direction, row, column] line", 3) for line in _items(cover, "a list")]
    for direction, _, _ in lines:
        require_choice("direction", direction, DIRECTIONS)
    is_anti = np.array([line[0] == ANTI_DIAGONAL for line in lines], bool)
    return as_squares([line[1:] for line in lines]), is_anti


def as_prices(prices: Any) -> Prices:
    """A list of (kind, row, column, price) as arrays, with each price exactly as it prints."""
    listed = [
        _items(item, "a [kind, row, column, price] list", 4) for item in _items(prices, "a list")
    ]
    for kind, _, _, _ in listed:
        require_choice("kind of price", kind, PRICE_KINDS)
    numbers = [_as_fraction(item[3]) for item in listed]
    unit = Fraction(1, math.lcm(*{number.denominator for number in numbers}))
    return Prices(
        np.array([PRICE_KINDS.index(item[0]) for item in listed], int),
        as_squares([item[1:3] for item in listed]),
        np.array([int(number / unit) for number in numbers], object),
        unit,
    )


def _as_fraction(price: Any) -> Fraction:
    """A price may be text, which is how JSON holds one with more digits than a float has."""
    if isinstance(price, Fraction) and abs(price) < 10**301:
        return Fraction(int(price.numerator), int(price.denominator))  # NumPy's would overflow.
    with suppress(InvalidOperation):
        number = Decimal(str(price))
        if number.is_finite() and -400 < number.adjusted() <= 300 and len(str(price)) < 500:
            return Fraction(number)
    raise InputError(f"a price must be a decimal number, not {quote(str(price))}")


def _items(value: Any, what: str, length: int | None = None) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict):
        items = list(value)
        if length is None or len(items) == length:
            return items
    raise InputError(f"expected {what}, not {quote(str(value))}")


def _is_whole(value: object) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        return False
    return abs(int(value)) < 2**62  # It must fit NumPy's integers.
