"""`cpmodel stress`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING

import click

from cpmodel.board.arrays import Mask
from cpmodel.board.wording import plural
from cpmodel.cli.exits import CHECK_FAILED, DONE
from cpmodel.cli.options import COUNT, PATH, SECONDS
from cpmodel.cli.terminal import Progress, drawing
from cpmodel.errors import InputError
from cpmodel.experiments.cases import save_case
from cpmodel.formats.writing import duration

if TYPE_CHECKING:
    from cpmodel.experiments.slowest import Timed
    from cpmodel.experiments.stress import Search
    from cpmodel.experiments.trial import Trial

LARGEST = {"boj": 10, "boj2570": 100, "algospot": 8}  # The default --max-size for each judge.
MOST_PRINTED = 20  # The side of a slow board.
SIZE = click.IntRange(1, 100)
EXTENTS = {
    "smallest": "This is the smallest board with this verdict: every smaller one{} was tried.",
    "local": "It cannot be shrunk further, though a smaller board with this verdict may exist.",
    "budget": "Shrinking was cut short; a longer --shrink-time may give a smaller board.",
}


@click.command("stress", context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="-- COMMAND...", nargs=-1, required=True)
@click.option(
    "--format",
    type=click.Choice(list(LARGEST)),
    default="boj",
    help="The judge's form. Those of boj2570 and algospot have walls.",
)
@click.option("--min-size", type=SIZE, default=1, metavar="N", help="The smallest side.")
@click.option(
    "--max-size",
    type=SIZE,
    metavar="N",
    help="The largest side.  [default: 10; boj2570 100; algospot 8]",
)
@click.option(
    "--boards", type=click.IntRange(0, 10**5), default=700, metavar="N", help="Random boards."
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="For the random boards."
)
@click.option("--time-limit", type=SECONDS, default=10, help="For each run of the program.")
@click.option("--shrink-time", type=SECONDS, default=60, help="For shrinking each finding.")
@click.option("--slowest", type=SECONDS, help="After a pass, search this long for a slower board.")
@click.option("--jobs", type=COUNT, default=1, metavar="N", help="Runs at a time.")
@click.option(
    "--out", type=PATH, metavar="DIR", help="Save the boards found here, as .in and .out."
)
def command(
    words: tuple[str, ...],
    format: str,
    min_size: int,
    max_size: int | None,
    boards: int,
    seed: int,
    time_limit: float,
    shrink_time: float,
    slowest: float | None,
    jobs: int,
    out: Path | None,
) -> int:
    """Find the boards on which your program fails, or is slowest.

    COMMAND, run without a shell, gets a board on standard input and must print the most bishops
    that fit. A finding exits 1. For example: cpmodel stress -- python3 mine.py
    """
    from cpmodel.experiments.slowest import climb, slowest_passed
    from cpmodel.experiments.stress import Search
    from cpmodel.experiments.stress_boards import trial_boards
    from cpmodel.experiments.trial import Trial

    if min_size > (max_size := max_size or LARGEST[format]):
        raise click.UsageError(f"--min-size {min_size} is above --max-size {max_size}")
    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is not a folder")
    masks = trial_boards(min_size, max_size, boards, seed)
    search = Search(trial := Trial(words, format, time_limit, jobs))
    try:
        with closing(trial), Progress("testing") as progress:

            def on_progress(done: int) -> None:
                verdicts = ", ".join(str(finding.outcome.verdict) for finding in search.findings)
                progress.update(
                    f"testing; so far: {verdicts}" if verdicts else None, done, len(masks)
                )

            search.try_boards(masks, on_progress)
            if not search.findings:
                progress.update("timing")
                worst = slower = slowest_passed(search)
                if slowest:
                    progress.update("searching for a slower board")
                    slower = climb(search, slowest_passed(search, max_size), slowest, seed)
            search.shrink_findings(
                min_size,
                shrink_time,
                lambda finding: progress.update(f"shrinking: {_size(finding.mask)}"),
            )
    except BaseException:  # Ctrl-C, which inside `threading` may surface as another error.
        _show_findings(search, min_size, out)
        raise
    if search.findings:
        _show_findings(search, min_size, out)
        return CHECK_FAILED
    click.echo(
        f"Passed all {plural(len(masks), 'board')}, up to {max_size}×{max_size}. "
        "This is no proof that the program is right."
    )
    _show_time("The slowest run", worst, trial)
    if slowest:
        if slower.seconds > worst.seconds and slower.mask is not worst.mask:
            ratio = slower.seconds / worst.seconds
            _show_time(f"The search found a run {ratio:.1f}× as slow. It", slower, trial)
        else:
            slower = worst
            click.echo("\nThe search found no slower board.")
        _save(trial, slower.mask, "slowest", out)
    return DONE


def _show_findings(search: Search, min_size: int, out: Path | None) -> None:
    for number, finding in enumerate(search.findings):
        result, outcome = search.trial.ours(finding.mask), finding.outcome
        if number:
            click.echo("\n" + "-" * 40 + "\n")
        click.echo(f"{str(outcome.verdict).capitalize()} on a {_size(finding.mask)}:\n")
        click.echo(result.board.to_text(search.trial.format))
        click.echo(f"Right answer: {result.count}\nYour program: {outcome.detail}")
        if outcome.stderr:
            click.echo(f"Its standard error ended with:\n{indent(outcome.stderr, '    ')}")
        click.echo(f"\nOne optimal placement:\n{drawing(result)}\n")
        passed = plural(finding.passed_before, "board")
        click.echo(f"After {passed} passed, it first failed on a {_size(finding.first)}.")
        click.echo(
            EXTENTS[finding.extent].format(f" from {min_size}×{min_size} up" * (min_size > 1))
        )
        _save(search.trial, finding.mask, str(outcome.verdict).replace(" ", "-"), out)


def _show_time(subject: str, timed: Timed, trial: Trial) -> None:
    share = float(f"{100 * timed.seconds / trial.time_limit:.2g}")
    took = f"{duration(timed.seconds)}, {share:g}% of the {trial.time_limit:g} s limit"
    board = trial.ours(timed.mask).board.to_text(trial.format).rstrip()
    shown = f":\n\n{board}" if len(timed.mask) <= MOST_PRINTED else "."
    click.echo(f"\n{subject} took {took}, on a {_size(timed.mask)}{shown}")


def _save(trial: Trial, mask: Mask, stem: str, out: Path | None) -> None:
    if out:
        path = save_case(trial.ours(mask), trial.format, out, stem)
        click.echo(f"Saved as {path}, with the right answer in its .out file.")


def _size(mask: Mask) -> str:
    return f"{len(mask)}×{len(mask)} board with {plural(int(mask.sum()), 'usable square')}"
