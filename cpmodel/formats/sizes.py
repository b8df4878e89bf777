"""The size line: recognising one, and holding the squares that follow to it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from cpmodel.board import require_size
from cpmodel.errors import InputError, plural, quote
from cpmodel.formats.cells import split_cells, whole_number
from cpmodel.formats.decoding import LineError
from cpmodel.formats.scanning import Rows
from cpmodel.formats.squares import Squares

# Taken for a title, "N = 5" would let a truncated file pass as a smaller board.
_SPELLED_OUT = re.compile(
    r"(?:(?:n|size)\s*[=:]?\s*)?(\d{1,40})(?:\s*[x×*]\s*(\d{1,40}))?", re.IGNORECASE | re.ASCII
)


class Size(NamedTuple):
    rows: int
    columns: int
    line: int

    def __str__(self) -> str:
        return f"line {self.line} gives the size {self.rows}×{self.columns}"

    def require_possible(self) -> None:
        try:
            require_size(self.rows, self.columns)
        except InputError as error:
            raise type(error)(f"line {self.line}: {error}") from None


def size_on(rows: Rows) -> tuple[Size, Rows | None] | None:
    """The size that a line could give, and the squares after it if it starts a stream."""
    if rows.count > 1:
        return None
    rest = None
    if rows.others and rows.symbols and len(rows.others) + rows.width > 2:
        cells, rest = list(rows.others), replace(rows, others=())
    elif len(rows.text) > 4096:
        return None
    else:
        cells = split_cells(rows.text)[1]
        if match := _SPELLED_OUT.fullmatch(" ".join(cells)):
            cells = [number for number in match.groups() if number]
    numbers = [number for cell in cells[:3] if (number := whole_number(cell)) is not None]
    if len(numbers) != len(cells) or len(numbers) > 2:
        return None
    return Size(numbers[0], numbers[-1], rows.line), rest


def take_squares(size: Size, lines: Iterator[Rows]) -> Squares:
    """Read lines until they hold the board that `size` promises, as rows or as a stream."""
    size.require_possible()
    needed = size.rows * size.columns
    squares = Squares()
    for rows in lines:
        if rows.others:
            raise rows.stray()
        squares.add(rows)
        if len(squares.symbols) >= needed:
            break
    found, runs = len(squares.symbols), squares.runs
    odd = next((run for run in runs if run.width != size.columns), None)
    if odd is None and found < needed:
        raise LineError(
            squares.line_of(found) if runs else size.line,
            f"the board ends after {plural(squares.lines, 'row')}, but {size}",
        )
    if odd is None and found > needed:
        raise LineError(squares.line_of(needed), f"more follows a complete board: {size}")
    if odd is not None:
        # A stream may break anywhere, but these are rows with a slip, or a size given backwards.
        ragged = squares.lines == size.rows and runs[0].line != size.line
        turned = size.rows > 1 and all(run.width == size.rows for run in runs)
        if found != needed or ragged or turned:
            total = f", or {needed:,} in all" if odd is runs[0] and found != needed else ""
            raise LineError(
                odd.line,
                f"{plural(odd.width, 'square')}, but {size}: {size.columns:,} to a row{total}",
            )
    return squares


def require_end(lines: Iterator[Rows], what: str = "a complete board") -> None:
    if extra := next(lines, None):
        raise LineError(extra.line, f"{quote(extra.text.strip())} follows {what}")
