"""From chunks of text to rows of squares.

Any line can be split into cells. That is too slow for a large board, so a run of lines that all
have the same layout, with one character a square, is converted at once.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import GRID_SYMBOLS, is_compact, is_remark, split_cells, symbol, trimmed
from cpmodel.formats.decoding import CHUNK, visible_text

SIZE_RUN_INTO_A_ROW = re.compile(rf"\s*\d++(?:[\s,;x×]+\d+)?([{GRID_SYMBOLS}\s,;]+)", re.IGNORECASE)
_GAPS = b" \t,;\n"
_GRID = (GRID_SYMBOLS + GRID_SYMBOLS.lower()).encode()
# A line's layout is the line with 1 for every 0 or 1, and a full stop for every other square.
_LAYOUT = bytes.maketrans(b"0" + _GRID, b"1" + b"." * len(_GRID))
_FIRST_GAP = re.compile(rb"[01]( *[,;\t] *| +)[01]")


@dataclass(frozen=True, slots=True)
class Rows:
    """One line of a file, or `count` consecutive lines of equally many squares."""

    line: int
    written: str  # The first line, as the file has it.
    symbols: bytes  # The squares that end each line, a character each.
    others: tuple[str, ...] = ()  # The cells before those, up to the last that is no square.
    compact: bool = False  # Whether nothing separates the squares.
    indent: int = 0  # The number of empty cells that start the line.
    count: int = 1
    continues: bool = False  # Whether this is a later piece of a very long row.
    ended: bool = True  # Whether a line feed follows.

    @property
    def text(self) -> str:
        return visible_text(self.written)

    @property
    def width(self) -> int:
        return len(self.symbols) // self.count

    @property
    def is_remark(self) -> bool:
        return bool(self.others) and is_remark(self.text)

    def quoted(self, part: str = "") -> str:
        """A part of the line for a message; the whole line if the file spells it otherwise."""
        return quote(part if part and part in self.written else self.written.strip())

    def not_a_row(self) -> LineError:
        """The error for a line that should have held only squares."""
        pieces = list(self.others)
        start = pieces[0][:99]
        if len(pieces) == 1 and start and 2 * sum(map(is_compact, start)) >= len(start):
            pieces = list(pieces[0])  # It is a compact row with a typo, so point to the character.
        stray = next((piece for piece in pieces if not symbol(piece)), self.others[0])
        if not stray:
            return LineError(self.line, "a cell is empty; write 0 for a square that is not usable")
        joined = SIZE_RUN_INTO_A_ROW.fullmatch(self.text)
        if joined and is_compact(joined[1].strip(" \t,;")):
            return LineError(self.line, f"{self.quoted()} looks like a size run into a row")
        return LineError(self.line, f"{self.quoted(stray)} is not a square (0 or 1; or . H W B)")


def scan(chunks: Iterable[str]) -> Iterator[Rows]:
    """Every line that is not blank."""
    line = 1
    since_last_square = 0
    unfinished: Rows | None = None
    for chunk in chunks:
        since_last_square += len(chunk)
        last_line = line + chunk.count("\n")
        for rows in _scan_chunk(line, chunk):
            if unfinished and unfinished.line == rows.line:
                if rows.others or rows.indent > 1 or not unfinished.symbols:
                    raise LineError(rows.line, "this very long line is not a row of squares")
                rows = replace(rows, continues=True)
            unfinished = replace(rows, ended=False) if rows.line == last_line else None
            if rows.symbols:
                since_last_square = 0
            yield unfinished or rows
        if since_last_square > 4 * CHUNK:
            raise LineError(line, "megabytes of text without a square")
        line = last_line


def scan_line(line: int, written: str) -> Rows | None:
    """The squares of one line, or None if it is blank."""
    if len(written) > 64 and (evenly_spaced := _scan_evenly_spaced(line, written)):
        return evenly_spaced
    indent, cells = trimmed(split_cells(visible_text(written)))
    if not cells:
        return None
    if len(cells) == 1 and is_compact(cells[0]):
        return Rows(line, written, cells[0].encode(), compact=len(cells[0]) > 1, indent=indent)
    if len(cells) == 1 and len(cells[0]) == 1:  # A lone N is a heading, and not a "no".
        return Rows(line, written, b"", (cells[0],), indent=indent)
    symbols = list(map(symbol, cells))
    others = len(symbols) - symbols[::-1].index("") if "" in symbols else 0
    squares = "".join(symbols[others:]).encode()
    return Rows(line, written, squares, tuple(cells[:others]), indent=indent)


def _scan_evenly_spaced(line: int, written: str) -> Rows | None:
    data = written.encode(errors="replace")
    body = data.strip(_GAPS)
    gap = _FIRST_GAP.match(body)
    bits = body.translate(None, _GAPS)
    if not gap or body.translate(_LAYOUT) != (b"1" + gap[1]) * (len(bits) - 1) + b"1":
        return None
    before = data[: len(data) - len(data.lstrip(_GAPS))]
    return Rows(line, written, bits, indent=len(before.replace(b" ", b"")))


def _scan_chunk(line: int, chunk: str) -> Iterator[Rows]:
    if chunk.isspace():
        return
    middle = chunk.find("\n", len(chunk) // 2, -1) + 1
    if len(chunk) < 4096 or not middle:
        for offset, written in enumerate(chunk.split("\n")):
            if rows := scan_line(line + offset, written):
                yield rows
    elif rows := _scan_alike(line, chunk.encode(errors="replace")):
        yield rows
    else:  # A size line or a title slows down only the half that it is in.
        yield from _scan_chunk(line, chunk[:middle])
        yield from _scan_chunk(line + chunk.count("\n", 0, middle), chunk[middle:])


def _scan_alike(line: int, chunk: bytes) -> Rows | None:
    """The whole chunk at once, if every line has the layout of the first."""
    first = chunk[: chunk.find(b"\n") + 1]
    count, left_over = divmod(len(chunk), len(first))
    if left_over or not _have_one_layout(chunk, first):
        return None
    rows = scan_line(line, first[:-1].decode())
    if not rows or rows.others or rows.symbols != first.translate(None, _GAPS):
        return None
    return replace(rows, symbols=chunk.translate(None, _GAPS), count=count)


def _have_one_layout(chunk: bytes, first: bytes) -> bool:
    layout = first.translate(_LAYOUT)
    if b"." in layout or len(first) < 64:
        return chunk.translate(_LAYOUT) == layout * (len(chunk) // len(first))
    # For wide tables this is several times faster: "0" and "1" differ only in their last bit.
    wanted = np.frombuffer(layout, np.uint8)
    lines = np.frombuffer(chunk, np.uint8).reshape(-1, len(first)) | (wanted == ord("1"))
    return bool((lines.min(axis=0) == wanted).all() and (lines.max(axis=0) == wanted).all())
