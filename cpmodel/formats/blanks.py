"""Empty cells pad a table, unless they could be its zeros."""

import re

from cpmodel.board import Board
from cpmodel.errors import LineError
from cpmodel.formats.decoding import visible_text
from cpmodel.formats.scanning import scan_line
from cpmodel.formats.sizes import size_on

_EMPTY_CELL = re.compile(r"^ *[,;\t]|[,;\t] *$|\| *\|")
# Spaces part its squares, brackets hold them, or a tab only indents them.
_NO_SHEET = re.compile(r"[\w.] +[\w.]|[\[({]|^\t.*[,;|]")


def refuse_blanks_for_zeros(head: bytes, board: Board | None = None) -> None:
    """If only one kind of square is written, empty cells and rows may stand for the other.

    A size above 1 rules that out. So does a square board with empty rows or columns but not both.
    """
    if board and 0 < board.usable_count < board.squares.size - len(board.fixed_array):
        return
    padded: dict[bool, int] = {}  # The first line with an empty cell, by whether it has no other.
    kinds: set[int] = set()
    under_a_title = False
    for line, raw in enumerate(head.split(b"\n"), 1):
        rows, text = scan_line(line, raw), visible_text(raw)
        if rows and (size_on(rows) if rows.others else rows.compact or _NO_SHEET.search(text)):
            return
        under_a_title = bool(rows.others) if rows else under_a_title
        if not under_a_title:
            kinds.update(rows.symbols.translate(None, b"B") if rows else b"")
            if _EMPTY_CELL.search(text):
                padded.setdefault(rows is None, line)
    is_square = board is not None and 1 < board.shape[0] == board.shape[1]
    if len(kinds) < 2 and len(padded) > is_square:
        cause = "empty cells here may stand for zeros; write every square"
        raise LineError(min(padded.values()), cause)
