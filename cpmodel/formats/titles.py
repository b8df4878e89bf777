"""Tells titles and column headers from rows with a typo in them."""

import re
from itertools import groupby

from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import GRID_SYMBOLS, TABLE_SYMBOLS, counts_up, split_cells, symbol
from cpmodel.formats.scanning import Rows

_INDEX_HEADINGS = {"#", "id", "idx", "index", "row", "rows", "unnamed: 0"}
_SIZE_AND_ROW = re.compile(r"\s*\d+(?:[\s,;x×]+\d+)?([.HWB#*X\s,;]+)", re.IGNORECASE)
_LOOKALIKES = "OoIil"


def may_be_a_row(title: Rows, first: Rows) -> bool:
    """Whether a line above `first` could be a mistyped row of the same board."""
    cells = split_cells(title.text)[1]
    # Between spaces, 0 1 2 is more likely a row with a typo than pandas' header.
    fewest = 3 if re.search("[,;\t]", title.text.strip()) else 4
    if counts_up(cells) and (cells[0] != "0" or len(cells) >= fewest):
        return False
    if (joined := _SIZE_AND_ROW.fullmatch(title.text)) and len(
        re.sub(r"[\s,;]", "", joined[1])
    ) == first.width:
        return True
    alphabet = TABLE_SYMBOLS if first.symbols[:1].isdigit() else GRID_SYMBOLS
    for pieces in (cells, list(title.text.strip().strip('"'))):
        by_character = pieces is not cells
        if by_character and not first.compact:
            pieces = [piece for piece in pieces if piece not in " \t,;|"]
        fits = [_fits(piece, alphabet, by_character) for piece in pieces]
        longest = max((len(list(run)) for fit, run in groupby(fits) if fit), default=0)
        if longest >= max(3, first.width - 1):
            return True
        if 2 * sum(fits) > len(fits) and sum(fits) >= first.width // 2:
            return True
        if len(pieces) == first.width and by_character == first.compact:
            needed = (first.width + 1) // 2 if by_character else 1
            if sum(fits) >= needed or (first.width == 1 and len(pieces[0]) == 1):
                return True
            # Squares in somebody else's letters; a word has more variety, and a rule has none.
            if len(set(pieces)) <= 2 and not set(pieces) <= set("-=_~"):
                return True
    return False


def is_pandas_header(line: Rows, second: Rows) -> bool:
    """Whether `0,1`, which is a fine row too, heads two columns."""
    if line.symbols != b"01" or line.compact or line.count > 1:
        return False
    spelled_otherwise = all(len(cell) > 1 for cell in split_cells(second.text)[1])
    indented = line.indent > second.indent or line.text.startswith("   ")
    if second.width == 3:
        return indented
    plain = split_cells(line.text)[1] == ["0", "1"]
    return plain and spelled_otherwise and second.width == 2 and not second.compact


def refuse_broken_promise(titles: list[Rows], rows: int, columns: int) -> None:
    """A title such as "Input: 5" may be the size line of a board that was cut short."""
    for title in titles:
        numbers = re.findall(r"\d+", title.text)
        promising = str(columns) in numbers and not counts_up(split_cells(title.text)[1])
        if promising and rows < columns and str(rows) not in numbers:
            raise LineError(
                title.line,
                f"{quote(title.text.strip())} may give the size, but the board is "
                f"{rows}×{columns}; if this line is a title, remove it",
            )


def heads_numbered_rows(header: Rows, first: Rows, ahead: list[Rows]) -> bool:
    """Whether the first cell of each row is its number, as pandas and R write tables."""
    if first.compact or first.width < 2:
        return False
    cells = split_cells(header.text)[1]
    # Row numbers 0 and 1 pass for squares, so a short table needs a header that leaves no doubt.
    if not (counts_up(cells) or counts_up(cells[1:]) or any(rows.others for rows in ahead)):
        return False
    if len(cells) == first.width:
        return cells[0].lower() in _INDEX_HEADINGS and not header.text.startswith("# ")
    return len(cells) == first.width - 1 and (header.indent > first.indent or counts_up(cells))


def _fits(piece: str, alphabet: str, by_character: bool) -> bool:
    if alphabet == TABLE_SYMBOLS and len(piece) == 1 and piece in _LOOKALIKES:
        return True
    spelled = piece.upper() if by_character else symbol(piece)
    return len(spelled) == 1 and spelled in alphabet
