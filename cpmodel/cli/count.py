"""`cpmodel count`"""

import sys
from pathlib import Path
from typing import Literal

import click

from cpmodel.cli.options import PATH, STDIN, read_board, reading_options
from cpmodel.cli.terminal import Progress
from cpmodel.errors import naming


def _parse_bishops(text: str | None) -> int | Literal["max"] | None:
    if text is None:
        return None
    if text == "max":
        return "max"
    if not text.isdecimal() or len(text) > 18:
        raise click.BadParameter("give a number of bishops, or max", param_hint="--bishops")
    return int(text)


@click.command("count")
@click.argument("path", metavar="[BOARD]", type=PATH, default=STDIN)
@click.option(
    "--bishops",
    metavar="K|max",
    help="Print only the number of ways to place K bishops, or the most that fit. This works"
    " on far larger boards.",
)
@reading_options
def command(path: Path, bishops: str | None, format: str, blocked: str | None) -> None:
    """Count the ways to place each number of bishops.

    \b
    Example:
      cpmodel generate --size 8 | cpmodel count --bishops max

    Each line has a number of bishops, fixed ones included, then a tab, and then the exact number of
    ways to place that many. Without a BOARD, it is read from standard input.
    """
    from cpmodel.solvers.counting import count_placements

    wanted = _parse_bishops(bishops)
    board = read_board(path, format, blocked)
    sys.set_int_max_str_digits(0)  # By default, Python prints no number of over 4,300 digits.
    with Progress("counting"), naming(board.name):
        if wanted is None:
            counts = count_placements(board)
            text = "\n".join(f"{size}\t{ways}" for size, ways in enumerate(counts))
        else:
            text = str(count_placements(board, bishops=wanted))
    click.echo(text)
