"""Chunks of text to rows of symbols. Runs of plain, equally laid out lines convert in bulk."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import GRID_SYMBOLS, is_compact, is_remark, split_cells, symbol
from cpmodel.formats.decoding import CHUNK, visible_text

_SEPARATORS = b" \t,;\n"
_GRID = (GRID_SYMBOLS + GRID_SYMBOLS.lower()).encode()
_LAYOUT = bytes.maketrans(b"0" + _GRID, b"1" + b"." * len(_GRID))
_EVEN_START = re.compile(rb"[01]( *[,;\t] *| +)[01]")


@dataclass(frozen=True, slots=True)
class Rows:
    """`count` consecutive lines with equally many squares; any other line has `count` 1."""

    line: int
    text: str  # Of the first line.
    symbols: bytes  # The squares that end each line.
    others: tuple[str, ...] = ()  # The cells before them, up to the last that is no square.
    compact: bool = False
    indent: int = 0
    count: int = 1
    continues: bool = False  # A later piece of a very long row.
    ended: bool = True  # By a line feed.

    @property
    def width(self) -> int:
        return len(self.symbols) // self.count

    @property
    def is_remark(self) -> bool:
        return bool(self.others) and is_remark(self.text)

    def stray(self) -> LineError:
        """The error for a line that should have held only squares."""
        pieces = list(self.others)
        if len(pieces) == 1 and 2 * sum(map(is_compact, pieces[0][:99])) >= len(pieces[0][:99]) > 0:
            pieces = list(pieces[0])
        first = next((piece for piece in pieces if not symbol(piece)), self.others[0])
        if not first:
            return LineError(self.line, "a cell is empty; write 0 for a square that is not usable")
        if re.fullmatch(r"\s*\d+([ ,;]+\d+)?[ ,;]*[.HWB#*X]+\s*", self.text, re.IGNORECASE):
            return LineError(
                self.line, f"{quote(self.text.strip())} looks like a size run into a row"
            )
        return LineError(self.line, f"{quote(first)} is not a square (0 or 1; or . H W B)")


def scan_line(line: int, raw: bytes) -> Rows | None:
    """One line's squares; None if it is blank."""
    text = visible_text(raw)
    plain = raw.strip(_SEPARATORS)
    if len(plain) > 64 and (start := _EVEN_START.match(plain)):
        bits = plain.translate(None, _SEPARATORS)
        if plain.translate(_LAYOUT) == (b"1" + start[1]) * (len(bits) - 1) + b"1":
            before = raw[: len(raw) - len(raw.lstrip(_SEPARATORS))]
            return Rows(line, text, bits, indent=len(before.replace(b" ", b"")))
    indent, cells = split_cells(text)
    if not cells:
        return None
    if len(cells) == 1 and is_compact(cells[0]):
        return Rows(line, text, cells[0].upper().encode(), compact=len(cells[0]) > 1, indent=indent)
    if len(cells) == 1 and len(cells[0]) == 1:  # A lone N is a heading, not a "no".
        return Rows(line, text, b"", (cells[0],), indent=indent)
    symbols = list(map(symbol, cells))
    others = len(symbols) - symbols[::-1].index("") if "" in symbols else 0
    return Rows(line, text, "".join(symbols[others:]).encode(), (*cells[:others],), indent=indent)


def scan(chunks: Iterable[bytes]) -> Iterator[Rows]:
    """Every line that is not blank."""
    line, idle = 1, 0
    unfinished: Rows | None = None
    for chunk in chunks:
        idle += len(chunk)
        last_line = line + chunk.count(b"\n")
        for rows in () if chunk.isspace() else _scan_chunk(line, chunk):
            if unfinished and unfinished.line == rows.line:
                if rows.others or rows.indent > 1 or not unfinished.symbols:
                    raise LineError(rows.line, "this very long line is not a row of squares")
                rows = replace(rows, continues=True)
            unfinished = replace(rows, ended=False) if rows.line == last_line else None
            idle = 0 if rows.symbols else idle
            yield unfinished or rows
        if idle > 4 * CHUNK:
            raise LineError(line, "megabytes of text without a square")
        line = last_line


def _scan_chunk(line: int, chunk: bytes) -> Iterator[Rows]:
    middle = chunk.find(b"\n", len(chunk) // 2, -1) + 1
    if len(chunk) < 4096 or not middle:
        for offset, raw in enumerate(chunk.split(b"\n")):
            if rows := scan_line(line + offset, raw):
                yield rows
    elif rows := _scan_alike(line, chunk):
        yield rows
    else:  # A size line or a title spoils only the half that it is in.
        yield from _scan_chunk(line, chunk[:middle])
        yield from _scan_chunk(line + chunk.count(b"\n", 0, middle), chunk[middle:])


def _scan_alike(line: int, chunk: bytes) -> Rows | None:
    """The whole chunk at once, if each line is laid out as the first, one character a square."""
    first = chunk[: chunk.find(b"\n") + 1]
    count, left_over = divmod(len(chunk), len(first))
    if left_over or not _laid_out_alike(chunk, first):
        return None
    rows = scan_line(line, first[:-1])
    if not rows or rows.others or rows.symbols != first.translate(None, _SEPARATORS).upper():
        return None
    symbols = chunk.translate(None, _SEPARATORS)
    return replace(rows, symbols=symbols if symbols[0] in b"01" else symbols.upper(), count=count)


def _laid_out_alike(chunk: bytes, first: bytes) -> bool:
    layout = first.translate(_LAYOUT)
    if b"." in layout or len(first) < 64:
        return chunk.translate(_LAYOUT) == layout * (len(chunk) // len(first))
    # For wide tables this is several times faster: 0 and 1 differ only in their last bit.
    wanted = np.frombuffer(layout, np.uint8)
    lines = np.frombuffer(chunk, np.uint8).reshape(-1, len(first)) | (wanted == ord("1"))
    return bool((lines.min(axis=0) == wanted).all() and (lines.max(axis=0) == wanted).all())
