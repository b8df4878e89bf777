"""Options that several commands share, and the reading and writing behind them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeVar

import click

from cpmodel.board import BLOCKED, Board
from cpmodel.engines import ENGINES
from cpmodel.errors import InputError
from cpmodel.formats import FORMATS, only_board, read_stream
from cpmodel.formats.decoding import naming
from cpmodel.formats.folders import is_run_file

Command = TypeVar("Command", bound=Callable[..., Any])

STDIN = Path("-")
PATH = click.Path(path_type=Path, readable=False)
ENGINE = click.Choice(list(ENGINES))
COUNT = click.IntRange(min=1)


class _Seconds(click.ParamType):  # type: ignore[type-arg]
    name = "seconds"

    def convert(self, value: Any, param: Any, ctx: Any) -> float:
        seconds: float = click.FLOAT.convert(value, param, ctx)
        if not seconds > 0:
            self.fail(f"{value} is not a positive number of seconds", param, ctx)
        return seconds


SECONDS = _Seconds()


def reading_options(command: Command) -> Command:
    command = click.option(
        "--blocked",
        type=click.Choice(list(BLOCKED)),
        help="What #, * and X are. With wall, a table's zeros are walls too.",
    )(command)
    return click.option(
        "--format",
        type=click.Choice(list(FORMATS)),
        default="auto",
        help="How to read boards; auto takes tables, grids and JSON.",
    )(command)


def name_of(path: Path) -> str:
    return "<stdin>" if path == STDIN else str(path)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """A file, or standard input for `-`; errors get its name."""
    with naming(name_of(path)):
        if path != STDIN:
            with path.open("rb") as stream:
                yield stream
        elif sys.stdin is None:
            raise InputError("it is closed")
        else:
            yield sys.stdin.buffer


def is_typed(path: Path) -> bool:
    return path == STDIN and sys.stdin is not None and sys.stdin.isatty()


def read_boards(path: Path, format: str, blocked: str | None) -> list[Board]:
    if is_typed(path):
        click.echo("Type or paste the board, then press Ctrl-D.", err=True)
    with opened(path) as stream:
        return read_stream(stream, format, blocked, name_of(path))


def read_board(path: Path, format: str, blocked: str | None) -> Board:
    return only_board(read_boards(path, format, blocked), name_of(path))


def require_distinct(out: Path | None, *inputs: Path) -> None:
    if out and out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is an input, and will not be overwritten")


def write(path: Path, data: str | bytes) -> None:
    with naming(str(path)):
        if is_run_file(path):
            raise InputError("it holds saved runs, and will not be overwritten")
        path.write_bytes(data.encode() if isinstance(data, str) else data)
