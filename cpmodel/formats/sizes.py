"""Boards under a size line, which says where each ends. So text may follow, and other boards."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from cpmodel.board import Board, require_size
from cpmodel.board.wording import plural
from cpmodel.errors import InputError, LineError, quote
from cpmodel.formats.cells import split_cells, whole_number
from cpmodel.formats.scanning import Rows
from cpmodel.formats.squares import Squares

# Taken for a title, "N = 5" would let a truncated file pass as a smaller board.
_SPELLED_OUT = re.compile(
    r"(?:(?:n|size)\s*[=:]?\s*)?(\d{1,40})(?:\s*[x×*]\s*(\d{1,40}))?", re.IGNORECASE | re.ASCII
)
WORD = re.compile(r"[^\W\d]{2}")
_DATA = re.compile(r"""[\d.HWB#*X\s,;|"']+""", re.IGNORECASE)  # Nothing but numbers and squares.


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


def read_counted(lines: Iterator[Rows], blocked: str | None, name: str) -> list[Board]:
    """The number of boards, and then the boards."""
    first = next(lines)
    if not is_lone_number(first) or (count := int(split_cells(first.text)[1][0])) < 1:
        raise LineError(
            first.line, f"expected the number of boards, not {quote(first.text.strip())}"
        )
    boards = read_sized(lines, blocked, name, count)
    if len(boards) < count:
        raise LineError(
            first.line, f"promises {plural(count, 'board')}, but the file ends after {len(boards)}"
        )
    return boards


def read_sized(
    lines: Iterator[Rows],
    blocked: str | None,
    name: str,
    most: int | None = None,
    above: Sequence[Rows] = (),
) -> list[Board]:
    """Boards with their sizes. Under a heading, a number with no squares after it is an answer.

    That is not so under a heading that a board has had, such as "Case 2" after "Case 1".
    """
    found: list[tuple[Squares, Size]] = []
    waiting: tuple[Rows, Size] | None = None  # The line after it shows whether it is a size.
    heading = re.sub(r"\d", "", above[-1].text if above else "")
    of_boards = {"", heading}
    for rows in lines:
        has_room, is_text = len(found) != most, rows.others and not _DATA.fullmatch(rows.text)
        size, first = size_on(rows) or (None, None)
        if waiting and rows.is_remark:
            continue
        if waiting and has_room and (heading in of_boards or not rows.others):
            size, first = waiting[1], rows
        if size and first and has_room:
            found.append((_take_squares(size, chain([first], lines)), size))
            of_boards.add(heading)
            waiting, heading = None, ""
        elif size and not first and (has_room or heading not in of_boards):
            waiting = rows, size
        elif is_text and WORD.search(rows.text):
            waiting, heading = None, re.sub(r"\d", "", rows.text)
        elif not is_text or (re.search(r"\w", rows.text) and not heading):
            raise (
                _misplaced(rows)
                if found
                else LineError(rows.line, f"expected a size, not {quote(rows.text.strip())}")
            )
    if waiting and heading in of_boards:
        if not found:
            _take_squares(waiting[1], lines)  # Which says how many rows are missing.
        raise _misplaced(waiting[0])
    return [
        squares.board(size.columns, blocked, f"{name}#{number}" if len(found) > 1 else name)
        for number, (squares, size) in enumerate(found, 1)
    ]


def is_lone_number(rows: Rows) -> bool:
    return (
        rows.count == 1
        and re.fullmatch(r"""[\s,;"']*[0-9]{1,18}[\s,;"']*""", rows.text) is not None
    )


def _misplaced(extra: Rows) -> LineError:
    return LineError(extra.line, f"{quote(extra.text.strip())} follows a complete board")


def _take_squares(size: Size, lines: Iterator[Rows]) -> Squares:
    """Read lines until they hold the board that `size` promises, as rows or as a stream."""
    size.require_possible()
    needed = size.rows * size.columns
    squares = Squares()
    for rows in lines:
        if rows.is_remark:
            continue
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
