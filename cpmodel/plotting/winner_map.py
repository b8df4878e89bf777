"""The map of which of two contestants is faster, by board size and share of usable squares."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cpmodel.errors import import_extra
from cpmodel.experiments.findings.summary import by_board
from cpmodel.experiments.findings.verdicts import LOSS, UNCLEAR, WIN, cell_verdicts, verdicts
from cpmodel.experiments.findings.winners import factor_text
from cpmodel.plotting.plot_style import draw_legend, letters_across, line_styles, prepare_axes
from cpmodel.plotting.plots import choose_pair, verdict_styles
from cpmodel.wording import plural

if TYPE_CHECKING:
    from matplotlib.axes import Axes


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
    pair = verdicts(boards, first, second)
    cells = cell_verdicts(pair).to_dict()
    looks = verdict_styles((first, second), line_styles(boards))
    sides, shares = sorted(set(pair["side"])), sorted(set(pair["share"]))

    ax = prepare_axes(ax)
    has_room = letters_across(ax) > 8 * len(sides) and len(shares) <= 12
    for (side, share), cell in pair.groupby(["side", "share"]):
        x, y, verdict = sides.index(side), shares.index(share), cells[share, side]
        decided = cell[cell["verdict"] == verdict] if verdict in (WIN, LOSS) else cell[:0]
        factor = math.exp(abs(np.log(decided["factor"]).median())) if len(decided) else 1
        depth = 0.25 + 0.15 * min(3, math.log10(factor))
        ax.bar(x, 0.94, 0.94, y - 0.47, **_fill(verdict, looks[verdict][1], depth))
        if len(decided) and has_room:
            timed_out = np.isinf(decided["second" if verdict == WIN else "first"].median())
            text = (">" if timed_out else "") + factor_text(factor)
            ax.text(x, y, text, ha="center", va="center", fontsize="small")

    step = 1 + 5 * len(sides) // letters_across(ax)
    ax.set_xticks(range(0, len(sides), step), [f"{side:.4g}" for side in sides[::step]])
    ax.set_yticks(range(len(shares)), [f"{100 * share:g}%" for share in shares])
    ax.set(xlabel="board size (side, in squares)", ylabel="share of usable squares")
    ax.margins(0.01)
    ax.grid(False)
    counts = pair["verdict"].value_counts()
    patch = import_extra("matplotlib.patches").Patch
    entries = []
    for verdict, (text, colour) in looks.items():
        sample = patch(**_fill(verdict, colour, 0.5))
        entries.append((sample, f"{text} on {plural(counts.get(verdict, 0), 'board')}"))
    if has_room:
        [blank] = ax.plot([], [], " ")
        entries.append((blank, "30× means 30 times as fast"))
        entries.append(
            (blank, ">25× means that the other timed out, so the lead may be far larger")
        )
    draw_legend(ax, entries, below=True)
    return ax


def _fill(verdict: str, colour: str, depth: float) -> dict[str, Any]:
    """Only a win or a loss has a colour. A level cell is empty, and an unclear one is hatched."""
    if verdict in (WIN, LOSS):
        return {"facecolor": colour, "alpha": depth}
    return {"fill": False, "edgecolor": "#999999", "hatch": "///" * (verdict == UNCLEAR)}
