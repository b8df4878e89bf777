"""Anybody's placement and cover as arrays, or a message about what is malformed."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from cpmodel.arrays import Ints, Mask
from cpmodel.errors import InputError, quote
from cpmodel.result import ANTI_DIAGONAL, DIRECTIONS


def as_squares(pairs: Any) -> Ints:
    squares = [_items(pair, 2, "a [row, column] pair") for pair in _items(pairs, None, "a list")]
    for pair in squares:
        if not all(map(is_whole, pair)):
            raise InputError(
                f"expected a row and a column as whole numbers, not {quote(str(pair))}"
            )
    return np.array(squares, np.int64).reshape(-1, 2)


def as_lines(cover: Any) -> tuple[Ints, Mask]:
    lines = [
        _items(line, 3, "a [direction, row, column] line") for line in _items(cover, None, "a list")
    ]
    for line in lines:
        if line[0] not in DIRECTIONS:
            raise InputError(
                f"a line runs along a {' or '.join(DIRECTIONS)}, not {quote(str(line[0]))}"
            )
    is_anti = np.array([line[0] == ANTI_DIAGONAL for line in lines], bool)
    return as_squares([line[1:] for line in lines]), is_anti


def _items(value: Any, length: int | None, what: str) -> list[Any]:
    if isinstance(value, Iterable) and not isinstance(value, str | bytes | dict):
        items = list(value)
        if length in (None, len(items)):
            return items
    raise InputError(f"expected {what}, not {quote(str(value))}")


def is_whole(value: object) -> bool:
    return (
        isinstance(value, int | np.integer)
        and not isinstance(value, bool)
        and abs(int(value)) < 2**62
    )
