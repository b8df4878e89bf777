"""A list of rows as JSON, Python, NumPy, C or Java writes it, or a matrix as MATLAB does.

The `json` module would need the whole text at once, and an object for each of its squares.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from cpmodel.board import Board
from cpmodel.errors import LineError, quote
from cpmodel.formats.decoding import CHUNK, visible_text
from cpmodel.formats.scanning import Rows, scan, scan_line
from cpmodel.formats.sizes import size_on
from cpmodel.formats.squares import Squares
from cpmodel.formats.titles import refuse_broken_promise

_CELL = rb"(?:[01]\b|true\b|false\b)"
# One pair of brackets, in which a semicolon or a line end parts the rows.
_MATRIX = re.compile(rb"(?i)[\[{]\s*%s[^\[\]{};\n]*[;\n](?![^\[\]]*\][\s,]*\[)" % _CELL)
_START = re.compile(
    rb"""(?mix) ^[ \t]* (?:
        (\w+\ *=\ *)? ([a-z.]+\()? (?=\[\s*[\[\]"'])
      | ((?:[\w \t\[\]<>,*&.]|::){0,200} (=[\w \[\]<>.]{0,80}?\(?)?)?  # A declaration.
        (?= [\[{]\s*[\[{]\s*(%s|["']) | {\s*"[01.HWB\#*X\ ]+"\s*[,}] | %s)
    )"""
    % (_CELL, _MATRIX.pattern.removeprefix(b"(?i)"))
)
_ROW = re.compile(rf"(?i)\s*[\[{{]\s*{_CELL.decode()}\s*[,;]")
_DECLARED = re.compile(rb"\[(\d{0,9})\]\[(\d{1,9})\][\s=]*$")
_COMMENT = re.compile(rb"//[^\n]*|%[^\n]*|/\*[^\n]*?\*/")
_BRACES = bytes.maketrans(b"{}", b"[]")
_END = re.compile(r"(,\s*dtype=[\w.]+)?[\s`;)]*")
_FLAT = bytes.maketrans(b"\n\t", b"  ")
_TOKEN = re.compile(rb"[\[\]]|[^\[\]]+")
_MATRIX_TOKEN = re.compile(rb"[\[\];\n]|[^\[\];\n]+")
_STRING = re.compile(rb""""[^"\n]*"|'[^'\n]*'|[^\s,]+""")


def list_start(head: bytes) -> int | None:
    """Where the list begins in a file's first chunk, if only titles come before it."""
    match = _START.search(head) if b"[" in head or b"{" in head else None
    if match and all(
        rows.others and not _ROW.match(rows.text) for rows in scan([head[: match.start()]])
    ):
        return match.end()
    return None


def read_nested(above: bytes, chunks: Iterable[bytes], blocked: str | None, name: str) -> Board:
    line = 1 + above.count(b"\n")
    squares = Squares()
    for rows in _rows(chunks, line):
        if rows.others:
            raise rows.stray()
        squares.add(rows)
    if not squares.runs:
        raise LineError(line, "the list holds no squares")
    squares.require_equal_rows()
    shape = squares.lines, squares.runs[0].width
    titles = list(scan([above[: above.rfind(b"\n") + 1]]))
    for title in titles:
        if (sized := size_on(title)) and sized[0][:2] != shape:
            raise LineError(line, "the list is {}×{}, but {}".format(*shape, sized[0]))
    declared = _DECLARED.search(_COMMENT.sub(b"", above))
    size = (int(declared[1] or shape[0]), int(declared[2])) if declared else shape
    has_room = b"char" in above and size[1] > shape[1]  # For the zero that ends a string.
    if size[0] != shape[0] or (size[1] != shape[1] and not has_room):
        raise LineError(
            line, "the list is {}×{}, but it is declared as {}×{}".format(*shape, *size)
        )
    refuse_broken_promise(titles, *shape)
    return squares.board(squares.runs[0].width, blocked, name)


def _rows(chunks: Iterable[bytes], line: int) -> Iterator[Rows]:
    depth, closed, row_begun = 0, False, False
    is_matrix = None
    for chunk in chunks:
        chunk = (_COMMENT.sub(b"", chunk) if b"/" in chunk or b"%" in chunk else chunk).translate(
            _BRACES
        )
        is_matrix = bool(_MATRIX.match(chunk)) if is_matrix is None else is_matrix
        if len(chunk) > CHUNK // 2 and not chunk.translate(None, b" \t\n,;"):
            raise LineError(line, "a long stretch without a square")
        for match in (_MATRIX_TOKEN if is_matrix else _TOKEN).finditer(chunk):
            token = match[0]
            if closed and not _END.fullmatch(text := visible_text(token).strip()):
                blank_lines = token[: len(token) - len(token.lstrip())].count(b"\n")
                raise LineError(line + blank_lines, f"{quote(text)} follows a complete board")
            if token == b"[":
                depth, row_begun = depth + 1, False
                if depth > 2 - is_matrix:
                    raise LineError(line, "the lists are nested too deeply for a list of rows")
            elif token == b"]":
                if depth == 2 and not row_begun:
                    raise LineError(line, "a row is empty")
                depth, closed = depth - 1, depth == 1
            elif is_matrix and token in b";\n":
                row_begun = False
            elif depth == 1 and not is_matrix:
                yield from _string_rows(token, line)
            elif depth and (rows := scan_line(line, token.translate(_FLAT).strip())):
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
