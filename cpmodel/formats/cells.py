"""From a line of text to its cells. Boards, weights and placements are all split here."""

import csv
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

from cpmodel.formats.decoding import LETTER, text_lines

TABLE_SYMBOLS = "01"
JUDGE_SYMBOLS = "#*X"
GRID_SYMBOLS = ".HWB" + JUDGE_SYMBOLS

SEPARATORS = ";|\t,"  # A line that has several kinds is split at the first of these.
WORD = re.compile(LETTER + "{2}")

_TRUTH_VALUES = {
    **dict.fromkeys(["true", "t", "yes", "y", "wahr", "vrai", "verdadero"], "1"),
    **dict.fromkeys(["false", "f", "no", "n", "falsch", "faux", "falso"], "0"),
}
_WHOLE_NUMBER = re.compile(r"[+-]?\d{1,40}([.,]\d{0,40})?([eE][+-]?\d{1,2})?", re.ASCII)
_ZERO_OR_ONE = re.compile(r"(?:[+-]?(0)|\+?(1))(?:[.,]0*)?(?:e[+-]?0+)?")
_COMPACT_ROW = re.compile(f"[{TABLE_SYMBOLS}]+|[{GRID_SYMBOLS}]+", re.IGNORECASE | re.ASCII)
_SIZE = re.compile(r"(?:(?:n|size)\s*[=:]?\s*)?(\d{1,40})(?:\s*[x×*]\s*(\d{1,40}))?", re.I | re.A)

_QUOTED = re.compile(r'"[^"]*"')
_NO_QUOTES = dict.fromkeys(map(ord, "\"'\u2018\u2019\u201c\u201d"))
_BRACKETED_ROW = re.compile(r"\s*[\[({]([^\[\](){}]+)[\])}][\s,;|]*")  # Such as "[1, 0, 1],".
_MARKDOWN_ROW = re.compile(r"\| (.*) \|\s*")
# A spreadsheet's error, such as #DIV/0!, is no comment.
_COMMENT_AFTER_A_NUMBER = re.compile(
    rf"(?<=[\d\]}}])([\s,;|]*)[\s,;](#|//)(?![A-Z/0]+[!?])\s*{LETTER}{{2}}.*"
)
_COMMENT = re.compile(rf"\s*(#+\s|//).*{LETTER}{{3}}")
_FENCE_OR_RULE = re.compile(r"(```|~~~)[`~]* ?([a-z][\w+-]*)?|(?=.*-)[|+][-=:|+ ]*")


def split_cells(text: str, separator: str | None = None) -> list[str]:
    """The cells of one line, empty ones included, without quotes or a comment at the end.

    With a `separator` the line is split strictly, as in a CSV file. Without one, it is split at
    whatever the line itself uses, and a row may stand in quotes as a whole.
    """
    if "#" in text or "//" in text:
        text = _COMMENT_AFTER_A_NUMBER.sub(r"\1", text)
    if row := _MARKDOWN_ROW.fullmatch(text):
        text = row[1] if row[1].strip() else '""'
    # Above a board, "[1799]" is a title and not a row of one cell.
    elif (row := _BRACKETED_ROW.fullmatch(text)) and (separator or re.search("[, ]", row[1])):
        text = row[1]
    if separator is None:
        return _split_loosely(text)
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=separator != " "), [])
    except csv.Error:  # Such as a cell of over 100,000 characters, which is no number anyway.
        cells = [text]
    return [cell.strip().strip("'") for cell in cells]


def filled_cells(text: str) -> list[str]:
    """The cells of a line from the first that is filled to the last."""
    return trimmed(split_cells(text))[1]


def trimmed(cells: list[str]) -> tuple[int, list[str]]:
    """The number of empty cells at the start, and the cells without any empty ones at the ends."""
    first, last = 0, len(cells)
    while first < last and not cells[last - 1]:
        last -= 1
    while first < last and not cells[first]:
        first += 1
    return first, cells[first:last]


def content_lines(stream: IO[bytes]) -> Iterator[tuple[int, str]]:
    """Each line with its number, except for those that are blank or only a remark."""
    for number, text in text_lines(stream):
        if text.strip() and not is_remark(text):
            yield number, text.strip()


def is_remark(text: str) -> bool:
    """Whether a line is a comment, a code fence or a table's rule, which may stand anywhere."""
    return bool(_FENCE_OR_RULE.fullmatch(text.strip()) or _COMMENT.match(text))


def counts_up(cells: list[str]) -> bool:
    """Whether the cells are labels such as 0 1 2, a b c or V1 V2 V3."""
    if len(cells) < 2:
        return False
    if all(len(cell) == 1 for cell in cells) and cells[0] in "aA":
        return [ord(cell) - ord(cells[0]) for cell in cells] == list(range(len(cells)))
    stem, start = cells[0][:-1], cells[0][-1:]
    return start in ("0", "1") and cells == [f"{stem}{int(start) + i}" for i in range(len(cells))]


def size_in(cells: list[str]) -> tuple[int, int] | None:
    """The rows and columns of a size line such as "5", "3 4", "3x4" or "N = 5"."""
    if spelled_out := _SIZE.fullmatch(" ".join(cells)):
        cells = [number for number in spelled_out.groups() if number]
    if not 1 <= len(cells) <= 2:
        return None
    rows, columns = whole_number(cells[0]), whole_number(cells[-1])
    return None if rows is None or columns is None else (rows, columns)


@lru_cache(maxsize=256)
def symbol(cell: str) -> str:
    """The symbol of the square that a cell spells, such as "1" for "TRUE"; "" if it spells none."""
    if match := _ZERO_OR_ONE.fullmatch(cell.lower()):
        return match[1] or match[2]
    if len(cell) == 1 and cell.upper() in GRID_SYMBOLS:
        return cell
    return _TRUTH_VALUES.get(cell.lower(), "")


def is_compact(cell: str) -> bool:
    """Whether a cell is a row of squares with nothing between them, such as "0110" or "..H"."""
    return _COMPACT_ROW.fullmatch(cell) is not None


def whole_number(cell: str) -> int | None:
    """The value of a cell such as "12", "12.0" or "1.2e1", or None if it is no whole number."""
    if not _WHOLE_NUMBER.fullmatch(cell):
        return None
    if cell.lstrip("+-").isdigit():
        return int(cell)
    value = float(cell.replace(",", "."))
    return int(value) if value.is_integer() else None


def _split_loosely(text: str) -> list[str]:
    if text.count('"') > 2:  # In one of several quoted cells, a comma separates nothing.
        text = _QUOTED.sub(lambda cell: cell[0].replace(",", "\0"), text)
    text = text.translate(_NO_QUOTES)
    body = text.strip(" " + SEPARATORS)
    if not body:
        return [""] * (len(text.replace(" ", "")) + 1) if text.strip(" ") else []
    before, _, after = text.partition(body)

    separator = next((mark for mark in SEPARATORS if mark in body), None)
    if separator == "\t" and ",\t" in body:
        separator = ","
    cells = [cell.strip() for cell in body.split(separator)]
    if separator == "\t" and " " in body:  # Editors mix tabs with spaces.
        cells = [word for cell in cells for word in cell.split() or [""]]
    if "\0" in body:
        cells = [cell.replace("\0", ",") for cell in cells]
    return [""] * len(before.replace(" ", "")) + cells + [""] * len(after.replace(" ", ""))
