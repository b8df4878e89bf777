"""The `auto` format: which reading a file gets, and what it is if none fits."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import IO

from cpmodel.board import Board
from cpmodel.errors import InputError, LineError
from cpmodel.formats.blanks import refuse_blanks_for_zeros
from cpmodel.formats.decoding import chunks
from cpmodel.formats.nested import list_start, read_nested
from cpmodel.formats.scanning import scan
from cpmodel.formats.sizes import read_counted, read_sized, size_on
from cpmodel.formats.tables import TwoReadingsError, read_table, skip_titles

_OTHER_FORMS = {
    rb"[1-8pnbrqkPNBRQK]{1,8}(/[1-8pnbrqkPNBRQK]{1,8}){7}": "this is a chess position in FEN; "
    "give a grid, with . for a usable square, H for a hole, W for a wall and B for a bishop",
    rb"matrix\((data *= *)?\s*c\(": "this is R code; in R, save the matrix with "
    "write.table(m, file, row.names = FALSE, col.names = FALSE)",
    rb'(?m)^\s*{\s*("[^"\n]*"\s*:|})': "a JSON object is no board; give a list of rows",
}


def read_auto(stream: IO[bytes], blocked: str | None, name: str) -> list[Board]:
    rest = chunks(stream)
    head = b"".join(islice(rest, 2))  # A last line without a line feed is a chunk of its own.
    past_the_head = False

    def text(start: int = 0) -> Iterator[bytes]:
        nonlocal past_the_head
        if past_the_head:  # What was read of the rest is gone.
            return
        yield head[start:]
        for chunk in rest:
            past_the_head = True
            yield chunk

    if (start := list_start(head)) is not None:
        return [read_nested(head[:start], text(start), blocked, name)]
    try:
        boards = read_table(scan(text()), blocked, name)
    except TwoReadingsError:
        refuse_blanks_for_zeros(head)
        raise
    except InputError as error:
        if not (boards := _second_reading(text, blocked, name)):
            raise _explained(error, head) from None
    if len(boards) == 1:
        refuse_blanks_for_zeros(head, boards[0])
    return boards


def _second_reading(
    text: Callable[[], Iterator[bytes]], blocked: str | None, name: str
) -> list[Board]:
    """A first line such as `1` or `10` that passed for a row may yet be a size, or a count."""
    with suppress(InputError):
        above, lines = skip_titles(scan(text()))
        boards = read_sized(lines, blocked, name, above=above)
        if len(boards) > 1 or above:
            return boards
    with suppress(InputError):
        boards = read_counted(skip_titles(scan(text()))[1], blocked, name)
        if len(boards) > 1 or boards[0].squares.size > 1:
            return boards
    return []


def _explained(error: InputError, head: bytes) -> InputError:
    for pattern, cause in _OTHER_FORMS.items():
        if match := re.search(pattern, head[:4096]):
            return LineError(1 + head.count(b"\n", 0, match.end()), cause)
    lines = list(islice(scan([head]), 100)) if len(head) < 4096 else []
    sizes = [sized[0] for rows in lines if (sized := size_on(rows)) and not sized[1]]
    if (
        type(error) is LineError
        and 0 < len(sizes) == len(lines)
        and all(rows.others for rows in lines)
        and min(sizes[-1]) > 0
    ):
        return LineError(
            sizes[0].line,
            "this gives a size but no squares; for a board with every square usable, run: "
            "cpmodel generate --family full --size {}x{}".format(*sizes[-1]),
        )
    return error
