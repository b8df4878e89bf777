"""Boards and results as SVG. Shapes tell the squares apart, so no colour or font has to."""

from collections.abc import Iterable

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, locate
from cpmodel.errors import InputError
from cpmodel.plotting.frame import page
from cpmodel.plotting.look import (
    CELL,
    DARK,
    LIGHT,
    MOST_DRAWN,
    RED,
    SQUARE,
    STYLES,
    Shape,
    caption_of,
    ends_of,
    squares_by_kind,
)
from cpmodel.plotting.overview import draw_overview
from cpmodel.result import Line, Result

_COVER = f'stroke="{RED}" stroke-width="1.5" stroke-linecap="round" opacity=".75"'


def draw_result(result: Result, cover: bool) -> str:
    if cover and result.cover_arrays is None:
        raise InputError("this result has no cover; the matching engine gives one")
    shown = cover and max(result.board.shape) <= MOST_DRAWN
    return draw_svg(
        result.board, result.placement_array, caption_of(result), result.cover if shown else None
    )


def draw_svg(
    board: Board,
    bishops: Ints | None = None,
    caption: str = "",
    cover: Iterable[Line] | None = None,
) -> str:
    rows, columns = board.shape
    caption = caption or caption_of(board)
    bishops = board.fixed_array if bishops is None else bishops
    if max(rows, columns) > MOST_DRAWN:
        return draw_overview(board, bishops, caption)

    kinds = squares_by_kind(board, bishops)
    dark: Mask = np.add.outer(np.arange(rows), np.arange(columns)) % 2 == 1
    layers = [
        f'<rect width="{columns * CELL}" height="{rows * CELL}" fill="{LIGHT}"/>',
        _stamp(locate(dark), SQUARE, f'fill="{DARK}"'),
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
    return "".join(_stamp(squares, outline, style) for outline, style in map(_as_svg, STYLES[kind]))


def _as_svg(shape: Shape) -> tuple[str, str]:
    style = f'fill="{shape.fill}"'
    if shape.width:
        style += f' stroke="{shape.stroke}" stroke-width="{shape.width}"'
    if shape.dashes:
        style += ' stroke-dasharray="{} {}"'.format(*shape.dashes)
    return shape.outline, style


def _stamp(squares: Ints, outline: str, style: str) -> str:
    path = "".join(f"M{column} {row}{outline}" for row, column in (squares * CELL).tolist())
    return f'<path d="{path}" {style}/>' if path else ""


def _segment(board: Board, line: Line) -> str:
    return "M{:.0f} {:.0f}L{:.0f} {:.0f}".format(*(ends_of(board, line) * CELL).ravel())
