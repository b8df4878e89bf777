"""A JSON list of rows, or the same as Python or NumPy prints it.

The `json` module would need the whole text at once, and an object for each of its squares.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cpmodel.board import Board
from cpmodel.errors import quote
from cpmodel.formats.decoding import LineError, visible_text
from cpmodel.formats.scanning import Rows, scan, scan_line
from cpmodel.formats.squares import Squares

_START = re.compile(rb"""^[ \t]*\[\s*[\[\]"']""", re.MULTILINE)
_FLAT = bytes.maketrans(b"\n\t", b"  ")
_TOKEN = re.compile(rb"""[\[\]]|[^\[\]]+""")
_STRING = re.compile(rb""""[^"\n]*"|'[^'\n]*'|[^\s,]+""")


def list_start(head: bytes) -> int | None:
    """Where the list begins in a file's first chunk, if only titles come before it."""
    match = _START.search(head) if b"[" in head else None
    if match and all(rows.others for rows in scan([head[: match.start()]])):
        return match.start()
    return None


def read_nested(chunks: Iterable[bytes], line: int, blocked: str | None, name: str) -> Board:
    squares = Squares()
    for rows in _rows(chunks, line):
        if rows.others:
            raise rows.stray()
        squares.add(rows)
    if not squares.runs:
        raise LineError(line, "the list holds no squares")
    squares.require_equal_rows()
    return squares.board(squares.runs[0].width, blocked, name)


def _rows(chunks: Iterable[bytes], line: int) -> Iterator[Rows]:
    depth, closed, row_begun = 0, False, False
    for chunk in chunks:
        if chunk.isspace() and len(chunk) > 2**19:
            raise LineError(line, "a long stretch of nothing but white space")
        for match in _TOKEN.finditer(chunk):
            token = match[0]
            if closed and (text := visible_text(token).strip(" \t\n`;")):
                blank_lines = token[: len(token) - len(token.lstrip())].count(b"\n")
                raise LineError(line + blank_lines, f"{quote(text)} follows a complete board")
            if token == b"[":
                depth, row_begun = depth + 1, False
                if depth > 2:
                    raise LineError(line, "the lists are nested too deeply for a list of rows")
            elif token == b"]":
                if depth == 2 and not row_begun:
                    raise LineError(line, "a row is empty")
                depth, closed = depth - 1, depth == 1
            elif depth == 1:
                yield from _string_rows(token, line)
            elif depth == 2 and (rows := scan_line(line, token.translate(_FLAT).strip())):
                if rows.indent > row_begun:
                    raise LineError(line, "a row has a comma too many")
                if rows.compact and rows.text[0] not in "\"'":  # The number 10 is not two squares.
                    raise LineError(line, f"{quote(rows.text)} is not a square")
                yield replace(rows, continues=row_begun)
                row_begun = True
            line += token.count(b"\n")
    if not closed:
        raise LineError(line, "the file ends before the list of rows is closed")


def _string_rows(text: bytes, line: int) -> Iterator[Rows]:
    """Rows written as strings, such as "..H.."."""
    position = 0
    for match in _STRING.finditer(text):
        line += text.count(b"\n", position, match.start())
        position = match.start()
        if not (shown := visible_text(match[0]).strip()):
            continue
        rows = scan_line(line, match[0])
        if rows is None or shown[0] not in "\"'" or shown[0] != shown[-1]:
            raise LineError(line, f"expected a row in brackets or quotes, not {quote(shown)}")
        yield rows
