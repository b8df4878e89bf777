"""Boards and results in matplotlib, which is imported on first use."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmodel.board import HOLE, WALL, Board, require_board
from cpmodel.board.arrays import Ints
from cpmodel.board.attacks import attacking_pairs
from cpmodel.board.wording import plural, square_name
from cpmodel.checking.legality import off_board
from cpmodel.errors import InputError, import_extra
from cpmodel.formats.claims import as_squares
from cpmodel.plotting import look
from cpmodel.result import Result

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_TILES = 500  # Along a side. A larger board is averaged over tiles.
HEAT = ["#f4f8fb", "#9ecae1", "#2f7fbc"]  # Light enough throughout for a bishop to show on it.


def plot_board(
    board_or_result: Board | Result,
    placement: Iterable[Iterable[int]] | None = None,
    values: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a board or a result. The square (row, column) is centred on x = column, y = row.

    `placement` is one of your own: red joins bishops that attack each other, and crosses those on
    a hole or a wall. `values`, numbers or a mask in the board's shape, is drawn as a heat map.
    """
    result = board_or_result if isinstance(board_or_result, Result) else None
    board = board_or_result.board if isinstance(board_or_result, Result) else board_or_result
    require_board(board)
    bishops = result.placement_array if result else board.fixed_array
    caption, pairs, heat = look.caption_of(board_or_result), bishops[:0], _as_values(values, board)
    if placement is not None:
        bishops = np.unique(np.concatenate([as_squares(placement), board.fixed_array]), axis=0)
        if (outside := off_board(board, bishops)).any():
            raise InputError(f"{square_name(bishops[outside.argmax()], 0)} is off the board")
        standing = bishops[~board.walls[tuple(bishops.T)]]
        pairs = standing[attacking_pairs(standing, board.walls)]
        attacks = f", {plural(len(pairs), 'attacking pair')}" if len(pairs) else ""
        caption = look.caption_of(board, plural(len(bishops), "bishop") + attacks)

    import_extra("matplotlib", "plot")
    ax = ax or import_extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    rows, columns = board.shape
    is_small = max(rows, columns) <= look.MOST_DRAWN
    if is_small:
        _paint(ax, np.indices(board.shape).sum(axis=0) % 2, [look.LIGHT, look.DARK], vmin=0, vmax=1)
    else:
        _paint(ax, ~board.usable, look.SHADES, vmin=0, vmax=1)
    if heat is not None:
        is_mask, open_squares = heat.dtype == bool, board.usable.copy()
        open_squares[tuple(board.fixed_array.T)] = True
        shown = np.where(
            open_squares & (heat if is_mask else True), heat.astype(np.float32), np.nan
        )
        image = _paint(ax, shown, HEAT, **({"vmin": 0, "vmax": 1.2} if is_mask else {}))
        if not is_mask:
            ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    if is_small:
        for kind, squares in reversed(look.squares_by_kind(board, bishops).items()):
            _stamp(ax, kind, squares, max(rows, columns))
    else:
        size = min(3, 150 / np.sqrt(1 + len(bishops)))
        ax.plot(
            *bishops.T[::-1], ".", color=look.INK, ms=size, mew=0, rasterized=len(bishops) > 5000
        )
    _join(ax, pairs[..., ::-1])
    misplaced = bishops[np.isin(board.squares[tuple(bishops.T)], (HOLE, WALL))]
    ax.plot(*misplaced.T[::-1], "x", color=look.RED, ms=10, mew=2)

    is_thin = max(rows, columns) > 20 * min(rows, columns) and not is_small
    ax.set(
        xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect="auto" if is_thin else "equal"
    )
    for axis in (ax.xaxis, ax.yaxis):
        axis.get_major_locator().set_params(integer=True, min_n_ticks=1)  # type: ignore[call-arg]
    ax.tick_params(length=0, labelsize="small", labelcolor=look.EDGE)
    ax.spines[:].set_color(look.EDGE)
    ax.set_title(caption, fontsize="medium")
    return ax


def picture_bytes(result: Result, format: str, cover: bool) -> bytes:
    if format == "svg":
        return result.to_svg(cover=cover).encode()
    figure = import_extra("matplotlib.figure", "plot").Figure(figsize=(6, 6))
    ax = plot_board(result, ax=figure.subplots())
    if cover and result.cover and max(result.board.shape) <= look.MOST_DRAWN:
        _join(ax, np.array([look.ends_of(result.board, line) for line in result.cover]) - 0.5)
    return figure_bytes(figure, format)


def figure_bytes(figure: Figure, format: str) -> bytes:
    data = io.BytesIO()
    # Text stays text in SVG, so the browser finds a font for any script.
    settings = import_extra("matplotlib", "plot").rc_context({"svg.fonttype": "none"})
    with settings, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(data, format=format, dpi=200, bbox_inches="tight")
    return data.getvalue()


def _as_values(values: ArrayLike | None, board: Board) -> NDArray[Any] | None:
    if values is None:
        return None
    try:
        array = np.asarray(values)
        array = array if array.dtype == bool else array.astype(float)
    except (TypeError, ValueError):
        raise InputError("the values must be rows of numbers, all equally long") from None
    if array.shape != board.shape:
        raise InputError(f"the values have the shape {array.shape}, but the board {board.shape}")
    return array


def _paint(ax: Axes, values: NDArray[Any], colours: list[str], **scale: Any) -> Any:
    """An image with a pixel for each square or tile. What is not a number stays clear."""
    from matplotlib.colors import LinearSegmentedColormap

    (rows, columns), known = values.shape, np.isfinite(values)
    totals, counts = np.where(known, values, False), known
    for axis, size in enumerate(values.shape):
        starts = np.arange(0, size, -(-size // MOST_TILES))
        totals, counts = (
            np.add.reduceat(each, starts, axis, np.float32) for each in (totals, counts)
        )
    means = np.ma.masked_where(counts == 0, totals / np.maximum(counts, 1))
    extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
    cmap = LinearSegmentedColormap.from_list("", colours)
    return ax.imshow(means, cmap, extent=extent, origin="upper", interpolation="nearest", **scale)


def _stamp(ax: Axes, kind: str, squares: Ints, side: int) -> None:
    from fontTools.pens.recordingPen import RecordingPen
    from fontTools.svgLib.path import parse_path
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    codes = {"moveTo": Path.MOVETO, "lineTo": Path.LINETO, "curveTo": Path.CURVE4}
    # Points to an outline's unit, at the size that the axes have now.
    points = 72 * ax.bbox.height / ax.figure.dpi / (look.CELL * side)
    for shape in look.STYLES[kind] if len(squares) else ():
        parse_path("M0 0" + shape.outline, pen := RecordingPen())
        steps = [(point, codes[verb]) for verb, ends in pen.value for point in ends]
        outline, verbs = (np.array(each) for each in zip(*steps, strict=True))
        corners = squares[:, None, ::-1] - 0.5
        path = Path((corners + outline / look.CELL).reshape(-1, 2), np.tile(verbs, len(squares)))
        dashes: Any = (0, shape.dashes) if shape.dashes else "solid"
        style = {"fc": shape.fill, "ec": shape.stroke, "lw": shape.width * points, "ls": dashes}
        ax.add_artist(
            PathPatch(
                path, label=kind, capstyle="projecting" if not shape.dashes else "butt", **style
            )
        )


def _join(ax: Axes, segments: NDArray[Any]) -> None:
    from matplotlib.collections import LineCollection

    if len(segments):
        ax.add_collection(
            LineCollection(list(segments), colors=look.RED, alpha=0.75, capstyle="round")
        )
