"""One self-contained HTML page about a set of runs."""

from __future__ import annotations

import base64
import re
from collections.abc import Callable
from functools import partial
from html import escape
from typing import TYPE_CHECKING

import pandas as pd

from cpmodel.errors import import_extra
from cpmodel.experiments.findings.cautions import cautions, failed_programs, older_runs_note
from cpmodel.experiments.findings.summary import BOARD_KEY, by_board
from cpmodel.experiments.findings.winners import best_first, conclusions, wrong_contestants
from cpmodel.experiments.programs.failures import Failure
from cpmodel.experiments.runs.records import SOLVED
from cpmodel.experiments.runs.table import remarks
from cpmodel.plotting import plots
from cpmodel.plotting.boards import figure_bytes
from cpmodel.plotting.plot_style import FIGURE_OPTIONS
from cpmodel.plotting.text_tables import (
    FLOOR_NOTE,
    NO_FAILURE,
    SUMMARY_NOTE,
    Table,
    board_table,
    gap_table,
    grade_table,
    how_many_passed,
    summary_table,
)
from cpmodel.plotting.winner_map import plot_winner_map
from cpmodel.wording import plural

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_BOARDS_UNFOLDED = 40  # A longer table of boards starts folded away.
MOST_LINES_UNFOLDED = 10
MOST_SHARE_PLOTS = 3
PHONE_SIZE = (3.6, 3.2)  # In inches. At this width, a phone shows the text at its full size.

CSS = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.2rem } .verdict + p { font-weight: bold }
img { max-width: 100% } .scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; font-size: .92rem }
th, td { padding: .25rem .7rem; border-bottom: 1px solid #ddd; text-align: right;
         white-space: nowrap }
th:first-child, td:first-child { text-align: left; padding-left: 0; white-space: normal;
                                 min-width: 12rem; overflow-wrap: anywhere }
pre { background: #f4f5f7; padding: .6rem .8rem; overflow-x: auto; font-size: .85rem }
.grades td:last-child, .grades th:last-child { text-align: left; white-space: normal }
.failing { background: #fdf0ef } .failing td:first-child::before { content: "✗ "; color: #b3261e }
.alert { border: 2px solid #b3261e; background: #fdf0ef; padding: 0 1rem }
@media (max-width: 600px) {
  th, td { padding: .25rem .35rem } th:first-child, td:first-child { min-width: 7rem }
  .summary tr > :is(:nth-child(3), :nth-child(4), :nth-child(6), :nth-child(7)) { display: none }
  .grades table, .grades tbody { display: block }
  .grades tr { display: flex; flex-wrap: wrap; border-bottom: 1px solid #ddd }
  .grades tr > :nth-child(2) { margin-left: auto }
  .grades tr > * { border: 0 } .grades tr > :nth-child(n + 3) { display: none }
  .grades .failing > :last-child { display: block; width: 100%; padding: 0 0 .25rem 1rem }
}
"""
METHOD = """A worker process made one run at a time, and was warmed up before the clock started. A
run's time is the wall time to build and to solve; imports, reading and checking are left out.
Engines had one thread, bar cpsat-textbook and any that were given num_workers. A run that passed
its limit is a timeout, whatever it had found by then."""
TABLE_NOTE = f"""{SUMMARY_NOTE}
A failed run crashed, raised an error, ran out of memory, was refused or was wrong."""
DIFFERENCE_NOTE = (
    "These contestants solved models of their own, so neither answer is held to be wrong."
)

# The heading and the note above the figures whose names start with each key.
PLOT_SECTIONS = {
    "winner-map": ("Who is faster", "Each cell is decided by the median of its boards."),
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


def draw_figures(
    runs: pd.DataFrame, each_pair: bool = False, for_a_phone: bool = False
) -> dict[str, Figure]:
    """Draw every plot of the report. Each one's name also serves as the stem of its file.

    Several head-to-head plots share one figure. With `each_pair`, each also gets one of its own.
    """
    options = FIGURE_OPTIONS | ({"figsize": PHONE_SIZE} if for_a_phone else {})
    figure_module = import_extra("matplotlib.figure")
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
    ranked = best_first(runs)
    # With just two, the order in which they were given says which is on which axis.
    in_order = [label for label in boards["label"].unique() if label in ranked]
    first, *others = (ranked if len(ranked) > 2 else in_order) or [""]
    for other in others if each_pair or len(others) == 1 else []:
        name = f"head-to-head-{_for_a_file_name(first)}-vs-{_for_a_file_name(other)}"
        while name in wanted:
            name += "_"
        wanted[name] = partial(plots.plot_head_to_head, first=first, second=other)
    is_pair_right = others and not {first, others[0]} & set(wrong_contestants(runs))
    if is_pair_right and len(plots.sizes_with_several_shares(boards)) > 1:
        wanted["winner-map"] = partial(plot_winner_map, first=first, second=others[0])

    figures = {}
    for name, plot in wanted.items():
        figures[name] = figure_module.Figure(**options)
        plot(runs, ax=figures[name].subplots())
    if len(others) > 1:
        figures["head-to-head"] = figure_module.Figure(**options)
        plots.draw_all_head_to_heads(runs, ranked, figures["head-to-head"], 1 if for_a_phone else 3)
    return figures


def _for_a_file_name(label: str) -> str:
    return re.sub(r"\W+", "-", label).strip("-")[:30]


def report_html(
    runs: pd.DataFrame, figures: dict[str, Figure], older_runs: int, boards_in_file: int
) -> str:
    """The whole page, with the `figures` from `draw_figures` and their twins for a phone."""
    boards = by_board(runs)
    board_count = len(boards.drop_duplicates(BOARD_KEY))
    parts = [
        *_introduction(runs, board_count),
        f"<p>{older_runs_note(older_runs)}</p>" if older_runs else "",
        *_grades(runs, boards_in_file),
        *_alerts(runs, boards, board_count),
        *_summary(runs),
        *_failed_programs(runs),
        *_plot_sections(figures, draw_figures(runs, for_a_phone=True)),
        *_each_board(runs, board_count),
        *_failed_runs(runs),
        *_method_and_machine(runs),
    ]
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Bishop placement: run times</title><style>{CSS}</style></head><body>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def _introduction(runs: pd.DataFrame, board_count: int) -> list[str]:
    limits = ", ".join(f"{limit:g} s" for limit in sorted(runs["time_limit"].unique()))
    extent = f"{plural(len(runs), 'run')} on {plural(board_count, 'board')}"
    parts = ["<h1>Bishop placement: run times</h1>", f"<p>{extent}. Time limit: {limits}.</p>"]
    rules = [text for text in runs["rules"].unique() if text]
    if rules:
        parts.append(f"<p>Rules: {escape('; '.join(rules))}.</p>")
    return parts


def _alerts(runs: pd.DataFrame, boards: pd.DataFrame, board_count: int) -> list[str]:
    """A red box for each reason to distrust the figures below."""
    alerts = [f"<p>{escape(text)}</p>" for text in cautions(runs)]
    disagreements = remarks(runs, "disagreement")
    if disagreements:
        alerts.append(f"<h3>Answers disagree</h3>{_list(disagreements)}")
    if (boards.groupby("label").size() < board_count).any():
        alerts.append(
            "<p>Not every contestant has run on every board, "
            "so their totals are not comparable.</p>"
        )
    if runs["instance"].nunique() < board_count:
        alerts.append(
            "<p>Some boards changed between runs. Each version counts as a board of its own.</p>"
        )
    return [f'<div class="alert">{alert}</div>' for alert in alerts]


def _grades(runs: pd.DataFrame, board_count: int) -> list[str]:
    grades = grade_table(runs, board_count)
    if len(grades) == 1:  # It has only its headings.
        return []
    table = _table(grades, is_failing=lambda row: row[-1] != NO_FAILURE)
    heading = f"<h2>Programs: {how_many_passed(grades)}</h2>"
    return [heading, f'<div class="grades">{table}</div>', f"<p>{FLOOR_NOTE}</p>"]


def _summary(runs: pd.DataFrame) -> list[str]:
    parts = [
        '<h2 class="verdict">Summary</h2>',
        *(f"<p>{escape(text)}</p>" for text in conclusions(runs)),
    ]
    parts += [f'<div class="summary">{_table(summary_table(runs))}</div>', f"<p>{TABLE_NOTE}</p>"]
    differences = remarks(runs, "difference")
    if differences:
        parts += [f"<h2>Answers that differ</h2><p>{DIFFERENCE_NOTE}</p>", _list(differences)]
    return parts


def _failed_programs(runs: pd.DataFrame) -> list[str]:
    """A section for each program that failed, with what its author needs in order to mend it."""
    parts = []
    for program in failed_programs(runs):
        failure = program.failure
        parts.append(f"<h3>Where {escape(program.label)} fails</h3>")
        parts.append(
            f"<p>The smallest board that it fails on in this way is {escape(program.instance)}.</p>"
        )
        if failure.board:
            rows = [" ".join(row) for row in failure.board.split("/")]
            parts.append("<pre>{}</pre>".format("\n".join([str(len(rows)), *rows])))
        lines = [f"Its answer: {program.answer or 'none'} ({failure.cause})"]
        if failure.right_answer:
            lines.insert(0, f"Right answer: {failure.right_answer}")
        if program.likely_cause:
            lines.append(f"It {program.likely_cause}.")
        parts.append(_list(lines))
        if failure.stderr:
            parts.append(
                f"<p>Its standard error ended with:</p><pre>{escape(failure.stderr)}</pre>"
            )
    return parts


def _plot_sections(figures: dict[str, Figure], for_a_phone: dict[str, Figure]) -> list[str]:
    parts = []
    for prefix, (heading, note) in PLOT_SECTIONS.items():
        names = [name for name in figures if name.startswith(prefix)]
        images = [
            _image(figures[name], for_a_phone[name], heading)
            for name in ([prefix] if prefix in names else names)
        ]
        if images:
            parts += [f"<h2>{heading}</h2><p>{note}</p>", *images]
    return parts


def _each_board(runs: pd.DataFrame, board_count: int) -> list[str]:
    details = "<details open>" if board_count <= MOST_BOARDS_UNFOLDED else "<details>"
    parts = [
        "<h2>Each board</h2>",
        f"{details}<summary>Median of the repeats</summary>",
        _table(board_table(runs)),
        "</details>",
    ]
    gaps = gap_table(runs)
    if len(gaps) > 1:
        summary = "<summary>Runs that timed out with a placement</summary>"
        parts += [f"{details}{summary}", _table(gaps), "</details>"]
    return parts


def _failed_runs(runs: pd.DataFrame) -> list[str]:
    # A program that never started, as after a compile error, has its cause among the grades.
    never_started = (
        (runs["kind"] == "program") & (runs["status"] == "error") & runs["seconds"].isna()
    )
    failed = runs.loc[~runs["status"].isin([*SOLVED, "timeout"]) & ~never_started]
    if failed.empty:
        return []
    causes = failed[["instance", "engine", "status", "note"]].drop_duplicates()
    lines = [
        f"{instance}, {engine}: {status} ({Failure.from_note(note).cause})"
        for instance, engine, status, note in causes.itertuples(index=False)
    ]
    return ["<h2>Failed runs</h2>", _list(lines)]


def _method_and_machine(runs: pd.DataFrame) -> list[str]:
    setups = runs.loc[runs["host"] != "", ["host", "machine", "versions"]]
    run_counts = setups.value_counts().reset_index()
    lines = [
        f"{host}: {machine}; {versions} ({plural(count, 'run')})"
        for host, machine, versions, count in run_counts.itertuples(index=False)
    ]
    return ["<h2>Method and machine</h2>", f"<p>{METHOD}</p>", _list(lines)]


def _image(figure: Figure, for_a_phone: Figure, description: str) -> str:
    wide, narrow = (
        "data:image/svg+xml;base64," + base64.b64encode(figure_bytes(each, "svg")).decode()
        for each in (figure, for_a_phone)
    )
    source = f'<source media="(max-width: 600px)" srcset="{narrow}">'
    return f'<picture>{source}<img alt="{description}" src="{wide}"></picture>'


def _list(lines: list[str]) -> str:
    """A long list starts folded away."""
    items = "<ul>" + "".join(f"<li>{escape(line)}</li>" for line in lines) + "</ul>"
    if len(lines) <= MOST_LINES_UNFOLDED:
        return items
    return f"<details><summary>Show all {len(lines):,}</summary>{items}</details>"


def _table(table: Table, is_failing: Callable[[list[str]], bool] = lambda row: False) -> str:
    headings, *rows = table
    lines = [f"<tr>{_cells(headings, 'th')}</tr>"]
    for row in rows:
        opening = '<tr class="failing">' if is_failing(row) else "<tr>"
        lines.append(f"{opening}{_cells(row, 'td')}</tr>")
    return '<div class="scroll"><table>' + "\n".join(lines) + "</table></div>"


def _cells(cells: list[str], tag: str) -> str:
    return "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
