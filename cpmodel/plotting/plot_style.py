"""What the plots of runs share: a colour for each contestant, the axes and the legend."""

from __future__ import annotations

import math
import re
from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from cpmodel.errors import import_extra
from cpmodel.plotting.fonts import choose_fonts
from cpmodel.solvers.engines import ENGINES
from cpmodel.wording import duration

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.lines import Line2D

LineStyle: TypeAlias = dict[str, Any]  # A contestant's colour, marker and dashes, for `Axes.plot`.
LegendEntry: TypeAlias = tuple["Line2D", str]

# These come from the palettes of Okabe and Ito and of Paul Tol, which are made for colour
# blindness. Markers differ as well, and after five contestants so do the dashes.
ENGINE_COLOURS = dict(
    zip(ENGINES, cycle(["#0072b2", "#d55e00", "#332288", "#009e73", "#cc79a7", "#56b4e9"]))
)
OTHER_COLOURS = [
    *("#aa4499", "#999933", "#e69f00", "#cc6677", "#117733", "#882255", "#44aa99"),
    *("#6699cc", "#997700", "#888888", "#ee3377", "#004488", "#000000"),
]
MARKERS = ["o", "s", "D", "v", "P", "p", "h", "<", "*", ">", "d", "X", "1"]
DASHES = ["-"] * 5 + [(0, (4, 1.5))] * 4 + [(0, (5, 1, 1, 1))] * 5
GREY = "#555555"
FIGURE_OPTIONS: dict[str, Any] = {"figsize": (7.5, 4.4), "layout": "constrained"}
MOST_ENTRIES_BESIDE = 14  # A longer legend would be taller than the axes.
SHORTEST_TIME = 1e-6  # The resolution of a stored time. A log scale has no place for 0.


def line_styles(boards: pd.DataFrame) -> dict[str, LineStyle]:
    """A line style for each label. Each of our engines always has the same colour."""
    other_colours = cycle(OTHER_COLOURS)
    return {
        label: {
            "color": ENGINE_COLOURS.get(label) or next(other_colours),
            "marker": marker,
            "linestyle": dashes,
        }
        for label, marker, dashes in zip(boards["label"].unique(), cycle(MARKERS), cycle(DASHES))
    }


def prepare_axes(ax: Axes | None) -> Axes:
    """Give `ax`, or the axes of a new figure, a faint grid and an open frame."""
    if ax is None:
        _, ax = import_extra("matplotlib.pyplot").subplots(**FIGURE_OPTIONS)
    figure: Any = ax.figure
    if len(figure.axes) == 1 and figure.get_layout_engine() is None:
        figure.figure.set_layout_engine("constrained")  # This keeps the legend in.
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def split_axes(ax: Axes, count: int) -> list[Axes]:
    """`ax`, and so many more below it that there are `count`, all on the same scales."""
    figure: Any = ax.figure
    place = ax.get_subplotspec()
    if count == 1 or place is None:  # Axes outside a grid cannot be split.
        return [ax] * count
    if len(figure.axes) == 1:
        figure.set_figheight(figure.get_figheight() * (1 + 0.55 * (count - 1)) + 0.5)
    grid = place.subgridspec(count, 1)
    ax.set_subplotspec(grid[0])
    others = [figure.add_subplot(grid[row], sharex=ax, sharey=ax) for row in range(1, count)]
    return [ax, *map(prepare_axes, others)]


def draw_medians(ax: Axes, x: pd.Series[float], y: pd.Series[float], style: LineStyle) -> Line2D:
    """Draw a faint mark for each board, and return a line through the median at each x.

    An infinite `y` stands for an unsolved board. It gets no mark, but counts towards the median.
    """
    marks: LineStyle = style | {"linestyle": "", "markersize": 3.5, "alpha": 0.35}
    ax.plot(x, y.replace(np.inf, np.nan), **marks)
    medians = y.groupby(x).median().replace(np.inf, np.nan)
    [line] = ax.plot(medians.index, medians, markersize=4.5, **style)
    return line


def set_up_size_axis(ax: Axes, boards: pd.DataFrame) -> None:
    """Put board size along the x axis, on a log scale if the sizes are far apart."""
    if boards["side"].max() > 20 * boards["side"].min():
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
    else:
        ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("board size (side, in squares)")


def set_up_time_axis(
    ax: Axes, boards: pd.DataFrame, styles: dict[str, LineStyle]
) -> list[LegendEntry]:
    """Put time up the y axis, with a line at each time limit and each program's start-up time.

    Returns the legend's entries for those lines.
    """
    limits = boards["time_limit"].unique()
    startup_times = boards.dropna(subset="startup").groupby("label")["startup"].median()
    # Keep the times from a tenth of the limit up in view, even when nothing was solved.
    ax.update_datalim([(1, limits.min() / 10), (1, limits.max())], updatex=False)
    ax.set_yscale("log")
    for limit in limits:
        ax.axhline(limit, color=GREY, linestyle="--", linewidth=0.8)
    for label, seconds in startup_times.items():
        ax.axhline(seconds, color=styles[str(label)]["color"], linestyle=":")
    ax.autoscale(axis="y")
    ax.set_ylabel("time to build and solve")
    label_times(ax.yaxis, limits.max())
    return reference_line_entries(ax, with_startup=len(startup_times) > 0)


def label_times(axis: Axis, limit: float) -> None:
    """Label ticks as durations, but not past the limit, where marks only mean "unsolved"."""
    axis.set_major_formatter(lambda seconds, _: duration(seconds) if seconds <= limit else "")
    axis.set_minor_formatter(lambda *_: "")


def grey_entry(ax: Axes, format: str, text: str) -> LegendEntry:
    """A legend entry for a marker or a line, such as "^" or "--", that all contestants share."""
    [sample] = ax.plot([], [], format, color=GREY, fillstyle="none", linewidth=0.8)
    return sample, text


def reference_line_entries(ax: Axes, with_startup: bool) -> list[LegendEntry]:
    """The legend's entries for the time limit and, if it is drawn, for the start-up time."""
    entries = [grey_entry(ax, "--", "time limit")]
    if with_startup:
        entries.append(grey_entry(ax, ":", "a program's floor:\nits time on 1×1"))
    return entries


def draw_legend(ax: Axes, entries: list[LegendEntry], below: bool = False) -> None:
    """Draw the legend to the right of the axes or, where it would squeeze them, below."""
    samples = [sample for sample, _ in entries]
    texts = [text for _, text in entries]
    longest = max(len(line) for text in texts for line in text.splitlines())
    figure: Any = ax.figure
    options: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1)}
    is_narrow = letters_across(ax) < max(50, longest / 0.35)
    if below or is_narrow or len(entries) > MOST_ENTRIES_BESIDE:
        texts = [wrapped(text.replace(":\n", "\n").replace("\n", ": "), ax) for text in texts]
        longest = max(len(line) for text in texts for line in text.splitlines())
        columns = max(1, letters_across(ax) // (longest + 4))
        transforms = import_extra("matplotlib.transforms")
        under_the_label = transforms.offset_copy(ax.transAxes, figure, y=-0.45)  # In inches.
        options = {"loc": "upper center", "bbox_to_anchor": (0.45, 0), "ncols": columns}
        options |= {"bbox_transform": under_the_label, "labelspacing": 0.25, "columnspacing": 1}
        if len(figure.axes) == 1:  # The legend gets room of its own.
            lines = sum(text.count("\n") + 1 for text in texts)
            figure.set_figheight(figure.get_figheight() + 0.17 * math.ceil(lines / columns))

    legend = ax.legend(
        samples, ["?"] * len(entries), frameon=False, fontsize="small", handlelength=2.6, **options
    )
    # The texts are set afterwards, so that a name with `$` or a leading `_` is shown as it is.
    for shown, text in zip(legend.get_texts(), texts, strict=True):
        shown.set(text=text, parse_math=False)
    choose_fonts(ax)


def letters_across(ax: Axes) -> int:
    """About how many letters of a legend fit across the axes."""
    figure: Any = ax.figure
    return int(15 * ax.get_position(original=True).width * figure.bbox.width / figure.dpi)


def wrapped(text: str, ax: Axes, share: float = 1) -> str:
    """`text` in lines that fit this share of the axes. A set of parameters breaks at its commas."""
    width = max(12, int(share * letters_across(ax)) - 4)
    lines = [""]
    for piece in re.findall(rf"[^ ,:]{{0,{width}}}[ ,:]*", text):
        if len(lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines if line)


def shortened(name: str, most: int) -> str:
    """A name with its middle left out if it is too long, for where the legend has it whole."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"
