"""A table of numbers in a board's shape, as people type it and spreadsheets save it."""

import csv
import re
from decimal import Decimal
from itertools import islice
from typing import IO, NamedTuple

from cpmodel.board import HOLE, WALL, Board
from cpmodel.board.wording import plural
from cpmodel.errors import InputError, LineError, quote
from cpmodel.formats.cells import counts_up, is_remark
from cpmodel.formats.decoding import text_lines
from cpmodel.rules import MOST_WEIGHT

_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u201c": '"', "\u201d": '"'})
_LISTS = re.compile(r"\s*(\w+\s*=\s*)?([\w.]+\()?\[")
# By decimal mark: digits, perhaps in groups of three, then decimals and an exponent.
_NUMBER = {
    mark: re.compile(
        rf"[+-]?(?=\D?\d)(\d*|[1-9]\d{{0,2}}([{other} '\u2019]\d{{3}})+)"
        rf"([{mark}]\d*)?([eE][+-]?\d{{1,3}})?",
        re.ASCII,
    )
    for mark, other in ((".", ","), (",", "."))
}


class _Cells(NamedTuple):
    line: int
    cells: list[str]


def read_weights(stream: IO[bytes], board: Board) -> list[list[Decimal]]:
    """Above the table may stand titles, a header and the size. A hole's cell may be empty."""
    most = 1000 + board.squares.size + 2 * board.shape[0]  # Indented JSON takes a line a number.
    lines = list(islice(text_lines(stream), most + 1))
    if len(lines) > most:
        raise LineError(
            lines[-1][0], f"the weights have more rows than the board's {board.shape[0]:,}"
        )
    lines = [(line, text.translate(_SIGNS)) for line, text in lines if not is_remark(text)]
    if lines and _LISTS.match(lines[0][1]):
        lines = _unbracketed(lines)
    if not lines:
        raise InputError("there are no weights in it")
    delimiter = _delimiter(lines[-1][1], board.shape[1])
    table = _table([_split(line, text, delimiter) for line, text in lines], *board.shape)
    mark = _decimal_mark(table, delimiter)
    return [
        [_weight(line, cell, mark, code) for cell, code in zip(cells, codes, strict=True)]
        for (line, cells), codes in zip(table, board.squares.tolist(), strict=True)
    ]


def _unbracketed(lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
    """The rows of a list of lists, each of which may run over several lines."""
    text, first = "", lines[0][0]
    for line, piece in lines:
        text += "\n" * (line - first - text.count("\n")) + piece
    if text.count("[") != text.count("]"):
        raise LineError(lines[-1][0], "the brackets do not match")
    return [
        (first + text.count("\n", 0, group.start()), " ".join(row.replace(",", " ").split()))
        for group in re.finditer(r"\[([^\[\]]*)\]", text)
        for row in group[1].split(";")
    ]


def _delimiter(last: str, columns: int) -> str:
    unquoted = re.sub(r'"[^"]*"', "0", last)
    words = unquoted.split()
    if len(words) == columns > 1 and all(map(_is_number, words)) and not re.search(", |\t", last):
        return " "  # Any commas are decimal commas.
    return next((mark for mark in ";\t|," if mark in unquoted), " ")


def _split(line: int, text: str, delimiter: str) -> _Cells:
    if delimiter == " ":
        text = " ".join(text.split())
    try:
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise LineError(line, str(error)) from None
    return _Cells(line, [cell.strip().strip("'") for cell in cells])


def _table(found: list[_Cells], rows: int, columns: int) -> list[_Cells]:
    if sum(any(row.cells) for row in found) >= rows:
        found = [row for row in found if any(row.cells)]
    above, table = found[:-rows], found[-rows:]
    for line, cells in above:
        words = " ".join(cells).split()
        numbers = [word for word in words if _is_number(word)]
        is_size = numbers in ([str(rows), str(columns)], [str(rows)] * (rows == columns))
        is_header = counts_up(numbers) and len(numbers) == columns
        is_title = 2 * len(numbers) < max(columns, len(words) + 1)
        if not (is_size or is_header or is_title):
            raise LineError(line, f"the weights have more rows than the board's {rows:,}")
    if len(table) < rows:
        raise LineError(found[-1].line, f"{plural(len(table), 'row')}, but the board has {rows:,}")
    for side in (-1, 0):  # Empty columns that pad every row alike.
        while all(len(row.cells) > columns and not row.cells[side] for row in table):
            for row in table:
                row.cells.pop(side)
    if above and all(len(row.cells) == columns + 1 for row in table):
        labels = [row.cells[0] for row in table]
        if counts_up(labels) and len(list(filter(_is_number, above[-1].cells))) <= columns:
            table = [_Cells(line, cells[1:]) for line, cells in table]
    for line, cells in table:
        if len(cells) != columns:
            raise LineError(
                line,
                f"{plural(len(cells), 'weight')}, but the board has {plural(columns, 'column')}",
            )
    return table


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell) for pattern in _NUMBER.values())


def _decimal_mark(table: list[_Cells], delimiter: str) -> str:
    """A number such as 1,234 reads two ways, so another one must show which is meant."""
    doubt = None
    for line, cells in table:
        for cell in cells:
            marks = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
            if len(marks) == 1:
                return marks[0]
            if marks and ("," in cell or ("." in cell and delimiter == ";")):
                cause = f"{quote(cell)} may have decimals or thousands; write it with another"
                doubt = doubt or LineError(line, f"{cause} number of decimals, or with no mark")
    if doubt:
        raise doubt
    return "."


def _weight(line: int, cell: str, mark: str, code: int) -> Decimal:
    if not cell:
        if code in (HOLE, WALL):
            return Decimal(0)
        raise LineError(line, "a usable square's cell is empty; write 0 if it has no weight")
    if not _NUMBER[mark].fullmatch(cell):
        like = " like the others" if _is_number(cell) else ""
        raise LineError(line, f"{quote(cell)} is not a number{like}")
    weight = Decimal(re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(",", "."))
    if abs(weight) > MOST_WEIGHT:
        raise LineError(line, f"{quote(cell)} is past ±{MOST_WEIGHT:.0e}")
    return weight
