"""`cpmodel compare`"""

import logging
import os
import shlex
import warnings
from pathlib import Path
from typing import Any

import click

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
from cpmodel.cli.terminal import Progress, aligned, announce_disagreements

MOST_BOARDS_LISTED = 60
MOST_LISTED_PROGRAMS = 3  # With more, the table of boards is left out: their grades say enough.


def _parse_programs(
    context: Any, option: Any, values: tuple[str, ...]
) -> list[tuple[str, list[str]]]:
    """Split each NAME=COMMAND into the name and the words of the command."""
    programs = []
    for value in values:
        name, _, command = value.partition("=")
        if os.name == "nt":  # On Windows a backslash is part of a path, not an escape.
            command = command.replace("\\", "\\\\")
        try:
            words = shlex.split(command)
        except ValueError as error:
            raise click.BadParameter(f"{value!r}: {error}") from None
        if not (name and words):
            raise click.BadParameter(f"{value!r} is not like mine=./a.out")
        programs.append((name, words))
    return programs


@click.command("compare")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option(
    "--engine",
    "engines",
    type=ENGINE,
    multiple=True,
    metavar="ENGINE",
    help=f"Once for each: {ENGINE_HELP}  [default, without --program: cpsat and backtracking; "
    "under rules, cpsat and cpsat-textbook]",
)
@click.option(
    "--program",
    "programs",
    multiple=True,
    callback=_parse_programs,
    metavar="NAME=COMMAND",
    help="Once for each program that reads a BOJ board and prints the answer. No shell is used.",
)
@click.option("--time-limit", type=SECONDS, default=10, help="For each run.")
@click.option(
    "--memory-limit",
    type=COUNT,
    metavar="MB",
    help="For each run.  [default: 80% of the free memory, shared between jobs]",
)
@click.option(
    "--repeat", type=COUNT, default=1, metavar="N", help="Runs of each contestant on each board."
)
@click.option(
    "--jobs",
    type=COUNT,
    metavar="N",
    help="Runs at a time.  [default: 1; on a cluster, one for each worker thread]",
)
@click.option("--out", type=PATH, metavar="FILE", help="Save the runs as CSV, or resume from it.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@rule_options
@reading_options
def command(
    paths: tuple[Path, ...],
    engines: tuple[str, ...],
    programs: list[tuple[str, list[str]]],
    rules: RuleOptions,
    format: str,
    blocked: str | None,
    **options: Any,
) -> int:
    """Time engines and programs against each other under hard limits.

    PATH is a board file or a folder. Answers are checked against each other and against the .ans
    or .out file beside a board; a wrong one exits 1. A timeout is a finding, and exits 0.
    """
    from cpmodel.experiments.comparing import board_for_weights, compare, read_instances
    from cpmodel.experiments.contestants import by_name
    from cpmodel.experiments.table import remarks
    from cpmodel.plotting.text_tables import FLOOR_NOTE, board_table, grade_table, summary_table

    named_engines = [(engine, engine) for engine in engines]
    contestants = by_name([*named_engines, *programs])
    with Progress("reading"):
        instances = read_instances(paths, format, blocked, options["out"], rules.weights)
    chosen_rules = rules.without_weights
    if rules.weights:
        chosen_rules = rules.on(board_for_weights(instances))

    logging.disable()  # Dask logs tracebacks for failures that get a message from us.
    with Progress("comparing") as progress, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "answers disagree")  # They are printed after the tables.
        runs = compare(
            instances,
            contestants or None,
            rules=chosen_rules,
            progress=lambda done, total: progress.update(None, done, total),
            **options,
        )
    if runs["instance"].nunique() <= MOST_BOARDS_LISTED and len(programs) <= MOST_LISTED_PROGRAMS:
        click.echo(aligned(board_table(runs)) + "\n")
    click.echo(aligned(summary_table(runs)))
    if programs:
        click.echo(f"\n{aligned(grade_table(runs), last_left=True)}\n\n{FLOOR_NOTE}")
    return announce_disagreements(remarks(runs, "disagreement"))
