"""The second step in reading a table: each way in which the rows could hold one.

A table may have a size line, a header and row labels, and nothing in the file says which. So every
layout is listed, and `the_only_reading` accepts a file only if all those that fit it agree.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from cpmodel.board import require_size
from cpmodel.board.labels import counts_up, is_shuffled, out_of_order
from cpmodel.errors import CellError, InputError, LineError, naming, quote
from cpmodel.formats.cells import Row, split_line
from cpmodel.formats.values import (
    LETTER,
    NO_SYMBOL,
    decimal_marks,
    has_failed,
    is_value,
    is_word,
    symbol,
    whole_number,
)

_SIZE = re.compile(r"(?:(?:n|size)\s*[=:]?\s*)?(\S+?)(?:(?:\s*[x×*]\s*| )(\S+))?", re.IGNORECASE)


class Size(NamedTuple):
    """What a size line says."""

    rows: int
    columns: int
    line: int

    def __str__(self) -> str:
        return f"line {self.line} gives the size {self.rows}×{self.columns}"

    def require_possible(self) -> None:
        with naming(f"line {self.line}"):
            require_size(self.rows, self.columns)


class Table(NamedTuple):
    """Where the values of one table lie."""

    rows: list[Row]  # Some may be empty.
    left: int  # The column in which the values start.
    size: Size | None = None
    header: Row | None = None
    width: int = 0  # The number of columns that the header names.
    has_row_labels: bool = False
    is_stream: bool = False  # Whether the values simply follow each other, whatever the lines.

    @property
    def has_labels(self) -> bool:
        return bool(self.header or self.has_row_labels)

    def labels(self) -> tuple[Sequence[str], Sequence[str]]:
        """The labels of its columns, and those of its rows. Either list may be empty."""
        above = self.header.filled()[-self.width :] if self.header and self.width else []
        return above, _row_labels(self.rows, self.left - 1) if self.has_row_labels else []

    def has_plain_labels(self) -> bool:
        """Whether it has a header and row labels that would be strange as values."""
        above, beside = self.labels()
        widths = {row.width - self.left for row in self.rows if not row.is_empty}
        # Under a header of words, a first column of 1 and 2 is more likely one of values.
        fewest = 2 if self.header and self.header.start == self.left else 3
        if len(above) < 2 or len(beside) < fewest or widths != {self.width}:
            return False
        if any(len(each) > 2 and each[0] == "0" and counts_up(each) for each in (above, beside)):
            return True
        return _are_labels(above, self.rows) and _are_labels(beside, self.rows, may_descend=True)

    def require_sorted_labels(self) -> None:
        """If shuffled labels were taken as they stand, the values would be misplaced."""
        above, beside = self.labels()
        for what, labels, row in (("columns", above, self.header), ("rows", beside, self.rows[0])):
            if row and is_shuffled(labels):
                raise CellError(row.line, out_of_order(what, labels))

    def __str__(self) -> str:
        parts = [f"a size on line {self.size.line}"] if self.size else []
        parts += [f"a header on line {self.header.line}"] if self.header else []
        parts += ["labels in the first column"] if self.has_row_labels else []
        return f"with {' and '.join(parts)}" if parts else "without labels"


class Reading(NamedTuple):
    """What a file holds under one layout, and words for that."""

    value: Any
    description: str


def the_only_reading(
    attempts: Iterable[Callable[[], Reading]],
    agree: Callable[[Any, Any], bool],
    advice: str,
) -> Any:
    """The value that every attempt that succeeds gives.

    If none does, blame a cell of a layout whose shape fits, and otherwise the first attempt.
    """
    readings, errors = [], []
    for attempt in attempts:
        try:
            readings.append(attempt())
        except InputError as error:
            errors.append(error.with_traceback(None))  # A traceback would keep the rows alive.
    if not readings:
        raise next((error for error in errors if isinstance(error, CellError)), errors[0])
    value, description = readings[0]
    for other in readings[1:]:
        if not agree(value, other.value):
            raise InputError(f"two readings fit: {description}, or {other.description}; {advice}")
    return value


def size_on(row: Row) -> Size | None:
    """The size that a line such as "5", "3 4", "3x4" or "N = 5" could give."""
    if row.stop - row.start > 20:
        return None
    match = _SIZE.fullmatch(" ".join(row.filled()) if row.separator else row.text)
    if not match:
        return None
    rows, columns = whole_number(match[1]), whole_number(match[2] or match[1])
    return None if rows is None or columns is None else Size(rows, columns, row.line)


def is_title(row: Row) -> bool:
    """Whether a line is one of words: it has a word, and no more values than words."""
    if not row.joiner or not re.search(LETTER, row.text):
        return False
    cells = row.filled()
    if " " not in row.separator and len(cells) > 1 and any(map(decimal_marks, cells)):
        return False  # A number in a cell of its own belongs to a table.
    words = row.words()
    return sum(map(is_word, words)) >= max(1, sum(map(is_value, words)))


def layouts(rows: list[Row]) -> Iterator[Table]:
    """Each layout of one table, those with the most parts first. There is always at least one."""
    top = _first_after_titles(rows)
    is_above_one_cell = (
        not rows[top].start and sum(row.stop for row in rows[top + 1 : top + 3]) == 1
    )
    if (size := size_on(rows[top])) and (size[:2] != (1, 1) or is_above_one_cell):
        end = len(rows)  # As a size says where the table ends, text may follow it.
        while end > top + 1 and is_title(rows[end - 1]):
            end -= 1
        with suppress(LineError):
            yield from (table._replace(size=size) for table in _labelled(rows[top + 1 : end]))
    yield from _labelled(rows)


def _first_after_titles(rows: Sequence[Row]) -> int:
    for at, row in enumerate(rows):
        if not row.is_empty and (size_on(row) or not is_title(row)):
            return at
    title = next((row for row in rows if not row.is_empty), split_line(1, ""))
    raise LineError(title.line, f"{quote(str(title))} is a title, and no table follows it")


def _labelled(rows: list[Row]) -> Iterator[Table]:
    """The layouts of a table under any titles: with a header, and then without one."""
    top = _first_after_titles(rows)
    titles, rows = rows[:top], _with_footer_on_top(rows[top:])
    first = rows[0]
    if not all(row.is_empty for row in rows[1:]):
        yield from _under_a_header(first, rows[1:])

    # The last title may be a header. It must be one if it is split into cells as the table is.
    if titles and (last := titles[-1]).line == first.line - 1 and last.stop - last.start > 1:
        headed = list(_under_a_header(last, rows))
        if last.separator == first.separator != " ":
            yield from headed or [Table(rows, last.start, header=last)]  # It names no columns.
            return
        yield from headed

    while titles and titles[-1].is_empty:  # In a table of weights, that may be a row of holes.
        rows.insert(0, titles.pop())
    margin = _margin(rows)
    labels = _row_labels(rows, margin)
    # Without a header, 1 2 or 2 1 would more likely be a slip in a column of values.
    if _are_labels(labels, rows, may_descend=True) and (
        len(labels) > 2 or labels[0] not in ("1", "2")
    ):
        yield Table(rows, margin + 1, has_row_labels=True)
    yield Table(rows, margin)


def _under_a_header(header: Row, rows: list[Row]) -> Iterator[Table]:
    """The layouts in which `header` names the columns of `rows`."""
    names, margin = header.filled(), _margin(rows)
    labels = _row_labels(rows, margin)
    is_unlike_the_rows = all(header.separator != row.separator for row in rows)
    if size_on(header) and (
        is_unlike_the_rows or (header.separator == " " and not counts_up(names))
    ):
        return  # It is a size line.

    def with_labels(names: Sequence[str]) -> Table:
        return Table(rows, margin + 1, header=header, width=len(names), has_row_labels=True)

    if header.start == margin + 1 and _may_be_labels(names, labels):
        yield with_labels(names)  # The corner is empty.
    if header.start == margin:
        # A short line such as "? 0 1" is more likely a row with a typo.
        is_one_series = counts_up(names) or all(map(decimal_marks, (names[0], names[-1])))
        is_a_row = names[0] in names[1:] or (names[-1] in ("0", "1") and not names[0].isalpha())
        are_usual = _are_labels(labels, rows, may_descend=True)
        if not (is_one_series or is_a_row) and (
            (are_usual and _are_labels(names[1:], rows)) or _has_a_named_corner(names, labels)
        ):
            yield with_labels(names[1:])  # The corner has a label.
        if are_usual and _are_labels(names, rows):
            yield with_labels(names)  # R, and a printed DataFrame, leave the corner out.
    if header.start <= margin and _are_labels(names, rows) and list(names) != ["1"]:
        yield Table(rows, header.start, header=header, width=len(names))


def _has_a_named_corner(names: Sequence[str], labels: list[str]) -> bool:
    """Beside a word any labels do, as beside an empty corner, unless they could be squares."""
    corner, *above = names
    if not (above and re.search(LETTER, corner)) or decimal_marks(corner) or has_failed(corner):
        return False
    strangers = sum(symbol(cell) == NO_SYMBOL for cell in labels)
    are_no_squares = strangers > 1 or (is_word(corner) and all(map(decimal_marks, above)))
    return are_no_squares and len(set(labels)) == len(labels) and _may_be_labels(above, labels)


def _with_footer_on_top(rows: list[Row]) -> list[Row]:
    """The letters below a chessboard serve as its header."""
    filled = [at for at, row in enumerate(rows) if not row.is_empty]
    footer = rows[filled[-1]]
    letters = footer.filled()
    letters = letters if letters[0] in ("a", "A") else letters[1:]
    if (
        len(filled) < 2
        or len(letters) < 2
        or letters[0] not in ("a", "A")
        or not counts_up(letters)
    ):
        return rows
    is_above_too = list(rows[0].filled()[-len(letters) :]) == list(letters)
    return [footer, *rows[is_above_too : filled[-1]]]


def _margin(rows: list[Row]) -> int:
    """The number of empty columns on the left."""
    return min(row.start for row in rows if not row.is_empty)


def _row_labels(rows: list[Row], column: int) -> list[str]:
    """The cells of a column; or [] if it is the only one, since it then labels nothing."""
    filled = [row for row in rows if not row.is_empty]
    if all(row.width <= column + 1 for row in filled):
        return []
    return [row.cells(column, column + 1)[0] for row in filled]


def _are_labels(labels: Sequence[str], rows: list[Row], may_descend: bool = False) -> bool:
    """Whether the cells count up, count down as a chessboard's ranks do, or are different names."""
    if not labels or counts_up(labels) or (may_descend and counts_up(labels[::-1])):
        return bool(labels)
    if is_shuffled(labels):  # `require_sorted_labels` refuses them, and says why.
        return True
    # "x" or "y" could be a square too, so such a letter is a name only in a table of numbers.
    is_numeric = decimal_marks(next(row for row in rows if not row.is_empty).filled()[-1])
    return len(set(labels)) == len(labels) and all(
        re.search(LETTER, label) and (not is_value(label) or (is_numeric and len(label) == 1))
        for label in labels
    )


def _may_be_labels(names: Sequence[str], labels: list[str]) -> bool:
    """Beside an empty corner any labels do, unless they look like a table that has lost a cell."""
    if all(map(has_failed, labels)) or all(map(has_failed, names)) or len(set(names)) < len(names):
        return False
    if any(symbol(name) == NO_SYMBOL and not has_failed(name) for name in names):
        return True
    if not all(symbol(label) != NO_SYMBOL or has_failed(label) for label in labels):
        return counts_up(names)
    return all(each[0] == "0" and counts_up(each) for each in (names, labels))
