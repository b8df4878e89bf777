"""One self-contained HTML page about a set of runs."""

import base64
from collections.abc import Callable
from html import escape

import pandas as pd
from matplotlib.figure import Figure

from cpmodel.experiments.findings.assessment import Findings
from cpmodel.experiments.programs.failures import Failure
from cpmodel.experiments.runs.records import SOLVED
from cpmodel.plotting import text_tables
from cpmodel.plotting.boards import figure_bytes
from cpmodel.plotting.figures import MOST_PLOTTED, draw_figures
from cpmodel.wording import plural

MOST_BOARDS_UNFOLDED = 40  # A longer table of boards starts folded away.
MOST_LINES_UNFOLDED = 10

CSS = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1b1f24; background: #fff;
       max-width: 60rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: break-word }
h2 { margin-top: 2.2rem } .rules { border-top: 3px solid; padding-top: 1rem }
.verdict + p { font-weight: bold }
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
  .boards table { font-size: .8rem } .boards tr > * { padding-right: 0; white-space: normal }
  .boards td + td { white-space: nowrap } .boards tr > :first-child { min-width: 4rem }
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
TABLE_NOTE = f"""{text_tables.SUMMARY_NOTE}
A failed run crashed, raised an error, ran out of memory, was refused or was wrong."""
DIFFERENCE_NOTE = (
    "These contestants solved models of their own, so neither answer is held to be wrong."
)

# The heading and the note above the figures whose names start with each key.
PLOT_SECTIONS = {
    "winner-map": ("Who is faster", "A cell shows the verdict on most of its boards."),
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


def report_html(sections: list[tuple[Findings, dict[str, Figure]]]) -> str:
    """The whole page, from the findings under each set of rules and their `draw_figures`."""
    parts = ["<h1>Bishop placement: run times</h1>"]
    for findings, figures in sections:
        runs, board_count = findings.runs, findings.runs["board_hash"].nunique()
        if findings.rules or len(sections) > 1:
            parts.append(
                f'<h2 class="rules">{escape(text_tables.rules_heading(findings.rules))}</h2>'
            )
        limits = ", ".join(f"{limit:g} s" for limit in sorted(runs["time_limit"].unique()))
        extent = f"{plural(len(runs), 'run')} on {plural(board_count, 'board')}"
        parts += [
            f"<p>{extent}. Time limit: {limits}.</p>",
            *_grades(findings),
            *_alerts(findings),
            *_summary(findings),
            *_failed_programs(findings),
            *_plot_sections(findings, figures),
            *_each_board(runs, board_count),
            *_failed_runs(runs),
        ]
    parts += _method_and_machine(pd.concat([findings.runs for findings, _ in sections]))
    return (
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Bishop placement: run times</title><style>{CSS}</style></head><body>\n"
        + "\n".join(parts)
        + "\n</body></html>\n"
    )


def _alerts(findings: Findings) -> list[str]:
    """A red box for each reason to distrust the figures below."""
    alerts = [f"<p>{escape(text)}</p>" for text in findings.cautions]
    if findings.not_graded:
        alerts.append(f"<h3>Not graded</h3>{_list(findings.not_graded)}")
    if findings.disagreements:
        alerts.append(f"<h3>Answers disagree</h3>{_list(findings.disagreements)}")
    return [f'<div class="alert">{alert}</div>' for alert in alerts]


def _grades(findings: Findings) -> list[str]:
    if not findings.grades:
        return []
    table = _table(
        text_tables.grade_table(findings.grades),
        is_failing=lambda row: row[-1] != text_tables.NO_FAILURE,
    )
    heading = f"<h2>Programs: {text_tables.how_many_passed(findings.grades)}</h2>"
    return [heading, f'<div class="grades">{table}</div>', f"<p>{text_tables.FLOOR_NOTE}</p>"]


def _summary(findings: Findings) -> list[str]:
    parts = ['<h2 class="verdict">Summary</h2>']
    parts += [f"<p>{escape(text)}</p>" for text in findings.winners]
    table = _table(text_tables.summary_table(findings.runs))
    parts += [f'<div class="summary">{table}</div>', f"<p>{TABLE_NOTE}</p>"]
    if findings.differences:
        parts.append(f"<h2>Answers that differ</h2><p>{DIFFERENCE_NOTE}</p>")
        parts.append(_list(findings.differences))
    return parts


def _failed_programs(findings: Findings) -> list[str]:
    """A section for each program that failed, with what its author needs in order to mend it."""
    parts = []
    for grade in findings.grades:
        if not (program := grade.counterexample):
            continue
        failure = program.failure
        parts.append(f"<h3>Where {escape(grade.name)} fails</h3>")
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


def _plot_sections(findings: Findings, figures: dict[str, Figure]) -> list[str]:
    for_a_phone = draw_figures(findings, for_a_phone=True) if figures else {}
    parts = []
    if figures and len(findings.ranking) > MOST_PLOTTED:
        parts.append(f"<h2>Plots</h2><p>They show the best {MOST_PLOTTED} contestants.</p>")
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
        f'<div class="boards">{_table(text_tables.board_table(runs))}</div>',
        "</details>",
    ]
    gaps = text_tables.gap_table(runs)
    if len(gaps) > 1:
        summary = "<summary>Runs that timed out with a placement</summary>"
        parts += [f'{details}{summary}<div class="boards">{_table(gaps)}</div></details>']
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
        f"{machine}; {versions} ({plural(count, 'run')})"
        for _, machine, versions, count in run_counts.itertuples(index=False)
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


def _table(
    table: text_tables.Table, is_failing: Callable[[list[str]], bool] = lambda row: False
) -> str:
    headings, *rows = table
    lines = [f"<tr>{_cells(headings, 'th')}</tr>"]
    for row in rows:
        opening = '<tr class="failing">' if is_failing(row) else "<tr>"
        lines.append(f"{opening}{_cells(row, 'td')}</tr>")
    return '<div class="scroll"><table>' + "\n".join(lines) + "</table></div>"


def _cells(cells: list[str], tag: str) -> str:
    return "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells)
