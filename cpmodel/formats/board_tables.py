"""The last step in reading a board: which layouts fit, and their cells as squares."""

import re
from collections.abc import Callable
from functools import partial
from itertools import accumulate, islice, pairwise, takewhile

import numpy as np

from cpmodel.board import BLOCKED, FIXED, HOLE, USABLE, WALL, AttackError, Board, adopt_codes
from cpmodel.errors import CellError, InputError, LineError, quote
from cpmodel.formats.cells import Row, split_line
from cpmodel.formats.drawing import LEGEND
from cpmodel.formats.layout import (
    Reading,
    Size,
    Table,
    is_title,
    layouts,
    size_on,
    the_only_reading,
)
from cpmodel.formats.rows import Rows
from cpmodel.formats.sizes import counted_tables, sized_tables, streams
from cpmodel.formats.values import JUDGE_SYMBOLS, NO_SYMBOL, is_compact, is_value, is_word, symbol
from cpmodel.wording import plural

_NO_CODE = 255
_OTHER_FORMS = {
    LEGEND.pattern: "this is a placement as `solve --show` draws it, and not a board; "
    "`cpmodel verify` checks one. In a board, a fixed bishop is B",
    r"[1-8pnbrqkPNBRQK]{1,8}(/[1-8pnbrqkPNBRQK]{1,8}){7}": "this is a chess position in FEN; "
    "give a grid, with . for a usable square, H for a hole, W for a wall and B for a bishop",
}


def read_boards(
    file: Rows, blocked: str | None, name: str, is_counted: bool = False
) -> list[Board]:
    """Every board in a file. With `is_counted`, the number of boards must come first."""
    if all(row.is_empty for row in file.rows):
        raise InputError("there is no board in it")
    for row in file.rows[:200]:
        for pattern, cause in _OTHER_FORMS.items():
            if len(row.text) < 200 and re.match(pattern, str(row)):
                raise LineError(row.line, cause)

    def read(find_tables: Callable[[], list[Table]]) -> Reading:
        if not (tables := find_tables()):
            raise InputError("there is no board in it")
        names = [f"{name}#{at + 1}" for at in range(len(tables))] if tables[1:] else [name]
        boards = list(map(partial(_as_board, blocked), tables, names))
        one = "a {}×{} board {}".format(*boards[0].shape, tables[0])
        return Reading((boards, tables[0]), plural(len(boards), "board") if tables[1:] else one)

    texts = (row.text.strip() for row in file.rows[:200])
    lengths = {len(text) for text in texts if is_compact(text)}
    splits = [[_spread(row, lengths) for row in rows] for rows in file.splits()]
    ways = [way for rows in splits for way in _ways_to_read(rows, file.literal_size, is_counted)]
    advice = "a size line at the top, such as '3 4' for 3 rows and 4 columns, settles it"
    attempts = [partial(read, way) for way in ways]
    boards, table = the_only_reading(attempts, lambda one, other: one[0] == other[0], advice)
    if not (file.literal_size or is_counted or boards[1:]):
        _require_no_doubt(table, splits[0], *boards[0].shape)
    return list(boards)


def _spread(row: Row, lengths: set[int]) -> Row:
    """A row whose one cell holds several squares, such as "0110", with a cell for each.

    A row with a typo is known by having the `lengths` of such rows, so its error names the typo.
    """
    cells = row.filled() if row.stop - row.start < 3 else []
    if len(cells) == 2 and cells[0].isdigit() and is_compact(cells[1]) and not cells[1].isdigit():
        return split_line(row.line, " ".join([cells[0], *cells[1]]))  # A numbered row of a grid.
    if len(cells) != 1 or len(cell := cells[0]) == 1:
        return row
    is_like_a_row = len(cell) in lengths and not is_title(row)
    if is_compact(cell) or (is_like_a_row and symbol(cell) == NO_SYMBOL):
        return Row(row.line, cell, "", "", 0, len(cell), len(cell))
    return split_line(row.line, cell) if " " in cell and not is_title(row) else row


def _ways_to_read(
    rows: list[Row], literal_size: Size | None, is_counted: bool
) -> list[partial[list[Table]]]:
    """A function for each layout, the likeliest first, which gives its tables or raises."""
    filled = [row for row in rows if not row.is_empty]
    if literal_size:
        return [partial(_fitted, Table(rows, 0, literal_size))]
    if is_counted:
        return [partial(counted_tables, filled)]
    tables = [table for table in layouts(rows) if not _takes_squares_for_labels(table)]
    first, *rest = islice((row for row in filled if size_on(row) or not is_title(row)), 3)
    sized = (
        [partial(sized_tables, filled), partial(counted_tables, filled)] if size_on(first) else []
    )
    if str(first) == "1" and len(rest) == 1 and rest[0].stop == 1:
        return sized[:1]  # This is the judge's 1×1 board.
    below = rest[0] if rest else first
    is_like_a_row = not _symbols(first, first.start).strip("01") and bool(first.separator) == bool(
        below.separator
    )
    if sized:  # `sized_tables` covers a size without labels.
        tables = [each for each in tables if each.has_labels or (is_like_a_row and not each.size)]
    others = [partial(_fitted, table) for table in (*tables, *streams(filled))]
    return [*others, *sized] if is_like_a_row and first.stop >= below.stop else [*sized, *others]


def _takes_squares_for_labels(table: Table) -> bool:
    """Squares side by side, or zeros and ones between spaces, are read as they stand."""
    if table.header and table.header.is_unseparated:
        return True
    if table.has_row_labels and table.rows[0].is_unseparated:
        return True
    if table.header and table.header.other and table.has_row_labels:
        return False  # The header is indented, as in a printed DataFrame.
    header = [table.header] if table.header and not is_title(table.header) else []
    rows = (row for row in (*header, *table.rows) if not row.is_empty)
    return table.has_labels and all(
        row.separator == " " and not row.text.strip("01 ") for row in rows
    )


def _fitted(table: Table) -> list[Table]:
    """The table without its empty rows, once the others are known to fit."""
    rows = [row for row in table.rows if not row.is_empty]
    if table.is_stream:
        return [table]
    size = table.size or Size(len(rows), rows[0].stop - table.left, rows[0].line)
    for row in rows:
        found = f"this row has {plural(row.stop - table.left, 'square')}"
        if table.header and row.stop - table.left != table.width:
            raise LineError(row.line, f"{found}, unlike the header on line {table.header.line}")
        if row.stop - table.left != size.columns:
            raise LineError(row.line, f"{found}, and not {size.columns:,}")
    if len(rows) != size.rows:
        raise LineError(rows[-1].line, f"the board has {plural(len(rows), 'row')}, but {size}")
    table.require_sorted_labels()
    return [table._replace(rows=rows)]


def _require_no_doubt(table: Table, all_rows: list[Row], height: int, width: int) -> None:
    """With no size or labels to check it by, a table must show plainly where it starts and ends."""
    rows, first = table.rows, table.rows[0]

    def doubt(row: Row, cause: str) -> LineError:
        return LineError(row.line, f"{cause}, put the size line '{height} {width}' on top")

    delimited = (row for row in all_rows if row.separator.strip(" "))
    padded = next((r for r in delimited if r.stop - r.start < r.width and not is_title(r)), None)
    kinds = (set(row.filled()) - {"", "B"} for row in all_rows if not is_title(row))
    if padded and all(len(seen) < 2 for seen in accumulate(kinds, lambda a, b: a | b)):
        cause = "empty cells here may stand for zeros; write every square, or add a size line"
        raise LineError(padded.line, cause)
    if table.size:
        return
    top = table.header or first
    if table.has_labels and 1 in (height, width) and top.start == first.start:
        strays = [cell for cell in top.filled() if symbol(cell) == NO_SYMBOL]
        if len(strays) == 1 and not (strays[0].isdigit() or is_word(strays[0])):
            raise doubt(top, f"{quote(strays[0])} could be a mistyped square; if it is a label")
    if table.header and table.has_row_labels:
        return
    if height == 1 and size_on(first) and not str(first).startswith("0"):
        raise doubt(first, f"{quote(str(first))} could be a size line; if it is a row")
    for title in takewhile(lambda row: row.line < first.line and row != table.header, all_rows):
        if _is_like_a_row(title, first, width):
            raise doubt(title, f"{quote(str(title))} could be a row with a typo; if it is a title")
    gaps = [below.line - above.line for above, below in pairwise(rows)]
    after = gaps.index(max(gaps)) + 1 if len(set(gaps)) > 1 else 0
    if height != width and padded and padded.is_empty and first.line < padded.line < rows[-1].line:
        raise doubt(padded, "this empty row may stand for zeros; if it does not")
    if after and (height != width or 2 * after == height):
        raise doubt(rows[after], "after the gap above, this could be a second board; if it is not")


def _is_like_a_row(title: Row, first: Row, width: int) -> bool:
    """Whether a title has nearly a row's values, or a row's length and some likeness to one."""
    words = title.words()
    values = list(filter(is_value, words))
    if not first.separator and width > 1:
        has_squares = len(title.text) == width and bool(set(title.text) & set(".01"))
        return has_squares or len("".join(values)) >= width - 1
    is_like_one = len(words) == width and (len(set(words)) < width or 2 * len(values) >= width)
    return is_like_one or len(values) >= max(1, width - 1)


def _as_board(blocked: str | None, table: Table, name: str) -> Board:
    """The board in a table that has the right number of cells, and no empty rows."""
    rows = table.rows
    size = table.size or Size(len(rows), rows[0].stop - table.left, rows[0].line)
    size.require_possible()
    lefts = [row.start if table.is_stream else table.left for row in rows]
    is_grid = not _symbols(rows[0], lefts[0])[:1].isdigit()
    ends = np.cumsum(np.subtract([row.stop for row in rows], lefts))
    meaning, codes = _meaning(rows, is_grid, blocked), np.empty(size[:2], np.uint8)
    memory = codes.reshape(-1).data
    for row, left, end in zip(rows, lefts, ends.tolist(), strict=True):
        found = _symbols(row, left).encode().translate(meaning)
        if (at := found.find(_NO_CODE)) >= 0:
            raise CellError(
                row.line, _why_no_square(row.cells()[left + at], is_grid and not blocked)
            )
        memory[end - len(found) : end] = found
    try:
        return adopt_codes(codes, name)
    except AttackError as error:
        indices = [row * size.columns + column for row, column in error.squares]
        one, other = (rows[at].line for at in np.searchsorted(ends, indices, side="right"))
        raise CellError(other, f"{error}; the first is on line {one}") from None


def _symbols(row: Row, left: int) -> str:
    """A character for each cell from `left` on."""
    cells = row.cells(left, row.stop)
    if isinstance(cells, str) and cells.isascii():
        return cells
    return "".join(cells if {"0", "1"}.issuperset(cells) else map(symbol, cells))  # For speed.


def _meaning(rows: list[Row], is_grid: bool, blocked: str | None) -> bytes:
    """The code for each character. A board is either a table of 0 and 1, or a grid."""
    codes = {"1": USABLE, "0": BLOCKED[blocked or "hole"]}
    if is_grid:
        codes = {".": USABLE, "H": HOLE, "W": WALL, "B": FIXED}
        marks = (mark for row in rows for mark in JUDGE_SYMBOLS if mark in row.text.upper())
        if blocked and (mark := next(marks, None)):  # A second mark might mean something else.
            codes[mark] = BLOCKED[blocked]
    table = bytearray([_NO_CODE] * 256)
    for mark, code in codes.items():
        table[ord(mark)] = table[ord(mark.lower())] = code
    return bytes(table)


def _why_no_square(cell: str, lacks_blocked: bool) -> str:
    if not cell:
        return "a cell is empty; write 0 for a square that is not usable"
    if symbol(cell) == NO_SYMBOL:
        return f"{quote(cell)} is not a square (0 or 1; or . H W B)"
    if cell.upper() in JUDGE_SYMBOLS and lacks_blocked:
        return (
            f"{cell!r} is a hole at some judges and a wall at others; "
            "say which with --blocked hole or --blocked wall (blocked= in Python)"
        )
    return f"{quote(cell)} does not go with the squares before it; use 0 and 1, or . H W and B"
