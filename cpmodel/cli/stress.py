"""`cpmodel stress`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from cpmodel.board import Board
from cpmodel.cli.exits import CHECK_FAILED, DONE
from cpmodel.cli.options import PATH, SECONDS
from cpmodel.cli.terminal import Progress, drawing
from cpmodel.errors import InputError, plural

if TYPE_CHECKING:
    from cpmodel.stress.search import Finding

EXTENTS = {
    "smallest": "This is the smallest board with this verdict: every smaller one was tried.",
    "local": "It cannot be shrunk further, though a smaller board with this verdict may exist.",
    "budget": "Shrinking was cut short; a longer --shrink-time may give a smaller board.",
}


@click.command("stress", context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option(
    "--max-size", type=click.IntRange(1, 100), default=10, metavar="N", help="The largest N."
)
@click.option(
    "--boards", type=click.IntRange(0, 10**5), default=700, metavar="N", help="Random boards."
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For the random boards."
)
@click.option("--time-limit", type=SECONDS, default=10, help="For each run of the program.")
@click.option("--shrink-time", type=SECONDS, default=60, help="The budget for shrinking a failure.")
@click.option(
    "--out", type=PATH, metavar="DIR", help="Save the failing board here, as .in and .out."
)
def command(
    words: tuple[str, ...],
    max_size: int,
    boards: int,
    seed: int,
    time_limit: float,
    shrink_time: float,
    out: Path | None,
) -> int:
    """Find a small board on which your program is wrong.

    COMMAND, run without a shell, gets BOJ 1799 boards on standard input and must print the most
    bishops that fit. A finding exits 1. For example: cpmodel stress -- python3 mine.py
    """
    from cpmodel.stress.boards import trial_boards
    from cpmodel.stress.program import Program
    from cpmodel.stress.search import find_failure

    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is not a folder")
    masks = trial_boards(max_size, boards, seed)
    so_far: list[Finding] = []
    try:
        with closing(Program(words, time_limit)) as program, Progress("testing") as progress:

            def on_board(passed: int) -> None:
                progress.update(done=passed, total=len(masks))

            def on_failure(finding: Finding) -> None:
                so_far[:] = [finding]
                progress.update(f"shrinking: {_size(finding.result.board)}")

            finding = find_failure(program, masks, shrink_time, on_board, on_failure)
    except KeyboardInterrupt:
        if so_far:
            _show(so_far[0], out)
        raise
    if finding:
        _show(finding, out)
        return CHECK_FAILED
    click.echo(
        f"Passed all {plural(len(masks), 'board')}, up to {max_size}×{max_size}. "
        "This is no proof that the program is right."
    )
    return DONE


def _show(finding: Finding, out: Path | None) -> None:
    from cpmodel.stress.search import save_case

    result, outcome = finding.result, finding.outcome
    click.echo(f"{str(outcome.verdict).capitalize()} on a {_size(result.board)}:\n")
    click.echo(result.board.to_text("boj"))
    click.echo(f"Right answer: {result.count}\nYour program: {outcome.detail}")
    if outcome.stderr:
        click.echo(f"Its standard error ended with:\n{indent(outcome.stderr, '    ')}")
    click.echo(f"\nOne optimal placement:\n{drawing(result)}\n")
    click.echo(
        f"After {plural(finding.passed_before, 'board')} passed, "
        f"it first failed on a {_size(finding.original)}.\n{EXTENTS[finding.extent]}"
    )
    if out:
        click.echo(f"Saved as {save_case(finding, out)}, with the right answer in its .out file.")


def _size(board: Board) -> str:
    return "{}×{} board with {}".format(*board.shape, plural(board.usable_count, "usable square"))
