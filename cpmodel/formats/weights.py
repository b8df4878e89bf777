"""The last step in reading weights: which layouts fit the board, and their cells as numbers."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache, partial
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import Board, require_board
from cpmodel.errors import CellError, InputError, LineError, quote
from cpmodel.formats.cells import Row, split_at
from cpmodel.formats.decoding import open_text
from cpmodel.formats.layout import Reading, Table, layouts, the_only_reading
from cpmodel.formats.rows import Rows, read_rows
from cpmodel.formats.values import MISSING, decimal_marks
from cpmodel.rules import MOST_WEIGHT, as_weight_array
from cpmodel.wording import plural

_WORDS = {"true": 1, "false": 0} | dict.fromkeys(MISSING, math.nan)


def read_weights(path: str | PathLike[str], board: Board) -> NDArray[Any]:
    """Read a table of weights, for `Rules(weights=...)`.

    Args:
        path: A text file, a CSV file or a workbook, with a number for each square.
            "book.xlsx#Weights" chooses a sheet.
        board: The board that the weights are for. The table must have its shape, and only the
            cell of a hole or a wall may be empty.

    Returns:
        An array in the shape of the board, with 0 for each empty cell.
    """
    require_board(board)
    with open_text(path) as file:
        return weights_in(read_rows(file), board)


def weights_in(file: Rows, board: Board) -> NDArray[Any]:
    """As `read_weights`, from the rows of a file."""
    if all(row.is_empty for row in file.rows):
        raise InputError("there are no weights in it")

    def agree(one: NDArray[Any], other: NDArray[Any]) -> bool:
        return not ((one != other) & board.open_squares).any()

    # A sheet stores nothing past its last value, and a CSV file of one column need not either.
    is_open_ended = file.is_workbook or board.shape[1] == 1
    tables = [table for rows in file.splits() for table in _tables(file._replace(rows=rows), board)]
    attempts = [partial(_read, table, board, is_open_ended) for table in tables]
    advice = "save the weights with both a header and row labels, and an empty corner cell"
    return np.asarray(the_only_reading(attempts, agree, advice))


def _tables(file: Rows, board: Board) -> list[Table]:
    """Each place where the weights could lie."""
    if file.literal_size:
        return [Table(file.rows, 0)]
    tables = list(layouts(_with_blank_lines(file.rows) if board.shape[1] == 1 else file.rows))
    tables = [table for table in tables if not table.size or table.size[:2] == board.shape]
    # A table keeps its labels even if the board would fit without them, unless a size says so.
    if not any(table.size for table in tables):
        tables = [table for table in tables if table.has_plain_labels()] or tables
    # Labels that give the table just the board's shape are labels, and not weights beside padding.
    framed = [table for table in tables if not file.is_workbook and _is_framed(table, board)]
    return [placed for table in framed or tables for placed in _placings(table, board)]


def _with_blank_lines(rows: list[Row]) -> list[Row]:
    """With one column, a spreadsheet saves an empty cell as a blank line."""
    by_line = {row.line: row for row in rows}
    return [by_line.get(line) or split_at(line, "", ",") for line in range(1, rows[-1].line + 1)]


def _is_framed(table: Table, board: Board) -> bool:
    """Whether it has three labels or more in a line, and exactly the board's shape inside them."""
    height, width = board.shape
    has_labels = (table.width == width > 2) or (table.has_row_labels and height > 2)
    widths = {row.width - table.left for row in table.rows if not row.is_empty}
    return (
        has_labels and table.width in (0, width) and (len(table.rows), widths) == (height, {width})
    )


def _placings(table: Table, board: Board) -> Iterator[Table]:
    """An empty row or column beside the weights may be padding, or may lie on holes and walls."""
    height, width = board.shape
    filled = [at for at, row in enumerate(table.rows) if not row.is_empty]
    first, end = filled[0], filled[-1] + 1
    choices = [table.rows[top : top + height] for top in range(max(0, end - height), first + 1)]
    lefts = [table.left]
    if not table.has_labels:
        leftmost = max(row.stop for row in table.rows) - width
        lefts += range(table.left - 1, max(0, leftmost) - 1, -1)
    # If the table is too high with its empty rows, they are mere spacing.
    for rows in choices or [[table.rows[at] for at in filled]]:
        yield from (table._replace(rows=rows, left=left) for left in lefts)


def _read(table: Table, board: Board, is_open_ended: bool) -> Reading:
    height, width = board.shape
    _require_shape(table, board, is_open_ended)
    table.require_sorted_labels()
    rows = table.rows + [split_at(table.rows[-1].line, "", ",")] * (height - len(table.rows))
    weights, is_blank = as_weight_array(_numbers(rows, table.left, width))
    if is_blank is not None and (lacking := (is_blank & board.open_squares).any(axis=1)).any():
        cause = "a usable square's cell is empty or NaN; write 0 if it has no weight"
        raise CellError(rows[lacking.argmax()].line, cause)
    _refuse_totals(table, weights)
    return Reading(weights, f"weights from cell {table.left + 1} of line {rows[0].line}, {table}")


def _require_shape(table: Table, board: Board, is_open_ended: bool) -> None:
    height, width = board.shape
    inside = sum(not row.is_empty for row in table.rows), table.width
    if table.header and inside != board.shape and table.has_plain_labels():
        cause = "inside its labels the table is {}×{}, but the board is {}×{}"
        cause = cause.format(*inside, *board.shape)
        if table.width + 1 == width and inside[0] in (height, height - 1):
            cause += f"; if the labels are weights, put the size line '{height} {width}' on top"
        raise LineError(table.header.line, cause)
    if table.header and table.width != width:
        cause = f"this header does not match the board's {plural(width, 'column')}"
        raise LineError(table.header.line, cause)
    for row in table.rows[:height]:
        is_short = row.width < table.left + width and not (is_open_ended or row.is_empty)
        if is_short or row.stop > table.left + width:
            found = plural(row.stop - table.left, "weight")
            raise LineError(row.line, f"{found}, but the board has {plural(width, 'column')}")
    if len(table.rows) > height or (len(table.rows) < height and not is_open_ended):
        cause = f"the weights have {plural(len(table.rows), 'row')}, but the board has {height:,}"
        raise LineError(table.rows[-1].line, cause)


def _refuse_totals(table: Table, weights: NDArray[Any]) -> None:
    """A first row of 1 2 3 is no header if the last row adds it up with the others."""
    header = table.header
    if header and header.filled()[0] == "1" and not table.has_row_labels and len(weights) > 1:
        totals = np.arange(1, table.width + 1) + weights[:-1].astype(float).sum(axis=0)
        if np.allclose(totals, weights[-1].astype(float)):
            cause = "two readings fit: the first row is a header, or this last one holds totals"
            raise CellError(table.rows[-1].line, f"{cause}; remove it")


def _numbers(rows: list[Row], left: int, width: int) -> NDArray[Any]:
    """The numbers in so many columns from `left` on, with NaN for an empty cell."""
    joiners = {row.joiner for row in rows}
    joiner = (len(joiners) == 1 and joiners.pop()) or "\t"
    texts = [row.text if row.joiner == joiner else joiner.join(row.cells()) for row in rows]

    def with_nan(text: str) -> str:
        text, nan = joiner + text + joiner, f"{joiner}nan{joiner}"
        return text.replace(2 * joiner, nan).replace(2 * joiner, nan)[1:]

    # NumPy gives the same values far sooner, if no cell has a comma or needs more than a double.
    may_mark_thousands = any(row.separator == ";" and "." in row.text for row in rows)
    # Its parser of integers is the quickest, but can be trusted only with plain digits.
    plain = f"0123456789-{joiner}".encode()
    has_only_digits = not any(text.encode().translate(None, plain) for text in texts)
    attempts = [(texts, int if has_only_digits else float), (map(with_nan, texts), float)]
    load = partial(np.loadtxt, delimiter=joiner, comments=None, usecols=range(left, left + width))
    for lines, dtype in [] if may_mark_thousands or not all(texts) else attempts:
        with suppress(ValueError):
            values = load(lines, dtype, ndmin=2)
            if not np.fmax.reduce(abs(values), axis=None) >= 2**53:
                return values
    cells = [[*row.cells(left, left + width), *[""] * width][:width] for row in rows]
    mark = _decimal_mark(rows, cells)

    @cache
    def value(cell: str) -> float:
        if cell.lower() in _WORDS:
            return _WORDS[cell.lower()]
        line = (row.line for row, own in zip(rows, cells, strict=True) if cell in own)
        if mark not in decimal_marks(cell):
            like = " like the others" if decimal_marks(cell) else ""
            raise CellError(next(line), f"{quote(cell)} is not a number{like}")
        number = Decimal(re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(",", "."))
        if abs(number) > MOST_WEIGHT:
            raise CellError(next(line), f"{quote(cell)} is past ±{MOST_WEIGHT:.0e}")
        return int(number) if number == int(number) else float(number)

    return np.array([list(map(value, own)) for own in cells], object)


def _decimal_mark(rows: list[Row], cells: Sequence[Sequence[str]]) -> str:
    """A number such as 1,234 reads two ways, so another one must show which is meant."""
    doubt = None
    for row, own in zip(rows, cells, strict=True):
        for cell in own:
            marks = decimal_marks(cell)
            if len(marks) == 1:
                return marks
            # Those who write decimal commas separate their cells with semicolons.
            if marks and not doubt and ("," in cell or ("." in cell and row.separator == ";")):
                doubt = CellError(
                    row.line,
                    f"{quote(cell)} may have decimals or thousands; "
                    "write it with another number of decimals, or with no mark",
                )
    if doubt:
        raise doubt
    return "."
