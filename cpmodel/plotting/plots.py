"""Plots of timed runs.

A board's time is the median of its repeats. An unsolved board is never left out of a plot of
times: it is marked past the time limit, or counted in the legend.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cpmodel.errors import InputError, require_choice
from cpmodel.experiments.findings.summary import by_board
from cpmodel.experiments.findings.verdicts import LEVEL, LOSS, UNCLEAR, WIN, is_timed, verdicts
from cpmodel.plotting.fonts import choose_fonts
from cpmodel.plotting.plot_style import (
    GREY,
    SHORTEST_TIME,
    LegendEntry,
    LineStyle,
    draw_legend,
    draw_medians,
    grey_entry,
    label_times,
    letters_across,
    line_styles,
    prepare_axes,
    reference_line_entries,
    set_up_size_axis,
    set_up_time_axis,
    shortened,
    split_axes,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

TIMEOUT_MARKER, FAILURE_MARKER = "^", "x"
UNSOLVED_MARKERS = {TIMEOUT_MARKER: "timeout", FAILURE_MARKER: "failed"}


def plot_time_by_size(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot time against board size.

    A faint mark is one board. Each contestant's line joins its median at each size, wherever it
    solved most of the boards. Unsolved boards are marked above the time limit. If boards of one
    size differ in their share of usable squares, each share gets a panel. Over four shares are
    grouped into quarters.

    Args:
        runs: A table from `compare` or `read_runs`.
        ax: The matplotlib axes to draw in. By default, those of a new figure.

    Returns:
        The axes. With several panels, they are the first, and the others lie below them.
    """
    ax = prepare_axes(ax)
    boards = by_board(runs)
    draw = partial(_plot_times, x_column="side", styles=line_styles(boards))
    return _in_panels(ax, boards, draw, "time")


def _in_panels(
    ax: Axes, boards: pd.DataFrame, draw: Callable[..., list[LegendEntry]], short_label: str
) -> Axes:
    """Draw a panel for each share of usable squares, with board size along the x axis."""
    panels = _by_share(boards)
    entries: dict[str, Line2D] = {}
    for panel, (title, own) in zip(split_axes(ax, len(panels)), panels.items(), strict=True):
        entries |= {text: line for line, text in draw(panel, own)}
        set_up_size_axis(panel, boards)
        if title:
            panel.set_title(title, fontsize="medium", loc="left")
            panel.set_ylabel(short_label)
            panel.label_outer()
    draw_legend(panel, [(line, text) for text, line in entries.items()])
    return ax


def _by_share(boards: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The boards of each panel, by its title."""
    if not sizes_with_several_shares(boards):
        return {"": boards}
    shares = boards["share"].fillna(1)
    quarters = np.ceil(4 * shares).clip(lower=1)
    panels = {}
    for _, own in shares.groupby(shares if shares.nunique() <= 4 else quarters):
        ends = dict.fromkeys(f"{100 * share:g}%" for share in (own.min(), own.max()))
        panels[f"{' to '.join(ends)} usable"] = boards.loc[own.index]
    return panels


def plot_time_by_share(
    runs: pd.DataFrame, size: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot time against the share of usable squares, for the boards of one size.

    Args:
        runs: A table from `compare` or `read_runs`.
        size: The boards' side, or for oblong boards the square root of their area. By default,
            the largest size at which the share varies, or else the largest of all.
        ax: The matplotlib axes to draw in. By default, those of a new figure.

    Returns:
        The axes, with marks and lines as in `plot_time_by_size`.
    """
    ax = prepare_axes(ax)
    boards = by_board(runs)
    if not size:
        size = max(sizes_with_several_shares(boards), default=boards["side"].max())
    chosen = boards[np.isclose(boards["side"], size)]
    if chosen.empty:
        raise InputError(f"there are no runs on boards of size {size}")
    draw_legend(ax, _plot_times(ax, chosen, "share", line_styles(boards)))
    ax.xaxis.set_major_formatter("{x:.0%}")
    ax.set_xlabel(f"share of usable squares, at board size {size:.4g}")
    return ax


def sizes_with_several_shares(boards: pd.DataFrame) -> list[float]:
    """The sizes at which the share of usable squares varies, in a table from `by_board`."""
    share_counts = boards.groupby("side")["share"].nunique()
    return list(share_counts.index[share_counts > 1])


def _plot_times(
    ax: Axes, boards: pd.DataFrame, x_column: str, styles: dict[str, LineStyle]
) -> list[LegendEntry]:
    # Above the limit, each contestant has a row of its own for unsolved boards. On the log scale,
    # the rows are 4% of the axis apart.
    limit = float(boards["time_limit"].max())
    shortest = min([limit, *boards["time"].clip(lower=SHORTEST_TIME)])
    row_ratio = (10 * limit / shortest) ** 0.04

    entries = []
    markers_used = set()
    for row, (label, own) in enumerate(boards.groupby("label", sort=False), 1):
        style = styles[str(label)]
        line = draw_medians(ax, own[x_column], own["time"].clip(lower=SHORTEST_TIME), style)
        entries.append((line, str(label)))

        unsolved = own[np.isinf(own["time"])]
        markers = np.where(unsolved["failure"] == "timeout", TIMEOUT_MARKER, FAILURE_MARKER)
        for marker, marked in unsolved.groupby(markers):
            heights = np.full(len(marked), limit * row_ratio**row)
            ax.plot(marked[x_column], heights, str(marker), color=style["color"], fillstyle="none")
            markers_used.add(marker)

    return entries + _unsolved_entries(ax, markers_used) + set_up_time_axis(ax, boards, styles)


def _unsolved_entries(ax: Axes, used: set[Any]) -> list[LegendEntry]:
    return [grey_entry(ax, *each) for each in UNSOLVED_MARKERS.items() if each[0] in used]


def plot_nodes_by_size(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Plot the number of search nodes (for CP-SAT, branches) against board size.

    A faint mark is one solved board, and each contestant's line joins its median at each size.
    Contestants that count no nodes are left out. There are panels as in `plot_time_by_size`.

    Args:
        runs: A table from `compare` or `read_runs`.
        ax: The matplotlib axes to draw in. By default, those of a new figure.

    Returns:
        The axes.
    """
    ax = prepare_axes(ax)
    boards = by_board(runs)
    counted = boards["label"][boards["nodes"] > 0].unique()
    if not len(counted):
        raise InputError("no run here counted search nodes")
    styles = line_styles(boards)

    def draw(panel: Axes, own: pd.DataFrame) -> list[LegendEntry]:
        panel.set(yscale="log", ylabel="search nodes")
        # In the median, an unsolved board counts as more nodes than any solved one.
        nodes = own["nodes"].clip(lower=1).fillna(np.inf)
        return [
            (draw_medians(panel, own["side"][is_its], nodes[is_its], styles[label]), label)
            for label in counted
            if (is_its := own["label"] == label).any()
        ]

    return _in_panels(ax, boards, draw, "nodes")


def plot_cactus(runs: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw a cactus plot: each contestant's times on the boards that it solved, quickest first.

    A point at (n, t) says that n boards were each solved within the time t. So a line that lies
    lower, or reaches further right, is better.

    Args:
        runs: A table from `compare` or `read_runs`.
        ax: The matplotlib axes to draw in. By default, those of a new figure.

    Returns:
        The axes.
    """
    ax = prepare_axes(ax)
    boards = by_board(runs)
    styles = line_styles(boards)
    entries = []
    for label, style in styles.items():
        times = boards.loc[boards["label"] == label, "time"]
        solved_times = np.sort(times[np.isfinite(times)].clip(lower=SHORTEST_TIME))
        ranks = np.arange(1, len(solved_times) + 1)
        spacing = max(1, len(solved_times) // 40)  # Too many markers would hide the line.
        [line] = ax.plot(ranks, solved_times, markersize=4, markevery=spacing, **style)
        entries.append((line, f"{label}\n{len(solved_times)} of {len(times)} solved"))
    most_boards = int(boards.groupby("label").size().max())
    ax.set_xlim(0, most_boards * 1.02 + 0.3)  # With room for the last marker.
    ax.locator_params(axis="x", integer=True)
    ax.set_xlabel("boards solved")
    entries += set_up_time_axis(ax, boards, styles)
    draw_legend(ax, entries)
    return ax


def plot_head_to_head(
    runs: pd.DataFrame,
    first: str | None = None,
    second: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Plot one contestant's times against another's, with a mark for each board that both ran.

    A mark has the colour of the faster one, or is grey. An unsolved board is drawn at twice the
    time limit.

    Args:
        runs: A table from `compare` or `read_runs`.
        first: The contestant along the x axis, named as in `summarise`. By default, the first in
            `runs` that is not `second`.
        second: The contestant up the y axis. By default, the first that is not `first`.
        ax: The matplotlib axes to draw in. By default, those of a new figure.

    Returns:
        The axes.
    """
    boards = by_board(runs)
    pair = choose_pair(boards, first, second)
    styles = line_styles(boards)
    tables = [boards[boards["label"] == label] for label in pair]
    limits = [float(table["time_limit"].max()) for table in tables]
    startup_times = [float(table["startup"].dropna().median()) for table in tables]
    unsolved_time = 2 * max(limits)

    points = verdicts(boards, *pair)
    is_solved = np.isfinite(points["first"] + points["second"])
    points["marker"] = np.select(
        [is_solved, points["is_timed"]], ["o", TIMEOUT_MARKER], FAILURE_MARKER
    )
    points[["x", "y"]] = points[["first", "second"]].clip(SHORTEST_TIME, unsolved_time)

    ax, entries = prepare_axes(ax), []
    for verdict, (text, colour) in verdict_styles(pair, styles).items():
        chosen = points[points["verdict"] == verdict]
        for marker, shown in chosen.groupby("marker"):
            ax.plot(shown["x"], shown["y"], str(marker), color=colour, fillstyle="none")
        if len(chosen) or verdict in (WIN, LOSS):
            entries.append((ax.plot([], [], "s", color=colour)[0], f"{text} ({len(chosen)})"))
    entries += _unsolved_entries(ax, set(points["marker"]))

    shortest = np.nanmin([*points["x"], *points["y"], *limits, *startup_times])
    span = (shortest / 2, unsolved_time * 1.5)
    [diagonal] = ax.plot(span, span, color=GREY, linewidth=0.8)
    entries.append((diagonal, "equal times"))
    ax.set(xscale="log", yscale="log", xlim=span, ylim=span)
    if letters_across(ax) > 60:
        ax.set_aspect("equal")
    else:  # A small plot needs all its room, and has little for labels.
        ax.locator_params(axis="x", numticks=3)

    for side, (axis, draw_line) in enumerate([(ax.xaxis, ax.axvline), (ax.yaxis, ax.axhline)]):
        colour = styles[pair[side]]["color"]
        draw_line(limits[side], color=GREY, linestyle="--", linewidth=0.8)
        if startup_times[side] > 0:  # It is NaN for all but programs.
            draw_line(startup_times[side], color=colour, linestyle=":")
        axis.set_label_text(shortened(pair[side], 24), parse_math=False, color=colour)
        label_times(axis, max(limits))
    title = wrapped(f"Above the diagonal, {shortened(pair[0], 24)} is faster", ax, 0.8)
    ax.set_title(title, fontsize="medium", parse_math=False)
    entries += reference_line_entries(ax, any(seconds > 0 for seconds in startup_times))
    draw_legend(ax, entries)
    return ax


def draw_all_head_to_heads(
    runs: pd.DataFrame, labels: list[str], figure: Figure, most_columns: int
) -> None:
    """The first of these contestants against each of the others, as a grid of small plots."""
    first, *others = labels
    columns = min(most_columns, len(others))
    rows = math.ceil(len(others) / columns)
    figure.set_size_inches(3.1 * columns, 3.1 * rows + 0.5)
    grid = figure.subplots(rows, columns, squeeze=False).ravel()
    for ax, other in zip(grid, others, strict=False):
        plot_head_to_head(runs, first, other, ax=ax)
        ax.legend([]).remove()  # The colours of the labels do the legend's work.
        ax.set_title(wrapped(other, ax), fontsize="small", parse_math=False)
        choose_fonts(ax)
    for ax in grid[len(others) :]:
        ax.remove()
    title = "A mark has the colour of the faster one; △ is a timeout, and × another failure"
    figure.suptitle(fill(title, 40 * columns), fontsize="medium")


def choose_pair(boards: pd.DataFrame, first: str | None, second: str | None) -> tuple[str, str]:
    """The two contestants to compare. One that is not given is the first that has times."""
    timed = set(boards["label"][is_timed(boards)])
    labels = sorted(boards["label"].unique(), key=lambda label: label not in timed)
    if len(labels) < 2:
        raise InputError("engine against engine needs runs of two engines")
    if first is None:
        first = next(label for label in labels if label != second)
    require_choice("engine", first, labels)
    if second is None:  # It should have solved the same problem.
        rules = dict(zip(boards["label"], boards["rules"], strict=True))
        second = min(
            (each for each in labels if each != first), key=lambda e: rules[e] != rules[first]
        )
    require_choice("engine", second, labels)
    return first, second


def verdict_styles(
    pair: tuple[str, str], styles: dict[str, LineStyle]
) -> dict[str, tuple[str, str]]:
    """The words and the colour for each verdict on the first of a pair."""
    won, lost = ((f"{label} faster", styles[label]["color"]) for label in pair)
    return {WIN: won, LOSS: lost, LEVEL: ("level", GREY), UNCLEAR: ("unclear", "#bbbbbb")}
