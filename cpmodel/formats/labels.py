"""The labels around a board: numbers beside its rows, and letters or numbers above or below."""

from cpmodel.formats.cells import (
    counts_up,
    filled_cells,
    is_remark,
    split_cells,
    symbol,
    trimmed,
    whole_number,
)
from cpmodel.formats.decoding import visible_text


def without_labels(text: str) -> str | None:
    """`text` with its labels blanked out, and every line in its place; None if it has none.

    The first cell of each row is a label if those cells count up from 0 or 1, or down to that.
    """
    lines = text.split("\n")
    shown = [visible_text(line) for line in lines]
    table = [filled_cells(line) for line in shown]
    filled = [at for at, line in enumerate(shown) if table[at] and not is_remark(line)]
    footer = column_letters(table[filled[-1]]) if len(filled) > 1 else []
    if footer:
        lines[filled.pop()] = ""

    labels = _row_numbers([table[at] for at in filled])
    if not labels:
        return "\n".join(lines) if footer else None
    above, rows = filled[: -len(labels)], filled[-len(labels) :]
    width = len(table[rows[-1]]) - 1
    header = table[above[-1]] if above else []
    # If the corner counts along with the others, the first column belongs to the board.
    has_corner = len(header) > width and not counts_up(header)
    has_header = (len(header) == width or has_corner) and counts_up(header[-width:])
    if len(footer) > width:  # The footer names that first column too.
        return "\n".join(lines)
    # A lone 2 under 0 and 1 could be a slip, unless something else speaks for row numbers.
    is_square = max(labels) == 2 and len(labels) == width
    if not (has_header or footer or max(labels) > 2 or is_square):
        return None

    # The letters must match the columns. Otherwise one would be lost, or a label taken for one.
    letters = footer or column_letters(header)
    if letters and (len(letters) != width or not any(table[at][1] for at in rows)):
        return None
    if has_header:
        lines[above[-1]] = ""
    for at in rows:
        cells = split_cells(shown[at])
        del cells[trimmed(cells)[0]]
        lines[at] = ";".join(symbol(cell) or cell for cell in cells)  # A cell may be "1,0".
    return "\n".join(lines)


def column_letters(cells: list[str]) -> list[str]:
    """The letters of a line such as "a b c", which may start with a label; otherwise []."""
    letters = cells if counts_up(cells) else cells[1:]
    return letters if counts_up(letters) and letters[0].isalpha() else []


def _row_numbers(rows: list[list[str]]) -> list[int]:
    """The numbers that start the last rows, from the bottom up; [] if they do not count."""
    labels: list[int] = []
    for cells in reversed(rows):
        number = whole_number(cells[0]) if len(cells) > 1 else None
        if number is None or (labels and abs(number - labels[-1]) != 1) or number in labels:
            break
        labels.append(number)
    return labels if min(labels, default=2) in (0, 1) else []
