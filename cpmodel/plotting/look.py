"""What SVG and matplotlib pictures share. Shapes tell squares apart, so no colour has to."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import FIXED, HOLE, WALL, Board
from cpmodel.board.arrays import Ints, locate
from cpmodel.board.wording import plural
from cpmodel.result import ANTI_DIAGONAL, Line, Result

MOST_DRAWN = 64  # Rows, or columns. A larger board gets an overview.
CELL = 20  # The outlines' units to a square.

INK, EDGE, RED = "#1b1f24", "#857a68", "#c2401c"
LIGHT, DARK, STONE = "#f6efe0", "#dccdb0", "#40454d"
SHADES = [LIGHT, "#e2d7c0", "#c9bca1", "#ada083", "#8f846c"]  # From all usable to none.


class Shape(NamedTuple):
    outline: str  # An SVG path from a square's top left corner.
    fill: str = "none"
    stroke: str = "none"
    width: float = 0
    dashes: tuple[float, float] | None = None


SQUARE = "h20v20h-20z"
_RING = "m4.5 10a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0z"
_FRAME = "m1 1h18v18h-18z"
_BISHOP = (
    "m5 17.4h10v-1.8l-3-1l-.6-2.8c3.4-1.6 2-5.2-.7-7.2a1.2 1.2 0 1 0-1.4 0"
    "c-2.7 2-4.1 5.6-.7 7.2l-.6 2.8l-3 1z"
)
_SLIT = "m11.9 6.6l-2 2.6"
STYLES = {
    "bishop": [Shape(_BISHOP, INK), Shape(_SLIT, stroke=LIGHT, width=0.8)],
    "fixed": [
        Shape(_FRAME, stroke=INK, width=0.8),
        Shape(_BISHOP, "#fff", INK, 0.9),
        Shape(_SLIT, stroke=INK, width=0.8),
    ],
    "hole": [Shape(_RING, "#fff", EDGE, 0.9, dashes=(2, 1.45))],
    "wall": [Shape(SQUARE, STONE)],
}


def squares_by_kind(board: Board, bishops: Ints) -> dict[str, Ints]:
    return {
        "bishop": bishops[board.squares[bishops[:, 0], bishops[:, 1]] != FIXED],
        "fixed": board.fixed_array,
        "hole": locate(board.squares == HOLE),
        "wall": locate(board.squares == WALL),
    }


def caption_of(subject: Board | Result, words: str = "") -> str:
    if isinstance(subject, Board):
        rows, columns = subject.shape
        return f"{rows:,}×{columns:,}: {words or plural(subject.usable_count, 'usable square')}"
    words = subject.status
    if subject.count is not None:
        words = f"{plural(subject.count, 'bishop')}, {words}"
    if subject.objective is not None:
        words += f", objective {subject.objective}"
    elif subject.status == "feasible":
        words += f", at most {subject.bound:,}"
    return caption_of(subject.board, words)


def ends_of(board: Board, line: Line) -> NDArray[Any]:
    """The (x, y) of both ends of a line, in squares from the board's top left corner."""
    direction, *start = line
    slope = -1 if direction == ANTI_DIAGONAL else 1
    ends = []
    for step in (-1, 1):
        row, column = start
        while (
            0 <= row < board.shape[0]
            and 0 <= column < board.shape[1]
            and board.squares[row, column] != WALL
        ):
            row, column = row + step, column + step * slope
        ends.append((column + 0.5 - 0.6 * step * slope, row + 0.5 - 0.6 * step))
    return np.array(ends)
