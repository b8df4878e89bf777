"""Boards under a size line. The size says where a board ends, so text or more boards may follow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from cpmodel.board import Board, require_size
from cpmodel.errors import LineError, naming
from cpmodel.formats.cells import GRID_SYMBOLS, WORD, filled_cells, size_in
from cpmodel.formats.scanning import Rows
from cpmodel.formats.squares import Squares
from cpmodel.wording import plural

_NUMBERS_AND_SQUARES = re.compile(rf"""[\d{GRID_SYMBOLS}\s,;|"']+""", re.IGNORECASE)


class Size(NamedTuple):
    rows: int
    columns: int
    line: int

    def __str__(self) -> str:
        return f"line {self.line} gives the size {self.rows}×{self.columns}"

    def require_possible(self) -> None:
        with naming(f"line {self.line}"):
            require_size(self.rows, self.columns)


def size_on(rows: Rows) -> tuple[Size, Rows | None] | None:
    """The size that a line could give, and any squares that follow it on the same line."""
    if rows.count > 1:
        return None
    squares = None
    if rows.others and rows.symbols and len(rows.others) + rows.width > 2:
        size = (
            size_in(list(rows.others)) if all(cell[:1].isdigit() for cell in rows.others) else None
        )
        squares = replace(rows, others=())
    else:
        size = size_in(filled_cells(rows.text)) if len(rows.written) <= 4096 else None
    return (Size(*size, rows.line), squares) if size else None


def read_counted(lines: Iterator[Rows], blocked: str | None, name: str) -> list[Board]:
    """The number of boards, and then the boards."""
    first = next(lines)
    count = int(filled_cells(first.text)[0]) if is_lone_number(first) else 0
    if count < 1:
        raise LineError(first.line, f"expected the number of boards, not {first.quoted()}")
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
    """Up to `most` boards, each under its size, with any text around them.

    On a judge's page, "Output" is followed by a lone number that is the answer and not a size. So
    a number is a size if squares follow it, or if it stands under no heading, or under a heading
    that a board has had: "Case 2" after "Case 1". A last size of 0 ends the file.
    """
    found: list[tuple[Squares, Size]] = []
    pending: tuple[Rows, Size] | None = None  # A number that the next line may show to be a size.
    heading = _without_digits(above[-1].text) if above else ""
    board_headings = {"", heading}
    for rows in lines:
        if pending and rows.is_remark:
            continue
        wants_more = len(found) != most
        is_text = rows.others and not _NUMBERS_AND_SQUARES.fullmatch(rows.text)
        size, first_squares = size_on(rows) or (None, None)
        if pending and wants_more and (heading in board_headings or not rows.others):
            size, first_squares = pending[1], rows

        if size and first_squares and wants_more:
            found.append((_take_squares(size, chain([first_squares], lines)), size))
            board_headings.add(heading)
            pending, heading = None, ""
        elif size and not first_squares and (wants_more or heading not in board_headings):
            pending = rows, size
        elif is_text and WORD.search(rows.text):
            pending, heading = None, _without_digits(rows.text)
        elif not is_text or (re.search(r"\w", rows.text) and not heading):
            if found:
                raise _after_a_board(rows)
            raise LineError(rows.line, f"expected a size, not {rows.quoted()}")

    if pending and heading in board_headings:
        rows, size = pending
        if not found:
            _take_squares(size, lines)  # This raises the error that says how many rows are missing.
        # After just one table of digits, a 0 could be its answer or a stray square.
        is_lone_table = len(found) == 1 and found[0][0].symbols[:1].isdigit()
        if is_lone_table or (size.rows, size.columns) != (0, 0):
            raise _after_a_board(rows)
    return [
        squares.board(size.columns, blocked, f"{name}#{number}" if len(found) > 1 else name)
        for number, (squares, size) in enumerate(found, 1)
    ]


def is_lone_number(rows: Rows) -> bool:
    """Whether a line holds one whole number and nothing else."""
    return rows.count == 1 and bool(re.fullmatch(r"""[\s,;"']*+[0-9]{1,18}[\s,;"']*""", rows.text))


def _without_digits(text: str) -> str:
    return re.sub(r"\d", "", text)


def _after_a_board(extra: Rows) -> LineError:
    return LineError(extra.line, f"{extra.quoted()} follows a complete board")


def _take_squares(size: Size, lines: Iterator[Rows]) -> Squares:
    """Read lines until they hold the board that `size` promises, as rows or as a stream."""
    size.require_possible()
    needed = size.rows * size.columns
    squares = Squares()
    for rows in lines:
        if rows.is_remark:
            continue
        if rows.others:
            raise rows.not_a_row()
        squares.add(rows)
        if len(squares.symbols) >= needed:
            break
    found, runs = len(squares.symbols), squares.runs
    misfit = next((run for run in runs if run.width != size.columns), None)
    if misfit is None:
        if found < needed:
            line = squares.line_of(found) if runs else size.line
            raise LineError(
                line, f"the board ends after {plural(squares.lines, 'row')}, but {size}"
            )
        if found > needed:
            raise LineError(squares.line_of(needed), f"more follows a complete board: {size}")
        return squares

    # A stream of squares may break anywhere. But as many lines as rows are rows with a slip in
    # them, and lines as long as the board is high mean that the size was given backwards.
    is_ragged = squares.lines == size.rows and runs[0].line != size.line
    is_backwards = size.rows > 1 and all(run.width == size.rows for run in runs)
    if found != needed or is_ragged or is_backwards:
        cause = f"{plural(misfit.width, 'square')}, but {size}: {size.columns:,} to a row"
        if misfit is runs[0] and found != needed:
            cause += f", or {needed:,} in all"
        raise LineError(misfit.line, cause)
    return squares
