"""`cpmodel generate`"""

import re
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import click

from cpmodel.board import Board
from cpmodel.board.generators import FAMILIES, family_board, random_board
from cpmodel.cli.options import COUNT, PATH, force_option
from cpmodel.cli.terminal import Progress
from cpmodel.formats.output import write_files
from cpmodel.wording import plural

Size: TypeAlias = int | tuple[int, int]  # A side, or rows and columns.

RECTANGLE = re.compile(r"(?P<rows>\d{1,9})[x×](?P<columns>\d{1,9})")
RANGE = re.compile(r"(?P<first>\d{1,6})(?:-(?P<last>\d{1,6})(?::(?P<step>[1-9]\d{0,5}))?)?")


def _listed(parse: Callable[[str], list[Any]]) -> Callable[..., list[Any]]:
    """The callback of an option that may be repeated, and may list its values with commas."""
    return lambda context, option, values: [
        each for value in values for item in value.split(",") for each in parse(item)
    ]


def _sizes_in(text: str) -> list[Size]:
    """The sizes that "8", "6x9", "4-14" or "10-100:10" stands for."""
    text = text.replace(" ", "")
    if rectangle := RECTANGLE.fullmatch(text):
        return [(int(rectangle["rows"]), int(rectangle["columns"]))]
    sides = RANGE.fullmatch(text)
    if not sides:
        raise click.BadParameter(f"{text!r} is not like 8, 6x9, 4-14 or 10-100:10")
    first = int(sides["first"])
    last = int(sides["last"] or first)
    if last < first:
        raise click.BadParameter(f"{text} runs backwards")
    return list(range(first, last + 1, int(sides["step"] or 1)))


_SHARES = _listed(lambda text: [click.FLOAT(text)])


@click.command("generate")
@click.option(
    "--size",
    "sizes",
    multiple=True,
    callback=_listed(_sizes_in),
    metavar="SIZES",
    help="The sizes to make: a side such as 8, a rectangle such as 6x9, a range such as 4-14"
    " or 10-100:10 (in steps of 10), or a list of those with commas.",
)
@click.option(
    "--usable",
    multiple=True,
    callback=_SHARES,
    metavar="SHARES",
    help="The chance that a square is usable, from 0 to 1, or a list with commas.  "
    "[default: 0.5; with --walls, every square that is not a wall]",
)
@click.option(
    "--walls",
    multiple=True,
    callback=_SHARES,
    metavar="SHARES",
    help="The chance that a square is a wall, from 0 to 1, or a list with commas.",
)
@click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="The random seed of the first board. Further boards count up from it.",
)
@click.option(
    "--boards",
    type=COUNT,
    default=1,
    metavar="N",
    help="Make N boards for each combination of size and shares.",
)
@click.option(
    "--family",
    type=click.Choice(list(FAMILIES)),
    help="Make boards with this regular pattern instead of random ones.",
)
@click.option(
    "--test-set",
    is_flag=True,
    help="Make up to 60 boards for grading programs, as .in files with their answers in .out"
    " files. They go up to 10×10, or to --size.",
)
@click.option(
    "--out",
    type=PATH,
    metavar="DIR",
    help="Save the boards in this folder. Without it, a single board is printed.",
)
@force_option
def command(
    sizes: list[Any],
    usable: list[float],
    walls: list[float],
    seed: int,
    boards: int,
    family: str | None,
    test_set: bool,
    out: Path | None,
    force: bool,
) -> None:
    """Make boards to solve, to compare on or to grade with.

    \b
    Example:
      cpmodel generate --size 4-12 --boards 3 --out boards

    Every size is combined with every share, and the same options always give the same boards. They
    are written as tables of 0 and 1, or as character grids if they have walls.
    """
    if test_set:
        largest, *other_sizes = sizes or [10]
        has_other_options = usable or walls or family or boards > 1 or other_sizes
        if not out or has_other_options or largest not in range(1, 101):
            raise click.UsageError(
                "--test-set takes --out, and only --seed and one --size up to 100"
            )
        from cpmodel.experiments.stress.grading import save_test_set

        saved = save_test_set(largest, seed, out, force)
        click.echo(f"{plural(saved, 'board')} in {out}", err=True)
        return

    if not sizes:
        raise click.UsageError("give --size, or --test-set")
    if family and (usable or walls or seed or boards > 1):
        raise click.UsageError("a family has one board of each size; give only --size and --out")

    # Each board is made only when its turn comes, since one may take 100 MB.
    makers: list[Callable[[], Board]]
    if family:
        makers = [partial(family_board, family, size) for size in sizes]
    else:
        usable_shares: list[float | None] = [*usable] or [None]
        combinations = product(sizes, usable_shares, walls or [0], range(seed, seed + boards))
        makers = [
            partial(random_board, size, usable=usable_share, walls=wall_share, seed=board_seed)
            for size, usable_share, wall_share, board_seed in combinations
        ]

    if out is None and len(makers) > 1:
        raise click.UsageError(f"{len(makers)} boards need a folder: give --out DIR")

    with Progress("generating") as progress:
        for done, make in enumerate(makers):
            progress.update(done=done, total=len(makers))
            board = make()
            text = board.to_text("grid" if board.wall_count else "boj")  # A table has no walls.
            if out is None:
                progress.echo(text.encode(), nl=False)
                return
            out.mkdir(parents=True, exist_ok=True)
            write_files({out / f"{board.name}.txt": text.encode()}, None, force)
    click.echo(f"{plural(len(makers), 'board')} in {out}", err=True)
