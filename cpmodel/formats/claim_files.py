"""A claimed placement: our JSON or drawing, an LP solver's solution, or a list of pairs."""

import re
from itertools import takewhile

from cpmodel.board import Board
from cpmodel.errors import LineError, quote
from cpmodel.formats.cells import content_lines, split_line
from cpmodel.formats.claims import Claim
from cpmodel.formats.decoding import TextFile
from cpmodel.formats.drawing import LEGEND
from cpmodel.formats.results import json_claim
from cpmodel.formats.values import LETTER, whole_number
from cpmodel.wording import plural

Lines = list[tuple[int, str]]

_MOST_TITLES = 1000
_BRACKET = re.compile(r"array\(|[(){}\[\]]")
_GROUP = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_COUNT = re.compile(r"(?i)(?:(?:count|bishops|answer)\W*)?([0-9]{1,18})[,;]*")
_VARIABLE = re.compile(r"\bx_(\d{1,9})_(\d{1,9})\b")
_VALUE = re.compile(
    r"""(?:"[^>]*?\bvalue=)?[\s*:=,;"']+([+-]?\d+\.?\d*(?:[eE][+-]?\d+)?)(?![\w.]|,\d)"""
)
_DRAWN = re.compile(r"[BF.HW\s]+")
_HEADING = re.compile(rf"\D*{LETTER}\D*|.*{LETTER}{{3}}.*")


def read_claim(file: TextFile, board: Board) -> Claim:
    """What a file says of a placement on `board`. docs/commands.md lists the forms it may take."""
    written = list(file)
    # HiGHS lists every variable again under these headings, with other values.
    read = takewhile(lambda line: not re.match(r"# (Dual|Basis)", line[1]), written)
    lines = [(line, text.strip()) for line, text in content_lines(read) if text.strip()]
    if not lines:
        return Claim([])
    if re.match(r"{\s*(?![({\s])", lines[0][1]):
        return json_claim("".join(text for _, text in written), board.name)
    if any(_VARIABLE.search(text) for _, text in lines):
        return Claim(_solved_squares(lines), from_zero=True)
    if any(LEGEND.fullmatch(text) or (_DRAWN.fullmatch(text) and "B" in text) for _, text in lines):
        return Claim(_drawn_squares(lines, board), from_zero=True)
    lines = [(line, text) for line, text in lines if text.strip(",;")] or lines
    lines = _without_further_columns(lines)
    for at in range(min(len(lines), _MOST_TITLES)):
        if pairs := _without_index(lines[at:]):
            return _listed_claim(lines[:at] + pairs)
        if not _HEADING.fullmatch(lines[at][1][:200]):
            break
    is_like_header = re.fullmatch(r"0[,;\t]1", lines[0][1]) is not None
    return _listed_claim(lines)._replace(may_start_with_header=is_like_header)


def _without_further_columns(lines: Lines) -> Lines:
    """Of a saved `Result.to_frame()`, only the rows and columns. Other lines stay as they are."""
    header = list(split_line(*lines[0]).cells())
    if not {"row", "column", "fixed"} <= set(header):
        return lines
    wanted = header.index("row"), header.index("column")
    rows = ((line, split_line(line, text).cells()) for line, text in lines)
    return [(line, " ".join(cells[at] for at in wanted if at < len(cells))) for line, cells in rows]


def _without_index(lines: Lines) -> Lines:
    """The header and the pairs of a table that pandas saved with its index; [] for other lines."""
    (line, text), body = lines[0], lines[1:]
    header = _cells(text)
    if len(header) == 3 and header[1].lower() in ("r", "row"):  # The index has a name too.
        header = header[1:]
    if header == ["0", "1"]:
        header = ["row", "column"]
    if len(header) != 2 or not all(map(_HEADING.fullmatch, header)):
        return []
    has_empty_corner = text.startswith(",") and not any(row.startswith(",") for _, row in body)
    are_triples = all(len(_cells(row)) == 3 and not _BRACKET.search(row) for _, row in body)
    if not (has_empty_corner or (body and are_triples)):
        return []
    return [(line, " ".join(header)), *((at, " ".join(_cells(row)[1:])) for at, row in body)]


def _solved_squares(lines: Lines) -> list[tuple[int, int]]:
    """Each `x_2_3` with the value after it. Other lines are the solver's own business."""
    values: dict[tuple[int, int], int] = {}
    for line, text in lines:
        for match in _VARIABLE.finditer(text):
            square, number = (int(match[1]), int(match[2])), _VALUE.match(text, match.end())
            if not number or min(abs(float(number[1]) - whole) for whole in (0, 1)) > 1e-4:
                raise LineError(line, f"expected 0 or 1 after {match[0]} in {quote(text)}")
            if square in values:
                raise LineError(line, f"{match[0]} is given twice")
            values[square] = round(float(number[1]))
    return [square for square, value in values.items() if value]


def _drawn_squares(lines: Lines, board: Board) -> list[tuple[int, int]]:
    """What `solve --show` prints: the count, a line of marks for each row, and the legend."""
    rows = [(line, text) for line, text in lines if not LEGEND.fullmatch(text)]
    while rows and not _DRAWN.fullmatch(rows[0][1]):
        rows.pop(0)
    for line, text in rows:
        if not _DRAWN.fullmatch(text):
            raise LineError(line, f"{quote(text)} is not a row of the drawing")
    marks = ["".join(text.split()) for _, text in rows]
    odd = next((at for at, row in enumerate(marks) if len(row) != board.shape[1]), -1)
    if odd >= 0 or len(marks) != board.shape[0]:
        raise LineError(
            (rows or lines)[odd][0],
            "the drawing has {}, and {} here, but the board is {}×{}".format(
                plural(len(marks), "row"),
                plural(len(marks[odd]) if marks else 0, "square"),
                *board.shape,
            ),
        )
    return [(r, c) for r, row in enumerate(marks) for c, mark in enumerate(row) if mark in "BF"]


def _listed_claim(lines: Lines) -> Claim:
    """Pairs, after optional headings and an optional count on a line of its own."""
    count = None
    numbers: list[int] = []
    last = depth = 0
    for line, text in lines:
        if not numbers and count is None and not depth and (match := _COUNT.fullmatch(text)):
            count = int(match[1])
            continue
        cells = _cells(text)
        found = [number for cell in cells if (number := whole_number(cell)) is not None]
        if len(found) < len(cells):
            may_be_a_pair = len(found) > 1 or (len(cells) == 2 and found and ":" not in text)
            if numbers or may_be_a_pair or not _HEADING.fullmatch(text[:200]):
                stray = next(cell for cell in cells if whole_number(cell) is None)
                raise LineError(line, f"{quote(stray)} is not a whole number")
            if cells[0].lower() in ("c", "col", "column"):
                raise LineError(line, "the column comes first here; give the row first")
            continue
        depth += sum(map(text.count, "[({")) - sum(map(text.count, "])}"))
        odd_group = any(len(_cells(group)) not in (0, 2) for group in _GROUP.findall(text))
        if odd_group or (len(numbers) % 2 and line != last and not depth):
            raise LineError(line if odd_group else last, "expected pairs of a row and a column")
        numbers += found
        last = line
    if depth or len(numbers) % 2:
        cause = "the brackets do not match" if depth else "expected pairs of a row and a column"
        raise LineError(last, cause)
    if (
        not numbers
        and count != 0
        and not re.fullmatch(r"(?i)[\[\](){}\s]+|r(ow)?\W+c(ol(umn)?)?", text)
    ):
        raise LineError(line, f"expected pairs of a row and a column, not {quote(text)}")
    return Claim(list(zip(numbers[::2], numbers[1::2], strict=True)), count)


def _cells(text: str) -> list[str]:
    """The cells of a line, split further, since one line may hold pairs as in "(0, 1); (2 3)"."""
    cells = split_line(0, _BRACKET.sub(" ", text)).filled()
    return [word for cell in cells for word in re.findall(r"[^\s,;|]+", cell)]
