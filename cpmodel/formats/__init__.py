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
from cpmodel.formats.opening import open_input

FORMATS: dict[str, Callable[[IO[bytes], str | None, str], list[Board]]] = {
    "auto": read_auto,
    "algospot": read_algospot,
    "boj2570": read_boj2570,
}


def read(path: str | PathLike[str], *, format: str = "auto", blocked: str | None = None) -> Board:
    """Read the one board in a file: a table of 0 and 1, a character grid or an array literal.

    Args:
        path: The file. "book.xlsx#Board" chooses a sheet of a workbook.
        format: "auto" takes tables, grids and array literals. "algospot" and "boj2570" are the
            formats of those two problems.
        blocked: "hole" or "wall": what a table's 0 and a grid's `#`, `*` or `X` mean. A 0 is a hole
            unless this says otherwise.

    Returns:
        A `Board`, named after the file.
    """
    return only_board(read_all(path, format=format, blocked=blocked), fspath(path))


def read_all(
    path: str | PathLike[str], *, format: str = "auto", blocked: str | None = None
) -> list[Board]:
    """Read every board in a file. The arguments are those of `read`.

    Returns:
        A list of boards. If there are several, their names end in `#1`, `#2` and so on.
    """
    with naming(str(path)), open_input(path) as stream:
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
                "(solve, compare, count and read_all take several)"
            )
    return boards[0]
