"""0/1 tables and character grids. Whatever could be read as two different boards is refused."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from cpmodel.board import Board
from cpmodel.errors import LineError
from cpmodel.formats import titles
from cpmodel.formats.cells import filled_cells, whole_number
from cpmodel.formats.decoding import visible_text
from cpmodel.formats.scanning import Rows, scan_line
from cpmodel.formats.sizes import Size, is_lone_number, read_counted, read_sized, size_on
from cpmodel.formats.squares import Squares

_EMPTY_CELL = re.compile(r"^ *[,;\t]|[,;\t] *$|\| *\|")
# A spreadsheet never puts spaces or brackets between squares, or a tab before other separators.
_NOT_FROM_A_SHEET = re.compile(r"[\w.] +[\w.]|[\[({]|^\t.*[,;|]")


class TwoReadingsError(LineError):
    """The file fits two readings, so no third is tried."""


def read_table(lines: Iterator[Rows], blocked: str | None, name: str) -> list[Board]:
    """The boards in a table or a grid, which may have titles, a header and a size line."""
    above, lines = titles.skip_titles(lines)
    headings = [rows for rows in above if not rows.is_remark]

    # What the first line is shows only in the next few, so look ahead at those.
    first = next(lines)
    peeked: list[Rows] = []
    later: list[Rows] = []
    for rows in lines:
        peeked.append(rows)
        if not rows.is_remark:
            later.append(rows)
        if len(later) == 4:
            break
    has_row_numbers = False
    if later and not later[0].others and titles.is_pandas_header(first, later[0]):
        first = later.pop(0)
        peeked.remove(first)
        has_row_numbers = first.width == 3
    lines = chain([first], peeked, lines)

    if later and is_lone_number(first) and later[0].others and is_lone_number(later[0]):
        return read_counted(lines, blocked, name)
    size, _ = size_on(first) or (None, None)
    if size and (first.others or _is_size_line(first, size, later)):
        if size.rows == size.columns == 1:  # With any larger size, a lost row would be noticed.
            titles.refuse_title_that_may_be_a_row(headings, first)
        return read_sized(lines, blocked, name, above=above)

    lines = (rows for rows in lines if not rows.is_remark)
    if headings and titles.heads_numbered_rows(headings[-1], first, later):
        has_row_numbers = True
        headings.pop()
    if has_row_numbers:
        lines = _without_row_numbers(lines)
    titles.refuse_title_that_may_be_a_row(headings, first)
    squares = _take_all(lines, delimited=any(mark in first.text.strip() for mark in ",;\t"))
    titles.refuse_title_that_may_be_the_size(above, *squares.shape)
    return [squares.board(squares.shape[1], blocked, name)]


def refuse_blanks_for_zeros(head: str, board: Board | None = None) -> None:
    """In a sheet that shows only one kind of square, the empty cells may stand for the other kind.

    A size line rules that out. So does a square board with empty rows or columns, but not both.
    """
    if board and 0 < board.usable_count < board.squares.size - len(board.fixed_array):
        return
    first_empty: dict[
        str, int
    ] = {}  # The first line with an empty "row", and with an empty "cell".
    kinds: set[int] = set()
    is_in_a_title = False
    for line, written in enumerate(head.split("\n"), 1):
        rows, text = scan_line(line, written), visible_text(written)
        if rows:
            is_in_a_title = bool(rows.others)
            if size_on(rows) if is_in_a_title else rows.compact or _NOT_FROM_A_SHEET.search(text):
                return
        if rows and not is_in_a_title:
            kinds.update(rows.symbols.upper().replace(b"B", b""))
        if _EMPTY_CELL.search(text) and not is_in_a_title:
            first_empty.setdefault("cell" if rows else "row", line)
    is_square = board is not None and 1 < board.shape[0] == board.shape[1]
    if len(kinds) < 2 and len(first_empty) >= (2 if is_square else 1):
        cause = "empty cells here may stand for zeros; write every square"
        raise LineError(min(first_empty.values()), cause)


def _is_size_line(first: Rows, size: Size, later: list[Rows]) -> bool:
    """Whether a line such as `1`, `10` or `1 1`, which could also be a row, is a size."""
    text = first.text.strip(" \t,;\"'")
    if text.startswith("0") or len(text) > 18 or (first.width == 2 and size.columns == 0 and later):
        return False
    if later:
        second = later[0]
        if second.others:  # This is an error either way, so choose the better message.
            return size_on(second) is not None or second.width > first.width
        if _style(second) != _style(first):
            return True
        if first.width == 1 and len(later) == 1 and second.count == 1:
            return True  # This is the judge's 1×1 board.
        has_answer_too = (
            first.width == 1 and [rows.symbols for rows in later] == [second.symbols] * 2
        )
        is_cut_off = first.compact and len(later) == 1 and not second.ended
        if not (has_answer_too or is_cut_off):
            return False
    raise TwoReadingsError(
        first.line,
        f"{first.quoted(text)} could be a size line or a row; if it is a row, "
        f"put the size line '{1 + len(later)} {first.width}' above it",
    )


def _style(rows: Rows) -> tuple[int, bool, bool]:
    return rows.width, rows.compact, rows.symbols[:1].isdigit()


def _without_row_numbers(lines: Iterator[Rows]) -> Iterator[Rows]:
    expected = None
    for rows in lines:
        number = whole_number(filled_cells(rows.text)[0])
        if number is None or expected not in (None, number) or rows.count > 1:
            raise LineError(rows.line, "the header leaves room for row numbers, but this has none")
        expected = number + 1
        if rows.others:
            yield replace(rows, others=rows.others[1:])
        else:
            yield replace(rows, symbols=rows.symbols[1:])


def _take_all(lines: Iterator[Rows], delimited: bool) -> Squares:
    """Read rows to the end. With no size line to check them by, anything uneven is refused."""
    squares = Squares()
    for rows in lines:
        if rows.others:
            raise rows.not_a_row()
        if not rows.symbols:
            raise LineError(rows.line, "this row has no squares")
        squares.add(rows)
    squares.require_equal_rows()
    first = squares.runs[0]
    if shifted := next((run for run in squares.runs if run.indent != first.indent), None):
        raise LineError(
            shifted.line,
            f"this row starts in another column than line {first.line}; write 0 in empty cells",
        )
    _refuse_doubtful_gaps(squares, delimited)
    return squares


def _refuse_doubtful_gaps(squares: Squares, delimited: bool) -> None:
    """Even spacing is harmless, and so is a stray gap in a board that comes out square."""
    gaps = list(squares.gaps())
    line, widest = max(gaps, key=lambda pair: pair[1], default=(0, 1))
    rows, columns = squares.shape
    rows_above = sum(run.lines for run in squares.runs if run.line < line)
    uneven = len({gap for _, gap in gaps}) > 1
    if widest > 1 and delimited and b"0" not in squares.symbols and b"1" in squares.symbols:
        doubt = "the empty row above may stand for a row of zeros; write them, or"
    elif uneven and (rows != columns or 2 * rows_above == rows):
        doubt = "after the gap above, this could be a second board; if it is all one board,"
    else:
        return
    raise LineError(line, f"{doubt} put the size line '{rows} {columns}' at the top")
