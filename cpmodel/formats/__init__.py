"""Reading and writing files.

Boards and weights are read in the same three steps. rows.py turns a file into rows of cells,
layout.py lists the ways in which those could hold a table, and values.py converts the cells.
board_tables.py and weights.py take a file through those steps.
"""

from collections.abc import Callable
from io import BytesIO
from os import PathLike, fspath
from pathlib import Path

from cpmodel.board import BLOCKED, Board
from cpmodel.errors import InputError, naming, require_choice
from cpmodel.formats.board_tables import read_boards
from cpmodel.formats.decoding import TextFile, open_text
from cpmodel.formats.judges import read_algospot, read_boj2570
from cpmodel.formats.rows import Rows, read_rows

FORMATS: dict[str, Callable[[Rows, str | None, str], list[Board]]] = {
    "auto": read_boards,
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
    with open_text(path) as file:
        return boards_in(file, format, blocked, str(Path(path)))


def parse(text: str | bytes, *, format: str, blocked: str | None, name: str) -> Board:
    data = text.encode(errors="replace") if isinstance(text, str) else text
    with naming(name):
        boards = boards_in(TextFile(BytesIO(data)), format, blocked, name)
    return only_board(boards, name)


def boards_in(file: TextFile, format: str, blocked: str | None, name: str) -> list[Board]:
    require_choice("format", format, FORMATS)
    if blocked is not None:
        require_choice("kind of blocked square", blocked, BLOCKED)
    return FORMATS[format](read_rows(file), blocked, name)


def only_board(boards: list[Board], name: str) -> Board:
    if len(boards) > 1:
        with naming(name):
            raise InputError(
                f"holds {len(boards)} boards where one is needed "
                "(solve, compare, count and read_all take several)"
            )
    return boards[0]
