"""One line of text to cells, and a cell to a square's symbol or a number."""

import re
from functools import lru_cache

TABLE_SYMBOLS = "01"
JUDGE_SYMBOLS = "#*X"
GRID_SYMBOLS = ".HWB" + JUDGE_SYMBOLS

_WORDS = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero"], "1"),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso"], "0"),
}
_WHOLE_NUMBER = re.compile(r"[+-]?\d{1,40}([.,]\d{0,40})?([eE][+-]?\d{1,2})?", re.ASCII)
_ZERO_OR_ONE = re.compile(r"(?:[+-]?(0)|\+?(1))(?:[.,]0*)?(?:e[+-]?0+)?")
_COMPACT = re.compile(r"[01]+|[.HWB#*X]+", re.IGNORECASE | re.ASCII)
_QUOTED = re.compile(r'"[^"]*"')
_NO_QUOTES = dict.fromkeys(map(ord, "\"'\u2018\u2019\u201c\u201d"))
_PRINTED_ROW = re.compile(r"\s*[\[({]([^\[\](){}, ]+[, ][^\[\](){}]*)[\])}]")
_REMARK = re.compile(r"(?<=\d)[\s,;]+(#|//)\s*[^\W\d]{2}.*")
_DECORATION = re.compile(r"\s*((```|~~~)[`~]* ?([a-z][\w+-]*)?|[|+][-=:|+ ]*-[-=:|+ ]*)\s*")
_COMMENT = re.compile(r"\s*(#+\s|//).*[^\W\d]{3}")


def split_cells(text: str) -> tuple[int, list[str]]:
    """The number of empty cells that indent a line, and the cells from there to the last filled."""
    if "#" in text or "//" in text:
        text = _REMARK.sub("", text)
    if text.count('"') > 2:  # In one of several quoted cells, a comma is a decimal comma.
        text = _QUOTED.sub(lambda cell: cell[0].replace(",", "."), text)
    text = text.translate(_NO_QUOTES).rstrip(" \t,;|")
    if printed := _PRINTED_ROW.fullmatch(text):
        text = printed[1]
    body = text.lstrip(" \t,;|")
    indent = len(text[: len(text) - len(body)].replace(" ", ""))
    delimiter = next((mark for mark in ";|\t," if mark in body), None)
    if delimiter == "\t" and ",\t" in body:
        delimiter = ","
    if delimiter is None:
        return indent, body.split()
    cells = [cell.strip() for cell in body.split(delimiter)]
    if delimiter == "\t" and " " in body:  # Editors mix tabs with spaces.
        cells = [word for cell in cells for word in cell.split() or [""]]
    return indent, cells


@lru_cache(maxsize=256)
def symbol(cell: str) -> str:
    """The symbol of the square that `cell` spells, or "" if it spells none."""
    cell = cell.lower()
    if match := _ZERO_OR_ONE.fullmatch(cell):
        return match[1] or match[2]
    if len(cell) == 1 and cell.upper() in GRID_SYMBOLS:
        return cell.upper()
    return _WORDS.get(cell, "")


def is_compact(cell: str) -> bool:
    """Whether `cell` is a row of squares with nothing between them."""
    return _COMPACT.fullmatch(cell) is not None


def whole_number(cell: str) -> int | None:
    if not _WHOLE_NUMBER.fullmatch(cell):
        return None
    if cell.lstrip("+-").isdigit():
        return int(cell)
    value = float(cell.replace(",", "."))
    return int(value) if value.is_integer() else None


def is_remark(text: str) -> bool:
    """A code fence, a table's rule or a comment, which may stand anywhere."""
    return bool(_DECORATION.fullmatch(text) or _COMMENT.match(text))


def counts_up(cells: list[str]) -> bool:
    """Labels such as 0 1 2, a b c or V1 V2 V3."""
    if len(cells) < 2:
        return False
    if all(len(cell) == 1 for cell in cells) and cells[0] in "aA":
        return [ord(cell) - ord(cells[0]) for cell in cells] == list(range(len(cells)))
    stem, start = cells[0][:-1], cells[0][-1:]
    return start in ("0", "1") and cells == [f"{stem}{int(start) + i}" for i in range(len(cells))]
