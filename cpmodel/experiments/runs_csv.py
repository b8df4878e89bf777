"""The run CSV: rows to text, and text to rows even after a spreadsheet has saved it again."""

import csv
import io
import math
import re
from collections.abc import Iterable
from numbers import Real
from typing import IO, Any

from cpmodel.board.wording import plural
from cpmodel.errors import InputError, LineError, printable, quote
from cpmodel.experiments.jobs import Row
from cpmodel.formats.decoding import chunks, decode

FORMAT_VERSION = 2
STATUSES = (
    "optimal",
    "timeout",
    "memory",
    "crash",
    "error",
    "refused",
    "wrong",
    "infeasible",
    "unproven",
)
SOLVED = ("optimal", "infeasible")
COLUMNS: dict[str, type] = {
    "instance": str,
    "engine": str,
    "repeat": int,
    "status": str,
    "count": int,
    "bound": int,
    "build_seconds": float,
    "solve_seconds": float,
    "cpu_seconds": float,
    "nodes": int,
    "peak_memory_mb": float,
    "rows": int,
    "columns": int,
    "usable": int,
    "walls": int,
    "board_hash": str,
    "engine_hash": str,
    "time_limit": float,
    "memory_limit_mb": int,
    "note": str,
    "versions": str,
    "host": str,
    "machine": str,
    "kind": str,
    "rules": str,
    "own_model": int,
    "objective": Real,
    "objective_bound": Real,
    "floor_seconds": float,
    "format_version": int,  # Last, so that a line that has it is whole.
}
_SINCE_2 = ("kind", "rules", "own_model", "objective", "objective_bound", "floor_seconds")
# Two runs are the same run when these agree.
KEY = (
    "instance",
    "board_hash",
    "engine",
    "engine_hash",
    "rules",
    "repeat",
    "time_limit",
    "memory_limit_mb",
)
_NEVER_EMPTY = ("repeat", "status", "rows", "columns", "board_hash", "time_limit")

# Without the byte-order mark, Excel garbles names that are not ASCII.
HEADER = ("\ufeff" + ",".join(COLUMNS) + "\n").encode()
HEADER_1 = HEADER.replace(",".join(_SINCE_2).encode() + b",", b"")

# Text that a spreadsheet would take for a formula, a number, a date or a truth value.
_NOT_PLAIN = re.compile(
    r"(?![./]+[^\W\d])[\W\d]"  # Anything but a letter or a path.
    r"|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .]*\d",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"\d{1,3}([,. \xa0\u202f']\d{3})+")


def run_key(row: Row) -> tuple[Any, ...]:
    return tuple(row[column] for column in KEY)


def complete(row: Row) -> Row:
    """`row` with every column, as it will read back."""
    whole: Row = {
        name: row.get(name, "" if kind is str else None) for name, kind in COLUMNS.items()
    }
    for name in (
        "build_seconds",
        "solve_seconds",
        "cpu_seconds",
        "floor_seconds",
        "peak_memory_mb",
    ):
        if whole[name] is not None:
            whole[name] = round(whole[name], 6 if name.endswith("seconds") else 2)
    return whole | {
        "note": printable(whole["note"])[:1000].strip(),
        "format_version": FORMAT_VERSION,
    }


def row_line(row: Row) -> bytes:
    cells = [
        f"'{value}" if isinstance(value, str) and _NOT_PLAIN.match(value) else value
        for value in (row[name] for name in COLUMNS)
    ]
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode()


def is_whole_line(line: bytes) -> bool:
    cells = _cells(0, decode(line), ",")
    return len(cells) == len(COLUMNS) and bool(cells[-1])


def parse_runs(stream: IO[bytes]) -> list[Row]:
    """Every row; a last line that was cut off while being written is left out."""
    rows: list[Row] = []
    header: list[str] = []
    delimiter = ","
    for number, text, ended in _lines(stream):
        if not header:
            if number > 50:
                break
            delimiter = max(",;\t|", key=text.count)
            names = [_heading(cell) for cell in _cells(number, text, delimiter)]
            header = _header(number, names) if "instance" in names and "engine" in names else []
            continue
        cells = _cells(number, text, delimiter)
        if not "".join(cells).strip():
            continue
        if list(map(_heading, cells[:3])) == header[:3]:  # A second file was pasted below.
            header = _header(number, list(map(_heading, cells)))
            continue
        record = dict(zip(header, cells, strict=False))
        if not ended and not record.get("format_version"):
            break
        if any(name in COLUMNS for name in header[len(cells) :]) or "".join(cells[len(header) :]):
            raise LineError(
                number, f"{plural(len(cells), 'cell')}, but the header has {len(header)}"
            )
        rows.append(_typed(number, record))
    if not header:
        raise InputError("this is not a run file from `cpmodel compare`: it has no header")
    return rows


def _header(number: int, names: list[str]) -> list[str]:
    optional = () if set(_SINCE_2) & set(names) else _SINCE_2
    if missing := [name for name in COLUMNS if name not in (*names, *optional)]:
        raise LineError(number, f"the column {missing[0]!r} is missing")
    return names


def _lines(stream: IO[bytes]) -> Iterable[tuple[int, str, bool]]:
    number = 0
    for chunk in chunks(stream):
        for raw in chunk.splitlines(keepends=True):
            number += 1
            yield number, decode(raw).rstrip("\n\x1a"), raw.endswith(b"\n")


def _heading(cell: str) -> str:
    return re.sub(r"[ -]", "_", cell.strip("\ufeff\u200b \t\xa0").lower())


def _cells(number: int, text: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise LineError(number, str(error)) from None


def _typed(number: int, record: dict[str, str]) -> Row:
    row: Row = {}
    for name, kind in reversed(COLUMNS.items()):  # The version first: it may explain the rest.
        cell = record.get(name, "").strip()
        if not cell and name in (*_NEVER_EMPTY, "format_version"):
            raise LineError(number, f"{name} is empty")
        try:
            row[name] = cell.removeprefix("'") if kind is str else _number(cell, kind)
            if kind is float and (row[name] or 0) < 0:
                if name != "cpu_seconds":  # Version 1 wrote such a time for a function that forked.
                    raise ValueError
                row[name] = None
        except ValueError:
            raise LineError(number, f"{name} is {quote(cell)}, which is no such number") from None
        if row["format_version"] not in (1, FORMAT_VERSION):
            raise LineError(number, f"format version {row['format_version']} needs a newer cpmodel")
    row["status"] = row["status"].lower()
    if row["status"] not in STATUSES:
        raise LineError(number, f"the status {quote(row['status'])} is not one of ours")
    if row["status"] in SOLVED and None in (row["build_seconds"], row["solve_seconds"]):
        raise LineError(number, "a solved run has no time")
    if min(row["time_limit"], row["rows"], row["columns"]) <= 0:
        raise LineError(number, "the time limit and the board's size must be positive")
    return row


def _number(cell: str, kind: type) -> float | None:
    if not cell:
        return None
    if kind is int and _GROUPED.fullmatch(cell):
        cell = re.sub(r"\D", "", cell)
    is_exact = kind is not float and re.fullmatch(r"[+-]?\d{1,40}", cell)
    value = int(cell) if is_exact else float(cell.replace(",", "."))
    if not math.isfinite(value) or (kind is int and (value % 1 or abs(value) >= 2**63)):
        raise ValueError
    return int(value) if kind is int else value
