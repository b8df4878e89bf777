"""`cpmodel generate`"""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import click

from cpmodel.board import Board
from cpmodel.cli.options import COUNT, PATH, write
from cpmodel.cli.terminal import Progress
from cpmodel.errors import InputError, plural
from cpmodel.generators import FAMILIES, family_board, random_board


def _sizes(context: Any, option: Any, values: tuple[str, ...]) -> list[int | tuple[int, int]]:
    sizes: list[int | tuple[int, int]] = []
    for item in ",".join(values).replace(" ", "").split(","):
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
    required=True,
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
    "--out", type=PATH, metavar="DIR", help="The folder; without it, one board is printed."
)
def command(
    sizes: list[Any],
    usable: list[float],
    walls: list[float],
    seed: int,
    boards: int,
    family: str | None,
    out: Path | None,
) -> None:
    """Make seeded random boards, or those of a named family.

    Every size is combined with every share. Boards are BOJ tables, or grids if they have walls.
    """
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
            out.mkdir(parents=True, exist_ok=True)
            path, text = out / f"{board.name}.txt", _text(board)
            # The start of this very board is what an interrupted run leaves.
            if path.exists() and not text.startswith(path.read_bytes()):
                raise InputError(f"{path} holds something else, and will not be overwritten")
            write(path, text)
    click.echo(f"{plural(len(makers), 'board')} in {out}", err=True)


def _text(board: Board) -> bytes:
    return board.to_text("grid" if board.wall_count else "boj").encode()
