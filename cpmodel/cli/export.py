"""`cpmodel export`"""

from pathlib import Path

import click

from cpmodel.cli.options import PATH, Inputs, board_argument, force_option, input_options
from cpmodel.cli.terminal import Progress
from cpmodel.errors import naming
from cpmodel.formats.output import require_not_an_input, write_files
from cpmodel.formats.writing import BOARD_FORMATS, MODEL_FORMATS

FORMATS = [*MODEL_FORMATS.values(), *BOARD_FORMATS]


@click.command("export")
@board_argument
@click.option(
    "--to",
    type=click.Choice(FORMATS),
    help="The format to write. You can leave this out if --out ends in .lp or .pbtxt.",
)
@click.option("--out", type=PATH, metavar="FILE", help="Write to FILE instead of standard output.")
@force_option
@input_options
def command(path: Path, to: str | None, out: Path | None, force: bool, inputs: Inputs) -> None:
    """Write the model or the board in another format.

    \b
    Example:
      cpmodel generate --size 8 | cpmodel export --to lp

    The formats lp (CPLEX LP) and cpsat (CP-SAT's text format) hold the model, with any rules. The
    formats boj (a table of 0 and 1), grid, boj2570 and algospot hold the board. Without a BOARD, it
    is read from standard input.
    """
    if out and not to:
        to = MODEL_FORMATS.get(out.suffix.lower())
    if not to:
        raise click.UsageError(f"say what to write with --to {'|'.join(FORMATS)}")
    if inputs.rule_names and to in BOARD_FORMATS:
        raise click.UsageError("a board file cannot hold rules; use --to lp or --to cpsat")
    require_not_an_input(out, path, inputs.weights)
    board = inputs.board(path, needs_a_model=to not in BOARD_FORMATS)
    chosen = inputs.rules_on(board)
    with Progress("writing"), naming(board.name):
        if to in BOARD_FORMATS:
            text = board.to_text(to)
        else:
            from cpmodel.cpsat.editable.bishop_model import exported_text

            text = exported_text(board, chosen, to)
    if out:
        suffix = {name: suffix for suffix, name in MODEL_FORMATS.items()}.get(to)
        write_files({out: text.encode()}, suffix, force)
    else:
        click.echo(text, nl=False)
