"""`cpmodel stress`"""

from __future__ import annotations

from contextlib import closing
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Any

import click

from cpmodel.board.arrays import Mask
from cpmodel.cli.exits import CHECK_FAILED, DONE
from cpmodel.cli.options import COUNT, PATH, SECONDS, memory_limit_option, trust_option
from cpmodel.cli.terminal import Progress, drawing
from cpmodel.errors import InputError, printable
from cpmodel.experiments.programs.languages import language_of
from cpmodel.experiments.programs.sources import is_source
from cpmodel.wording import board_in_words, duration, plural

if TYPE_CHECKING:
    from cpmodel.experiments.stress.slowest import TimedBoard
    from cpmodel.experiments.stress.testing import Finding, StressTest

LARGEST = {"boj": 10, "boj2570": 100, "algospot": 8}  # The default --max-size for each judge.
LARGEST_PRINTED = 20  # A slow board with a longer side is described, but not printed.
SIZE = click.IntRange(1, 100)
EXTENTS = {
    "smallest": "This is the smallest board with this verdict: every smaller one{} was tried.",
    "local": "It cannot be shrunk further, though a smaller board with this verdict may exist.",
    "budget": "Shrinking was cut short; a longer --shrink-time may give a smaller board.",
    "interrupted": "Shrinking was interrupted, so a smaller board with this verdict may exist.",
}


class _StressCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Our options are ours after a source file too. After a command they get a hint.

        A -- shows that the program is meant to get them.
        """
        has_separator = "--" in args
        words = self.make_parser(ctx).parse_args(list(args))[0].get("words")
        if isinstance(words, tuple) and words and not has_separator:
            is_no_command = is_source(words[0]) or language_of(Path(words[0])) is not None
            ctx.allow_interspersed_args = ctx.ignore_unknown_options = is_no_command
        rest = super().parse_args(ctx, args)
        ours = {name for option in self.params for name in option.opts if name.startswith("--")}
        misplaced = [word for word in ctx.params["words"] or () if word.partition("=")[0] in ours]
        if misplaced and not has_separator:
            click.echo(
                f"hint: {printable(misplaced[0])} comes after the command, so your program gets "
                "it; put cpmodel's own options first",
                err=True,
            )
        return rest


@click.command("stress", cls=_StressCommand, context_settings={"allow_interspersed_args": False})
@click.argument("words", metavar="FILE | -- COMMAND...", nargs=-1, required=True)
@click.option(
    "--format",
    type=click.Choice(list(LARGEST)),
    default="boj",
    help="Give the boards to the program in this judge's format. Those of boj2570 and "
    "algospot have walls.",
)
@click.option(
    "--min-size", type=SIZE, default=1, metavar="N", help="Try no board smaller than N×N."
)
@click.option(
    "--max-size",
    type=SIZE,
    metavar="N",
    help="Try no board larger than N×N.  [default: 10; for boj2570, 100; for algospot, 8]",
)
@click.option(
    "--boards",
    type=click.IntRange(0, 10**5),
    default=700,
    metavar="N",
    help="Try N random boards, as well as the edge cases.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="The seed of the random boards.",
)
@click.option(
    "--time-limit",
    type=SECONDS,
    default=10,
    help="Count a run that takes longer than this as a failure.",
)
@memory_limit_option
@click.option(
    "--shrink-time",
    type=SECONDS,
    default=60,
    help="Spend at most this long on making each failing board smaller.",
)
@click.option(
    "--slowest",
    type=SECONDS,
    help="If the program passes, search this long for the board on which it is slowest.",
)
@click.option("--first", is_flag=True, help="Stop once the first failure has been shrunk.")
@click.option("--jobs", type=COUNT, default=1, metavar="N", help="Make N runs at a time.")
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Save each board that is found in this folder, as a .in file with its answer in a "
    ".out file.",
)
@trust_option
def command(
    words: tuple[str, ...],
    format: str,
    min_size: int,
    max_size: int | None,
    out: Path | None,
    **options: Any,
) -> int:
    """Find small boards on which your program fails.

    \b
    Example, with a "solution" that always prints 0 (on Windows, cmd /c echo 0):
      cpmodel stress --first -- echo 0

    FILE is a source file in C, C++, Python, Java, JavaScript or Rust, or a folder that holds one
    program. It is compiled as at a judge. COMMAND, such as ./a.out, is run without a shell. The
    program gets hundreds of boards on standard input, one in each run, and must print the most
    bishops that fit. Any failure exits 1: a wrong answer, a crash or a run past a limit. The
    failing board is then shrunk, and the last line says whether it is the smallest.
    """
    from cpmodel.experiments.programs.confinement import RAN_CONFINED
    from cpmodel.experiments.stress.slowest import stands_clear
    from cpmodel.experiments.stress.testing import StressTest

    max_size = max_size or LARGEST[format]
    if min_size > max_size:
        raise click.UsageError(f"--min-size {min_size} is above --max-size {max_size}")
    if out and out.exists() and not out.is_dir():
        raise InputError(f"{out} is not a folder")

    shown: list[Finding] = []

    def show(finding: Finding) -> None:
        if not shown or shown[-1].outcome is not finding.outcome:
            rule = "\n" + "-" * 40 + "\n\n" if shown else ""
            progress.echo(rule + _failure_text(test, finding))
        shown.append(finding)
        if finding.extent:
            sizes = f" from {min_size}×{min_size} up" if min_size > 1 else ""
            progress.echo(EXTENTS[finding.extent].format(sizes))
            save(finding.mask, finding.verdict.replace(" ", "-"))

    def save(mask: Mask, stem: str) -> None:
        if out:
            path = test.save(mask, out, stem)
            progress.echo(f"Saved as {path}, with the right answer in its .out file.")

    test = StressTest(words, show, format, min_size, max_size, **options)
    progress = Progress("testing")
    try:
        with closing(test), progress:
            passed = test.run(progress.update)
    finally:  # After Ctrl-C there may be findings that were not yet shrunk.
        for finding in test.unannounced():
            show(finding)
        if cause := test.likely_cause():
            click.echo(f"hint: your program {cause}", err=True)
        if test.may_have_failed_by_confinement():
            click.echo(f"hint: {RAN_CONFINED}", err=True)
    if passed is None:
        return CHECK_FAILED

    click.echo(
        f"Passed all {plural(passed.boards, 'board')}, up to {max_size}×{max_size}. "
        "This is no proof that the program is right."
    )
    if stands_clear(passed.slowest.seconds, passed.floor):
        click.echo(f"\nThe slowest run {_time_text(test, passed.slowest)}")
    else:
        click.echo(
            f"\nNo board stands out: the runs took {duration(passed.floor)} to "
            f"{duration(passed.slowest.seconds)}, and starting a process could explain that."
        )
    if passed.slower:
        ratio = passed.slower.seconds / passed.slowest.seconds
        took = _time_text(test, passed.slower)
        click.echo(f"\nThe search found a run {ratio:.1f}× as slow. It {took}")
    elif test.slowest:
        click.echo("\nThe search found no slower board.")
    if test.slowest:
        save((passed.slower or passed.slowest).mask, "slowest")
    return DONE


def _failure_text(test: StressTest, finding: Finding) -> str:
    result, outcome = test.solved(finding.mask), finding.outcome
    stderr = f"Its standard error ended with:\n{indent(outcome.stderr, '    ')}\n"
    return (
        f"{finding.verdict.capitalize()} on a {board_in_words(finding.mask)}:\n\n"
        f"{result.board.to_text(test.format)}\n"
        f"Right answer: {result.count}\nYour program: {outcome.detail}\n"
        f"{stderr if outcome.stderr else ''}\n"
        f"One optimal placement:\n{drawing(result)}\n\n"
        f"After {plural(finding.passed_before, 'board')} passed, "
        f"it first failed on a {board_in_words(finding.first_mask)}."
    )


def _time_text(test: StressTest, timed: TimedBoard) -> str:
    percent = float(f"{100 * timed.seconds / test.time_limit:.2g}")  # Two significant digits.
    took = f"{duration(timed.seconds)}, {percent:g}% of the {test.time_limit:g} s limit"
    text = f"took {took}, on a {board_in_words(timed.mask)}"
    if len(timed.mask) > LARGEST_PRINTED:
        return f"{text}."
    return f"{text}:\n\n{test.solved(timed.mask).board.to_text(test.format).rstrip()}"
