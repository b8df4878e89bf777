"""A claimed placement: our JSON, or anybody's list of pairs."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from cpmodel.board import Board
from cpmodel.errors import quote
from cpmodel.formats.cells import whole_number
from cpmodel.formats.decoding import LineError, text_lines
from cpmodel.formats.results import Claim, json_claim

MOST_CHARACTERS = 500_000_000  # More than the result of the largest board that an engine takes.

_PUNCTUATION = re.compile(r"""(?:array\(|[\s,;|(){}\[\]"'])+""")
_GROUP = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_COUNT = re.compile(r"(?i)(?:(?:count|bishops|answer)\W*)?([0-9]{1,18})[,;]*")
_HEADING = re.compile(r"\D*[^\W\d]\D*|.*[^\W\d]{3}.*")


def read_claim(stream: IO[bytes], board: Board) -> Claim:
    lines = (line for line in _bounded(text_lines(stream)) if not line[1].startswith("```"))
    if (first := next(lines, None)) is None:
        return Claim([])
    whole = chain([first], lines)
    return (
        json_claim(whole, board.name) if re.match(r"{\s*(?!\()", first[1]) else _listed_claim(whole)
    )


def _bounded(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    size = 0
    for line, text in lines:
        if (size := size + len(text)) > MOST_CHARACTERS:
            raise LineError(line, "this is too long for a placement")
        yield line, text


def _listed_claim(lines: Iterator[tuple[int, str]]) -> Claim:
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
    return Claim(list(zip(numbers[::2], numbers[1::2], strict=True)), count)


def _cells(text: str) -> list[str]:
    return [cell for cell in _PUNCTUATION.split(text) if cell]
