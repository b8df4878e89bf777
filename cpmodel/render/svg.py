"""Boards and results as SVG. Shapes tell the squares apart, so no colour or font has to."""

from collections.abc import Iterable

import numpy as np

from cpmodel.arrays import Ints, Mask, locate
from cpmodel.board import FIXED, HOLE, USABLE, WALL, Board
from cpmodel.errors import InputError, plural
from cpmodel.render.overview import draw_overview
from cpmodel.render.page import INK, page
from cpmodel.result import ANTI_DIAGONAL, Line, Result

MOST_DRAWN = 64  # Rows, or columns. A larger board gets an overview.
CELL = 20  # The drawing's units to a square.

# Outlines that start from a square's top left corner.
_SQUARE = "h20v20h-20z"
_RING = "m4.5 10a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0z"
_FRAME = "m1 1h18v18h-18z"
_BISHOP = (
    "m5 17.4h10v-1.8l-3-1l-.6-2.8c3.4-1.6 2-5.2-.7-7.2a1.2 1.2 0 1 0-1.4 0"
    "c-2.7 2-4.1 5.6-.7 7.2l-.6 2.8l-3 1z"
)
_SLIT = "m11.9 6.6l-2 2.6"
_STYLES = {
    "bishop": [(_BISHOP, f'fill="{INK}"'), (_SLIT, 'stroke="#f6efe0" stroke-width=".8"')],
    "fixed": [
        (_FRAME, f'fill="none" stroke="{INK}" stroke-width=".8"'),
        (_BISHOP, f'fill="#fff" stroke="{INK}" stroke-width=".9"'),
        (_SLIT, f'stroke="{INK}" stroke-width=".8"'),
    ],
    "hole": [(_RING, 'fill="#fff" stroke="#857a68" stroke-width=".9" stroke-dasharray="2 1.45"')],
    "wall": [(_SQUARE, 'fill="#40454d"')],
}
_COVER = 'stroke="#c2401c" stroke-width="1.5" stroke-linecap="round" opacity=".75"'


def draw_result(result: Result, cover: bool) -> str:
    if cover and result.cover_arrays is None:
        raise InputError("this result has no cover; the matching engine gives one")
    caption: str = result.status
    if result.count is not None:
        caption = f"{plural(result.count, 'bishop')}, {result.status}"
    if result.objective is not None:
        caption += f", objective {result.objective}"
    elif result.status == "feasible":
        caption += f", at most {result.bound:,}"
    shown = cover and max(result.board.shape) <= MOST_DRAWN
    return draw_svg(result.board, result.placement_array, caption, result.cover if shown else None)


def draw_svg(
    board: Board,
    bishops: Ints | None = None,
    caption: str = "",
    cover: Iterable[Line] | None = None,
) -> str:
    rows, columns = board.shape
    caption = f"{rows:,}×{columns:,}: {caption or plural(board.usable_count, 'usable square')}"
    bishops = board.fixed_array if bishops is None else bishops
    if max(rows, columns) > MOST_DRAWN:
        return draw_overview(board, bishops, caption)

    squares = board.squares
    kinds = {
        "bishop": bishops[squares[bishops[:, 0], bishops[:, 1]] == USABLE],
        "fixed": locate(squares == FIXED),
        "hole": locate(squares == HOLE),
        "wall": locate(squares == WALL),
    }
    dark: Mask = np.add.outer(np.arange(rows), np.arange(columns)) % 2 == 1
    layers = [
        f'<rect width="{columns * CELL}" height="{rows * CELL}" fill="#f6efe0"/>',
        _stamp(locate(dark), _SQUARE, 'fill="#dccdb0"'),
        _shapes("hole", kinds["hole"]),
        _shapes("wall", kinds["wall"]),
        f'<path d="{"".join(_segment(board, line) for line in cover)}" {_COVER}/>' if cover else "",
        _shapes("fixed", kinds["fixed"]),
        _shapes("bishop", kinds["bishop"]),
    ]
    legend = {kind: _shapes(kind, np.zeros((1, 2), int)) for kind, at in kinds.items() if len(at)}
    if cover:
        legend["cover"] = f'<path d="M2 2L18 18" {_COVER}/>'
    pixels = min(44, max(12, 560 // max(rows, columns)))
    body = f'<g transform="scale({pixels / CELL})">{"".join(layers)}</g>'
    return page(body, columns * pixels, rows * pixels, [caption], legend)


def _shapes(kind: str, squares: Ints) -> str:
    return "".join(_stamp(squares, outline, style) for outline, style in _STYLES[kind])


def _stamp(squares: Ints, outline: str, style: str) -> str:
    path = "".join(f"M{column} {row}{outline}" for row, column in (squares * CELL).tolist())
    return f'<path d="{path}" {style}/>' if path else ""


def _segment(board: Board, line: Line) -> str:
    """A line of the cover, from end to end."""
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
        x, y = column + 0.5 - 0.6 * step * slope, row + 0.5 - 0.6 * step
        ends.append(f"{x * CELL:.0f} {y * CELL:.0f}")
    return f"M{ends[0]}L{ends[1]}"
