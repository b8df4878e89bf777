"""The ways in which a table of a board's shape can lie among the rows of a weights file."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import Board
from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import size_in, trimmed
from cpmodel.formats.number_rows import TEXT, NumberRow, exact_values, is_number
from cpmodel.wording import plural

# How far a reading got before it failed. The error of the one that got furthest is shown.
_HEIGHT, _WIDTH, _CELLS, _SURROUNDINGS, ONLY_LACKS_A_HEADER = range(5)


class Reading(NamedTuple):
    """The weights are in these rows, from cell `left` on."""

    rows: tuple[NumberRow, ...]
    left: int = 0
    is_stream: bool = False  # Whether the numbers simply follow each other, whatever the lines.

    def table(self, shape: tuple[int, int]) -> NDArray[Any]:
        """The weights, with NaN for an empty cell."""
        if self.is_stream:
            numbers = np.concatenate(exact_values(self.rows, 0, None))
            weights: NDArray[Any] = numbers[numbers == numbers][self.left :]
            return weights.reshape(shape)
        values = exact_values(self.rows, self.left, self.left + shape[1])
        blank = np.full(shape[1], np.nan)  # An empty row may have any length.
        return np.array([row if len(row) == shape[1] else blank for row in values])

    def __str__(self) -> str:
        first = self.rows[0]
        start = quote(next(filter(None, first.cells()[self.left :]), ""))
        return f"weights from {start} in cell {self.left + 1} of line {first.line}"


class Misfit(NamedTuple):
    """Why a reading does not fit."""

    progress: int
    error: LineError


def readings(
    rows: list[NumberRow], board: Board, is_literal: bool, skip_empty_rows: bool
) -> Iterator[Reading | Misfit]:
    """Try each place for the table among `rows`. A literal holds nothing but the table."""
    height, width = board.shape
    if skip_empty_rows:
        rows = [row for row in rows if not _is_empty(row)]
    if not rows:
        return
    yield from _streams(rows, board, is_literal)
    if len(rows) < height:
        cause = f"{plural(len(rows), 'row')}, but the board has {height:,}"
        yield Misfit(_HEIGHT, LineError(rows[-1].line, cause))
        return

    # The table must take in the last row of data. As after a board, text may follow a table only
    # if a size line has said where it ends.
    size_at = next((at for at, row in enumerate(rows[:-height]) if _is_size(row, board)), None)
    end = len(rows)
    while end > height and _is_empty(rows[end - 1]):
        end -= 1
    while size_at is not None and end > size_at + 1 + height and is_title(rows[end - 1], width):
        end -= 1
    for top in range(end - height, len(rows) - height + 1):
        table = rows[top : top + height]
        if skip_empty_rows and _counts_from(_numbers(table[0])) == 0:
            continue  # This may be pandas' header, over a row that is empty by mistake.
        for reading in _places_across(table, width, is_literal):
            if isinstance(reading, Misfit):
                yield reading
            else:
                misfit = _check_cells(reading, board)
                yield misfit or _check_above(rows[:top], reading, board, is_literal) or reading


def is_title(row: NumberRow, width: int) -> bool:
    """Whether a line has too few numbers in it to be a row of weights with a typo."""
    words = " ".join(row.cells()).split()
    numbers = sum(map(is_number, words))
    has_text = TEXT in row.values or len(row.values) == 1
    return not words or (has_text and 2 * numbers < max(width, len(words) + 1))


def _streams(rows: list[NumberRow], board: Board, is_literal: bool) -> Iterator[Reading]:
    """As for a board, the numbers may come in one stream: after a size line, or in a flat list."""
    height, width = board.shape
    size_cells = 0
    if not is_literal:
        rows = list(dropwhile(lambda row: is_title(row, 1) and not _is_size(row, board), rows))
        if len(rows) == 1:  # The size may start the stream's one line.
            size = _numbers(rows[0])[: -height * width]
            if len(size) not in (1, 2) or (size[0], size[-1]) != board.shape:
                return
            size_cells = len(size)
        elif rows and _is_size(rows[0], board):
            rows = rows[1:]
        else:
            return
    lengths = [len(_numbers(row)) for row in rows]
    if sum(lengths) != size_cells + height * width:
        return
    # As many lines as rows are rows with a slip, and lines of the board's height are transposed.
    if not size_cells and (len(rows) == height or set(lengths) == {height}):
        return
    # Only empty cells may follow the numbers of a line, and none may come between them.
    if all(np.isnan(row.values[count:]).all() for row, count in zip(rows, lengths, strict=True)):
        yield Reading(tuple(rows), size_cells, is_stream=True)


def _places_across(
    table: list[NumberRow], width: int, is_literal: bool
) -> Iterator[Reading | Misfit]:
    """The table may have empty columns on either side, and row labels just before it."""
    spans = {row: _filled_span(row) for row in table if not _is_empty(row)}
    leftmost = max((span.stop - width for span in spans.values()), default=0)
    rightmost = min((len(row.values) - width for row in spans), default=0)
    indent = min((span.start for span in spans.values()), default=0)
    rightmost = min(rightmost, 0 if is_literal else indent + _has_labels(table, indent))
    for left in range(max(0, leftmost), rightmost + 1):
        yield Reading(tuple(table), left)

    error = LineError(table[-1].line, "this row starts in another column than those above it")
    for row, span in spans.items():
        if len(span) != width:
            cause = f"{plural(len(span), 'weight')}, but the board has {plural(width, 'column')}"
            error = LineError(row.line, cause)
            break
    yield Misfit(_WIDTH, error)


def _filled_span(row: NumberRow) -> range:
    filled = np.flatnonzero(~np.isnan(row.values))
    return range(filled[0], filled[-1] + 1)


def _has_labels(table: list[NumberRow], column: int) -> bool:
    """Whether a column holds the numbers of the rows, or a word for each."""
    labels = np.array([row.values[column] if column < len(row.values) else np.nan for row in table])
    if (labels == TEXT).all():
        return all(row.cells()[column][0].isalpha() for row in table)
    return _counts_from(labels) is not None or _counts_from(labels[::-1]) is not None


def _check_cells(reading: Reading, board: Board) -> Misfit | None:
    left, width = reading.left, board.shape[1]
    for row, needs_weight in zip(reading.rows, board.open_squares, strict=True):
        values = np.full(width, np.nan) if _is_empty(row) else row.values[left : left + width]
        is_wrong = (values == TEXT) | (np.isnan(values) & needs_weight)
        if is_wrong.any():
            cell = "".join(row.cells()[left + is_wrong.argmax() :][:1])
            cause = "a usable square's cell is empty; write 0 if it has no weight"
            if cell:
                cause = f"{quote(cell if cell in row.text else row.text)} is not a number"
            return Misfit(_CELLS, LineError(row.line, cause))
    return None


def _check_above(
    above: Sequence[NumberRow], reading: Reading, board: Board, is_literal: bool
) -> Misfit | None:
    """Each line above the table must be its size, a title, or a header that matches its columns."""
    height, width = board.shape
    first_row = reading.rows[0]
    has_labels = bool(reading.left) and not np.isnan(first_row.values[: reading.left]).all()
    above = [row for row in above if not _is_empty(row)]
    for row in above:
        if is_literal or not (
            _is_size(row, board)
            or _is_header(row, reading, width, has_labels)
            or is_title(row, width)
        ):
            cause = f"the weights have more rows than the board's {height:,}"
            return Misfit(_SURROUNDINGS, LineError(row.line, cause))

    # Only a header vouches for 1, 2, 3 or 3, 2, 1, since those may be weights.
    if has_labels and 0 < first_row.values[reading.left - 1] < TEXT and not above:
        cause = f"{width + 1:,} weights, but the board has {plural(width, 'column')}"
        advice = "if the first column numbers the rows, add a header or remove that column"
        return Misfit(ONLY_LACKS_A_HEADER, LineError(first_row.line, f"{cause}; {advice}"))
    if above and len(above[-1].values) == len(first_row.values):
        headings = _filled_span(above[-1])
        if len(headings) > 1 and headings.stop > reading.left + width:
            cause = f"the header has more columns than the board's {width:,}"
            return Misfit(_WIDTH, LineError(above[-1].line, cause))
    if above and not has_labels and height > 1 and _counts_from(_numbers(above[-1])) == 1:
        numbers = [_numbers(row) for row in (above[-1], *reading.rows)]
        if len(set(map(len, numbers))) == 1 and np.allclose(sum(numbers[:-1]), numbers[-1]):
            cause = "two readings fit: the first row is a header, or this last one holds totals"
            return Misfit(_SURROUNDINGS, LineError(reading.rows[-1].line, f"{cause}; remove it"))
    return None


def _is_header(row: NumberRow, reading: Reading, width: int, has_labels: bool) -> bool:
    """Whether a line numbers the columns. R, and a printed DataFrame, leave out the corner cell."""
    numbers = _numbers(row)
    if len(numbers) != width or _counts_from(numbers) is None:
        return False
    start = int(np.isfinite(row.values).argmax())
    return start in (reading.left, reading.left - has_labels)


def _is_size(row: NumberRow, board: Board) -> bool:
    return len(row.text) < 200 and size_in(trimmed(row.cells())[1]) == board.shape


def _counts_from(numbers: NDArray[np.float64]) -> int | None:
    """0 or 1 if the numbers count up from there, and otherwise None."""
    for start in (0, 1):
        if len(numbers) and np.array_equal(numbers, np.arange(len(numbers)) + start):
            return start
    return None


def _numbers(row: NumberRow) -> NDArray[np.float64]:
    return row.values[np.isfinite(row.values)]


def _is_empty(row: NumberRow) -> bool:
    return bool(np.isnan(row.values).all())
