"""Lines of a weights file as rows of numbers, with decimal commas and thousands marks."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import split_cells
from cpmodel.rules import MOST_WEIGHT

TEXT = math.inf  # What stands in a row for a cell that is no number. An empty cell is NaN.
SPACES = "  "  # As a separator, this means any run of spaces.

_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u201c": '"', "\u201d": '"'})
_WORDS = {"true": 1.0, "false": 0.0}
_WORDS |= dict.fromkeys(["", "nan", "na", "n/a", "#n/a", "<na>", "null", "none"], math.nan)
# For each decimal mark: digits, perhaps in groups of three, and then decimals and an exponent.
# A comma needs digits on both sides, since ",0" and "12," are cells beside an empty one.
_EXPONENT = r"([eE][+-]?\d{1,3})?"
_NUMBER = {
    ".": re.compile(
        r"[+-]?((\d+|[1-9]\d{0,2}([, '\u2019]\d{3})+)(\.\d*)?|\.\d+)" + _EXPONENT, re.ASCII
    ),
    ",": re.compile(r"[+-]?(\d+|[1-9]\d{0,2}([. '\u2019]\d{3})+)(,\d+)?" + _EXPONENT, re.ASCII),
}
_NUMBER_CHARACTERS = dict.fromkeys(map(ord, "0123456789.eE+-"))
_LAYOUT = bytes.maketrans(b"123456789.E", b"0000000000e")


@dataclass(frozen=True, eq=False)
class NumberRow:
    """One line, split in one way."""

    line: int
    text: str
    separator: str | None
    values: NDArray[np.float64]
    is_clean: bool = False  # Whether pandas has read it, so that it has no marks but full stops.

    def cells(self) -> list[str]:
        """The text of each cell. It is not kept, since it takes ten times the memory."""
        return _cells(self.text, self.separator)


def number_row(line: int, text: str, separator: str | None) -> NumberRow:
    """Split a line at `separator` or, if that is None, in the way that a board's line is split."""
    return NumberRow(line, text, separator, np.array(list(map(_value, _cells(text, separator)))))


def clean_rows(lines: list[tuple[int, str]]) -> list[NumberRow | None]:
    """Read the long lines of ordinary numbers with pandas, and give None for any other line."""
    rows = []
    # A few megabytes at a time is quicker than all at once, and takes less memory.
    step = max(1, len(lines) * 2**21 // (1 + sum(len(text) for _, text in lines)))
    for start in range(0, len(lines), step):
        rows += _clean_batch(lines[start : start + step])
    return rows


def _clean_batch(lines: list[tuple[int, str]]) -> list[NumberRow | None]:
    separators = [_sole_separator(text) for _, text in lines]
    clean = [(text, mark) for (_, text), mark in zip(lines, separators, strict=True) if mark]
    if not clean:
        return [None] * len(lines)

    import pandas as pd

    one_a_line = "".join(text.replace(mark, "\n") + "\n" for text, mark in clean).encode()
    # pandas' own conversion may be inexact past 15 digits or with an exponent, unlike Python's.
    layout = one_a_line.translate(_LAYOUT)
    dtype = object if b"e" in layout or b"0" * 16 in layout else float
    try:
        numbers = pd.read_csv(
            BytesIO(one_a_line),
            names=["n"],
            dtype=dtype,
            na_values=[""],
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        )["n"].to_numpy(float)
    except ValueError:  # Reading cell by cell will say which is no number.
        return [None] * len(lines)
    ends = np.cumsum([text.count(mark) + 1 for text, mark in clean])
    values = iter(np.split(numbers, ends))
    return [
        NumberRow(line, text, mark, next(values), is_clean=True) if mark else None
        for (line, text), mark in zip(lines, separators, strict=True)
    ]


def _sole_separator(text: str) -> str | None:
    """For a long line of only numbers and one kind of separator, which can be split in one way."""
    if len(text) < 200 or SPACES in text:
        return None
    others = text.translate(_NUMBER_CHARACTERS)
    separator = others[:1]
    if separator == ";" and "." in text:  # The full stops may mark thousands.
        return None
    is_sole = separator in (",", ";", "\t", " ") and others.count(separator) == len(others)
    return separator if is_sole else None


def exact_values(rows: Sequence[NumberRow], start: int, stop: int | None) -> list[NDArray[Any]]:
    """The numbers in columns start..stop of each row, with the same decimal mark for them all."""
    cells = {row: row.cells()[start:stop] for row in rows if not row.is_clean}
    mark = _decimal_mark(cells)
    table = []
    for row in rows:
        values: NDArray[Any] = row.values[start:stop]
        # Doubles round whole numbers from 2^53 on.
        if not row.is_clean or mark == "," or np.fmax.reduce(abs(values), initial=0) >= 2**53:
            written = cells.get(row) or row.cells()[start:stop]
            values = np.array([_exact(row.line, cell, mark) for cell in written], object)
        table.append(values)
    return table


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with either decimal mark."""
    return bool(_marks_that_fit(cell))


def _cells(text: str, separator: str | None) -> list[str]:
    text = text.translate(_SIGNS)
    if separator == SPACES:
        return split_cells(" ".join(text.split()), " ")
    return split_cells(text, separator)


@lru_cache(maxsize=2**16)
def _marks_that_fit(cell: str) -> tuple[str, ...]:
    return tuple(mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell))


@lru_cache(maxsize=2**16)
def _value(cell: str) -> float:
    marks = _marks_that_fit(cell)
    if not marks:
        return _WORDS.get(cell.lower(), TEXT)
    # A number that is too large is refused later, with its own message.
    return float(np.clip(float(_without_marks(cell, marks[0])), -1e300, 1e300))


def _without_marks(cell: str, mark: str) -> str:
    return re.sub(rf"[^\d{mark}eE+-]", "", cell).replace(",", ".")


def _decimal_mark(cells: dict[NumberRow, list[str]]) -> str:
    """A number such as 1,234 reads two ways, so another one must show which is meant."""
    doubt = None
    for row, row_cells in cells.items():
        for cell in row_cells:
            marks = _marks_that_fit(cell)
            if len(marks) == 1:
                return marks[0]
            # Those who write decimal commas separate their cells with semicolons.
            if marks and not doubt and ("," in cell or ("." in cell and ";" in row.text)):
                doubt = LineError(
                    row.line,
                    f"{quote(cell)} may have decimals or thousands; "
                    "write it with another number of decimals, or with no mark",
                )
    if doubt:
        raise doubt
    return "."


def _exact(line: int, cell: str, mark: str) -> float:
    if cell.lower() in _WORDS:
        return _WORDS[cell.lower()]
    if mark not in _marks_that_fit(cell):
        raise LineError(line, f"{quote(cell)} is not a number like the others")
    number = Decimal(_without_marks(cell, mark))
    if abs(number) > MOST_WEIGHT:
        raise LineError(line, f"{quote(cell)} is past ±{MOST_WEIGHT:.0e}")
    return int(number) if number == int(number) else float(number)
