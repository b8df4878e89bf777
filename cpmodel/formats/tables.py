"""0/1 tables and character grids, with or without titles and a size line."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

from cpmodel.board import Board
from cpmodel.errors import InputError, quote
from cpmodel.formats.cells import split_cells, whole_number
from cpmodel.formats.decoding import LineError
from cpmodel.formats.scanning import Rows, scan
from cpmodel.formats.sizes import Size, require_end, size_on, take_squares
from cpmodel.formats.squares import Squares
from cpmodel.formats.titles import heads_numbered_rows, is_remark, may_be_a_row

MOST_TITLES = 200


def read_table(chunks: Iterable[bytes], blocked: str | None, name: str) -> Board:
    lines: Iterator[Rows] = (rows for rows in scan(chunks) if not (rows.others and is_remark(rows)))
    titles: list[Rows] = []
    for first in lines:
        sized = size_on(first)
        if sized or not first.others:
            break
        titles.append(first)
        if len(titles) > MOST_TITLES:
            raise _no_board(titles)
    else:
        raise _no_board(titles)

    ahead = list(islice(lines, 3))
    lines = chain(ahead, lines)
    if sized and (first.others or _is_size_line(first, sized[0], ahead)):
        size, rest = sized
        _refuse_lost_rows(titles, rest or (ahead[0] if ahead else first))
        squares = take_squares(size, chain([rest], lines) if rest else lines)
        require_end(lines)
        return squares.board(size.columns, blocked, name)

    rows: Iterator[Rows] = chain([first], lines)
    _refuse_lost_rows(titles, first)
    if titles and heads_numbered_rows(titles[-1], first):
        rows = _without_row_numbers(rows)
    squares = _take_all(rows)
    return squares.board(squares.runs[0].width, blocked, name)


def _no_board(titles: list[Rows]) -> InputError:
    if not titles:
        return InputError("there is no board in it")
    if titles[0].text.lstrip().startswith("{"):
        return LineError(titles[0].line, "a JSON object is no board; give a list of rows")
    likeliest = next((title for title in titles if title.symbols), titles[0])
    return InputError(f"{likeliest.stray()}, and no line starts a board")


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
    raise LineError(
        first.line,
        f"{quote(text)} could be a size line or a row; if it is a row, "
        f"put the size line '{rows} {first.width}' above it",
    )


def _style(rows: Rows) -> tuple[int, bool, bool]:
    return rows.width, rows.compact, rows.symbols[:1].isdigit()


def _refuse_lost_rows(titles: list[Rows], first: Rows) -> None:
    for title in titles:
        if first.width > 0 and may_be_a_row(title, first):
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


def _take_all(lines: Iterator[Rows]) -> Squares:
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
    gaps = list(squares.gaps())
    if len({gap for _, gap in gaps}) > 1 and squares.lines != first.width:
        raise LineError(
            max(gaps, key=lambda pair: pair[1])[0],
            "after the gap above, this could be a second board; if it is all one board, "
            f"put the size line '{squares.lines} {first.width}' above it",
        )
    return squares
