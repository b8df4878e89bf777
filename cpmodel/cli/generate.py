"""`cpmodel generate`"""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click

from cpmodel.board import Board
from cpmodel.board.generators import FAMILIES, family_board, random_board
from cpmodel.board.wording import plural
from cpmodel.cli.options import COUNT, PATH
from cpmodel.cli.terminal import Progress
from cpmodel.errors import InputError
from cpmodel.experiments.cases import case_texts
from cpmodel.formats.output import write_new_files


def _sizes(context: Any, option: Any, values: tuple[str, ...]) -> list[int | tuple[int, int]]:
    sizes: list[int | tuple[int, int]] = []
    for item in (item for value in values for item in value.replace(" ", "").split(",")):
        if match := re.fullmatch(r"(\d{1,9})[x×](\d{1,9})", item):
            sizes.append((int(match[1]), int(match[2])))
        elif match := re.fullmatch(r"(\d{1,6})(?:-(\d{1,6})(?::([1-9]\d{0,5}))?)?", item):
            first, last = int(match[1]), int(match[2] or match[1])
            if last < first:
                raise click.BadParameter(f"{item} runs backwards")
            sizes += range(first, last + 1, int(match[3] or 1))
        else:
            raise click.BadParameter(f"{item!r} is not like 8, 6x9, 4-14 or 10-100:10")
    return sizes


def _shares(context: Any, option: Any, values: tuple[str, ...]) -> list[float]:
    return [click.FLOAT(item, option, context) for value in values for item in value.split(",")]


@click.command("generate")
@click.option(
    "--size",
    "sizes",
    multiple=True,
    callback=_sizes,
    metavar="SIZES",
    help="Such as 8, 6x9, 4-14, 10-100:10 (in steps of 10), or a list with commas.",
)
@click.option(
    "--usable",
    multiple=True,
    callback=_shares,
    metavar="SHARES",
    help="The share of usable squares, or a list.  [default: 0.5, or with --walls all the rest]",
)
@click.option(
    "--walls",
    multiple=True,
    callback=_shares,
    metavar="SHARES",
    help="The share of walls, or a list.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The first seed.")
@click.option("--boards", type=COUNT, default=1, metavar="N", help="Boards (seeds) of each kind.")
@click.option(
    "--family", type=click.Choice(list(FAMILIES)), help="A named family, not random boards."
)
@click.option(
    "--test-set",
    is_flag=True,
    help="Up to 60 boards to grade with, as .in and .out; --size is the largest.",
)
@click.option(
    "--out", type=PATH, metavar="DIR", help="The folder; without it, one board is printed."
)
def command(
    sizes: list[Any],
    usable: list[float],
    walls: list[float],
    seed: int,
    boards: int,
    family: str | None,
    test_set: bool,
    out: Path | None,
) -> None:
    """Make seeded random boards, a family, or a test set.

    Every size is combined with every share. Boards are BOJ tables, or grids if they have walls.
    """
    if test_set:
        largest, *others = sizes or [10]
        if (
            not out
            or usable
            or walls
            or family
            or boards > 1
            or others
            or largest not in range(1, 101)
        ):
            raise click.UsageError(
                "--test-set takes --out, and only --seed and one --size up to 100"
            )
        return _write_test_set(largest, seed, out)
    if not sizes:
        raise click.UsageError("give --size, or --test-set")
    makers: list[Callable[[], Board]]
    if family and (usable or walls or seed or boards > 1):
        raise click.UsageError("a family has one board of each size; give only --size and --out")
    if family:
        makers = [partial(family_board, family, size) for size in sizes]
    else:
        shares: list[float | None] = [*usable] or [None]
        makers = [
            partial(random_board, size, usable=share, walls=wall, seed=seed + turn)
            for size, share, wall, turn in product(sizes, shares, walls or [0], range(boards))
        ]
    if out is None:
        if len(makers) > 1:
            raise click.UsageError(f"{len(makers)} boards need a folder: give --out DIR")
        click.echo(_text(makers[0]()), nl=False)
        return
    with Progress("generating") as progress:
        for done, make in enumerate(makers):
            progress.update(done=done, total=len(makers))
            board = make()
            write_new_files({out / f"{board.name}.txt": _text(board)})
    click.echo(f"{plural(len(makers), 'board')} in {out}", err=True)


def _write_test_set(size: int, seed: int, out: Path) -> None:
    from cpmodel.experiments.grading import grading_set

    with Progress("choosing boards"):
        results = grading_set(size, seed)
    texts = {
        out / (result.board.name + end): text
        for result in results
        for end, text in case_texts(result, "boj").items()
    }
    if stray := next((path for path in out.glob("[0-9][0-9]-*.in") if path not in texts), None):
        raise InputError(f"{stray} is of another test set; give another folder")
    write_new_files(texts)
    click.echo(f"{plural(len(results), 'board')} in {out}", err=True)


def _text(board: Board) -> bytes:
    return board.to_text("grid" if board.wall_count else "boj").encode()
