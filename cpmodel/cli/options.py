"""Options that several commands share, and the reading and writing behind them."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import Any

import click

from cpmodel.board import BLOCKED, Board
from cpmodel.errors import InputError, naming
from cpmodel.formats import FORMATS, boards_in, only_board
from cpmodel.formats.decoding import TextFile, open_text, split_sheet
from cpmodel.formats.rows import Rows, read_rows
from cpmodel.formats.weights import weights_in
from cpmodel.limits import MODEL
from cpmodel.rules import SYMMETRIES, Rules, with_weights
from cpmodel.solvers.engines import ENGINES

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
board_argument = click.argument("path", metavar="[BOARD]", type=PATH, default=STDIN)
memory_limit_option = click.option(
    "--memory-limit",
    type=COUNT,
    metavar="MB",
    help="Stop a run that takes more memory than this, and count it as failed.  [default: 80% of "
    "the free memory, shared between the jobs]",
)
trust_option = click.option(
    "--trust",
    is_flag=True,
    help="Run source files unconfined, so that they can do all that you can.",
)
force_option = click.option(
    "--force", is_flag=True, help="Overwrite an existing file, even if it holds something else."
)


@dataclass(frozen=True)
class Inputs:
    """How the command line says to read boards, and the rules that it gives."""

    format: str
    blocked: str | None
    other_rules: Rules  # All but the weights, which can be read only against a board.
    weights: Path | None

    @property
    def rule_names(self) -> list[str]:
        return self.other_rules.names + (["weights"] if self.weights else [])

    def boards(self, path: Path) -> list[Board]:
        if is_typed(path):
            click.echo("Type or paste the board, then press Ctrl-D.", err=True)
        with opened(path) as file:
            return boards_in(file, self.format, self.blocked, name_of(path))

    def board(self, path: Path, needs_a_model: bool = False) -> Board:
        board = only_board(self.boards(path), name_of(path))
        if needs_a_model:  # This is quick, and reading the weights is not.
            with naming(board.name):
                MODEL.require("the whole model", board)
        return board

    def rules_on(self, board: Board) -> Rules:
        """The rules, with the weights read for this board."""
        if self.weights is None:
            return self.other_rules
        rows = self._weights_file
        with naming(name_of(self.weights)):
            return with_weights(self.other_rules, weights_in(rows, board))

    def is_weights(self, path: Path) -> bool:
        """The file may lie in a folder of boards."""
        if self.weights is None:
            return False
        file, _ = split_sheet(self.weights)
        return os.path.realpath(path) in (os.path.realpath(file), os.path.realpath(self.weights))

    @cached_property
    def _weights_file(self) -> Rows:
        """Every board needs the weights, and standard input can be read only once."""
        assert self.weights
        with opened(self.weights) as file:
            return read_rows(file)


def input_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options for rules and for reading boards, which the command gets as `inputs`."""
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
    @click.option(
        "--format",
        type=click.Choice(list(FORMATS)),
        default="auto",
        help="The format of the board files. auto reads tables of 0 and 1, character grids and "
        "array literals; the others are the formats of two online judges.",
    )
    @click.option(
        "--blocked",
        type=click.Choice(list(BLOCKED)),
        help="Say whether #, * and X are holes, which attacks pass over, or walls, which stop "
        "them. With wall, the zeros of a table are walls too.",
    )
    @wraps(command)
    def with_inputs(format: str, blocked: str | None, weights: Path | None, **given: Any) -> Any:
        rules = Rules(**{name: given.pop(name) for name in ("per_row", "per_column", "symmetry")})
        return command(inputs=Inputs(format, blocked, rules, weights), **given)

    return with_inputs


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
