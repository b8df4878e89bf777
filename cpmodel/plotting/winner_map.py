"""The map of which of two contestants is faster, by board size and share of usable squares."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from cpmodel.experiments.findings.summary import by_board
from cpmodel.experiments.findings.winners import factor_text, pair_up
from cpmodel.plotting.plot_style import draw_legend, letters_across, line_styles, prepare_axes
from cpmodel.plotting.plots import choose_pair

if TYPE_CHECKING:
    from matplotlib.axes import Axes

UNDECIDED = "#bbbbbb"


def plot_winner_map(
    runs: pd.DataFrame,
    first: str | None = None,
    second: str | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Map which of two contestants is faster, by board size and share of usable squares.

    A cell has the colour of the one that won most of its boards, and shows the median factor. A
    factor after ">" is a lower bound, because the other timed out.

    Args:
        runs: A table from `compare` or `read_runs`.
        first: One contestant, as for `plot_head_to_head`.
        second: The other contestant.
        ax: The matplotlib axes to draw in. By default, those of a new figure.

    Returns:
        The axes.
    """
    boards = by_board(runs)
    first, second = choose_pair(boards, first, second)
    pair, styles = pair_up(boards, first, second).query("is_timed"), line_styles(boards)
    colours = {1: styles[first]["color"], -1: styles[second]["color"], 0: UNDECIDED}
    sides, shares = sorted(set(pair["side"])), sorted(set(pair["share"]))

    ax = prepare_axes(ax)
    has_room = letters_across(ax) > 8 * len(sides) and len(shares) <= 12
    for (side, share), cell in pair.groupby(["side", "share"]):
        x, y, lead = sides.index(side), shares.index(share), int(cell["lead"].median())
        factor = math.exp(abs(np.log(cell["factor"]).median())) if lead else 1
        depth = 0.25 + 0.15 * min(3, math.log10(factor))
        ax.bar(x, 0.94, 0.94, y - 0.47, color=colours[lead], alpha=depth)
        if lead and has_room:
            timed_out = np.isinf(cell["second" if lead > 0 else "first"].median())
            text = (">" if timed_out else "") + factor_text(factor)
            ax.text(x, y, text, ha="center", va="center", fontsize="small")

    step = 1 + 5 * len(sides) // letters_across(ax)
    ax.set_xticks(range(0, len(sides), step), [f"{side:.4g}" for side in sides[::step]])
    ax.set_yticks(range(len(shares)), [f"{share:.0%}" for share in shares])
    ax.set(xlabel="board size (side, in squares)", ylabel="share of usable squares")
    ax.margins(0.01)
    ax.grid(False)
    meanings = {1: f"{first} is faster", -1: f"{second} is faster", 0: "level, or both timed out"}
    samples = {lead: ax.plot([], [], "s", color=colours[lead], alpha=0.6)[0] for lead in meanings}
    entries = [(samples[lead], text) for lead, text in meanings.items()]
    if has_room:
        [blank] = ax.plot([], [], " ")
        entries.append((blank, "30× means 30 times as fast"))
        entries.append(
            (blank, ">25× means that the other timed out, so the lead may be far larger")
        )
    draw_legend(ax, entries, below=True)
    return ax
