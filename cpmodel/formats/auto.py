"""The `auto` format: an array literal, a table or a grid, or else several boards."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import IO

from cpmodel.board import Board
from cpmodel.errors import InputError, LineError
from cpmodel.formats.decoding import chunks
from cpmodel.formats.drawing import LEGEND
from cpmodel.formats.labels import without_labels
from cpmodel.formats.literals import literal_rows, literal_start, require_declared_size
from cpmodel.formats.scanning import scan, scan_line
from cpmodel.formats.sizes import read_counted, read_sized, size_on
from cpmodel.formats.squares import Squares
from cpmodel.formats.tables import TwoReadingsError, read_table, refuse_blanks_for_zeros
from cpmodel.formats.titles import refuse_title_that_may_be_the_size, skip_titles

_ROW_IN_BRACKETS = re.compile(r"\s*[\[{]\s*([01]|true|false)\s*[,;]", re.IGNORECASE)
_DRAWING = (
    "this is a placement as `solve --show` draws it, and not a board; `cpmodel verify` checks one. "
    "In a board, a fixed bishop is B"
)
# What a file may be instead of a board. These only choose the message for a file that is refused.
_OTHER_FORMS = {
    r"[\x01-\x08\x0e-\x1a].*[\x01-\x08\x0e-\x1a]|\udc89PNG": "this is a binary file; "
    "save the board as plain text or CSV",
    r"(?m)^([BF.HW] )*F( [BF.HW])*$": _DRAWING,
    r"[1-8pnbrqkPNBRQK]{1,8}(/[1-8pnbrqkPNBRQK]{1,8}){7}": "this is a chess position in FEN; "
    "give a grid, with . for a usable square, H for a hole, W for a wall and B for a bishop",
    r"matrix\((data *= *)?\s*c\(": "this is R code; in R, save the matrix with "
    "write.table(m, file, row.names = FALSE, col.names = FALSE)",
    r'(?m)^\s*{\s*("[^"\n]*"\s*:|})': "a JSON object is no board; give a list of rows",
}


class _Text:
    """A file's chunks. They can be read again for as long as no reading has gone past `head`."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._rest = chunks(stream)
        # A last line without a line feed is a chunk of its own, so a small file has two.
        self.head = "".join(islice(self._rest, 2))
        self._is_past_the_head = False

    def read(self, start: int = 0) -> Iterator[str]:
        if self._is_past_the_head:
            return
        yield self.head[start:]
        for chunk in self._rest:
            self._is_past_the_head = True
            yield chunk


def read_auto(stream: IO[bytes], blocked: str | None, name: str) -> list[Board]:
    """Every board in a file of any of the forms that docs/formats.md lists."""
    text = _Text(stream)
    if legend := LEGEND.search(text.head, 0, 2**15):  # Its bishops would pass for fixed ones.
        raise LineError(1 + text.head.count("\n", 0, legend.start()), _DRAWING)
    start = literal_start(text.head)
    if start is not None and _holds_only_titles(text.head[:start]):
        return [_read_literal(text, start, blocked, name)]
    try:
        boards = read_table(scan(text.read()), blocked, name)
    except TwoReadingsError:
        refuse_blanks_for_zeros(text.head)
        raise
    except InputError as error:
        boards = _read_several(text, blocked, name) or _read_labelled(text, blocked, name)
        if not boards:
            raise _explained(error, text.head) from None
    if len(boards) == 1:
        refuse_blanks_for_zeros(text.head, boards[0])
    return boards


def _holds_only_titles(text: str) -> bool:
    """Whether `text` has no squares. The declaration of a literal may be on its last line."""
    return all(rows.others and not _ROW_IN_BRACKETS.match(rows.text) for rows in scan([text]))


def _read_literal(text: _Text, start: int, blocked: str | None, name: str) -> Board:
    above = text.head[:start]
    line = 1 + above.count("\n")
    squares = Squares()
    for row in literal_rows(text.read(start), line):
        rows = scan_line(row.line, row.text)
        if rows is None:
            continue
        if rows.others:
            raise rows.not_a_row()
        if rows.compact and row.text[0] not in "\"'":  # The number 10 is not two squares.
            raise LineError(row.line, f"{rows.quoted()} is not a square")
        squares.add(replace(rows, continues=row.continues))
    if not squares.runs:
        raise LineError(line, "the list holds no squares")
    squares.require_equal_rows()

    height, width = squares.shape
    titles = list(scan([above[: above.rfind("\n") + 1]]))
    for size, _ in filter(None, map(size_on, titles)):
        if (size.rows, size.columns) != (height, width):
            raise LineError(line, f"the list is {height}×{width}, but {size}")
    require_declared_size(above, height, width)
    refuse_title_that_may_be_the_size(titles, height, width)
    return squares.board(width, blocked, name)


def _read_several(text: _Text, blocked: str | None, name: str) -> list[Board]:
    """A first line such as `1` or `10` failed as a row, but may be a size or a number of boards."""
    with suppress(InputError):
        above, lines = skip_titles(scan(text.read()))
        boards = read_sized(lines, blocked, name, above=above)
        if len(boards) > 1 or above:
            return boards
    with suppress(InputError):
        _, lines = skip_titles(scan(text.read()))
        boards = read_counted(lines, blocked, name)
        if len(boards) > 1 or boards[0].squares.size > 1:
            return boards
    return []


def _read_labelled(text: _Text, blocked: str | None, name: str) -> list[Board]:
    """A table that failed as it stands may have labels around it, as a chessboard has."""
    bare = without_labels(text.head)
    if not bare or len(list(islice(text.read(), 2))) > 1:  # `head` must hold the whole file.
        return []
    boards = read_table(scan([bare]), blocked, name)
    refuse_blanks_for_zeros(bare, boards[0])
    return boards


def _explained(error: InputError, head: str) -> InputError:
    """A more helpful error than `error`, if the file is something that we recognise."""
    for pattern, cause in _OTHER_FORMS.items():
        if match := re.search(pattern, head[:4096]):
            return LineError(1 + head.count("\n", 0, match.end()), cause)
    if type(error) is not LineError or len(head) >= 4096:
        return error
    lines = list(scan([head]))
    sizes = [size for size, squares in filter(None, map(size_on, lines)) if not squares]
    if len(sizes) < len(lines) or not all(rows.others for rows in lines) or min(sizes[-1]) <= 0:
        return error
    return LineError(
        sizes[0].line,
        "this gives a size but no squares; for a board with every square usable, run: "
        f"cpmodel generate --family full --size {sizes[-1].rows}x{sizes[-1].columns}",
    )
