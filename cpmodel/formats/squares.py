"""Collects rows of symbols, remembers their lines, and turns them into a board."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpmodel.board import (
    BLOCKED,
    FIXED,
    HOLE,
    MAX_SQUARES,
    USABLE,
    WALL,
    AttackError,
    Board,
    adopt_codes,
)
from cpmodel.errors import LineError, TooLargeError
from cpmodel.formats.cells import JUDGE_SYMBOLS, filled_cells, symbol
from cpmodel.formats.decoding import CHUNK
from cpmodel.formats.scanning import Rows
from cpmodel.wording import plural


class _EqualRows(NamedTuple):
    """Consecutive lines of a file that hold equally many squares."""

    line: int
    lines: int
    width: int
    indent: int


class Squares:
    """The symbols of a board that is being read, in one buffer that becomes the board itself."""

    def __init__(self) -> None:
        self.symbols = bytearray()
        self.runs: list[_EqualRows] = []

    def add(self, rows: Rows) -> None:
        if len(self.symbols) + len(rows.symbols) > MAX_SQUARES:
            raise TooLargeError(f"line {rows.line}: past the limit of {MAX_SQUARES:,} squares")
        _require_one_alphabet(rows, self.symbols or rows.symbols)
        self.symbols += rows.symbols
        last = self.runs[-1] if self.runs else None
        if last and rows.continues:
            self.runs[-1] = last._replace(width=last.width + rows.width)
        else:
            self.runs.append(_EqualRows(rows.line, rows.count, rows.width, rows.indent))

    @property
    def lines(self) -> int:
        return sum(run.lines for run in self.runs)

    @property
    def shape(self) -> tuple[int, int]:
        return self.lines, self.runs[0].width

    def gaps(self) -> Iterator[tuple[int, int]]:
        """Each row's line, with its distance from the row before; one pair stands for a run."""
        for before, run in zip([None, *self.runs], self.runs, strict=False):
            if before:
                yield run.line, run.line - (before.line + before.lines - 1)
            if run.lines > 1:
                yield run.line + 1, 1

    def line_of(self, index: int) -> int:
        """The line that holds square number `index`."""
        for run in self.runs:
            if index < run.lines * run.width:
                return run.line + index // run.width
            index -= run.lines * run.width
        return self.runs[-1].line + self.runs[-1].lines - 1

    def require_equal_rows(self) -> None:
        first = self.runs[0]
        for row, run in enumerate(self.runs):
            if run.width != first.width:
                this, that = ("this row", f"line {first.line}")
                if run.line == first.line:  # A JSON list on one line.
                    this, that = f"row {row + 1}", "the first"
                raise LineError(
                    run.line,
                    f"{this} has {plural(run.width, 'square')}, but {that} has {first.width:,}",
                )

    def board(self, columns: int, blocked: str | None, name: str) -> Board:
        self._require_clear_marks(blocked)
        meaning = {"1": USABLE, ".": USABLE, "H": HOLE, "W": WALL, "B": FIXED}
        meaning |= dict.fromkeys("0" + JUDGE_SYMBOLS, BLOCKED[blocked or "hole"])
        meaning |= {mark.lower(): code for mark, code in meaning.items()}
        table = bytes.maketrans("".join(meaning).encode(), bytes(meaning.values()))
        codes = np.frombuffer(self.symbols, np.uint8)
        # This works in place, since fresh memory for a huge board costs more than the work on it.
        if self.symbols[0] in b"01" and blocked != "wall":
            codes -= ord("0")
        else:
            for start in range(0, len(codes), CHUNK):
                block = slice(start, start + CHUNK)
                self.symbols[block] = self.symbols[block].translate(table)
        try:
            return adopt_codes(codes.reshape(-1, columns), name)
        except AttackError as error:
            first, second = (self.line_of(row * columns + column) for row, column in error.squares)
            raise LineError(second, f"{error}; the first is on line {first}") from None

    def _require_clear_marks(self, blocked: str | None) -> None:
        if self.symbols[:1].isdigit():
            return
        found = [self.symbols.find(mark.encode()) for mark in JUDGE_SYMBOLS + "x"]
        places = sorted(index for index in found if index >= 0)
        if not places:
            return
        first = chr(self.symbols[places[0]])
        for index in places:
            other = chr(self.symbols[index])
            if other.upper() != first.upper():
                raise LineError(
                    self.line_of(index),
                    f"{first!r} and {other!r} may mean different things; "
                    "write H for a hole, W for a wall and B for a bishop",
                )
        if blocked is None:
            raise LineError(
                self.line_of(places[0]),
                f"{first!r} is a hole at some judges and a wall at others; "
                "say which with --blocked hole or --blocked wall (blocked= in Python)",
            )


def _require_one_alphabet(rows: Rows, start: bytes | bytearray) -> None:
    """The squares must all be of the same kind as the first. Lines of one `Rows` are alike."""
    is_table = start[:1].isdigit()
    first_line = rows.symbols[: rows.width]
    if first_line.isdigit() if is_table else b"0" not in first_line and b"1" not in first_line:
        return
    cells = filled_cells(rows.text)
    pieces = cells[0] if rows.compact else cells[-rows.width :]
    stray = next(piece for piece in pieces if symbol(piece).isdigit() != is_table)
    raise LineError(
        rows.line,
        f"{rows.quoted(stray)} does not go with the squares before it: "
        "a board is either a 0/1 table or a character grid",
    )
