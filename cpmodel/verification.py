"""`verify`: judge anybody's placement, trusting nothing that comes with it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cpmodel.arguments import require_board
from cpmodel.arrays import Ints, Mask
from cpmodel.board import Board
from cpmodel.checking.covers import cover_fault
from cpmodel.checking.placements import placement_fault
from cpmodel.errors import InputError, plural, quote
from cpmodel.result import ANTI_DIAGONAL, DIRECTIONS, Line, Result
from cpmodel.solving import solve


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """True only for a legal maximum placement that comes with no false claim."""

    legal: bool
    count: int  # The squares listed.
    maximum: int | None  # Proven; None if the placement is not legal.
    faults: tuple[str, ...]

    def __bool__(self) -> bool:
        return not self.faults

    def __str__(self) -> str:
        if not self.legal:
            return f"illegal: {self.faults[0]}"
        if self.count == self.maximum:
            headline = f"legal and maximum: {plural(self.count, 'bishop')}"
            return "; but ".join([headline, *self.faults])
        return f"legal, but {'; '.join(self.faults)}"


def verify(
    board: Board,
    placement: Result | Iterable[Iterable[int]],
    *,
    count: int | None = None,
    bound: int | None = None,
    cover: Iterable[Line] | None = None,
    one_based: bool = False,
) -> Verdict:
    """Whether `placement` is legal and maximum, and any `count`, `bound` and `cover` are true.

    A true cover is the proof of the maximum. Without one, the matching engine supplies it.
    """
    require_board(board)
    if isinstance(placement, Result):
        result = placement
        return verify(
            board, result.placement, count=result.count, bound=result.bound, cover=result.cover
        )
    base = int(one_based)
    bishops = as_squares(placement) - base
    lines = None if cover is None else _as_lines(cover)
    for what, claim in (("count", count), ("bound", bound)):
        if claim is not None and not _is_whole(claim):
            raise InputError(f"the {what} must be a whole number, not {quote(str(claim))}")
    listed = len(bishops)
    if fault := placement_fault(board, bishops, base):
        return Verdict(legal=False, count=listed, maximum=None, faults=(fault,))

    bad_cover = lines and cover_fault(board, lines[0] - base, lines[1], listed, base)
    maximum = listed if lines and not bad_cover else solve(board, "matching").bound
    assert maximum is not None
    faults = []
    if listed < maximum:
        faults.append(f"{maximum - listed} short: it has {listed} and the maximum is {maximum}")
    if count is not None and count != listed:
        faults.append(f"the count says {count} and the placement has {listed}")
    if bound is not None and bound < maximum:
        faults.append(f"the bound {bound} is below the maximum")
    if bad_cover:
        faults.append(bad_cover)
    return Verdict(legal=True, count=listed, maximum=maximum, faults=tuple(faults))


def as_squares(pairs: Any) -> Ints:
    squares = [_items(pair, 2, "a [row, column] pair") for pair in _items(pairs, None, "a list")]
    for pair in squares:
        if not all(map(_is_whole, pair)):
            raise InputError(
                f"expected a row and a column as whole numbers, not {quote(str(pair))}"
            )
    return np.array(squares, np.int64).reshape(-1, 2)


def _as_lines(cover: Any) -> tuple[Ints, Mask]:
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


def _is_whole(value: object) -> bool:
    return (
        isinstance(value, int | np.integer)
        and not isinstance(value, bool)
        and abs(int(value)) < 2**62
    )
