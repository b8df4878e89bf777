"""The first step in reading a table: each line becomes a row of cells."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cpmodel.formats.values import GRID_SYMBOLS, LETTER, decimal_marks

# A word processor's spaces, quotes and minus signs, and characters that show as nothing.
_PLAIN = str.maketrans(
    "\xa0\u2009\u202f\u3000\u2018\u2019\u201c\u201d\u2212\u2013",
    "    ''\"\"--",
    "\u200b\u200e\u200f\u2060\ufeff",
)
# A comment, a code fence, or a rule such as "|---|---|". A row of a grid may start with # too.
_REMARK = re.compile(
    rf"\s*(# (?![{GRID_SYMBOLS}\s]*$).*|//.*|(```|~~~)[`~]* ?([a-z][\w+-]*)?"
    r"|[|+: ]*[-=_]{3}[-=_|+: ]*)\s*",
    re.IGNORECASE,
)
# A spreadsheet's error, such as #DIV/0!, is no comment.
_COMMENT_AFTER_A_NUMBER = re.compile(
    rf"(?<=[\d\]}}])([\s,;|]*)[\s,;](#|//)(?![A-Z/0]+[!?])\s*{LETTER}{{2}}.*"
)
_QUOTED = re.compile(r'"[^"]*"')


class Row(NamedTuple):
    """The cells of one line. They stay in one string, which takes far less memory than a list."""

    line: int
    text: str
    joiner: str  # What stands between the cells in `text`. If nothing, each is one character.
    separator: str  # What the file has between them, or "" if it has nothing.
    start: int  # The cells from `start` up to `stop` begin and end with a filled one.
    stop: int
    width: int  # The number of cells, empty ones included.
    other: "Row | None" = None  # The same line split in another way, if it allows one.

    @property
    def is_empty(self) -> bool:
        return not self.stop

    @property
    def is_unseparated(self) -> bool:
        """Whether the file has the cells side by side, as in "0110" or "..H"."""
        return not (self.joiner or self.separator)

    def cells(self, start: int = 0, stop: int | None = None) -> Sequence[str]:
        """Some of the cells. Asking for the first few is quick."""
        if not self.joiner:
            return self.text[start:stop]
        return self.text.split(self.joiner, -1 if stop is None else stop)[start:stop]

    def filled(self) -> Sequence[str]:
        """The cells from the first that is filled to the last."""
        return self.cells(self.start, self.stop)

    def words(self) -> list[str]:
        """The cells split at spaces. A size such as "8 x 8" is one word."""
        return " ".join(self.filled()).replace(" x ", "x").split()

    def __str__(self) -> str:
        return self.separator.join(self.filled())


def content_lines(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Each line with its number and without its end, unless it is empty or only a remark."""
    for number, written in lines:
        if not written.isascii():
            written = written.translate(_PLAIN)
        written = written.rstrip("\n\x1a")
        for text in (
            [written] if written.isascii() and "\v" not in written else written.splitlines()
        ):
            if text and not _REMARK.fullmatch(text):
                yield number, text


def split_line(line: int, text: str) -> Row:
    """Split a line at the first of ; | tab , and space that it has outside quotes."""
    if len(text) > 64 and (row := _evenly_spaced(line, text)):
        return row
    if "#" in text or "//" in text:
        text = _COMMENT_AFTER_A_NUMBER.sub(r"\1", text)
    bare = _QUOTED.sub("q", text) if '"' in text else text
    body = bare.strip()
    for separator in ";|":
        if separator in body:
            return split_at(line, text, separator)
    if "\t" in body and ",\t" not in body:
        row = split_at(line, text, "\t")  # Editors mix tabs with spaces.
        return row._replace(other=_split_at_spaces(line, text)) if " " in body else row
    are_in_numbers = "," in body and all(
        len(word) < 40 and decimal_marks(word) for word in body.split(" ") if "," in word
    )
    if "," in body and not (are_in_numbers and " " in body):
        row = split_at(line, text, ",")  # But "1,5" may be one number.
        return row._replace(other=split_at(line, text, "\t")) if are_in_numbers else row
    if " " not in body and "\t" in bare:
        return split_at(line, text, "\t")
    row = _split_at_spaces(line, text)
    if bare.startswith(" ") or "  " in body:  # pandas leaves a cell empty between two spaces.
        return row._replace(other=split_at(line, text, " "))
    return row


def split_at(line: int, text: str, separator: str) -> Row:
    """Split a line as CSV is split, and take the spaces and the quotes off each cell."""
    joiner = separator
    if separator == "," and ", " in text:  # As in a sentence, and unlike a spreadsheet.
        separator, text = ", ", text.replace(", ", ",")
    if any(mark in text for mark in " \t\"'" if mark != joiner):
        try:
            [cells] = csv.reader([text], delimiter=joiner, skipinitialspace=joiner != " ")
        except csv.Error:  # Such as a cell of over 100,000 characters, which is no value anyway.
            cells = [text]
        joiner = "\t"
        text = joiner.join(" ".join(cell.split()).strip("'") for cell in cells)
    width, filled = text.count(joiner) + 1, text.rstrip(joiner)
    start = len(filled) - len(filled.lstrip(joiner))
    stop = width - (len(text) - len(filled)) if filled else 0
    return Row(line, text, joiner, separator if width > 1 else "", start, stop, width)


def _split_at_spaces(line: int, text: str) -> Row:
    """A run of spaces is one separator. If there is none, spaces at the end are empty cells."""
    if text.startswith(" ") or "  " in text.rstrip() or "\t" in text:
        text = " ".join(text.split())
    return split_at(line, text, " ")


def _evenly_spaced(line: int, text: str) -> Row | None:
    """A line such as "1 0 1", whose cells then take only a byte each."""
    separator = text[1]
    if separator not in " ,;\t" or len(text) % 2 == 0 or not text.isascii():
        return None
    pairs = np.frombuffer((text + separator).encode(), "<u2")  # Each is a cell and its separator.
    if (pairs >> 8 != ord(separator)).any():
        return None
    cells = pairs.astype(np.uint8).tobytes().decode()
    if any(mark in cells for mark in " ,;\t|\"'"):
        return None
    return Row(line, cells, "", separator, 0, len(cells), len(cells))
