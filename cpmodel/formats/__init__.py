"""Files to boards: bytes, then chunks of text, then rows of symbols, then a board."""

from collections.abc import Callable
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path
from typing import IO

from cpmodel.board import BLOCKED, Board
from cpmodel.errors import InputError, naming, require_choice
from cpmodel.formats.auto import read_auto
from cpmodel.formats.judges import read_algospot, read_boj2570

FORMATS: dict[str, Callable[[IO[bytes], str | None, str], list[Board]]] = {
    "auto": read_auto,
    "algospot": read_algospot,
    "boj2570": read_boj2570,
}


def read(path: str | PathLike[str], *, format: str = "auto", blocked: str | None = None) -> Board:
    """The board in a file. docs/formats.md lists the formats.

    `blocked`, "hole" or "wall", says what a table's 0 and a judge's `#`, `*` or `X` mean.
    """
    return only_board(read_all(path, format=format, blocked=blocked), fspath(path))


def read_all(
    path: str | PathLike[str], *, format: str = "auto", blocked: str | None = None
) -> list[Board]:
    """Every board in a file. Where there are several, `#1`, `#2` and so on end their names."""
    with naming(str(path)), Path(path).open("rb") as stream:
        return read_stream(stream, format, blocked, str(Path(path)))


def parse(text: str | bytes, *, format: str, blocked: str | None, name: str) -> Board:
    # A string is whole, so the final line feed that tells a file was not cut short is implied.
    data = text.encode(errors="replace") + b"\n" if isinstance(text, str) else text
    with naming(name):
        boards = read_stream(BytesIO(data), format, blocked, name)
    return only_board(boards, name)


def read_stream(stream: IO[bytes], format: str, blocked: str | None, name: str) -> list[Board]:
    require_choice("format", format, FORMATS)
    if blocked is not None:
        require_choice("kind of blocked square", blocked, BLOCKED)
    return FORMATS[format](stream, blocked, name)


def only_board(boards: list[Board], name: str) -> Board:
    if len(boards) > 1:
        with naming(name):
            raise InputError(
                f"holds {len(boards)} boards where one is needed "
                "(solve, compare and read_all take several)"
            )
    return boards[0]
