"""Weights files: a table of numbers in the shape of a board.

A file may have titles, a size line, a header, row numbers and empty cells around the table, and
nothing in it says which. But the board is known. So every reading is tried, those that fit the
board's shape and its holes are kept, and the file is accepted only if they all agree.
"""

import re
from collections.abc import Iterator
from itertools import groupby, islice, product
from os import PathLike
from typing import IO, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import Board, require_board
from cpmodel.errors import InputError, LineError, naming
from cpmodel.formats.cells import SEPARATORS, filled_cells, is_remark
from cpmodel.formats.decoding import text_lines
from cpmodel.formats.labels import column_letters
from cpmodel.formats.literals import literal_rows, literal_start, require_declared_size
from cpmodel.formats.number_rows import SPACES, NumberRow, clean_rows, number_row
from cpmodel.formats.opening import open_input
from cpmodel.formats.readings import ONLY_LACKS_A_HEADER, Misfit, Reading, is_title, readings
from cpmodel.formats.titles import MOST_TITLES
from cpmodel.rules import as_weight_array

_Table: TypeAlias = list[NumberRow]

# A lone list, or lists that each run over several lines: rows that were printed one by one.
_PRINTED_ROWS = re.compile(r"\s*\[(?:[^\[\];\n]*\n[^\[\];]*\][\s,]*\[|[^\[\];\n]*\]\s*\Z)")
_GAP = re.compile(r" *+, *| +")


def read_weights(path: str | PathLike[str], board: Board) -> NDArray[Any]:
    """Read a table of weights, for `Rules(weights=...)`.

    Args:
        path: A text file, a CSV file or a workbook, with a number for each square.
            "book.xlsx#Weights" chooses a sheet.
        board: The board that the weights are for. The table must have its shape, and only the
            cell of a hole or a wall may be empty.

    Returns:
        An array in the shape of the board, with 0 for each empty cell.
    """
    require_board(board)
    with naming(str(path)), open_input(path) as stream:
        return weights_in(stream, board)


def weights_in(stream: IO[bytes], board: Board) -> NDArray[Any]:
    """As `read_weights`, from a file that is open."""
    lines = _lines(stream, board)
    literal = _literal(lines)
    strictly, loosely = ([literal], []) if literal else _ways_to_split(lines, board)
    has_numbers = any(np.isfinite(row.values).any() for rows in strictly + loosely for row in rows)
    if not has_numbers and (board.usable_count or not any(strictly)):
        raise InputError("there are no weights in it")

    # A change of separator from line to line is allowed only if nothing fits without it. So is
    # taking an empty row for mere spacing, since it may be a row of holes.
    misfits = []
    for skip_empty_rows, ways_to_split in product((False, True), (strictly, loosely)):
        fits: dict[Reading, None] = {}
        for rows in ways_to_split:
            for outcome in readings(rows, board, bool(literal), skip_empty_rows):
                if isinstance(outcome, Misfit):
                    misfits.append(outcome)
                else:
                    fits[outcome] = None
        if fits:
            return _agreed(list(fits), board)
        if any(misfit.progress == ONLY_LACKS_A_HEADER for misfit in misfits):
            break  # A looser reading could drop empty cells, and take row numbers for weights.
    raise max(misfits, key=lambda misfit: misfit.progress).error


def _lines(stream: IO[bytes], board: Board) -> list[tuple[int, str]]:
    # A workbook stores nothing for the last rows and columns if they hold only holes.
    below, beside = _blocked_at_the_end(board, axis=1), _blocked_at_the_end(board, axis=0)
    most = MOST_TITLES + board.squares.size + 2 * board.shape[0]  # JSON may have a line a number.
    lines = text_lines(stream, margin=(below, beside))
    kept = list(islice(_without_long_padding(lines, board.shape[0] + 1), 2 * most))
    if len(kept) == 2 * most:
        cause = f"the weights have more rows than the board's {board.shape[0]:,}"
        raise LineError(kept[-1][0], cause)
    return kept


def _without_long_padding(lines: Iterator[tuple[int, str]], most: int) -> Iterator[tuple[int, str]]:
    """Of each run of empty rows, only the first `most`. The others cannot all be rows of holes."""
    for is_empty, run in groupby(lines, key=lambda line: not line[1].strip(SEPARATORS + ' "')):
        yield from islice(run, most if is_empty else None)


def _blocked_at_the_end(board: Board, axis: int) -> int:
    """How many of the last rows (axis 1) or columns (axis 0) have only holes and walls."""
    in_use = np.flatnonzero(board.open_squares.any(axis=axis))
    return board.shape[1 - axis] - 1 - int(in_use.max(initial=-1))


def _literal(lines: list[tuple[int, str]]) -> _Table | None:
    """The rows of an array literal, or None if the file is not one."""
    if not any("[" in text or "{" in text for _, text in lines[:MOST_TITLES]):
        return None
    pieces, last_line = [], 1
    for line, piece in lines:
        pieces.append("\n" * (line - last_line) + piece)
        last_line = line
    text = "".join(pieces)
    if _PRINTED_ROWS.match(text) and text.rstrip(" ,").endswith("]"):
        text = f"[{text}]"
    start = literal_start(text)
    if start is None:
        return None
    above = text[:start].split("\n")
    if not all(is_remark(title) or is_title(number_row(0, title, None), 3) for title in above[:-1]):
        return None

    texts = [(row.line, _with_commas(row.text)) for row in literal_rows([text[start:]], len(above))]
    rows = _rows(texts, clean_rows(texts), ",")
    if not rows:
        raise LineError(len(above), "the list holds no weights")
    require_declared_size(text[:start], len(rows), len(rows[0].values))
    return rows


def _ways_to_split(lines: list[tuple[int, str]], board: Board) -> tuple[list[_Table], list[_Table]]:
    """The file split at each separator that it has, and then split in the way that boards are.

    For example, "0,5" may be one number or two.
    """
    kept = [(line, text) for line, text in lines if not (is_remark(text) or text.startswith("# "))]
    filled = [at for at, (_, text) in enumerate(kept) if text.strip(SEPARATORS + ' "')]
    footer = column_letters(filled_cells(kept[filled[-1]][1])) if len(filled) > 1 else []
    if len(footer) == board.shape[1]:
        kept.insert(0, kept.pop(filled[-1]))  # Letters below the table serve as its header.
    if board.shape[1] == 1:  # With one column, a spreadsheet saves an empty cell as an empty line.
        numbers = {line for line, _ in lines}
        last = max(numbers, default=0) + _blocked_at_the_end(board, axis=1)
        kept = sorted(kept + [(line, '""') for line in range(1, last + 1) if line not in numbers])
    clean = clean_rows(kept)
    others = "".join(text for (_, text), row in zip(kept, clean, strict=True) if not row)
    separators = [*(mark for mark in SEPARATORS if mark in others), SPACES, " "]
    looser: list[str | None] = [None]
    if "\t" in others:  # Taking tabs for spaces would lose the empty cells between them.
        separators.remove(SPACES)
        looser.append(SPACES)
    if board.shape[1] == 1 and len(kept) > board.shape[0] and kept[0][1][0] in SEPARATORS:
        separators = [kept[0][1][0]]  # A header with an empty corner cell shows the separator.
    strictly = [_rows(kept, clean, separator) for separator in separators]
    return strictly, [_rows(kept, clean, separator) for separator in looser]


def _rows(
    lines: list[tuple[int, str]], clean: list[NumberRow | None], separator: str | None
) -> _Table:
    rows = (
        row or number_row(line, text, separator)
        for (line, text), row in zip(lines, clean, strict=True)
    )
    return [row for row in rows if len(row.values)]


def _with_commas(row: str) -> str:
    """A literal's row with just a comma between its items. A comma at its end adds no item."""
    return _GAP.sub(",", row.removesuffix(",").strip())


def _agreed(fits: list[Reading], board: Board) -> NDArray[Any]:
    """The weights, if every reading gives the same to each square that can take a bishop."""
    first, *others = fits
    weights, _ = as_weight_array(first.table(board.shape))
    for other in others:
        other_weights, _ = as_weight_array(other.table(board.shape))
        if ((weights != other_weights) & board.open_squares).any():
            raise InputError(
                f"two readings fit the board: {first}, or {other}; "
                "save only the weights, with no header, row numbers or extra cells"
            )
    return weights
