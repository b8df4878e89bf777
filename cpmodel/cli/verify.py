"""`cpmodel verify`"""

from pathlib import Path

import click

from cpmodel.cli.exits import CHECK_FAILED, DONE
from cpmodel.cli.options import PATH, STDIN, name_of, opened, read_board, reading_options
from cpmodel.cli.terminal import Progress
from cpmodel.formats.decoding import naming
from cpmodel.formats.placements import read_claim
from cpmodel.verification import verify


@click.command("verify")
@click.argument("board_path", metavar="BOARD", type=PATH)
@click.argument("result_path", metavar="RESULT", type=PATH)
@click.option("--one-based", is_flag=True, help="Rows and columns in a list of pairs count from 1.")
@reading_options
def command(
    board_path: Path, result_path: Path, one_based: bool, format: str, blocked: str | None
) -> int:
    """Check that a placement is legal and maximum.

    RESULT is the output of solve --json, or a list of ROW COLUMN pairs. Either file may be -,
    for standard input. Nothing in RESULT is trusted.
    """
    if board_path == result_path == STDIN:
        raise click.UsageError("only one of BOARD and RESULT can be standard input")
    board = read_board(board_path, format, blocked)
    with opened(result_path) as stream:
        claim = read_claim(stream, board)
    if one_based and claim.ours:
        raise click.UsageError("a JSON result counts from 0; leave out --one-based")
    with Progress("verifying"), naming(name_of(result_path)):
        verdict = verify(
            board,
            claim.placement,
            count=claim.count,
            bound=claim.bound,
            cover=claim.cover,
            one_based=one_based,
        )
    click.echo(verdict)
    may_count_from_one = not (verdict.legal or claim.ours or one_based)
    if may_count_from_one and verify(board, claim.placement, one_based=True).legal:
        click.echo("hint: it is legal if rows and columns count from 1: --one-based", err=True)
    return DONE if verdict else CHECK_FAILED
