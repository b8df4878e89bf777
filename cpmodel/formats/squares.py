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
from cpmodel.board.wording import plural
from cpmodel.errors import LineError, TooLargeError
from cpmodel.formats.cells import GRID_SYMBOLS, JUDGE_SYMBOLS, TABLE_SYMBOLS
from cpmodel.formats.decoding import CHUNK
from cpmodel.formats.scanning import Rows


class RowGroup(NamedTuple):
    line: int
    lines: int
    width: int
    indent: int


class Squares:
    def __init__(self) -> None:
        self.symbols = bytearray()
        self.runs: list[RowGroup] = []

    def add(self, rows: Rows) -> None:
        if len(self.symbols) + len(rows.symbols) > MAX_SQUARES:
            raise TooLargeError(f"line {rows.line}: past the limit of {MAX_SQUARES:,} squares")
        self.symbols += rows.symbols
        last = self.runs[-1] if self.runs else None
        if last and rows.continues:
            self.runs[-1] = last._replace(width=last.width + rows.width)
        else:
            self.runs.append(RowGroup(rows.line, rows.count, rows.width, rows.indent))

    @property
    def lines(self) -> int:
        return sum(run.lines for run in self.runs)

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
        self._require_one_alphabet(blocked)
        meaning = {"1": USABLE, ".": USABLE, "H": HOLE, "W": WALL, "B": FIXED}
        meaning |= dict.fromkeys("0" + JUDGE_SYMBOLS, BLOCKED[blocked or "hole"])
        table = bytes.maketrans("".join(meaning).encode(), bytes(meaning.values()))
        codes = np.frombuffer(self.symbols, np.uint8)
        # In place, since fresh memory for a huge board costs more than the work on it.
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

    def _require_one_alphabet(self, blocked: str | None) -> None:
        found = sorted(
            (index, symbol)
            for symbol in TABLE_SYMBOLS + GRID_SYMBOLS
            if (index := self.symbols.find(symbol.encode())) >= 0
        )
        first = found[0][1]
        for index, symbol in found:
            if (symbol in TABLE_SYMBOLS) != (first in TABLE_SYMBOLS):
                raise LineError(
                    self.line_of(index),
                    f"{symbol!r} does not go with the {first!r} on line {self.runs[0].line}: "
                    "a board is either a 0/1 table or a character grid",
                )
        marks = [(index, symbol) for index, symbol in found if symbol in JUDGE_SYMBOLS]
        if len(marks) > 1:
            raise LineError(
                self.line_of(marks[1][0]),
                f"{marks[0][1]!r} and {marks[1][1]!r} may mean different things; "
                "write H for a hole, W for a wall and B for a bishop",
            )
        if marks and blocked is None:
            raise LineError(
                self.line_of(marks[0][0]),
                f"{marks[0][1]!r} is a hole at some judges and a wall at others; "
                "say which with --blocked hole or --blocked wall (blocked= in Python)",
            )
