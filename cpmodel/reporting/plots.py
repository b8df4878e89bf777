"""The three plots. A board's time is the median of its repeats; unsolved boards stay in view."""

from __future__ import annotations

from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cpmodel.errors import InputError, import_extra, require_choice
from cpmodel.reporting.summary import by_board, duration

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay distinct under colour blindness; markers differ as well.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
MARKERS = ["o", "s", "D", "v", "P", "p", "h", "<"]
GREY = "#555555"
FIGURE = {"figsize": (7.5, 4.4), "layout": "constrained"}
FLOOR = 1e-6  # The resolution of a stored time; a log scale has no place for 0.


def plot_time_by_size(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Time against board size. A line joins each size's median while that is solved."""
    ax = _axes(ax)
    boards = by_board(runs)
    entries = []
    solved_times = boards.loc[np.isfinite(boards["time"]), "time"].clip(lower=FLOOR)
    top = float(boards["time_limit"].max())
    step = (10 * top / min([top, *solved_times])) ** 0.04  # Each engine's marks get their own row.
    for row, (label, own, style) in enumerate(_series(boards), 1):
        times = own["time"].clip(lower=FLOOR).replace(np.inf, np.nan)
        ax.plot(own["side"], times, linestyle="", markersize=3.5, alpha=0.35, **style)
        medians = own.groupby("side")["time"].median().clip(lower=FLOOR).replace(np.inf, np.nan)
        entries.append((ax.plot(medians.index, medians, markersize=4.5, **style)[0], label))
        for marker, unsolved in _unsolved(own):
            heights = np.full(len(unsolved), top * step**row)
            ax.plot(unsolved["side"], heights, marker, color=style["color"], fillstyle="none")
    if boards["side"].max() > 20 * boards["side"].min():
        ax.set_xscale("log")
        ax.xaxis.set_major_formatter("{x:g}")
    else:
        ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("board size (side, in squares)")
    _time_axis(ax, boards)
    _legend(ax, entries + _unsolved_keys(ax, boards) + _limit_key(ax))
    return ax


def plot_cactus(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each engine's solved boards from quickest to slowest. Further right and lower is better."""
    ax = _axes(ax)
    boards = by_board(runs)
    entries = []
    for label, own, style in _series(boards):
        times = np.sort(own.loc[np.isfinite(own["time"]), "time"].clip(lower=FLOOR))
        spacing = max(1, len(times) // 40)
        line = ax.plot(np.arange(len(times)) + 1, times, markersize=4, markevery=spacing, **style)
        entries.append((line[0], f"{label}\n{len(times)} of {len(own)} solved"))
    ax.set_xlim(0, int(boards.groupby("label").size().max()) * 1.02 + 0.3)
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("boards solved")
    _time_axis(ax, boards)
    _legend(ax, entries + _limit_key(ax))
    return ax


def plot_head_to_head(
    runs: pd.DataFrame,
    first: str | None = None,
    second: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A point for each board that both engines ran; by default, the first two engines."""
    boards = by_board(runs)
    labels = list(boards["label"].unique())
    if len(labels) < 2:
        raise InputError("engine against engine needs runs of two engines")
    first = first or next(label for label in labels if label != second)
    second = second or next(label for label in labels if label != first)
    for label in (first, second):
        require_choice("engine", label, labels)
    sides = [
        boards[boards["label"] == label].set_index(["instance", "board_hash"])
        for label in (first, second)
    ]
    across, up = sides[0].align(sides[1], join="inner", axis=0)
    limits = [float(side["time_limit"].max()) for side in sides]
    edge = 2 * max(limits)
    x, y = (side["time"].clip(FLOOR, edge) for side in (across, up))
    failures = pd.concat(
        [side["failure"].where(np.isinf(side["time"])) for side in (across, up)], axis=1
    )
    failed = (failures.notna() & (failures != "timeout")).any(axis=1)
    timed_out = failures.notna().any(axis=1) & ~failed

    ax = _axes(ax)
    entries = []
    for chosen, marker, colour, text in (
        (~failed & ~timed_out, "o", COLOURS[0], "both solved"),
        (timed_out, "^", COLOURS[1], "timeout"),
        (failed, "x", COLOURS[1], "failed"),
    ):
        if chosen.any():
            points = ax.plot(x[chosen], y[chosen], marker, color=colour, fillstyle="none")
            entries.append((points[0], f"{text} ({chosen.sum()})"))
    span = (min([*x, *y, *limits]) / 2, edge * 1.5)
    entries.append((ax.plot(span, span, color=GREY, linewidth=0.8)[0], "equal times"))
    ax.axvline(limits[0], color=GREY, linestyle="--", linewidth=0.8)
    ax.axhline(limits[1], color=GREY, linestyle="--", linewidth=0.8)
    ax.set(xscale="log", yscale="log", xlim=span, ylim=span, aspect="equal")
    for axis, label in ((ax.xaxis, first), (ax.yaxis, second)):
        axis.set_label_text(label, parse_math=False)
        _label_times(axis, max(limits))
    ax.set_title(f"Above the diagonal, {first} is faster", fontsize="medium", parse_math=False)
    _legend(ax, entries + _limit_key(ax))
    return ax


def _axes(ax: Axes | None) -> Axes:
    axes: Axes = ax or import_extra("matplotlib.pyplot", "plot").subplots(**FIGURE)[1]
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _series(boards: pd.DataFrame) -> list[tuple[str, pd.DataFrame, dict[str, Any]]]:
    groups = boards.groupby("label", sort=False)
    return [
        (str(label), own, {"color": colour, "marker": marker})
        for (label, own), colour, marker in zip(groups, cycle(COLOURS), cycle(MARKERS))
    ]


def _unsolved(boards: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    unsolved = boards[np.isinf(boards["time"])]
    timed_out = unsolved["failure"] == "timeout"
    return [("^", unsolved[timed_out]), ("x", unsolved[~timed_out])]


def _unsolved_keys(ax: Axes, boards: pd.DataFrame) -> list[tuple[Any, str]]:
    return [
        (ax.plot([], [], marker, color=GREY, fillstyle="none")[0], text)
        for (marker, unsolved), text in zip(_unsolved(boards), ("timeout", "failed"), strict=True)
        if len(unsolved)
    ]


def _limit_key(ax: Axes) -> list[tuple[Any, str]]:
    return [(ax.plot([], [], "--", color=GREY, linewidth=0.8)[0], "time limit")]


def _time_axis(ax: Axes, boards: pd.DataFrame) -> None:
    limits = boards["time_limit"].unique()
    # Keeps the limit and a decade below it in view, even when nothing was solved.
    ax.update_datalim([(1, limits.min() / 10), (1, limits.max())], updatex=False)
    ax.set_yscale("log")
    for limit in limits:
        ax.axhline(limit, color=GREY, linestyle="--", linewidth=0.8)
    ax.autoscale(axis="y")
    ax.set_ylabel("time to build and solve")
    _label_times(ax.yaxis, limits.max())


def _label_times(axis: Any, limit: float) -> None:
    """Marks past the limit stand for no time, so the scale has no labels there."""
    axis.set_major_formatter(lambda seconds, _: duration(seconds) if seconds <= limit else "")
    axis.set_minor_formatter(lambda *_: "")


def _legend(ax: Axes, entries: list[tuple[Any, str]]) -> None:
    handles = [handle for handle, _ in entries]
    legend = ax.legend(
        handles, ["?"] * len(entries), loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False
    )
    # Set afterwards, so that a name with `$` or a leading `_` is shown as it is.
    for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False, fontsize="small")
