"""0/1 tables and character grids, with or without titles and a size line."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from cpmodel.board import Board
from cpmodel.errors import InputError, LineError, quote
from cpmodel.formats.cells import split_cells, whole_number
from cpmodel.formats.scanning import Rows
from cpmodel.formats.sizes import WORD, Size, is_lone_number, read_counted, read_sized, size_on
from cpmodel.formats.squares import Squares
from cpmodel.formats.titles import (
    heads_numbered_rows,
    is_pandas_header,
    may_be_a_row,
    refuse_broken_promise,
)

MOST_TITLES = 1000


class TwoReadingsError(LineError):
    """The file fits two readings, so no third is tried."""


def read_table(lines: Iterator[Rows], blocked: str | None, name: str) -> list[Board]:
    above, lines = skip_titles(lines)
    titles, first, peeked = [rows for rows in above if not rows.is_remark], next(lines), []
    for rows in lines:
        peeked.append(rows)
        if sum(not each.is_remark for each in peeked) == 4:
            break
    ahead = [rows for rows in peeked if not rows.is_remark]
    numbered = False
    if ahead and not ahead[0].others and is_pandas_header(first, ahead[0]):
        peeked.remove(first := ahead.pop(0))
        numbered = first.width == 3
    lines = chain([first], peeked, lines)

    if ahead and is_lone_number(first) and ahead[0].others and is_lone_number(ahead[0]):
        return read_counted(lines, blocked, name)
    sized = size_on(first)
    if sized and (first.others or _is_size_line(first, sized[0], ahead)):
        if sized[0].rows == sized[0].columns == 1:  # Any larger size vouches for its rows.
            _refuse_lost_rows(titles, first)
        return read_sized(lines, blocked, name, above=above)

    lines = (rows for rows in lines if not rows.is_remark)
    if titles and heads_numbered_rows(titles[-1], first, ahead):
        numbered = True
        titles.pop()
    if numbered:
        lines = _without_row_numbers(lines)
    _refuse_lost_rows(titles, first)
    squares = _take_all(lines, delimited=any(mark in first.text.strip() for mark in ",;\t"))
    refuse_broken_promise(above, squares.lines, squares.runs[0].width)
    return [squares.board(squares.runs[0].width, blocked, name)]


def skip_titles(lines: Iterator[Rows]) -> tuple[list[Rows], Iterator[Rows]]:
    """The text above the first board, and the rest. A number between lines of prose is text."""
    above: list[Rows] = []
    ahead = list(islice(lines, 1))
    while ahead and len(above) < MOST_TITLES:
        rows, *ahead = ahead + list(islice(lines, 1))
        in_prose = above and ahead and _is_prose(ahead[0]) and len(rows.others) + rows.width <= 2
        if not rows.others or (size_on(rows) and not in_prose):
            return above, chain([rows], ahead, lines)
        above.append(rows)
    if not above:
        raise InputError("there is no board in it")
    likeliest = next((title for title in above if title.symbols), above[0])
    raise InputError(f"{likeliest.stray()}, and no line starts a board")


def _is_prose(rows: Rows) -> bool:
    return bool(rows.others and not rows.is_remark and not size_on(rows) and WORD.search(rows.text))


def _is_size_line(first: Rows, size: Size, ahead: list[Rows]) -> bool:
    """Settle a line such as `1`, `10` or `1 1`, which could also be a row, by the lines after."""
    text = first.text.strip(" \t,;\"'")
    if text.startswith("0") or len(text) > 18 or (first.width == 2 and size.columns == 0 and ahead):
        return False
    if ahead:
        second = ahead[0]
        if _style(second) != _style(first) and not second.others:
            return True
        if second.others:  # An error either way; a row's gives the better message.
            return size_on(second) is not None or second.width > first.width
        if first.width == 1 and len(ahead) == 1 and second.count == 1:
            return True  # The judge's 1×1 board.
        # What is left: a 1×1 board with its answer pasted, or a file cut off in its first row.
        pasted = first.width == 1 and [rows.symbols for rows in ahead] == [second.symbols] * 2
        cut_off = first.compact and len(ahead) == 1 and not second.ended
        if not (pasted or cut_off):
            return False
    rows = 1 + len(ahead)
    raise TwoReadingsError(
        first.line,
        f"{quote(text)} could be a size line or a row; if it is a row, "
        f"put the size line '{rows} {first.width}' above it",
    )


def _style(rows: Rows) -> tuple[int, bool, bool]:
    return rows.width, rows.compact, rows.symbols[:1].isdigit()


def _refuse_lost_rows(titles: list[Rows], first: Rows) -> None:
    for title in titles:
        if may_be_a_row(title, first):
            raise InputError(f"{title.stray()}; if this line is a title, remove it")


def _without_row_numbers(lines: Iterator[Rows]) -> Iterator[Rows]:
    expected = None
    for rows in lines:
        number = whole_number(split_cells(rows.text)[1][0])
        if number is None or expected not in (None, number) or rows.count > 1:
            raise LineError(rows.line, "the header leaves room for row numbers, but this has none")
        expected = number + 1
        if rows.others:
            yield replace(rows, others=rows.others[1:])
        else:
            yield replace(rows, symbols=rows.symbols[1:])


def _take_all(lines: Iterator[Rows], delimited: bool) -> Squares:
    """Rows with no size line to hold them to, so anything uneven is refused."""
    squares = Squares()
    for rows in lines:
        if rows.others or not rows.symbols:
            raise rows.stray() if rows.others else LineError(rows.line, "this row has no squares")
        squares.add(rows)
    squares.require_equal_rows()
    first = squares.runs[0]
    if shifted := next((run for run in squares.runs if run.indent != first.indent), None):
        raise LineError(
            shifted.line,
            f"this row starts in another column than line {first.line}; write 0 in empty cells",
        )
    _refuse_telling_gaps(squares, delimited)
    return squares


def _refuse_telling_gaps(squares: Squares, delimited: bool) -> None:
    """Even spacing is harmless, and so is a stray gap in a board that comes out square."""
    gaps = list(squares.gaps())
    line, widest = max(gaps, key=lambda pair: pair[1], default=(0, 1))
    rows, columns = squares.lines, squares.runs[0].width
    rows_above = sum(run.lines for run in squares.runs if run.line < line)
    uneven = len({gap for _, gap in gaps}) > 1
    if widest > 1 and delimited and b"0" not in squares.symbols and b"1" in squares.symbols:
        doubt = "the empty row above may stand for a row of zeros; write them, or"
    elif uneven and (rows != columns or 2 * rows_above == rows):
        doubt = "after the gap above, this could be a second board; if it is all one board,"
    else:
        return
    raise LineError(line, f"{doubt} put the size line '{rows} {columns}' at the top")
