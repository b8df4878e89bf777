"""The plots. A board's time is the median of its repeats; unsolved boards stay in view."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cpmodel.errors import InputError, require_choice
from cpmodel.experiments.summary import by_board
from cpmodel.plotting import style
from cpmodel.plotting.style import GREY, SHORTEST

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_time_by_size(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Time against board size. A line joins each size's median while that is solved."""
    ax = style.axes(ax)
    boards = by_board(runs)
    _plot_times(ax, boards, "side", style.of_contestants(boards))
    style.size_axis(ax, boards)
    return ax


def plot_time_by_share(
    runs: pd.DataFrame, size: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """Time against the share of usable squares, at `size` or the largest where it varies."""
    ax = style.axes(ax)
    boards = by_board(runs)
    size = size or max(swept_sizes(runs), default=boards["side"].max())
    if (chosen := boards[np.isclose(boards["side"], size)]).empty:
        raise InputError(f"there are no runs on boards of size {size}")
    _plot_times(ax, chosen, "share", style.of_contestants(boards))
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set_xlabel(f"share of usable squares, at board size {size:.4g}")
    return ax


def swept_sizes(runs: pd.DataFrame) -> list[float]:
    """The sizes at which the share of usable squares varies."""
    shares = by_board(runs).groupby("side")["share"].nunique()
    return list(shares.index[shares > 1])


def plot_nodes_by_size(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Search nodes, or CP-SAT's branches, against board size, on the boards that were solved."""
    ax = style.axes(ax)
    boards = by_board(runs)
    entries = []
    for label, look in style.of_contestants(boards).items():
        own = boards[boards["label"] == label]
        if (own["nodes"] > 0).any():
            nodes = own["nodes"].clip(lower=1).fillna(np.inf)  # Unsolved is more than any.
            entries.append((style.medians(ax, own["side"], nodes, look), label))
    if not entries:
        raise InputError("no run here counted search nodes")
    ax.set(yscale="log", ylabel="search nodes")
    style.size_axis(ax, boards)
    style.legend(ax, entries)
    return ax


def _plot_times(ax: Axes, boards: pd.DataFrame, across: str, looks: style.Looks) -> None:
    entries, marks = [], set()
    top = float(boards["time_limit"].max())
    least = min([top, *boards["time"].clip(lower=SHORTEST)])
    step = (10 * top / least) ** 0.04  # Each contestant's unsolved boards get their own row.
    for row, (label, own) in enumerate(boards.groupby("label", sort=False), 1):
        look = looks[str(label)]
        entries.append(
            (style.medians(ax, own[across], own["time"].clip(lower=SHORTEST), look), str(label))
        )
        unsolved = own[np.isinf(own["time"])]
        for mark, failed in unsolved.groupby(np.where(unsolved["failure"] == "timeout", "^", "x")):
            heights = np.full(len(failed), top * step**row)
            ax.plot(failed[across], heights, str(mark), color=look["color"], fillstyle="none")
            marks.add(mark)
    keys = [
        style.key(ax, mark, text)
        for mark, text in (("^", "timeout"), ("x", "failed"))
        if mark in marks
    ]
    style.legend(ax, entries + keys + style.time_axis(ax, boards, looks))


def plot_cactus(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Each contestant's solved boards, quickest first. Further right and lower is better."""
    ax = style.axes(ax)
    boards = by_board(runs)
    entries, looks = [], style.of_contestants(boards)
    for label, look in looks.items():
        own = boards.loc[boards["label"] == label, "time"]
        times = np.sort(own[np.isfinite(own)].clip(lower=SHORTEST))
        spacing = max(1, len(times) // 40)
        line = ax.plot(np.arange(len(times)) + 1, times, markersize=4, markevery=spacing, **look)
        entries.append((line[0], f"{label}\n{len(times)} of {len(own)} solved"))
    ax.set_xlim(0, int(boards.groupby("label").size().max()) * 1.02 + 0.3)
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("boards solved")
    style.legend(ax, entries + style.time_axis(ax, boards, looks))
    return ax


def plot_head_to_head(
    runs: pd.DataFrame,
    first: str | None = None,
    second: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A point for each board that both contestants ran; by default, the first two."""
    boards = by_board(runs)
    labels = list(boards["label"].unique())
    if len(labels) < 2:
        raise InputError("engine against engine needs runs of two engines")
    first = next(label for label in labels if label != second) if first is None else first
    second = next(label for label in labels if label != first) if second is None else second
    for label in (first, second):
        require_choice("engine", label, labels)
    sides = [
        boards[boards["label"] == label].set_index(["instance", "board_hash"])
        for label in (first, second)
    ]
    across, up = sides[0].align(sides[1], join="inner", axis=0)
    limits = [float(side["time_limit"].max()) for side in sides]
    edge = 2 * max(limits)
    x, y = (side["time"].clip(SHORTEST, edge) for side in (across, up))
    failures = pd.concat(
        [side["failure"].where(np.isinf(side["time"])) for side in (across, up)], axis=1
    )
    failed = (failures.notna() & (failures != "timeout")).any(axis=1)
    timed_out = failures.notna().any(axis=1) & ~failed

    ax = style.axes(ax)
    entries, looks = [], style.of_contestants(boards)
    for label, ahead in ((first, x <= y), (second, x > y)):  # A mark has its winner's colour.
        colour = looks[label]["color"]
        for chosen, mark in ((~failed & ~timed_out, "o"), (timed_out, "^"), (failed, "x")):
            shown = chosen & ahead & (np.minimum(x, y) < edge)
            ax.plot(x[shown], y[shown], mark, color=colour, fillstyle="none")
        wins = int(((x < y) if label == first else ahead).sum())
        entries.append((ax.plot([], [], "s", color=colour)[0], f"{label} faster ({wins})"))
    for chosen, mark, text in ((timed_out, "^", "timeout"), (failed, "x", "failed")):
        neither = chosen & (np.minimum(x, y) == edge)
        ax.plot(x[neither], y[neither], mark, color=GREY, fillstyle="none")
        if chosen.any():
            entries.append(style.key(ax, mark, f"{text} ({chosen.sum()})"))
    floors = [float(side["floor"].dropna().median()) for side in sides]
    span = (np.nanmin([*x, *y, *limits, *floors]) / 2, edge * 1.5)
    entries.append((ax.plot(span, span, color=GREY, linewidth=0.8)[0], "equal times"))
    ax.set(xscale="log", yscale="log", xlim=span, ylim=span, aspect="equal")
    for axis, rule, label, limit, floor in zip(
        (ax.xaxis, ax.yaxis), (ax.axvline, ax.axhline), (first, second), limits, floors, strict=True
    ):
        rule(limit, color=GREY, linestyle="--", linewidth=0.8)
        if floor > 0:
            rule(floor, color=looks[label]["color"], linestyle=":")
        axis.set_label_text(label, parse_math=False, color=looks[label]["color"])
        style.label_times(axis, max(limits))
    ax.set_title(f"Above the diagonal, {first} is faster", fontsize="medium", parse_math=False)
    style.legend(ax, entries + style.limit_keys(ax, any(floor > 0 for floor in floors)))
    return ax
