"""`cpmodel count`"""

import sys
from functools import partial
from pathlib import Path

import click

from cpmodel.cli.options import Inputs, board_argument, input_options, name_of
from cpmodel.cli.terminal import Progress
from cpmodel.errors import InputError, naming, printable


def _parse_bishops(text: str | None) -> int | str | None:
    if text is None or text in ("max", "rows"):
        return text
    if not text.isdecimal() or len(text) > 18:
        raise click.BadParameter("give a number of bishops, max or rows", param_hint="--bishops")
    return int(text)


@click.command("count")
@board_argument
@click.option(
    "--bishops",
    metavar="K|max|rows",
    help="Print only the number of ways to place K bishops, the most that fit, or as many as the "
    "board has rows. This works on far larger boards, and on a file of several.",
)
@input_options
def command(path: Path, bishops: str | None, inputs: Inputs) -> None:
    """Count the ways to place each number of bishops.

    \b
    Examples, of which the second counts the solutions to eight queens:
      cpmodel generate --size 8 | cpmodel count --bishops max
      cpmodel generate --size 8 --family full | cpmodel count --per-row 1 --per-column 1

    Each line has a number of bishops, fixed ones included, then a tab, and then the exact number of
    ways to place that many. Without a BOARD, it is read from standard input. Every rule but
    --weights is taken.
    """
    from cpmodel.solvers.counting import count_watched
    from cpmodel.solvers.rule_counting import NO_WEIGHTS

    wanted = _parse_bishops(bishops)
    if inputs.weights:
        raise InputError(NO_WEIGHTS)
    boards = inputs.boards(path)
    if len(boards) > 1 and wanted is None:
        raise InputError(f"{name_of(path)}: holds {len(boards)} boards, which needs --bishops")
    sys.set_int_max_str_digits(0)  # By default, Python prints no number of over 4,300 digits.
    with Progress("counting") as progress:
        for board in boards:
            size = board.shape[0] if wanted == "rows" else wanted
            show = partial(progress.update, f"counting {printable(board.name)}")
            with naming(board.name):
                counts = count_watched(board, size, inputs.other_rules, show)
            if isinstance(counts, list):
                progress.echo("\n".join(f"{k}\t{ways}" for k, ways in enumerate(counts)))
            else:
                progress.echo(str(counts))
