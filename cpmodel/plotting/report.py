"""One self-contained HTML page about a set of runs. report.html.jinja lays it out."""

import base64
from contextlib import suppress
from pathlib import Path

import jinja2
import pandas as pd
from matplotlib.figure import Figure

from cpmodel.experiments.findings.assessment import Findings
from cpmodel.experiments.statuses import SOLVED
from cpmodel.plotting import text_tables
from cpmodel.plotting.boards import figure_bytes
from cpmodel.plotting.figures import MOST_PLOTTED, draw_figures
from cpmodel.wording import plural


def report_html(sections: list[tuple[Findings, dict[str, Figure]]]) -> str:
    """The whole page, from the findings under each set of rules and their `draw_figures`."""
    page = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        extensions=["jinja2.ext.loopcontrols"],
    ).from_string(Path(__file__).with_name("report.html.jinja").read_text("utf-8"))
    runs = pd.concat([findings.runs for findings, _ in sections])
    programs = {grade.name for findings, _ in sections for grade in findings.grades}
    return page.render(
        subject="grades" if len(programs) > len(set(runs["engine"]) - programs) else "run times",
        sections=[(own, _images(own, drawn), _failed_runs(own.runs)) for own, drawn in sections],
        machines=_machines(runs),
        tables=text_tables,
        plural=plural,
        most_plotted=MOST_PLOTTED,
    )


def is_a_report(path: Path) -> bool:
    """Whether a file is a page that some release of ours wrote."""
    with suppress(OSError):
        page = path.read_bytes() if path.is_file() else b""
        return b"<title>Bishop placement: " in page and b"<h2>Method and machine</h2>" in page
    return False


def _images(findings: Findings, figures: dict[str, Figure]) -> dict[str, tuple[str, str]]:
    """Each plot of the page as two data URLs: for a wide screen, and for a phone."""

    def url(figure: Figure) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(figure_bytes(figure, "svg")).decode()

    for_a_phone = draw_figures(findings, for_a_phone=True) if figures else {}
    return {name: (url(figures[name]), url(narrow)) for name, narrow in for_a_phone.items()}


def _failed_runs(runs: pd.DataFrame) -> list[str]:
    # A program that never started, as after a compile error, has its cause among the grades.
    is_unrun = (runs["kind"] == "program") & (runs["status"] == "error") & runs["seconds"].isna()
    failed = runs.loc[~runs["status"].isin([*SOLVED, "timeout"]) & ~is_unrun]
    causes = failed[["instance", "engine", "status", "note"]].drop_duplicates()
    return [
        f"{instance}, {engine}: {status} ({note})"
        for instance, engine, status, note in causes.itertuples(index=False)
    ]


def _machines(runs: pd.DataFrame) -> list[str]:
    setups = runs.loc[runs["host"] != "", ["host", "machine", "versions"]]
    return [
        f"{machine}; {versions} ({plural(count, 'run')})"
        for _, machine, versions, count in setups.value_counts().reset_index().to_numpy()
    ]
