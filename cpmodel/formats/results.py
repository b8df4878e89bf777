"""Results as JSON or CSV, and JSON back as claims to be checked."""

import json
from pathlib import PurePath
from typing import Any

from cpmodel.errors import InputError, LineError, printable, quote
from cpmodel.formats.claims import Claim
from cpmodel.formats.spreadsheets import spreadsheet_line
from cpmodel.result import Result
from cpmodel.rules import Rules

# A plain result is still written as version 1. A reader of that would misjudge any other.
FORMAT_VERSION = 2
_FIELDS = (
    "status",
    "count",
    "bound",
    "placement",
    "engine",
    "build_seconds",
    "solve_seconds",
    "nodes",
    "cover",
    "statistics",
)
_SINCE_2 = ("objective", "objective_bound", "side_constraints", "prices", "helpers")


def result_json(result: Result) -> str:
    record = {"name": result.board.name} | {name: getattr(result, name) for name in _FIELDS}
    if not (result.rules or result.side_constraints):
        return json.dumps(record | {"format_version": 1})
    record |= {name: getattr(result, name) for name in _SINCE_2} | {"rules": result.rules.given}
    # A price with more digits than a float has is a Decimal, and is written as text.
    return json.dumps(record | {"format_version": FORMAT_VERSION}, default=str)


def csv_header(has_objective: bool) -> str:
    """The first line of `solve --csv`."""
    objective = ["objective", "objective_bound"] if has_objective else []
    names = ["name", "rows", "columns", "usable", "status", "count", "bound", *objective, "seconds"]
    return spreadsheet_line(names)


def result_csv(result: Result) -> str:
    """A line under `csv_header`."""
    board = result.board
    cells: list[object] = [printable(board.name), *board.shape, board.usable_count]
    cells += [result.status, result.count, result.bound]
    if result.rules.has_weights:
        cells += [result.objective, result.objective_bound]
    return spreadsheet_line([*cells, round(result.build_seconds + result.solve_seconds, 6)])


def json_claim(text: str, board_name: str) -> Claim:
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
        if (version := record.get("format_version", 1)) not in (1, FORMAT_VERSION):
            newer = isinstance(version, int) and version > FORMAT_VERSION
            cause = "needs a newer cpmodel" if newer else "is not one of ours"
            raise LineError(line, f"format version {quote(str(version))} {cause}")
        records.append(record)
    if rest := text[position:].strip():
        raise LineError(
            1 + text.count("\n", 0, text.index(rest, position)), "text follows the JSON"
        )
    record = records[0] if len(records) == 1 else _named(records, board_name)
    try:
        rules = Rules(**record.get("rules") or {})
    except TypeError:
        raise InputError(f"the rules {quote(str(record['rules']))} are not ours") from None
    # A record may hold further fields, such as its times, which claim nothing about the board.
    claims = [name for name in (*_FIELDS, *_SINCE_2) if name in Claim._fields]
    said = {name: record[name] for name in claims if name in record}
    return Claim(**said, rules=rules, from_zero=True)


def _named(records: list[dict[str, Any]], board_name: str) -> dict[str, Any]:
    for label in (str, lambda name: PurePath(str(name)).name):
        matches = [record for record in records if label(record.get("name")) == label(board_name)]
        if len(matches) == 1:
            return matches[0]
    raise InputError(f"holds {len(records)} results, and not exactly one named {board_name!r}")
