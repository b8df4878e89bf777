"""What `cpmodel compare` prints: a row for each board as it ends, and then the findings."""

import sys
from collections import defaultdict
from textwrap import fill, indent

import click

from cpmodel.cli.terminal import Progress, aligned, announce_disagreements
from cpmodel.experiments.comparing import Comparison
from cpmodel.experiments.findings.assessment import Findings, findings_of
from cpmodel.experiments.runs.records import Run
from cpmodel.plotting import text_tables
from cpmodel.wording import duration, gap

MOST_BOARDS_LISTED = 60
MOST_LISTED_PROGRAMS = 3  # With more, the table of boards is left out: their grades say enough.
LONGEST_LIST = 5  # Of timeouts or of failing programs. The report has them all.


class LiveRows:
    """On a terminal, prints a board's row as soon as every contestant has run it."""

    def __init__(self, comparison: Comparison, progress: Progress) -> None:
        self._progress = progress
        self._names = [contestant.name for contestant in comparison.contestants]
        self._runs: dict[tuple[str, int], dict[str, Run]] = defaultdict(dict)
        longest = max((each.name for each in comparison.instances), key=len)
        # Every row is laid out together with this one, so that the columns line up.
        self._widest = [longest, "0" * 7, *["timeout, gap 00.0%"] * len(self._names)]
        if len(self._names) > MOST_LISTED_PROGRAMS:
            self._widest[2:] = ["timeout"] * len(self._names)
        self._headings = ["instance", "best", *self._names]
        self._has_begun = False

    def add(self, run: Run) -> None:
        if not sys.stderr.isatty():
            return
        runs = self._runs[run.instance, run.repeat]
        runs[run.engine] = run
        if len(runs) < len(self._names):
            return
        solved = [each for each in runs.values() if each.status == "optimal"]
        best = str(solved[0].interval[0]) if solved else "?"
        row = [run.instance, best, *(self._cell(runs[name]) for name in self._names)]
        headings, line, _ = aligned([self._headings, row, self._widest]).splitlines()
        self._progress.echo(line if self._has_begun else f"{headings}\n{line}", err=True)
        self._has_begun = True

    def _cell(self, run: Run) -> str:
        if run.status == "optimal":
            return duration(run.seconds or 0)
        reached, bound = run.interval
        has_room = len(self._names) <= MOST_LISTED_PROGRAMS
        if run.status == "timeout" and reached is not None and bound is not None and has_room:
            return f"timeout, gap {gap(reached, bound)}"
        return run.status.value


def print_findings(comparison: Comparison, rows_were_shown: bool) -> None:
    """Print the findings of the whole run file, which are those of its report."""
    sections = findings_of(list(comparison.table.values()))
    for number, findings in enumerate(sections):
        if len(sections) > 1:
            click.echo("\n" * bool(number) + f"{text_tables.rules_heading(findings.rules)}:\n")
        is_short = 0 < findings.runs["board_hash"].nunique() <= MOST_BOARDS_LISTED
        if is_short and len(findings.grades) <= MOST_LISTED_PROGRAMS and not rows_were_shown:
            click.echo(aligned(text_tables.board_table(findings.runs)) + "\n")
        elif sys.stderr.isatty():
            click.echo(err=True)
        _print_tables(findings)
        _print_failures(findings)
        for sentence in [*findings.cautions, *findings.winners]:
            click.echo("\n" + fill(sentence, 100, break_long_words=False, break_on_hyphens=False))
        for message in findings.not_graded:
            click.echo(f"warning: {message}", err=True)
        announce_disagreements(findings.disagreements)


def _print_tables(findings: Findings) -> None:
    if not findings.runs.empty:
        click.echo(aligned(text_tables.summary_table(findings.runs)))
    if findings.grades:
        grades = aligned(text_tables.grade_table(findings.grades), last_left=True)
        click.echo(f"\n{text_tables.how_many_passed(findings.grades)}:")
        click.echo(f"{grades}\n\n{text_tables.FLOOR_NOTE}")
    if findings.runs.empty:
        return
    click.echo(f"\n{text_tables.SUMMARY_NOTE}")
    headings, *gaps = text_tables.gap_table(findings.runs)
    if gaps:
        click.echo(f"\n{aligned([headings, *gaps[:LONGEST_LIST]])}")
    if len(gaps) > LONGEST_LIST:
        click.echo(f"and {len(gaps) - LONGEST_LIST} more, which the report lists")


def _print_failures(findings: Findings) -> None:
    explained = [
        (grade.name, case)
        for grade in findings.grades
        if (case := grade.counterexample) and (case.stderr or case.likely_cause)
    ]
    for name, case in explained[:LONGEST_LIST]:
        if case.stderr:
            click.echo(f"\nOn {case.instance}, {name}'s standard error ended with:")
            click.echo(indent(case.stderr, "    "))
        if case.likely_cause:
            click.echo(f"hint: {name} {case.likely_cause}", err=True)
    if len(explained) > LONGEST_LIST:
        click.echo(f"\nThe report explains {len(explained) - LONGEST_LIST} more failing programs.")
