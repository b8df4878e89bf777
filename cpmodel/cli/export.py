"""`cpmodel export`"""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from cpmodel.board import Board
from cpmodel.cli.options import PATH, STDIN, read_board, reading_options, require_distinct, write
from cpmodel.cli.terminal import Progress
from cpmodel.formats.decoding import naming
from cpmodel.formats.writing import BOARD_FORMATS, board_text
from cpmodel.sat.export import cpsat_text, lp_text

WRITERS: dict[str, Callable[[Board], str]] = {
    "lp": lp_text,
    "cpsat": cpsat_text,
    **{format: partial(board_text, format=format) for format in BOARD_FORMATS},
}
BY_SUFFIX = {".lp": "lp", ".pbtxt": "cpsat"}


@click.command("export")
@click.argument("path", metavar="[BOARD]", type=PATH, default=STDIN)
@click.option(
    "--to", type=click.Choice(list(WRITERS)), help="Needless if --out ends in .lp or .pbtxt."
)
@click.option("--out", type=PATH, metavar="FILE", help="Write here, not to standard output.")
@reading_options
def command(path: Path, to: str | None, out: Path | None, format: str, blocked: str | None) -> None:
    """Write the model, or the board, in another format.

    The model as lp (CPLEX LP) or cpsat (CP-SAT's text format); the board as boj (a 0/1 table) or
    grid. With no BOARD, standard input is read.
    """
    if not (to := to or BY_SUFFIX.get(out.suffix.lower() if out else "")):
        raise click.UsageError(f"say what to write with --to {'|'.join(WRITERS)}")
    require_distinct(out, path)
    board = read_board(path, format, blocked)
    with Progress("writing"), naming(board.name):
        text = WRITERS[to](board)
    if out:
        write(out, text)
    else:
        click.echo(text, nl=False)
