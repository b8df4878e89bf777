"""Results as JSON, and back as claims to be checked."""

import json
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, NamedTuple

from cpmodel.errors import InputError, quote
from cpmodel.formats.decoding import LineError
from cpmodel.result import Result

FORMAT_VERSION = 1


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


def json_claim(lines: Iterator[tuple[int, str]], board_name: str) -> Claim:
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
