"""The rows of an array literal, as JSON, Python, NumPy, C, Java, MATLAB or Julia writes it.

The `json` module would need the whole text at once, and an object for each square.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import GRID_SYMBOLS
from cpmodel.formats.decoding import CHUNK, visible_text

_CELL = r"(?:[-+.]{0,2}\d|(?:true|false|nan|null|none)\b)"
# A matrix has one pair of brackets, in which a semicolon or a line end parts the rows.
# Bracketed rows that merely follow each other are no matrix.
_MATRIX = rf"[\[{{]\s*{_CELL}[^\[\]{{}};\n]*[;\n](?![^\[\]]*\][\s,]*\[)"
_IS_MATRIX = re.compile(rf"{_MATRIX}|\[\s*{_CELL}[^\[\]]*\]\W*\Z", re.IGNORECASE)
# This matches what stands before the literal on its line, and looks ahead to its first brackets.
_START = re.compile(
    rf"""^[ \t]*+ (?:
        (\w+\ *=\ *)? ([a-z.]+\()? (?=\[(\s|\#.*\n)*+[\[\]"'])            # x = np.array([[
      | ((?:[\w \t\[\]<>,*&.]|::){{0,200}} (=[\w \[\]<>.]{{0,80}}?\(?)?)?  # int x[2][2] = {{{{
        (?= [\[{{]\s*[\[{{]\s*({_CELL}|["'])
          | {{\s*"[01{re.escape(GRID_SYMBOLS)}\ ]+"\s*[,}}]
          | {_MATRIX} )
      | [^=(\n]{{1,200}} [=(]\ * (?=[\[{{]\s*{_CELL}[^\[\]{{}}]*[\]}}]\W*\Z)  # x = [1, 2, 3]
    )""",
    re.MULTILINE | re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_DECLARED_SIZE = re.compile(r"\[(\d{0,9})\]\[(\d{1,9})\][\s=]*$")
# A # is no comment in a string, which is matched to be kept, or where it is a cell, as #N/A is.
_COMMENT = re.compile(
    r"""(?://|%(?!\d)|\#(?![ .\#]*[,\]]|[A-Z/0]+[!?]|N/A))[^\n]* | /\*.*?(?:\*/|(\Z))
      | ("[^"\n]*"|'[^'\n]*')""",
    re.DOTALL | re.VERBOSE,
)
_AFTER_THE_END = re.compile(r"(,\s*dtype=[\w.]+)?[\s`;)]*")
_TOKEN = re.compile(r"[\[\]]|[^\[\]]+")
_MATRIX_TOKEN = re.compile(r"[\[\];\n]|[^\[\];\n]+")
_STRING = re.compile(r""""[^"\n]*"|'[^'\n]*'|[^\s,]+""")


class RowText(NamedTuple):
    """What stands between the brackets of one row, or a row that is written as a string."""

    line: int
    text: str
    continues: bool = False  # Whether this is a later piece of a very long row.


def literal_start(head: str) -> int | None:
    """Where a literal begins in the first part of a file, or None if there is none."""
    head = head[: 2**16]  # Only titles may come before it.
    match = _START.search(head) if "[" in head or "{" in head else None
    return match.end() if match else None


def require_declared_size(declaration: str, rows: int, columns: int) -> None:
    """Refuse a C array, such as `int b[3][3] =`, that its rows do not fill. C would add zeros."""
    declared = _DECLARED_SIZE.search(_COMMENT.sub("", declaration))
    if not declared:
        return
    size = int(declared[1] or rows), int(declared[2])
    has_room = "char" in declaration and size[1] > columns  # A string ends with a zero byte.
    if size[0] != rows or (size[1] != columns and not has_room):
        cause = f"the list is {rows}×{columns}, but it is declared as {size[0]}×{size[1]}"
        raise LineError(1 + declaration.count("\n"), cause)


def literal_rows(chunks: Iterable[str], line: int) -> Iterator[RowText]:
    """The rows of the literal that starts at the first character of `chunks`, on this line."""
    depth = 0
    is_closed = is_in_row = False
    is_matrix = None
    for chunk in chunks:
        chunk = _without_comments(chunk, line).replace("{", "[").replace("}", "]")
        if is_matrix is None:
            is_matrix = bool(_IS_MATRIX.match(chunk))
        if len(chunk) > CHUNK // 2 and not chunk.strip(" \t\n,;"):
            raise LineError(line, "a long stretch without a square")
        for match in (_MATRIX_TOKEN if is_matrix else _TOKEN).finditer(chunk):
            token = match[0]
            if is_closed:
                _require_nothing_more(token, line)
            elif token == "[":
                depth += 1
                is_in_row = False
                if depth > (1 if is_matrix else 2):
                    raise LineError(line, "the lists are nested too deeply for a list of rows")
            elif token == "]":
                if depth == 2 and not is_in_row:
                    raise LineError(line, "a row is empty")
                depth -= 1
                is_closed = depth == 0
            elif is_matrix and token in ";\n":
                is_in_row = False
            elif depth == 1 and not is_matrix:
                yield from _string_rows(token, line)
            elif token.strip(" \t\n,"):
                text = token.replace("\n", " ").replace("\t", " ").strip()
                if text.startswith(",") and not is_in_row:
                    raise LineError(line, "a row has a comma too many")
                yield RowText(line, text, is_in_row)
                is_in_row = True
            line += token.count("\n")
    if not is_closed:
        raise LineError(line, "the file ends before the list of rows is closed")


def _without_comments(chunk: str, line: int) -> str:
    def line_feeds(comment: re.Match[str]) -> str:
        if comment[2] is not None:
            return comment[2]
        if comment[1] is not None:
            at = line + chunk.count("\n", 0, comment.start())
            raise LineError(at, "this comment is not closed")
        return "\n" * comment[0].count("\n")

    return _COMMENT.sub(line_feeds, chunk) if any(mark in chunk for mark in "/%#") else chunk


def _require_nothing_more(token: str, line: int) -> None:
    text = visible_text(token).strip()
    if not _AFTER_THE_END.fullmatch(text):
        blank_lines = token[: len(token) - len(token.lstrip())].count("\n")
        raise LineError(line + blank_lines, "more text follows the end of the list")


def _string_rows(text: str, line: int) -> Iterator[RowText]:
    position = 0
    for match in _STRING.finditer(text):
        line += text.count("\n", position, match.start())
        position = match.start()
        row = visible_text(match[0]).strip()
        if not row:
            continue
        if row[0] not in "\"'" or row[0] != row[-1] or not row.strip("\"' "):
            raise LineError(line, f"expected a row in brackets or quotes, not {quote(match[0])}")
        yield RowText(line, row)
