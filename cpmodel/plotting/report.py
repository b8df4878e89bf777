"""One self-contained HTML page about a set of runs."""

from __future__ import annotations

import base64
from functools import partial
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from cpmodel.board.wording import plural
from cpmodel.errors import import_extra
from cpmodel.experiments.runs_csv import SOLVED
from cpmodel.experiments.summary import by_board
from cpmodel.experiments.table import remarks
from cpmodel.plotting import plots
from cpmodel.plotting.boards import figure_bytes
from cpmodel.plotting.style import FIGURE
from cpmodel.plotting.text_tables import FLOOR_NOTE, board_table, grade_table, summary_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2.2rem } img { max-width: 100% } .scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .92rem }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #ddd; text-align: right;
         white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: normal;
                                 min-width: 12rem }
.alert { border: 2px solid #b3261e; background: #fdf0ef; padding: 0 1rem }
"""
METHOD = """A worker process made one run at a time, and was warmed up before the clock started. A
run's time is the wall time to build and to solve; imports, reading and checking are left out.
Engines had one thread, bar cpsat-textbook and any that were given num_workers. A run that passed
its limit is a timeout, whatever it had found by then."""
TABLE_NOTE = """Unsolved runs rank as slower than every solved one, so a median or quartile that
falls among them reads “unsolved”. PAR-2 is the mean time with each unsolved run charged twice the
limit. A failed run crashed, raised an error, ran out of memory, was refused or was wrong."""


SECTIONS = {
    "time-by-size": (
        "Time against board size",
        "A faint mark is one board, at the median of its repeats. Lines join the median of each "
        "size. Unsolved boards are marked above the limit.",
    ),
    "nodes-by-size": (
        "Search nodes against board size",
        "For CP-SAT, its branches. A line ends where most boards were left unsolved.",
    ),
    "time-by-share": (
        "Time against the share of usable squares",
        "At the largest sizes where it varies.",
    ),
    "cactus": ("Boards solved within a time", "Further right and lower is better."),
    "head-to-head": (
        "One against another",
        "A mark is one board; unsolved ones lie past the limit.",
    ),
}


def figures(runs: pd.DataFrame) -> dict[str, Figure]:
    """Every plot of the report, by the stem of its file name."""
    figure_module = import_extra("matplotlib.figure", "plot")
    boards = by_board(runs)
    first, *others = boards["label"].unique()
    wanted = {
        "time-by-size": partial(plots.plot_time_by_size),
        "cactus": partial(plots.plot_cactus),
    }
    if (boards["nodes"] > 0).any():
        wanted["nodes-by-size"] = partial(plots.plot_nodes_by_size)
    for number, size in enumerate(plots.swept_sizes(runs)[-3:], 1):
        wanted[f"time-by-share-{number}"] = partial(plots.plot_time_by_share, size=size)
    for number, other in enumerate(others, 1):
        wanted[f"head-to-head-{number}"] = partial(
            plots.plot_head_to_head, first=first, second=other
        )
    drawn = {stem: figure_module.Figure(**FIGURE) for stem in wanted}
    for stem, plot in wanted.items():
        plot(runs, ax=drawn[stem].subplots())
    return drawn


def report_html(runs: pd.DataFrame, drawn: dict[str, Figure]) -> str:
    boards = by_board(runs)
    total = len(boards.drop_duplicates(["instance", "board_hash"]))
    limits = ", ".join(f"{limit:g} s" for limit in sorted(runs["time_limit"].unique()))
    parts = [
        "<h1>Bishop placement: run times</h1>",
        f"<p>{plural(len(runs), 'run')} on {plural(total, 'board')}. Time limit: {limits}.</p>",
    ]
    if rules := [text for text in runs["rules"].unique() if text]:
        parts.append(f"<p>Rules: {escape('; '.join(rules))}.</p>")
    if lines := remarks(runs, "disagreement"):
        parts.append(f'<div class="alert"><h3>Answers disagree</h3>{_list(lines)}</div>')
    if (boards.groupby("label").size() < total).any():
        warning = "Not every contestant has run on every board, so their totals are not comparable."
        parts.append(f'<div class="alert"><p>{warning}</p></div>')
    if runs["instance"].nunique() < total:
        warning = "Some boards changed between runs. Each version counts as a board of its own."
        parts.append(f'<div class="alert"><p>{warning}</p></div>')
    parts += ["<h2>Summary</h2>", _table(summary_table(runs)), f"<p>{TABLE_NOTE}</p>"]
    if len(grades := grade_table(runs)) > 1:
        parts += ["<h2>Programs</h2>", _table(grades), f"<p>{FLOOR_NOTE}</p>"]
    if lines := remarks(runs, "difference"):
        note = (
            "These contestants solved models of their own, so neither answer is held to be wrong."
        )
        parts += [f"<h2>Answers that differ</h2><p>{note}</p>", _list(lines)]

    for stem, (heading, note) in SECTIONS.items():
        if images := [_image(drawn[name], heading) for name in drawn if name.startswith(stem)]:
            parts += [f"<h2>{heading}</h2><p>{note}</p>", *images]

    parts += [
        "<h2>Each board</h2>",
        f"<details{' open' if total <= 40 else ''}><summary>Median of the repeats</summary>",
        _table(board_table(runs)),
        "</details>",
    ]
    failed = runs.loc[~runs["status"].isin([*SOLVED, "timeout"])]
    if len(failed):
        causes = failed[["instance", "engine", "status", "note"]].drop_duplicates()
        lines = ["{}, {}: {} ({})".format(*cause) for cause in causes.itertuples(index=False)]
        parts += ["<h2>Failed runs</h2>", _list(lines)]
    places = runs.loc[runs["host"] != "", ["host", "machine", "versions"]].value_counts()
    machines = [
        "{}: {}; {} ({})".format(*place, plural(count, "run"))  # type: ignore[misc]
        for place, count in places.items()
    ]
    parts += ["<h2>Method and machine</h2>", f"<p>{METHOD}</p>", _list(machines)]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Bishop placement: run times</title><style>{STYLE}</style></head><body>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def _image(figure: Figure, description: str) -> str:
    data = base64.b64encode(figure_bytes(figure, "svg")).decode()
    return f'<img alt="{description}" src="data:image/svg+xml;base64,{data}">'


def _list(lines: list[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>"


def _table(rows: list[list[str]]) -> str:
    lines = [
        "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in row) + "</tr>"
        for row, tag in zip(rows, ["th"] + ["td"] * (len(rows) - 1), strict=True)
    ]
    return '<div class="scroll"><table>' + "\n".join(lines) + "</table></div>"
