"""`cpmodel compare`"""

import logging
import warnings
from pathlib import Path
from typing import Any

import click

from cpmodel.cli.options import COUNT, ENGINE, PATH, SECONDS, reading_options
from cpmodel.cli.terminal import Progress, aligned, announce_disagreements

MOST_BOARDS_LISTED = 60


@click.command("compare")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option(
    "--engine",
    "engines",
    type=ENGINE,
    multiple=True,
    default=["cpsat", "backtracking"],
    help="Give it once for each engine.",
)
@click.option("--time-limit", type=SECONDS, default=10, help="For each run.")
@click.option(
    "--memory-limit",
    type=COUNT,
    metavar="MB",
    help="For each run.  [default: 80% of the free memory, shared between jobs]",
)
@click.option(
    "--repeat", type=COUNT, default=1, metavar="N", help="Runs of each engine on each board."
)
@click.option(
    "--jobs",
    type=COUNT,
    metavar="N",
    help="Runs at a time.  [default: 1; on a cluster, one for each worker thread]",
)
@click.option("--out", type=PATH, metavar="FILE", help="Save the runs as CSV, or resume from it.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@reading_options
def command(paths: tuple[Path, ...], engines: tuple[str, ...], **options: Any) -> int:
    """Time engines against each other under hard limits.

    PATH is a board file or a folder. Answers are checked against each other and against the .ans
    file beside a board; a disagreement exits 1. A timeout is a finding, and exits 0.
    """
    from cpmodel.experiments.comparing import compare
    from cpmodel.experiments.table import disagreements
    from cpmodel.reporting.summary import board_table, summary_table

    logging.disable()  # Dask logs tracebacks for failures that get a message from us.
    with Progress("comparing") as progress, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "answers disagree")  # Said below, after the table.
        runs = compare(
            paths,
            engines,
            progress=lambda done, total: progress.update(None, done, total),
            **options,
        )
    if runs["instance"].nunique() <= MOST_BOARDS_LISTED:
        click.echo(aligned(board_table(runs)) + "\n")
    click.echo(aligned(summary_table(runs)))
    return announce_disagreements(disagreements(runs))
