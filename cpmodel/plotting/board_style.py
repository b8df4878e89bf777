"""The colours, shapes and captions that pictures of boards share, in SVG and in matplotlib.

Each kind of square has a shape of its own, so a picture can be read without telling colours apart.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import FIXED, HOLE, WALL, Board
from cpmodel.board.arrays import Ints, locate
from cpmodel.result import ANTI_DIAGONAL, Line, Result
from cpmodel.wording import plural

LONGEST_SIDE_IN_FULL = 64  # A larger board is drawn as an overview.
CELL = 20  # The side of a square, in the units of the outlines below.

INK = "#1b1f24"  # Bishops and text.
EDGE = "#857a68"  # The board's border, and holes.
RED = "#c2401c"  # Covers and mistakes.
LIGHT = "#f6efe0"  # Light squares.
DARK = "#dccdb0"  # Dark squares.
STONE = "#40454d"  # Walls.
BLUE = "#0072b2"  # Fixed bishops in an overview.
SHADES = [LIGHT, "#e2d7c0", "#c9bca1", "#ada083", "#8f846c"]  # Tiles, from no holes to all holes.


class Shape(NamedTuple):
    """One filled or stroked part of the symbol on a square."""

    outline: str  # An SVG path from the square's top left corner.
    fill: str = "none"
    stroke: str = "none"
    width: float = 0  # Of the stroke.
    dashes: tuple[float, float] | None = None  # The lengths of a dash and of a gap.


SQUARE = "h20v20h-20z"
_RING = "m4.5 10a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0z"
_FRAME = "m1 1h18v18h-18z"
_BISHOP = (
    "m5 17.4h10v-1.8l-3-1l-.6-2.8c3.4-1.6 2-5.2-.7-7.2a1.2 1.2 0 1 0-1.4 0"
    "c-2.7 2-4.1 5.6-.7 7.2l-.6 2.8l-3 1z"
)
_SLIT = "m11.9 6.6l-2 2.6"  # The cut in a bishop's mitre.
SHAPES = {
    "bishop": [Shape(_BISHOP, INK), Shape(_SLIT, stroke=LIGHT, width=0.8)],
    "fixed": [
        Shape(_FRAME, stroke=INK, width=0.8),
        Shape(_BISHOP, "#fff", INK, 0.9),
        Shape(_SLIT, stroke=INK, width=0.8),
    ],
    "hole": [Shape(_RING, "#fff", EDGE, 0.9, dashes=(2, 1.45))],
    "wall": [Shape(SQUARE, STONE)],
    "in every optimum": [Shape(_FRAME, "#b7e0cf", "#00795a", 1.2)],
    "in no optimum": [Shape("m6 6l8 8m0-8l-8 8", stroke=RED, width=1.4)],
}


def is_drawn_in_full(board: Board) -> bool:
    """Whether the board is small enough to draw square by square."""
    return max(board.shape) <= LONGEST_SIDE_IN_FULL


def squares_by_kind(board: Board, bishops: Ints) -> dict[str, Ints]:
    """The squares on which to draw each of the `SHAPES`. `bishops` may include the fixed ones."""
    is_fixed = board.squares[bishops[:, 0], bishops[:, 1]] == FIXED
    return {
        "bishop": bishops[~is_fixed],
        "fixed": board.fixed_array,
        "hole": locate(board.squares == HOLE),
        "wall": locate(board.squares == WALL),
    }


def board_caption(board: Board, description: str = "") -> str:
    """Such as "5×5: 13 usable squares", or the size followed by another description."""
    rows, columns = board.shape
    description = description or plural(board.usable_count, "usable square")
    return f"{rows:,}×{columns:,}: {description}"


def result_caption(result: Result) -> str:
    """Such as "5×5: 7 bishops, optimal"."""
    parts: list[str] = []
    if result.count is not None:
        parts.append(plural(result.count, "bishop"))
    parts.append(result.status)
    if result.objective is not None:
        parts.append(f"objective {result.objective}")
    elif result.status == "feasible":
        parts.append(f"at most {result.bound:,}")
    return board_caption(result.board, ", ".join(parts))


def line_ends(board: Board, line: Line) -> NDArray[Any]:
    """The (x, y) of both ends of a line, in squares from the board's top left corner."""
    rows, columns = board.shape
    direction, start_row, start_column = line
    ends = []
    for down in (-1, 1):
        right = -down if direction == ANTI_DIAGONAL else down
        row, column = start_row, start_column
        while 0 <= row < rows and 0 <= column < columns and board.squares[row, column] != WALL:
            row += down
            column += right
        # This square is one past the end. Go back from its centre to just inside the last one.
        ends.append((column + 0.5 - 0.6 * right, row + 0.5 - 0.6 * down))
    return np.array(ends)
