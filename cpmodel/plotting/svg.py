"""Boards and results as SVG, written by hand so that a notebook needs no matplotlib for them."""

import math
from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import HOLE, Board
from cpmodel.board.arrays import Ints, Mask, locate
from cpmodel.errors import InputError
from cpmodel.plotting import board_style as style
from cpmodel.plotting.board_style import (
    BLUE,
    CELL,
    DARK,
    EDGE,
    INK,
    LIGHT,
    RED,
    SHADES,
    SHAPES,
    SQUARE,
    STONE,
)
from cpmodel.result import Line, Result
from cpmodel.wording import plural

COVER_STYLE = f'stroke="{RED}" stroke-width="1.5" stroke-linecap="round" opacity=".75"'
OVERVIEW_TILES = 50  # The most tiles along an overview's longer side.
WALL_TILES = 150  # Walls get finer tiles, so that the doors of a floor plan show.

# These are in pixels.
TILE_SIZE = 9
MARGIN = 8
LINE_HEIGHT = 22
LETTER_WIDTH = 7.4  # A generous average at our font size.


def draw_result(result: Result, cover: bool) -> str:
    """An SVG picture of a result's placement, and with `cover` of the lines that prove it."""
    if cover and result.cover_arrays is None:
        raise InputError("this result has no cover; the matching engine gives one")
    lines = result.cover if cover and style.is_drawn_in_full(result.board) else None
    return draw_svg(result.board, result.placement_array, style.result_caption(result), lines)


def draw_svg(
    board: Board,
    bishops: Ints | None = None,
    caption: str = "",
    cover: Iterable[Line] | None = None,
    marks: Mapping[str, Ints] | None = None,
) -> str:
    """An SVG picture of a board. By default it has only the fixed bishops, and no cover.

    `marks` gives the squares on which to draw further `SHAPES`.
    """
    caption = caption or style.board_caption(board)
    if bishops is None:
        bishops = board.fixed_array
    if style.is_drawn_in_full(board):
        return _draw_every_square(board, bishops, caption, list(cover or ()), marks or {})
    return _draw_overview(board, bishops, caption)


def square_size(board: Board) -> int:
    """The side of a square, from 12 to 44 pixels. The aim is a board of 560."""
    return min(44, max(12, 560 // max(board.shape)))


def _draw_every_square(
    board: Board, bishops: Ints, caption: str, cover: list[Line], marks: Mapping[str, Ints]
) -> str:
    rows, columns = board.shape
    squares = {**style.squares_by_kind(board, bishops), **marks}
    dark_squares = locate(np.indices(board.shape).sum(axis=0) % 2 == 1)
    layers = [  # From the bottom up.
        f'<rect width="{columns * CELL}" height="{rows * CELL}" fill="{LIGHT}"/>',
        _path_on_squares(dark_squares, SQUARE, f'fill="{DARK}"'),
        _draw_kind("hole", squares["hole"]),
        _draw_kind("wall", squares["wall"]),
        *(_draw_kind(kind, marks[kind]) for kind in marks),
        _draw_cover(board, cover),
        _draw_kind("fixed", squares["fixed"]),
        _draw_kind("bishop", squares["bishop"]),
    ]

    one_square = np.array([[0, 0]])
    legend = {kind: _draw_kind(kind, one_square) for kind in squares if len(squares[kind])}
    captions = [caption]
    if cover:
        legend["cover"] = f'<path d="M2 2L18 18" {COVER_STYLE}/>'
    if cover and len(board.fixed_array):
        captions.append(
            f"{plural(len(cover), 'line')} + {len(board.fixed_array):,} fixed = {len(bishops):,}."
        )
        captions += ["A fixed bishop needs no line,", "and nor do the squares it attacks."]

    size = square_size(board)
    body = f'<g transform="scale({size / CELL})">{"".join(layers)}</g>'
    return _frame(body, columns * size, rows * size, captions, legend)


def _draw_kind(kind: str, squares: Ints) -> str:
    """Draw one of the `SHAPES`, such as "bishop" or "hole", on each of the squares."""
    paths = []
    for shape in SHAPES[kind]:
        attributes = f'fill="{shape.fill}"'
        if shape.width:
            attributes += f' stroke="{shape.stroke}" stroke-width="{shape.width}"'
        if shape.dashes:
            dash, gap = shape.dashes
            attributes += f' stroke-dasharray="{dash} {gap}"'
        paths.append(_path_on_squares(squares, shape.outline, attributes))
    return "".join(paths)


def _draw_cover(board: Board, cover: list[Line]) -> str:
    if not cover:
        return ""
    segments = []
    for line in cover:
        (x1, y1), (x2, y2) = style.line_ends(board, line) * CELL
        segments.append(f"M{x1:.0f} {y1:.0f}L{x2:.0f} {y2:.0f}")
    return f'<path d="{"".join(segments)}" {COVER_STYLE}/>'


def _path_on_squares(squares: Ints, outline: str, attributes: str) -> str:
    """One element that draws the outline on all the squares, which keeps the file small."""
    if len(squares) == 0:
        return ""
    return f'<path d="{_repeat_outline(outline, squares * CELL)}" {attributes}/>'


def _repeat_outline(outline: str, corners: Ints) -> str:
    """Path data that draws the outline from each (y, x) in `corners`."""
    return "".join(f"M{x} {y}{outline}" for y, x in corners.tolist())


def _draw_overview(board: Board, bishops: Ints, caption: str) -> str:
    """Draw a large board in tiles, each shaded by its holes and dotted if it has bishops."""
    rows, columns = board.shape
    side = math.ceil(max(rows, columns) / OVERVIEW_TILES)  # Of a tile, in squares.
    shades = np.rint(_shares(board.squares == HOLE, side) * (len(SHADES) - 1))
    layers = [
        f'<path d="{_runs(shades == shade)}" fill="{colour}"/>'
        for shade, colour in enumerate(SHADES)
    ]
    legend = {
        "no holes": f'<rect width="20" height="20" fill="{SHADES[0]}" stroke="{SHADES[-1]}"/>',
        "all holes": f'<rect width="20" height="20" fill="{SHADES[-1]}"/>',
    }
    if board.wall_count:
        layers.append(_draw_walls(board, side))
        legend["wall"] = f'<rect width="20" height="20" fill="{STONE}"/>'
    if len(bishops):
        # These are very short lines with round ends.
        dots = _repeat_outline("m.5 .5h.01", np.unique(bishops // side, axis=0))
        layers.append(f'<path d="{dots}" stroke="{INK}" stroke-width=".4" stroke-linecap="round"/>')
        legend["holds a bishop"] = '<circle cx="10" cy="10" r="4"/>'
    if len(board.fixed_array):
        marks = _repeat_outline("m.2 .2h.6v.6h-.6z", np.unique(board.fixed_array // side, axis=0))
        layers.append(f'<path d="{marks}" fill="{BLUE}"/>')
        legend["holds a fixed one"] = f'<rect x="4" y="4" width="12" height="12" fill="{BLUE}"/>'
    detail = (
        f"In tiles of {min(side, rows):,}×{min(side, columns):,}; "
        f"{plural(board.wall_count, 'wall')}, {len(board.fixed_array):,} fixed"
    )
    body = f'<g transform="scale({TILE_SIZE})">{"".join(layers)}</g>'
    tile_rows, tile_columns = shades.shape
    return _frame(body, tile_columns * TILE_SIZE, tile_rows * TILE_SIZE, [caption, detail], legend)


def _draw_walls(board: Board, unit: int) -> str:
    """The more walls a tile has, the darker it is. The picture counts in tiles of side `unit`."""
    side = math.ceil(max(board.shape) / WALL_TILES)
    # A tile that a straight wall crosses must show, and one with a stray wall or two need not.
    shares = _shares(board.walls, side)
    thirds = np.where(shares >= 0.999 / side, np.ceil(3 * shares), 0)
    paths = (f'<path d="{_runs(thirds == n)}" opacity="{n / 3:.2f}"/>' for n in (1, 2, 3))
    return f'<g transform="scale({side / unit})" fill="{STONE}">{"".join(paths)}</g>'


def _shares(mask: Mask, side: int) -> NDArray[Any]:
    """The share of true squares in each tile of this side."""
    tops, lefts = (np.arange(0, length, side) for length in mask.shape)
    bands = [mask[top : top + side].mean(axis=0) for top in tops]
    widths = np.diff(lefts, append=mask.shape[1])
    return np.asarray(np.add.reduceat(bands, lefts, axis=1) / widths).round(6)


def _runs(mask: Mask) -> str:
    """Path data that fills the true tiles, with one rectangle for each run of them in a row."""
    edges = locate(np.diff(mask, axis=1, prepend=False, append=False)).reshape(-1, 4).tolist()
    return "".join(f"M{x} {y}H{end}v1H{x}z" for y, x, _, end in edges)


def _frame(body: str, width: int, height: int, captions: list[str], legend: dict[str, str]) -> str:
    """Make a whole SVG file: the board on a white ground, with captions and a legend below it.

    `body` draws the board in `width` by `height` pixels. `legend` maps words to their symbols,
    each drawn in the size of one square.
    """
    parts = [body, f'<rect width="{width}" height="{height}" fill="none" stroke="{EDGE}"/>']
    y = height
    for caption in captions:
        y += LINE_HEIGHT
        parts.append(f'<text y="{y - 4}">{escape(caption)}</text>')
    width = round(max(width, *(LETTER_WIDTH * len(text) for text in captions)))
    x = 0.0
    for word, symbol in legend.items():
        if x and x + 20 + LETTER_WIDTH * len(word) > width:  # The legend wraps.
            x, y = 0, y + LINE_HEIGHT
        parts.append(f'<g transform="translate({x:.0f} {y + 3}) scale(.8)">{symbol}</g>')
        parts.append(f'<text x="{x + 20:.0f}" y="{y + 16}">{word}</text>')
        x += 30 + LETTER_WIDTH * len(word)
    if legend:
        y += LINE_HEIGHT

    full_width = width + 2 * MARGIN
    full_height = y + 2 * MARGIN
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{full_width}" height="{full_height}" '
        f'viewBox="0 0 {full_width} {full_height}" '
        'role="img" font-family="sans-serif" font-size="13">'
        f"<title>{escape(captions[0])}</title>"
        f'<rect width="{full_width}" height="{full_height}" fill="#fff"/>'
        f'<g transform="translate({MARGIN} {MARGIN})" fill="{INK}">{"".join(parts)}</g></svg>\n'
    )
