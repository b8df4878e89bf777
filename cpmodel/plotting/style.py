"""What the plots share: a colour for each contestant, the axes and the legend."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd

from cpmodel.errors import import_extra
from cpmodel.formats.writing import duration
from cpmodel.solvers.engines import ENGINES

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Looks: TypeAlias = dict[str, dict[str, Any]]
Entry: TypeAlias = tuple[Any, str]

# Okabe and Ito's colours for our engines, and Paul Tol's for the rest. Each set stays distinct
# under colour blindness; markers differ as well.
ENGINE_COLOURS = dict(
    zip(ENGINES, cycle(["#0072b2", "#d55e00", "#e69f00", "#009e73", "#cc79a7", "#56b4e9"]))
)
COLOURS = ["#000000", "#aa4499", "#999933", "#332288", "#cc6677", "#117733", "#882255", "#44aa99"]
MARKERS = ["o", "s", "D", "v", "P", "p", "h", "<", "*"]
GREY = "#555555"
FIGURE = {"figsize": (7.5, 4.4), "layout": "constrained"}
SHORTEST = 1e-6  # The resolution of a stored time; a log scale has no place for 0.


def of_contestants(boards: pd.DataFrame) -> Looks:
    others = cycle(COLOURS)
    return {
        label: {"color": ENGINE_COLOURS.get(label) or next(others), "marker": marker}
        for label, marker in zip(boards["label"].unique(), cycle(MARKERS))
    }


def axes(ax: Axes | None) -> Axes:
    ax = ax or import_extra("matplotlib.pyplot", "plot").subplots(**FIGURE)[1]
    ax.grid(alpha=0.25)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def medians(ax: Axes, x: pd.Series[float], y: pd.Series[float], look: dict[str, Any]) -> Any:
    """A faint mark for each board, and the line through the medians that are finite."""
    ax.plot(x, y.replace(np.inf, np.nan), linestyle="", markersize=3.5, alpha=0.35, **look)
    middle = y.groupby(x).median().replace(np.inf, np.nan)
    return ax.plot(middle.index, middle, markersize=4.5, **look)[0]


def size_axis(ax: Axes, boards: pd.DataFrame) -> None:
    if boards["side"].max() > 20 * boards["side"].min():
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
    else:
        ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("board size (side, in squares)")


def time_axis(ax: Axes, boards: pd.DataFrame, looks: Looks) -> list[Entry]:
    """With the time limits and the programs' floors, whose keys it returns."""
    limits = boards["time_limit"].unique()
    floors = boards.dropna(subset="floor").groupby("label")["floor"].median()
    # Keeps the limit and a decade below it in view, even when nothing was solved.
    ax.update_datalim([(1, limits.min() / 10), (1, limits.max())], updatex=False)
    ax.set_yscale("log")
    for limit in limits:
        ax.axhline(limit, color=GREY, linestyle="--", linewidth=0.8)
    for label, floor in floors.items():
        ax.axhline(floor, color=looks[str(label)]["color"], linestyle=":")
    ax.autoscale(axis="y")
    ax.set_ylabel("time to build and solve")
    label_times(ax.yaxis, limits.max())
    return limit_keys(ax, len(floors) > 0)


def key(ax: Axes, mark: str, text: str) -> Entry:
    return ax.plot([], [], mark, color=GREY, fillstyle="none", linewidth=0.8)[0], text


def limit_keys(ax: Axes, with_floor: bool) -> list[Entry]:
    floor = [key(ax, ":", "a program's floor:\nits time on 1×1")] if with_floor else []
    return [key(ax, "--", "time limit"), *floor]


def label_times(axis: Any, limit: float) -> None:
    """Marks past the limit stand for no time, so the scale has no labels there."""
    axis.set_major_formatter(lambda seconds, _: duration(seconds) if seconds <= limit else "")
    axis.set_minor_formatter(lambda *_: "")


def legend(ax: Axes, entries: list[Entry]) -> None:
    handles = [handle for handle, _ in entries]
    legend = ax.legend(
        handles, ["?"] * len(entries), loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False
    )
    # Set afterwards, so that a name with `$` or a leading `_` is shown as it is.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False, fontsize="small")
