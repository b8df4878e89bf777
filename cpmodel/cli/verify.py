"""`cpmodel verify`"""

from pathlib import Path

import click

from cpmodel.cli.exits import CHECK_FAILED, DONE, UNPROVEN
from cpmodel.cli.options import PATH, SECONDS, STDIN, Inputs, input_options, name_of, opened
from cpmodel.cli.terminal import Progress
from cpmodel.errors import LineError, naming


@click.command("verify")
@click.argument("board_path", metavar="BOARD", type=PATH)
@click.argument("result_path", metavar="RESULT", type=PATH)
@click.option(
    "--one-based",
    is_flag=True,
    help="Count the rows and columns in a list of pairs from 1, not from 0.",
)
@click.option(
    "--time-limit", type=SECONDS, help="Give up proving the maximum after this long, and exit 3."
)
@input_options
def command(
    board_path: Path, result_path: Path, one_based: bool, time_limit: float | None, inputs: Inputs
) -> int:
    """Check that a placement is legal, and that none is better.

    \b
    Example:
      cpmodel generate --family full --size 8 --out boards
      cpmodel solve boards/full-8.txt --json | cpmodel verify boards/full-8.txt -

    RESULT is a file with a row and a column for each bishop, the output of solve --json or
    solve --show, or an LP solver's solution to an exported model. Either file may be -, for
    standard input. A JSON result is judged under the rules that it records, unless you give others.
    The exit code is 1 if the placement is illegal or not the best, or if it makes a false claim.
    """
    from cpmodel.formats.claim_files import read_claim
    from cpmodel.solvers.verification import judge_claim, verify

    if board_path == result_path == STDIN:
        raise click.UsageError("only one of BOARD and RESULT can be standard input")
    board = inputs.board(board_path)
    chosen = inputs.rules_on(board) or None
    with opened(result_path) as file:
        claim = read_claim(file, board)
    if one_based and claim.from_zero:
        raise click.UsageError("only a list of pairs can count from 1; leave out --one-based")
    with Progress("verifying"), naming(name_of(result_path)):
        verdict = judge_claim(board, claim, chosen, one_based, time_limit)
        if claim.may_start_with_header and not verdict.legal:
            without_it = claim._replace(placement=claim.placement[1:])
            if judge_claim(board, without_it, chosen, one_based, time_limit).legal:
                raise LineError(
                    1,
                    "two readings fit: 0,1 is a bishop, and the placement is illegal; or it is "
                    "pandas' header, over a legal placement. If it is a header, save with "
                    "header=False",
                )
    click.echo(verdict)
    if claim.may_start_with_header:
        click.echo(
            "note: the first line, 0,1, was read as a bishop, but it may be a header; "
            "in pandas, save with header=False",
            err=True,
        )
    may_count_from_one = not (verdict.legal or claim.from_zero or one_based)
    if may_count_from_one and verify(board, claim.placement, one_based=True).legal:
        click.echo("hint: it is legal if rows and columns count from 1: --one-based", err=True)
    if verdict.faults:
        return CHECK_FAILED
    return UNPROVEN if verdict.maximum is None else DONE
