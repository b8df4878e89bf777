"""Other judges' input formats, in which blocked squares are walls."""

from collections.abc import Iterator

import numpy as np

from cpmodel.board import BLOCKED, USABLE, Board
from cpmodel.errors import LineError, quote
from cpmodel.formats.board_tables import read_boards
from cpmodel.formats.layout import Size
from cpmodel.formats.rows import Rows
from cpmodel.formats.values import whole_number
from cpmodel.wording import plural


def read_algospot(file: Rows, blocked: str | None, name: str) -> list[Board]:
    """Algospot BISHOPS: the number of boards; then for each, N and N rows of `.` and `*`."""
    return read_boards(file, blocked or "wall", name, is_counted=True)


def read_boj2570(file: Rows, blocked: str | None, name: str) -> list[Board]:
    """BOJ 2570: N; the number of walls; then each wall's row and column, from 1."""
    numbers = _numbers(file)
    line = 1

    def take(what: str) -> int:
        nonlocal line
        if (found := next(numbers, None)) is None:
            raise LineError(line, f"the file ends before {what}")
        line = found[0]
        return found[1]

    side = take("the board's size")
    Size(side, side, line).require_possible()
    walls = take("the number of walls")
    if not 0 <= walls <= side * side:
        raise LineError(line, f"a {side}×{side} board cannot have {walls} walls")
    squares = np.full((side, side), USABLE, np.uint8)
    for wall in range(1, walls + 1):
        row, column = take(f"wall {wall} of {walls}"), take(f"the column of wall {wall}")
        if not (1 <= row <= side and 1 <= column <= side):
            raise LineError(line, f"{row} {column} is off the board, which runs from 1 to {side}")
        squares[row - 1, column - 1] = BLOCKED[blocked or "wall"]
    if extra := next(numbers, None):
        raise LineError(extra[0], f"{extra[1]} follows the last of {plural(walls, 'wall')}")
    return [Board(squares, name=name)]


def _numbers(file: Rows) -> Iterator[tuple[int, int]]:
    for row in file.rows:
        for cell in row.filled():
            if (number := whole_number(cell)) is None:
                raise LineError(row.line, f"expected a whole number, not {quote(cell)}")
            yield row.line, number
