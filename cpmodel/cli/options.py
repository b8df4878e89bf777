"""Options that several commands share, and the reading and writing behind them."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from cpmodel.board import BLOCKED, Board
from cpmodel.errors import InputError, naming
from cpmodel.formats import FORMATS, boards_in, only_board
from cpmodel.formats.decoding import TextFile, open_text, split_sheet
from cpmodel.formats.rows import Rows, read_rows
from cpmodel.rules import SYMMETRIES, Rules
from cpmodel.solvers.engines import ENGINES

Command = TypeVar("Command", bound=Callable[..., Any])

STDIN = Path("-")
PATH = click.Path(path_type=Path, readable=False)
COUNT = click.IntRange(min=1)


class _Seconds(click.ParamType):  # type: ignore[type-arg]
    name = "seconds"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        seconds: float = click.FLOAT.convert(value, param, ctx)
        if not seconds > 0:
            self.fail(f"{value} is not a positive number of seconds", param, ctx)
        return seconds


class _Engine(click.Choice):  # type: ignore[type-arg]
    def convert(self, value: Any, param: Any, ctx: Any) -> str:
        """A name, which CP-SAT's parameters may follow."""
        super().convert(value.partition(":")[0], param, ctx)
        return str(value)


PICTURE_FORMATS = ("svg", "png", "pdf")
SECONDS = _Seconds()
ENGINE = _Engine(list(ENGINES))
ENGINE_HELP = (
    f"The engines are {', '.join(ENGINES)}. "
    "CP-SAT's parameters may follow the name, as in cpsat:random_seed=8."
)
force_option = click.option(
    "--force", is_flag=True, help="Overwrite an existing file, even if it holds something else."
)


@dataclass(frozen=True)
class RuleOptions:
    """The rules as the command line gives them. Reading the weights takes a board."""

    without_weights: Rules
    weights: Path | None

    def __bool__(self) -> bool:
        return bool(self.without_weights or self.weights)

    @property
    def names(self) -> list[str]:
        """As `Rules.names`."""
        return self.without_weights.names + (["weights"] if self.weights else [])

    def is_weights(self, path: Path) -> bool:
        """The file may lie in a folder of boards."""
        if self.weights is None:
            return False
        file, _ = split_sheet(self.weights)
        return os.path.realpath(path) in (os.path.realpath(file), os.path.realpath(self.weights))

    def on(self, board: Board) -> Rules:
        """The rules, with the weights read for this board."""
        if self.weights is None:
            return self.without_weights
        from cpmodel.formats.weights import weights_in

        rows = self._weights_file
        with naming(name_of(self.weights)):
            table: Any = weights_in(rows, board)
        return replace(self.without_weights, weights=table)

    @cached_property
    def _weights_file(self) -> Rows:
        """Every board needs the weights, and standard input can be read only once."""
        assert self.weights
        with opened(self.weights) as file:
            return read_rows(file)


def rule_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Four options, which the command gets as `rules`."""
    most = click.IntRange(min=0)

    @click.option("--per-row", type=most, metavar="K", help="Allow at most K bishops in each row.")
    @click.option(
        "--per-column", type=most, metavar="K", help="Allow at most K bishops in each column."
    )
    @click.option(
        "--symmetry",
        type=click.Choice(SYMMETRIES),
        help="Require the placement to have this symmetry. A mirror swaps left and right.",
    )
    @click.option(
        "--weights",
        type=PATH,
        metavar="FILE",
        help="Read a number for each square from FILE, and maximise the bishops' total in place "
        "of their count.",
    )
    @wraps(command)
    def with_rules(
        per_row: int | None,
        per_column: int | None,
        symmetry: str | None,
        weights: Path | None,
        **others: Any,
    ) -> Any:
        rules = Rules(per_row=per_row, per_column=per_column, symmetry=symmetry)
        return command(rules=RuleOptions(rules, weights), **others)

    return with_rules


def reading_options(command: Command) -> Command:
    command = click.option(
        "--blocked",
        type=click.Choice(list(BLOCKED)),
        help="Say whether #, * and X are holes, which attacks pass over, or walls, which stop "
        "them. With wall, the zeros of a table are walls too.",
    )(command)
    return click.option(
        "--format",
        type=click.Choice(list(FORMATS)),
        default="auto",
        help="The format of the board files. auto reads tables of 0 and 1, character grids and "
        "array literals; the others are the formats of two online judges.",
    )(command)


def name_of(path: Path) -> str:
    return "<stdin>" if path == STDIN else str(path)


@contextmanager
def opened(path: Path) -> Iterator[TextFile]:
    """A file, or standard input for `-`; errors get its name."""
    if path != STDIN:
        with open_text(path) as file:
            yield file
        return
    with naming(name_of(path)):
        if sys.stdin is None:
            raise InputError("it is closed")
        yield TextFile(sys.stdin.buffer)


def is_typed(path: Path) -> bool:
    return path == STDIN and sys.stdin is not None and sys.stdin.isatty()


def read_boards(path: Path, format: str, blocked: str | None) -> list[Board]:
    if is_typed(path):
        click.echo("Type or paste the board, then press Ctrl-D.", err=True)
    with opened(path) as file:
        return boards_in(file, format, blocked, name_of(path))


def read_board(path: Path, format: str, blocked: str | None) -> Board:
    return only_board(read_boards(path, format, blocked), name_of(path))
