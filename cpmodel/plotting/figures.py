"""Which plots the report draws."""

import re
from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cpmodel.experiments.findings.assessment import Findings
from cpmodel.experiments.findings.summary import by_board
from cpmodel.experiments.findings.verdicts import LOSS, MAIN_PAIR, WIN, cell_verdicts, verdicts
from cpmodel.plotting import plots
from cpmodel.plotting.plot_style import FIGURE_OPTIONS
from cpmodel.plotting.winner_map import plot_winner_map

MOST_PLOTTED = 7  # Contestants. Nobody could tell more lines apart, and the tables have them all.
MOST_SHARE_PLOTS = 3
PHONE_SIZE = (3.6, 3.2)  # In inches. At this width, a phone shows the text at its full size.


def draw_figures(
    findings: Findings, each_pair: bool = False, for_a_phone: bool = False
) -> dict[str, Figure]:
    """Draw every plot of the report. Each one's name also serves as the stem of its file.

    Several head-to-head plots share one figure. With `each_pair`, each also gets one of its own.
    """
    options = {**FIGURE_OPTIONS, "figsize": PHONE_SIZE} if for_a_phone else FIGURE_OPTIONS
    ranked, runs = findings.ranking[:MOST_PLOTTED], findings.runs
    if not ranked:
        return {}
    if runs["engine"].nunique() > MOST_PLOTTED:
        runs = runs[runs["engine"].isin(ranked)]
    boards = by_board(runs)
    wanted: dict[str, Callable[..., Axes]] = {
        "time-by-size": plots.plot_time_by_size,
        "cactus": plots.plot_cactus,
    }
    if (boards["nodes"] > 0).any():
        wanted["nodes-by-size"] = plots.plot_nodes_by_size
    largest_sizes = plots.sizes_with_several_shares(boards)[-MOST_SHARE_PLOTS:]
    for size in largest_sizes:
        wanted[f"time-by-share-at-size-{size:.4g}"] = partial(plots.plot_time_by_share, size=size)
    # With just two, the axes do not depend on who won.
    in_order = [label for label in boards["label"].unique() if label in ranked]
    first, *others = ranked if len(ranked) > 2 else in_order
    for other in others if each_pair or len(others) == 1 else []:
        name = f"head-to-head-{_for_a_file_name(first)}-vs-{_for_a_file_name(other)}"
        while name in wanted:
            name += "_"
        wanted[name] = partial(plots.plot_head_to_head, first=first, second=other)

    figures = {}
    for name, plot in wanted.items():
        figures[name] = Figure(**options)
        plot(runs, ax=figures[name].subplots())
    for pair in _pairs_to_map(findings, (first, *others[:1])):
        name = "winner-map"
        if name in figures:
            name += f"-{_for_a_file_name(pair[0])}-vs-{_for_a_file_name(pair[1])}"
        figures[name] = Figure(**options)
        # With the same contestants as in the other plots, each has the same colour.
        plotted = runs if set(pair) <= set(ranked) else findings.runs
        plot_winner_map(plotted, pair[0], pair[1], ax=figures[name].subplots())
    if len(others) > 1:
        figures["head-to-head"] = Figure(**options)
        plots.draw_all_head_to_heads(runs, ranked, figures["head-to-head"], 1 if for_a_phone else 3)
    return figures


def _pairs_to_map(findings: Findings, best: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The main pair and, in a sweep of sizes and shares, the best two; if a map has a winner."""
    boards = by_board(findings.runs)
    pairs: list[tuple[str, ...]] = [MAIN_PAIR]
    is_a_sweep = len(plots.sizes_with_several_shares(boards)) > 1
    if is_a_sweep and len(best) == 2 and set(best) != set(MAIN_PAIR):
        pairs.append(best)
    judged = set(findings.ranking) - set(findings.wrong)
    return [
        pair
        for pair in pairs
        if set(pair) <= judged and cell_verdicts(verdicts(boards, *pair)).isin([WIN, LOSS]).any()
    ]


def _for_a_file_name(label: str) -> str:
    return re.sub(r"\W+", "-", label).strip("-")[:30]
