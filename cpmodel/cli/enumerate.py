"""`cpmodel enumerate`"""

import json
from pathlib import Path

import click

from cpmodel.cli.exits import DONE, UNPROVEN
from cpmodel.cli.options import COUNT, SECONDS, Inputs, board_argument, input_options
from cpmodel.cli.terminal import Progress
from cpmodel.errors import naming, printable
from cpmodel.wording import plural


@click.command("enumerate")
@board_argument
@click.option("--limit", type=COUNT, metavar="N", help="Stop after N placements.")
@click.option(
    "--time-limit",
    type=SECONDS,
    help="Stop after this long. The exit code is then 3, because the list is incomplete.",
)
@input_options
def command(path: Path, limit: int | None, time_limit: float | None, inputs: Inputs) -> int:
    """List every best placement.

    \b
    Example:
      cpmodel generate --size 8 | cpmodel enumerate --limit 3

    Each line is one placement, as a JSON list of [row, column] pairs that count from 0. Without a
    BOARD, it is read from standard input.
    """
    from cpmodel.cpsat.editable.bishop_model import BishopModel

    board = inputs.board(path, needs_a_model=True)
    chosen = inputs.rules_on(board)
    found = 0
    with Progress("searching") as progress:
        with naming(board.name):
            model = BishopModel(board, rules=chosen)
            placements = model.placements(limit=limit, time_limit=time_limit)
        try:
            for found, placement in enumerate(placements, 1):
                progress.echo(json.dumps(placement))
                progress.update(plural(found, "placement"))
        except TimeoutError as error:
            progress.echo(f"{printable(board.name)}: {error}", err=True)
            return UNPROVEN
    ending = "that is all of them"
    if found == limit:
        ending = "stopped at the limit; there may be more"
    click.echo(f"{plural(found, 'placement')}: {ending}", err=True)
    return DONE
