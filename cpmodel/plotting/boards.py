"""Boards and results in matplotlib, which is imported on first use."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmodel.board import HOLE, WALL, Board, require_board
from cpmodel.board.arrays import Ints
from cpmodel.board.attacks import attacking_pairs
from cpmodel.checking.legality import off_board
from cpmodel.errors import InputError, import_extra
from cpmodel.formats.claims import as_squares
from cpmodel.plotting import board_style as style
from cpmodel.result import Result
from cpmodel.wording import plural, square_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.image import AxesImage

MOST_TILES = 500  # Along a side. A larger board is averaged over tiles.
# Even the darkest of these is light enough for a bishop to show on it.
HEAT_COLOURS = ["#f4f8fb", "#9ecae1", "#2f7fbc"]


def plot_board(
    board_or_result: Board | Result,
    placement: Iterable[Iterable[int]] | None = None,
    values: ArrayLike | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw a board or a result with matplotlib, which comes with the `plot` extra.

    A board of more than 64 rows or columns is shaded by its holes. Walls are then dark, bishops are
    dots, and fixed bishops are blue squares.

    Args:
        board_or_result: A board, or a result to draw with its placement.
        placement: A placement of your own to draw instead, as (row, column) pairs or a table from
            `Result.to_frame`. It may be illegal: red lines join bishops that attack each other, and
            red crosses mark those on a hole or a wall.
        values: Numbers or booleans in the board's shape, to draw as a heat map.
        ax: The axes to draw in. By default, those of a new figure.

    Returns:
        The axes. The square (row, column) is centred on x = column, y = row.
    """
    if isinstance(board_or_result, Result):
        board = board_or_result.board
        bishops = board_or_result.placement_array
        caption = style.result_caption(board_or_result)
    else:
        board = board_or_result
        require_board(board)
        bishops = board.fixed_array
        caption = style.board_caption(board)
    heat = None if values is None else _checked_values(values, board)

    attacks = np.empty((0, 2, 2), int)
    if placement is not None:
        bishops = _checked_placement(placement, board)
        attacks = _attacks_among(bishops, board)
        description = plural(len(bishops), "bishop")
        if len(attacks):
            description += f", {plural(len(attacks), 'attacking pair')}"
        caption = style.board_caption(board, description)

    if ax is None:
        _, ax = import_extra("matplotlib.pyplot").subplots(layout="constrained")
    _draw_ground(ax, board)
    if heat is not None:
        _draw_heat_map(ax, board, heat)
    _draw_pieces(ax, board, bishops)
    _draw_mistakes(ax, board, bishops, attacks)
    _set_up_axes(ax, board, caption)
    return ax


def picture_bytes(result: Result, format: str, cover: bool) -> bytes:
    """The contents of an "svg", "png" or "pdf" file that shows a result, and perhaps its cover."""
    if format == "svg":
        return result.to_svg(cover=cover).encode()
    figure = import_extra("matplotlib.figure").Figure(figsize=(6, 6))
    ax = plot_board(result, ax=figure.subplots())
    if cover and style.is_drawn_in_full(result.board) and result.cover:
        ends = np.array([style.line_ends(result.board, line) for line in result.cover])
        _draw_red_lines(ax, ends - 0.5)  # The axes count from the first square's centre.
    return figure_bytes(figure, format)


def notebook_png(board_or_result: Board | Result, footnote: str = "") -> bytes | None:
    """A small PNG to store beside the SVG, which Jupyter hides in an untrusted notebook.

    There is none without matplotlib, or for a board so large that drawing it would hold up a cell.
    """
    board = board_or_result.board if isinstance(board_or_result, Result) else board_or_result
    if not (find_spec("matplotlib") and style.is_drawn_in_full(board)):
        return None
    inches = min(5.5, max(3, max(board.shape) / 3))
    figure = import_extra("matplotlib.figure").Figure(figsize=(inches, inches))
    plot_board(board_or_result, ax=figure.subplots()).set_xlabel(footnote)
    return figure_bytes(figure, "png", dpi=110)


def figure_bytes(figure: Figure, format: str, dpi: int = 200) -> bytes:
    """The contents of an "svg", "png" or "pdf" file that shows a figure."""
    data = io.BytesIO()
    # Text stays text in SVG, so the browser finds a font for any script.
    # A PDF gets TrueType fonts, since publishers refuse matplotlib's Type 3 fonts.
    fonts = {"svg.fonttype": "none", "pdf.fonttype": 42}
    with import_extra("matplotlib").rc_context(fonts), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure.savefig(data, format=format, dpi=dpi, bbox_inches="tight")
    return data.getvalue()


def _checked_values(values: ArrayLike, board: Board) -> NDArray[Any]:
    """The user's values as an array of booleans or floats, in the board's shape."""
    try:
        array = np.asarray(values)
        if array.dtype != bool:
            array = array.astype(float)
    except (TypeError, ValueError):
        raise InputError("the values must be rows of numbers, all equally long") from None
    if array.shape != board.shape:
        raise InputError(f"the values have the shape {array.shape}, but the board {board.shape}")
    return array


def _checked_placement(placement: Iterable[Iterable[int]], board: Board) -> Ints:
    """The user's bishops and the fixed ones, each once, and all on the board."""
    bishops: Ints = np.unique(np.concatenate([as_squares(placement), board.fixed_array]), axis=0)
    outside = bishops[off_board(board, bishops)]
    if len(outside):
        raise InputError(f"{square_name(outside[0])} is off the board")
    return bishops


def _attacks_among(bishops: Ints, board: Board) -> Ints:
    """The two squares of each pair of bishops that attack each other."""
    not_on_walls = bishops[~board.walls[tuple(bishops.T)]]
    pairs: Ints = not_on_walls[attacking_pairs(not_on_walls, board.walls)]
    return pairs


def _draw_ground(ax: Axes, board: Board) -> None:
    if style.is_drawn_in_full(board):
        is_dark = np.indices(board.shape).sum(axis=0) % 2
        _draw_image(ax, is_dark, [style.LIGHT, style.DARK], vmin=0, vmax=1)
    else:
        _draw_image(ax, board.squares == HOLE, style.SHADES, vmin=0, vmax=1)


def _draw_heat_map(ax: Axes, board: Board, values: NDArray[Any]) -> None:
    """Colour the squares that may hold a bishop. Booleans colour only where they are true."""
    if values.dtype == bool:
        shown = np.where(board.open_squares & values, np.float32(1), np.nan)
        _draw_image(ax, shown, HEAT_COLOURS, vmin=0, vmax=1.2)  # True is a little short of darkest.
    else:
        shown = np.where(board.open_squares, values.astype(np.float32), np.nan)
        image = _draw_image(ax, shown, HEAT_COLOURS)
        ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.04, 1)))


def _draw_image(ax: Axes, values: NDArray[Any], colours: list[str], **scale: Any) -> AxesImage:
    """Draw a pixel for each square, or for the mean of each tile. NaN stays transparent."""
    from matplotlib.colors import LinearSegmentedColormap

    is_known = np.isfinite(values)
    totals = _sum_over_tiles(np.where(is_known, values, False))
    counts = _sum_over_tiles(is_known)
    means = np.ma.masked_where(counts == 0, totals / np.maximum(counts, 1))
    rows, columns = values.shape
    extent = (-0.5, columns - 0.5, rows - 0.5, -0.5)
    cmap = LinearSegmentedColormap.from_list("", colours)
    return ax.imshow(means, cmap, extent=extent, origin="upper", interpolation="nearest", **scale)


def _sum_over_tiles(values: NDArray[Any]) -> NDArray[Any]:
    for axis, length in enumerate(values.shape):
        tile_starts = np.arange(0, length, math.ceil(length / MOST_TILES))
        values = np.add.reduceat(values, tile_starts, axis, np.float32)
    return values


def _draw_pieces(ax: Axes, board: Board, bishops: Ints) -> None:
    """Draw walls, holes and bishops; on a large board, walls and a mark for each bishop."""
    if style.is_drawn_in_full(board):
        squares = style.squares_by_kind(board, bishops)
        for kind in ("wall", "hole", "fixed", "bishop"):  # From the bottom up.
            if len(squares[kind]):
                _draw_kind(ax, board, kind, squares[kind])
    else:
        if board.wall_count:
            _draw_image(ax, board.walls, [f"{style.STONE}00", style.STONE], vmin=0, vmax=1)
        rows, columns = bishops.T
        dot_size = min(3, 150 / np.sqrt(1 + len(bishops)))
        as_pixels = len(bishops) > 5000  # So many separate dots would make a huge SVG or PDF.
        ax.plot(columns, rows, ".", color=style.INK, ms=dot_size, mew=0, rasterized=as_pixels)
        if len(board.fixed_array):
            rows, columns = board.fixed_array.T
            ax.plot(
                columns, rows, "s", color=style.BLUE, ms=1.4 * dot_size, mew=0, rasterized=as_pixels
            )


def _draw_kind(ax: Axes, board: Board, kind: str, squares: Ints) -> None:
    """Draw a "bishop", "fixed", "hole" or "wall" on each of the squares."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    # matplotlib wants a stroke's width in points, which depends on the present size of the axes.
    axes_points = 72 * ax.bbox.height / ax.figure.dpi
    points_per_unit = axes_points / (style.CELL * max(board.shape))
    top_left_corners = squares[:, None, ::-1] - 0.5  # As (x, y).
    for shape in style.SHAPES[kind]:
        vertices, codes = _parse_outline(shape.outline)
        on_every_square = (top_left_corners + vertices / style.CELL).reshape(-1, 2)
        patch = PathPatch(
            Path(on_every_square, np.tile(codes, len(squares))),
            label=kind,
            facecolor=shape.fill,
            edgecolor=shape.stroke,
            linewidth=shape.width * points_per_unit,
            linestyle=(0, shape.dashes) if shape.dashes else "solid",
            capstyle="butt" if shape.dashes else "projecting",
        )
        ax.add_artist(patch)


def _parse_outline(outline: str) -> tuple[NDArray[Any], NDArray[Any]]:
    """Turn an SVG path into the vertices and codes of a matplotlib path."""
    from fontTools.pens.recordingPen import RecordingPen
    from fontTools.svgLib.path import parse_path
    from matplotlib.path import Path

    code_of = {"moveTo": Path.MOVETO, "lineTo": Path.LINETO, "curveTo": Path.CURVE4}
    pen = RecordingPen()
    parse_path("M0 0" + outline, pen)
    vertices = [point for _, points in pen.value for point in points]
    codes = [code_of[command] for command, points in pen.value for _ in points]
    return np.array(vertices), np.array(codes)


def _draw_mistakes(ax: Axes, board: Board, bishops: Ints, attacks: Ints) -> None:
    """Join the bishops that attack each other, and cross out those on a hole or a wall."""
    if len(attacks):
        _draw_red_lines(ax, attacks[..., ::-1])  # From (row, column) to (x, y).
    is_misplaced = np.isin(board.squares[tuple(bishops.T)], (HOLE, WALL))
    rows, columns = bishops[is_misplaced].T
    ax.plot(columns, rows, "x", color=style.RED, ms=10, mew=2)


def _draw_red_lines(ax: Axes, ends: NDArray[Any]) -> None:
    from matplotlib.collections import LineCollection

    ax.add_collection(LineCollection(list(ends), colors=style.RED, alpha=0.75, capstyle="round"))


def _set_up_axes(ax: Axes, board: Board, caption: str) -> None:
    rows, columns = board.shape
    # A long, thin board is stretched, or it would be too thin to see.
    is_thin = max(rows, columns) > 20 * min(rows, columns)
    aspect = "auto" if is_thin and not style.is_drawn_in_full(board) else "equal"
    ax.set(xlim=(-0.5, columns - 0.5), ylim=(rows - 0.5, -0.5), aspect=aspect)
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.tick_params(length=0, labelsize="small", labelcolor=style.EDGE)
    ax.spines[:].set_color(style.EDGE)
    ax.set_title(caption, fontsize="medium")
