"""`cpmodel compare`"""

from __future__ import annotations

import logging
import os
import re
import shlex
import shutil
import sys
import warnings
from collections import defaultdict
from pathlib import Path
from textwrap import fill, indent
from typing import TYPE_CHECKING, Any

import click

from cpmodel.cli.exits import BAD_INPUT
from cpmodel.cli.options import (
    COUNT,
    ENGINE,
    ENGINE_HELP,
    PATH,
    SECONDS,
    RuleOptions,
    reading_options,
    rule_options,
)
from cpmodel.cli.terminal import Progress, aligned, announce_disagreements, complain
from cpmodel.errors import printable, shell_command
from cpmodel.experiments.programs.languages import language_of
from cpmodel.experiments.programs.sources import is_source_file
from cpmodel.wording import duration, gap, plural

if TYPE_CHECKING:
    import pandas as pd

    from cpmodel.experiments.planning.comparing import Comparison
    from cpmodel.experiments.runs.records import Run

MOST_BOARDS_LISTED = 60
MOST_LISTED_PROGRAMS = 3  # With more, the table of boards is left out: their grades say enough.
LONGEST_LIST = 5  # Of timeouts or of failing programs. The report has them all.
# What only a shell understands: an operator, a variable, a leading ~, or a first word like A=1.
_SHELL_SYNTAX = re.compile(r"[&|;<>`$]+|(?<!\S)~|^\s*\w+=")


def _parse_programs(
    context: Any, option: Any, values: tuple[str, ...]
) -> list[tuple[str, list[str] | Path]]:
    """Split each NAME=COMMAND into the name and the words of the command. A path needs no name."""
    programs: list[tuple[str, list[str] | Path]] = []
    for value in values:
        name, _, command = value.partition("=")
        if os.path.exists(value):  # noqa: PTH110 (pathlib raises on a name that is too long)
            programs.append((value, Path(value)))
            continue
        if (
            name
            and (os.path.isdir(command) or is_source_file(command))
            and not shutil.which(command)
        ):
            programs.append((name, Path(command)))
            continue
        try:
            # On Windows a backslash is part of a path, not an escape.
            words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise click.BadParameter(f"{value!r}: {error}") from None
        if "=" not in value and " " not in value and (language_of(Path(value)) or os.sep in value):
            raise click.BadParameter(f"there is no file or folder {value!r}")
        if "=" not in value:
            raise click.BadParameter(f"{value!r} has no name; {_form_that_works('mine', value)}")
        if not (name and words):
            raise click.BadParameter(f"{value!r} is not like mine=./a.out")

        # The "=" may be the command's own, as in `java -Dx=y Main` or `SEED=1 ./a.out`.
        lacks_name = " " in name.strip() or (name.isupper() and len(words) > 1)
        if lacks_name and not shutil.which(words[0]):
            _hint(f"{value!r} seems to have no name; {_form_that_works('mine', value)}")
        elif syntax := _shell_syntax_in(command):
            _hint(
                f"no shell is used, so {syntax!r} is plain text; {_form_that_works(name, command)}"
            )
        programs.append((name, words))
    return programs


def _shell_syntax_in(command: str) -> str:
    match = _SHELL_SYNTAX.search(re.sub(r"""\\.|'[^']*'|"[^"]*\"""", "''", command))
    return match[0].strip() if match else ""


def _form_that_works(name: str, command: str) -> str:
    if _shell_syntax_in(command):
        command = shlex.join(["cmd", "/c", command] if os.name == "nt" else ["sh", "-c", command])
    value = f"{name}={command}"
    # Double quotes are easier to read around single ones, but they do not protect everything.
    quoted = f'"{value}"' if re.fullmatch(r'[^"$`\\!]*', value) else shell_command([value])
    return f"try --program {printable(quoted)}"


def _hint_at_missing_quotes(programs: list[tuple[str, Any]], paths: tuple[Path, ...]) -> None:
    """In `--program mine=python3 mine.py`, the second word of the command passes for a board."""
    strays = [path for path in paths if language_of(path) or not os.path.lexists(path)]
    for name, words in programs:
        if strays and isinstance(words, list) and len(words) == 1 and os.sep not in words[0]:
            form = _form_that_works(name, f"{words[0]} {strays[0]}")
            _hint(f"{printable(str(strays[0]))} is taken for a board; {form}")


def _hint(message: str) -> None:
    click.echo(f"hint: {message}", err=True)


@click.command("compare")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option(
    "--engine",
    "engines",
    type=ENGINE,
    multiple=True,
    metavar="ENGINE",
    help=f"Time this engine; repeat the option for more. {ENGINE_HELP}  [default, without "
    "--program: cpsat and backtracking; under rules, cpsat and cpsat-textbook]",
)
@click.option(
    "--program",
    "programs",
    multiple=True,
    callback=_parse_programs,
    metavar="FILE|FOLDER|NAME=COMMAND",
    help="Time your own program; repeat the option for more. Give a source file such as mine.cpp, "
    "a folder of them, or a command such as mine=./a.out, which is run without a shell. It gets "
    "the board on standard input, and must print the count.",
)
@click.option("--time-limit", type=SECONDS, default=10, help="Stop each run after this long.")
@click.option(
    "--memory-limit",
    type=COUNT,
    metavar="MB",
    help="Stop a run that takes more memory than this.  [default: 80% of the free memory, "
    "shared between the jobs]",
)
@click.option(
    "--repeat",
    type=COUNT,
    default=1,
    metavar="N",
    help="Run each engine and program N times on each board.",
)
@click.option(
    "--jobs",
    type=COUNT,
    metavar="N",
    help="Make N runs at a time, which is quicker but gives noisier times.  [default: 1; on "
    "a cluster, one for each worker thread]",
)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Save the runs in this CSV file. If it exists, only the missing runs are made.",
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Make the runs on the Dask cluster whose scheduler has this address.",
)
@rule_options
@reading_options
def command(
    paths: tuple[Path, ...],
    engines: tuple[str, ...],
    programs: list[tuple[str, list[str] | Path]],
    rules: RuleOptions,
    format: str,
    blocked: str | None,
    out: Path | None,
    jobs: int | None,
    **options: Any,
) -> int:
    """Time engines and programs against each other.

    \b
    Example:
      cpmodel generate --size 4-10 --out boards
      cpmodel compare boards

    PATH is a board file or a folder of them. The answers are checked against each other, and
    against any .ans or .out file beside a board. A wrong answer exits 1. A timeout or a crash is
    recorded as the outcome of that run, and the exit code stays 0.
    """
    from cpmodel.experiments.findings.cautions import older_runs_note
    from cpmodel.experiments.planning.comparing import Comparison
    from cpmodel.experiments.planning.contestants import NotGradedWarning, by_name
    from cpmodel.experiments.planning.instances import board_for_weights, read_instances
    from cpmodel.experiments.running.runner import is_from_this_machine
    from cpmodel.experiments.runs.table import remarks

    _hint_at_missing_quotes(programs, paths)
    contestants = by_name([*((engine, engine) for engine in engines), *programs])
    with Progress("reading"):
        instances = read_instances(paths, format, blocked, out, rules.weights)
        chosen_rules = rules.without_weights
        if rules.weights:
            chosen_rules = rules.on(board_for_weights(instances))
        with warnings.catch_warnings(
            record=True, action="always", category=NotGradedWarning
        ) as said:
            comparison = Comparison(instances, contestants or None, chosen_rules, out, **options)

    program_count = sum(each.kind == "program" for each in comparison.contestants)
    lists_boards = len(instances) <= MOST_BOARDS_LISTED and program_count <= MOST_LISTED_PROGRAMS
    if sys.stderr.isatty() and sys.stdout.isatty() and options["repeat"] == 1:
        lists_boards = False  # Each row is on the screen already.
    logging.disable()  # Dask logs tracebacks for failures that get a message from us.
    try:
        with Progress("comparing") as progress:
            rows = _LiveRows(comparison, progress)
            comparison.run(jobs, lambda *counts: progress.update(None, *counts), rows.add)
    except KeyboardInterrupt:
        runs = comparison.frame()
        if len(runs):
            _print_results(runs, len(instances), lists_boards)
            announce_disagreements(remarks(runs, "disagreement"))
            advice = "The same command" if out else "With --out FILE, the same command"
            done = f"{len(runs)} of {len(comparison.plan)} runs"
            click.echo(f"\nStopped after {done}. {advice} goes on where it stopped.", err=True)
        raise

    if comparison.reused:
        reused = f"{len(comparison.reused)} of {plural(len(comparison.plan), 'run')}"
        click.echo(f"reused {reused} from {printable(str(out))}", err=True)
        if elsewhere := sum(not is_from_this_machine(run) for run in comparison.reused):
            click.echo(f"{elsewhere} of those came from another machine.", err=True)
    if comparison.older:
        click.echo(older_runs_note(comparison.older), err=True)
    runs = comparison.frame()
    _print_results(runs, len(instances), lists_boards)
    for warning in said:
        click.echo(f"warning: {warning.message}", err=True)
    exit_code = announce_disagreements(remarks(runs, "disagreement"))
    start_failures = comparison.start_failures()
    for message in start_failures:
        complain(message)
    return BAD_INPUT if start_failures else exit_code


class _LiveRows:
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
        best = str(_ends(solved[0])[0]) if solved else "?"
        row = [run.instance, best, *(self._cell(runs[name]) for name in self._names)]
        headings, line, _ = aligned([self._headings, row, self._widest]).splitlines()
        self._progress.echo(line if self._has_begun else f"{headings}\n{line}", err=True)
        self._has_begun = True

    def _cell(self, run: Run) -> str:
        if run.status == "optimal":
            return duration((run.build_seconds or 0) + (run.solve_seconds or 0))
        reached, bound = _ends(run)
        has_room = len(self._names) <= MOST_LISTED_PROGRAMS
        if run.status == "timeout" and reached is not None and bound is not None and has_room:
            return f"timeout, gap {gap(reached, bound)}"
        return run.status.value


def _ends(run: Run) -> tuple[float | None, float | None]:
    return (run.count, run.bound) if run.objective is None else (run.objective, run.objective_bound)


def _print_results(runs: pd.DataFrame, board_count: int, lists_boards: bool) -> None:
    from cpmodel.experiments.findings.cautions import cautions, failed_programs
    from cpmodel.experiments.findings.winners import conclusions
    from cpmodel.plotting import text_tables

    if lists_boards:
        click.echo(aligned(text_tables.board_table(runs)) + "\n")
    elif sys.stderr.isatty():
        click.echo(err=True)
    click.echo(aligned(text_tables.summary_table(runs)))
    grades = text_tables.grade_table(runs, board_count)
    if len(grades) > 1:  # It has more than its headings.
        click.echo(f"\n{text_tables.how_many_passed(grades)}:")
        click.echo(f"{aligned(grades, last_left=True)}\n\n{text_tables.FLOOR_NOTE}")
    click.echo(f"\n{text_tables.SUMMARY_NOTE}")

    headings, *gaps = text_tables.gap_table(runs)
    if gaps:
        click.echo(f"\n{aligned([headings, *gaps[:LONGEST_LIST]])}")
    if len(gaps) > LONGEST_LIST:
        click.echo(f"and {len(gaps) - LONGEST_LIST} more, which the report lists")
    explained = [each for each in failed_programs(runs) if each.failure.stderr or each.likely_cause]
    for program in explained[:LONGEST_LIST]:
        if program.failure.stderr:
            click.echo(f"\nOn {program.instance}, {program.label}'s standard error ended with:")
            click.echo(indent(program.failure.stderr, "    "))
        if program.likely_cause:
            _hint(f"{program.label} {program.likely_cause}")
    if len(explained) > LONGEST_LIST:
        click.echo(f"\nThe report explains {len(explained) - LONGEST_LIST} more failing programs.")
    for sentence in [*cautions(runs), *conclusions(runs)]:
        click.echo("\n" + fill(sentence, 100, break_long_words=False, break_on_hyphens=False))
