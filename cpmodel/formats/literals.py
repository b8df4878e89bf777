"""The rows of an array literal, as JSON, Python, NumPy, C, Java, MATLAB or Julia writes it."""

import re
from collections.abc import Iterator

from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import Row, split_at

_VALUE = r"(?:[-+.]{0,2}\d[\w.+-]*+|true|false|nan|null|none)"
_STRING = r"""(?:"[^"\n]*"|'[^'\n]*')"""
# A literal's first bracket is followed by another, by a string, or by two values. So neither
# `int b[3][3]` nor the title "[BOJ 1799]" starts one.
LITERAL_START = re.compile(
    rf"[\[{{](?:\s|(?:#|//|%).*\n)*+(?:[\[{{]|{_STRING}\s*[,\]}}]|{_VALUE}[\s,;]+{_VALUE})",
    re.IGNORECASE,
)
_DECLARED_SIZE = re.compile(r"\[(\d{0,9})\]\[(\d{1,9})\][\s=]*$")
# A # is no comment in a string, which is matched to be kept, or where it is a cell, as #N/A is.
_COMMENT = re.compile(
    rf"(?://|%(?!\d)|#(?![ .#]*[,\]]|[A-Z/0]+[!?]|N/A))[^\n]*|/\*.*?(?:\*/|(\Z))|({_STRING})",
    re.DOTALL,
)
_BRACKETED_ROW = re.compile(r"[\s,]*+\[([^\[\]]*+)\]")
_STRING_ROW = re.compile(rf"[\s,]*+({_STRING})")
_BEFORE_THE_START = re.compile(r"[\w\s\[\]<>,:&]*|[\w\s.]*(array|matrix|tensor|DataFrame)\(\s*")
_AFTER_THE_END = re.compile(r"[\s,]*(dtype=[\w.]+)?[\s`;)]*")


def literal_rows(text: str, start: int) -> list[Row]:
    """The rows of the literal that begins at `start`."""
    line = 1 + text.count("\n", 0, start)
    before = text[text.rfind("\n", 0, start) + 1 : start].rpartition("=")[2]
    if not _BEFORE_THE_START.fullmatch(before):
        raise LineError(
            line, f"{quote(before.strip())} would change the list; give the values alone"
        )
    body = _without_comments(text[start:], line).replace("{", "[").replace("}", "]")
    rows, counted = [], 0
    for position, written in _row_texts(body, line):
        line, counted = line + body.count("\n", counted, position), position
        written = written.replace("\n", " ").strip().removesuffix(",")
        if "," in written:
            rows.append(split_at(line, written, ","))
        else:
            rows.append(split_at(line, " ".join(written.split()), " "))
        if rows[-1].stop - rows[-1].start < rows[-1].width:
            raise LineError(line, "a row is empty, or has a comma too many")
    return rows


def require_declared_size(declaration: str, height: int, width: int) -> None:
    """Refuse a C array, such as `int b[3][3] =`, that its rows do not fill. C would add zeros."""
    declared = _DECLARED_SIZE.search(_COMMENT.sub("", declaration))
    if not declared:
        return
    size = int(declared[1] or height), int(declared[2])
    has_room = "char" in declaration and size[1] > width  # A string ends with a zero byte.
    if size[0] != height or (size[1] != width and not has_room):
        cause = f"the list is {height}×{width}, but it is declared as {size[0]}×{size[1]}"
        raise LineError(1 + declaration.count("\n"), cause)


def _row_texts(body: str, line: int) -> Iterator[tuple[int, str]]:
    """Each row with its position. Rows have brackets or quotes, or else are those of a matrix."""

    def fault(position: int, cause: str) -> LineError:
        blank = len(body) - position - len(body[position:].lstrip())
        return LineError(line + body.count("\n", 0, position + blank), cause)

    first = body[1:].lstrip()[:1]
    is_nested = first in ("[", '"', "'")
    pattern = _STRING_ROW if first in ("'", '"') else _BRACKETED_ROW
    found, end = [], int(is_nested)
    while match := pattern.match(body, end):
        found.append((match.start(1), match[1]))
        end = match.end()
    if is_nested or not found:
        rest = body[end:].lstrip(", \t\n")
        if "]" not in rest:
            raise fault(len(body.rstrip()), "the file ends before the list of rows is closed")
        if not (found and rest.startswith("]")):
            raise fault(end, f"expected a row in brackets or quotes, not {quote(rest)}")
        end = len(body) - len(rest) + 1
    if not _AFTER_THE_END.fullmatch(body, end):
        raise fault(end, "more text follows the end of the list")
    if is_nested or len(found) > 1:  # Rows that were printed one by one have no outer brackets.
        yield from found
    else:
        pieces = re.finditer(r"[^;\n]+", found[0][1])
        yield from ((1 + piece.start(), piece[0]) for piece in pieces if piece[0].strip())


def _without_comments(text: str, line: int) -> str:
    def line_feeds(comment: re.Match[str]) -> str:
        if comment[1] is not None:
            at = line + text.count("\n", 0, comment.start())
            raise LineError(at, "this comment is not closed")
        return comment[2] or "\n" * comment[0].count("\n")

    return _COMMENT.sub(line_feeds, text) if any(mark in text for mark in "/%#") else text
