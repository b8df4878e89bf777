"""Results as JSON, and claimed placements: that JSON, or anybody's list of pairs."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import PurePath
from typing import IO, Any, NamedTuple

from cpmodel.errors import InputError, quote
from cpmodel.formats.cells import whole_number
from cpmodel.formats.decoding import LineError, text_lines
from cpmodel.result import Result

FORMAT_VERSION = 1
MOST_CHARACTERS = 500_000_000  # More than the result of the largest board that an engine takes.

_PUNCTUATION = re.compile(r"""(?:array\(|[\s,;|(){}\[\]"'])+""")
_GROUP = re.compile(r"[\[(]([^\[\]()]*)[\])]")
_COUNT = re.compile(r"(?i)(?:(?:count|bishops|answer)\W*)?([0-9]{1,18})[,;]*")
_HEADING = re.compile(r"\D*[^\W\d]\D*|.*[^\W\d]{3}.*")


class Claim(NamedTuple):
    """What a file says, none of it checked."""

    placement: Any
    count: Any = None
    bound: Any = None
    cover: Any = None
    ours: bool = False


def result_json(result: Result) -> str:
    fields = ("status", "count", "bound", "placement", "engine", "build_seconds", "solve_seconds")
    record = {name: getattr(result, name) for name in (*fields, "nodes", "cover")}
    return json.dumps({"name": result.board.name, **record, "format_version": FORMAT_VERSION})


def read_claim(stream: IO[bytes], board_name: str) -> Claim:
    lines = (line for line in _bounded(text_lines(stream)) if not line[1].startswith("```"))
    if (first := next(lines, None)) is None:
        return Claim([])
    whole = chain([first], lines)
    return (
        _json_claim(whole, board_name)
        if re.match(r"{\s*(?!\()", first[1])
        else _listed_claim(whole)
    )


def _bounded(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    size = 0
    for line, text in lines:
        if (size := size + len(text)) > MOST_CHARACTERS:
            raise LineError(line, "this is too long for a placement")
        yield line, text


def _json_claim(lines: Iterator[tuple[int, str]], board_name: str) -> Claim:
    pieces, last = [], 1
    for line, piece in lines:  # Blank lines are put back, so that errors name the right one.
        pieces.append("\n" * (line - last) + piece)
        last = line
    text = "".join(pieces)
    records, position = [], 0
    line, counted = 1, 0
    while (start := text.find("{", position)) >= 0 and not text[position:start].strip():
        line, counted = line + text.count("\n", counted, start), start
        try:
            record, position = json.JSONDecoder().raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise LineError(error.lineno, f"this is not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError):
            raise LineError(line, "this JSON is nested too deeply, or has a huge number") from None
        if "placement" not in record:
            raise LineError(line, 'this JSON has no "placement"')
        if (version := record.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
            newer = isinstance(version, int) and version > FORMAT_VERSION
            cause = "needs a newer cpmodel" if newer else "is not one of ours"
            raise LineError(line, f"format version {quote(str(version))} {cause}")
        records.append(record)
    if rest := text[position:].strip():
        raise LineError(
            1 + text.count("\n", 0, text.index(rest, position)), "text follows the JSON"
        )
    record = records[0] if len(records) == 1 else _named(records, board_name)
    count, bound, cover = map(record.get, ("count", "bound", "cover"))
    return Claim(record["placement"], count, bound, cover, ours=True)


def _named(records: list[dict[str, Any]], board_name: str) -> dict[str, Any]:
    for label in (str, lambda name: PurePath(str(name)).name):
        matches = [record for record in records if label(record.get("name")) == label(board_name)]
        if len(matches) == 1:
            return matches[0]
    raise InputError(f"holds {len(records)} results, and not exactly one named {board_name!r}")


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
