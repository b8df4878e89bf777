"""`cpmodel count`"""

import sys
from pathlib import Path

import click

from cpmodel.cli.options import PATH, STDIN, read_board, reading_options
from cpmodel.cli.terminal import Progress
from cpmodel.errors import naming


@click.command("count")
@click.argument("path", metavar="[BOARD]", type=PATH, default=STDIN)
@click.option("--bishops", metavar="K|max", help="Print only the count for this many bishops.")
@reading_options
def command(path: Path, bishops: str | None, format: str, blocked: str | None) -> None:
    """Count the placements exactly.

    Each line gives a number of bishops, a tab, and the number of ways to place that many. Fixed
    bishops are among them. With no BOARD, standard input is read.
    """
    from cpmodel.solvers.counting import count_placements

    if bishops not in (None, "max") and not (bishops and bishops.isdecimal() and len(bishops) < 19):
        raise click.BadParameter("give a number of bishops, or max", param_hint="--bishops")
    board = read_board(path, format, blocked)
    sys.set_int_max_str_digits(0)
    with Progress("counting"), naming(board.name):
        if bishops is None:
            text = "\n".join(f"{k}\t{ways}" for k, ways in enumerate(count_placements(board)))
        else:
            text = str(count_placements(board, bishops="max" if bishops == "max" else int(bishops)))
    click.echo(text)
