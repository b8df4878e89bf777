"""The lines above a board: titles and column headers are skipped, but never a mistyped row."""

import re
from collections.abc import Iterator
from itertools import chain, groupby, islice

from cpmodel.errors import InputError, LineError
from cpmodel.formats.cells import GRID_SYMBOLS, TABLE_SYMBOLS, WORD, counts_up, filled_cells, symbol
from cpmodel.formats.scanning import SIZE_RUN_INTO_A_ROW, Rows
from cpmodel.formats.sizes import size_on

MOST_TITLES = 1000
_INDEX_HEADINGS = {"#", "id", "idx", "index", "row", "rows", "unnamed: 0"}
_LIKE_0_OR_1 = "OoIil"


def skip_titles(lines: Iterator[Rows]) -> tuple[list[Rows], Iterator[Rows]]:
    """The lines above the first board, and the rest. A number between lines of prose is a title."""
    above: list[Rows] = []
    rows = next(lines, None)
    while rows and len(above) < MOST_TITLES:
        following = list(islice(lines, 1))
        is_short = len(rows.others) + rows.width <= 2
        is_in_prose = is_short and above and following and _is_prose(following[0])
        if not rows.others or (size_on(rows) and not is_in_prose):
            return above, chain([rows], following, lines)
        above.append(rows)
        rows = following[0] if following else None
    if not above:
        raise InputError("there is no board in it")
    likeliest_row = next((title for title in above if title.symbols), above[0])
    raise InputError(f"{likeliest_row.not_a_row()}, and no line starts a board")


def refuse_title_that_may_be_a_row(titles: list[Rows], first_row: Rows) -> None:
    """Skipping a row with a typo in it would silently give a smaller board."""
    for title in titles:
        if _may_be_a_row(title, first_row):
            raise InputError(f"{title.not_a_row()}; if this line is a title, remove it")


def refuse_title_that_may_be_the_size(titles: list[Rows], rows: int, columns: int) -> None:
    """A title such as "Input: 5" over four rows of five may be the size of a board cut short."""
    for title in titles:
        numbers = re.findall(r"\d+", title.text)
        names_the_width = str(columns) in numbers and not counts_up(filled_cells(title.text))
        if names_the_width and rows < columns and str(rows) not in numbers:
            raise LineError(
                title.line,
                f"{title.quoted()} may give the size, but the board is {rows}×{columns}; "
                "if this line is a title, remove it",
            )


def is_pandas_header(line: Rows, second: Rows) -> bool:
    """Whether `0,1`, which is a valid row too, is the header of two columns."""
    if line.symbols != b"01" or line.compact or line.count > 1:
        return False
    if second.width == 3:  # The rows are numbered, so the header is indented.
        return line.indent > second.indent or line.text.startswith("   ")
    # Otherwise the squares must be spelled in another way than the header, such as True or 1.0.
    is_spelled_out = all(len(cell) > 1 for cell in filled_cells(second.text))
    is_bare = filled_cells(line.text) == ["0", "1"]
    return is_bare and is_spelled_out and second.width == 2 and not second.compact


def heads_numbered_rows(header: Rows, first_row: Rows, later_rows: list[Rows]) -> bool:
    """Whether the first cell of each row is its number, as pandas and R write tables."""
    if first_row.compact or first_row.width < 2:
        return False
    cells = filled_cells(header.text)
    # The row numbers 0 and 1 look like squares, so a short table needs a header that counts up.
    if not (counts_up(cells) or counts_up(cells[1:]) or any(rows.others for rows in later_rows)):
        return False
    if len(cells) == first_row.width:
        starts = [filled_cells(rows.text)[0] for rows in (first_row, *later_rows)]
        has_corner_label = (
            counts_up(cells[1:]) and not counts_up(cells) and (counts_up(starts) or not later_rows)
        )
        return (
            cells[0].lower() in _INDEX_HEADINGS or has_corner_label
        ) and not header.text.startswith("# ")
    is_indented = header.indent > first_row.indent
    return len(cells) == first_row.width - 1 and (is_indented or counts_up(cells))


def _is_prose(rows: Rows) -> bool:
    return bool(rows.others and not rows.is_remark and not size_on(rows) and WORD.search(rows.text))


def _may_be_a_row(title: Rows, first_row: Rows) -> bool:
    cells = filled_cells(title.text)
    # Between spaces, 0 1 2 is more likely to be a row with a typo than pandas' header.
    shortest_header = 3 if re.search("[,;\t]", title.text.strip()) else 4
    if counts_up(cells) and (cells[0] != "0" or len(cells) >= shortest_header):
        return False
    joined = SIZE_RUN_INTO_A_ROW.fullmatch(title.text)
    if joined and len(re.sub(r"[\s,;]", "", joined[1])) == first_row.width:
        return True
    characters = list(title.text.strip().strip('"'))
    if not first_row.compact:
        characters = [char for char in characters if char not in " \t,;|"]
    return _resembles(cells, first_row, False) or _resembles(characters, first_row, True)


def _resembles(pieces: list[str], row: Rows, are_characters: bool) -> bool:
    """Whether the cells, or the characters, of a title look much like the squares of `row`."""
    alphabet = set(GRID_SYMBOLS + GRID_SYMBOLS.lower())
    if row.symbols[:1].isdigit():
        alphabet = set(TABLE_SYMBOLS + _LIKE_0_OR_1)
    spelled = pieces if are_characters else [symbol(piece) or piece for piece in pieces]
    fits = [piece in alphabet for piece in spelled]
    longest_run = max((len(list(run)) for fit, run in groupby(fits) if fit), default=0)
    if longest_run >= max(3, row.width - 1):
        return True
    if 2 * sum(fits) > len(fits) and sum(fits) >= row.width // 2:
        return True

    # A line with the row's very length and spacing needs far less likeness.
    if len(pieces) != row.width or are_characters != row.compact:
        return False
    enough = (row.width + 1) // 2 if are_characters else 1
    if sum(fits) >= enough or (row.width == 1 and len(pieces[0]) == 1):
        return True
    # It may be squares in other letters, such as "oox". A word has more variety than that.
    return len(set(pieces)) <= 2 and not set(pieces) <= set("-=_~")
