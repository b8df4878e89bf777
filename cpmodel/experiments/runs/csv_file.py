"""The run CSV: runs to text, and text to runs, even after a spreadsheet has saved it again."""

import csv
import math
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from itertools import islice
from numbers import Real
from typing import Any, get_type_hints

from cpmodel.errors import InputError, LineError, quote
from cpmodel.experiments.locations import Locations
from cpmodel.experiments.runs.migration import ASKED, OLD_HEADERS, OldRow, migrate
from cpmodel.experiments.runs.records import FORMAT_VERSION, Run, plain_number
from cpmodel.experiments.statuses import SOLVED, RunStatus
from cpmodel.formats.decoding import TextFile
from cpmodel.formats.spreadsheets import spreadsheet_line, text_in
from cpmodel.wording import plural

# The kind of cell that holds each type of field. A Real is an int if it is whole, or else a float.
_CELL_TYPES: dict[object, type] = {
    str: str,
    RunStatus: str,
    int: int,
    int | None: int,
    float: float,
    float | None: float,
    int | float | None: Real,
}
_FIELDS = {name: _CELL_TYPES[hint] for name, hint in get_type_hints(Run).items()}
# `seconds` and `share` are for the file's readers. We work them out from the other cells.
_FIRST = ["instance", "engine", "repeat", "status", "count", "bound", "seconds", "share"]
COLUMNS = {name: _FIELDS.get(name, float) for name in [*_FIRST, *_FIELDS] if name != "replaced"}
READ_COLUMNS = _FIELDS | {"call": int}  # Format 4 numbered the calls of `compare`.
_NEVER_EMPTY = ("repeat", "board_hash", "time_limit")
_STORED_STATUSES = set(RunStatus) - {RunStatus.SANITIZER}
LAST_HEADER_LINE = 50  # A spreadsheet's user may have put notes above the header.

BYTE_ORDER_MARK = "\ufeff".encode()  # Without it, Excel garbles names that are not ASCII.
HEADER = BYTE_ORDER_MARK + ",".join(COLUMNS).encode() + b"\n"
_HEADERS = OLD_HEADERS | {FORMAT_VERSION: ",".join(COLUMNS)}

# A whole number with separators between its thousands, such as 1,234 or 1 234.
_GROUPED = re.compile(r"\d{1,3}([,. \xa0\u202f']\d{3})+")


def csv_line(run: Run) -> bytes:
    """A run as one line of the file."""
    values = run.cells()
    return spreadsheet_line(values[name] for name in COLUMNS).encode()


def has_our_header(data: bytes) -> bool:
    """Whether a file starts with the very header that some release of ours wrote."""
    first_line = data.removeprefix(BYTE_ORDER_MARK).splitlines()[:1]
    return any(first_line == [header.encode()] for header in _HEADERS.values())


def parse_runs(file: TextFile, locations: Locations) -> list[Run]:
    """The rows of a run file of any format, but for a last line that was cut off."""
    runs: list[Run] = []
    old_rows: list[OldRow] = []
    for number, record in _records(file):
        row = _parse_row(number, record)
        if row["format_version"] < FORMAT_VERSION:
            old_rows.append(row)
        else:
            del row["call"]
            runs.append(Run(status=RunStatus(row.pop("status")), **row))
    if old_rows:
        runs = migrate(old_rows, locations) + runs
    # If `compare` was killed, or is still at work, each run follows the row that announced it.
    made = {run.slot for run in runs if run.status is not RunStatus.PENDING and not run.replaced}
    return [run for run in runs if run.status is not RunStatus.PENDING or run.slot not in made]


def _records(file: TextFile) -> Iterator[tuple[int, dict[str, str]]]:
    """The number of each line, and its cells by the names of their columns."""
    lines = ((number, line.rstrip("\n\x1a"), line.endswith("\n")) for number, line in file)
    header, delimiter = _find_header(lines)
    for number, text, has_line_end in lines:
        cells = _cells(number, text, delimiter)
        if not "".join(cells).strip():
            continue
        if list(map(_heading, cells[:3])) == header[:3]:  # A second file was pasted below.
            header = list(map(_heading, cells))
            _require_columns(number, header, version=1)
            continue
        record = dict(zip(header, cells, strict=False))
        if not has_line_end and not record.get("format_version"):
            break
        has_too_few = any(name in COLUMNS for name in header[len(cells) :])
        has_too_many = any(cells[len(header) :])
        if has_too_few or has_too_many:
            found = plural(len(cells), "cell")
            raise LineError(number, f"{found}, but the header has {len(header)}")
        yield number, record


def _find_header(lines: Iterator[tuple[int, str, bool]]) -> tuple[list[str], str]:
    """Read up to and including the header, and return its names and its delimiter."""
    for number, text, _ in islice(lines, LAST_HEADER_LINE):
        delimiter = max(",;\t|", key=text.count)
        names = [_heading(cell) for cell in _cells(number, text, delimiter)]
        if "instance" in names and "engine" in names:
            _require_columns(number, names, version=1)
            return names, delimiter
    raise InputError("this is not a run file from `cpmodel compare`: it has no header")


def _require_columns(number: int, names: Container[str], version: int) -> None:
    for name in _HEADERS[version].split(","):
        if name not in names and name in _FIELDS:
            raise LineError(number, f"the column {name!r} is missing")


def _heading(cell: str) -> str:
    """The column that a header's cell names: "Time limit" is time_limit."""
    return re.sub(r"[ -]", "_", cell.strip("\ufeff\u200b \t\xa0").lower())


def _cells(number: int, text: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise LineError(number, str(error)) from None


def _parse_row(number: int, record: dict[str, str]) -> dict[str, Any]:
    # The version is read first, since a newer one would explain any other fault.
    version = _parse_cell(number, record, "format_version")
    if version is None:
        raise LineError(number, "format_version is empty")
    if not 1 <= version <= FORMAT_VERSION:
        raise LineError(number, f"format version {version} needs a newer cpmodel")
    _require_columns(number, record, version)
    row = {name: _parse_cell(number, record, name) for name in reversed(READ_COLUMNS)}
    status = row["status"] = row["status"].lower()
    if status == ASKED and version < FORMAT_VERSION:
        return row

    if status not in _STORED_STATUSES:
        raise LineError(number, f"the status {quote(status)} is not one of ours")
    for name in _NEVER_EMPTY:
        if row[name] in (None, ""):
            raise LineError(number, f"{name} is empty")
    if status in SOLVED and None in (row["build_seconds"], row["solve_seconds"]):
        raise LineError(number, "a solved run has no time")
    # Format 4 did not record the size of a board that nobody had run.
    has_a_size = min(row["rows"] or 0, row["columns"] or 0) > 0
    if row["time_limit"] <= 0 or (row["solve_seconds"] is not None and not has_a_size):
        raise LineError(number, "the time limit and the board's size must be positive")
    return row


def _parse_cell(number: int, record: dict[str, str], name: str) -> Any:
    cell = record.get(name, "").strip()
    cell_type = READ_COLUMNS[name]
    if cell_type is str:
        return text_in(cell)
    if not cell:
        return None
    with suppress(ValueError):
        value = _parse_number(cell, cell_type)
        if cell_type is not float:
            return plain_number(value)
        if value >= 0:  # The floats are times and amounts of memory.
            return value
        if name == "cpu_seconds":  # Version 1 wrote a negative time for a function that forked.
            return None
    raise LineError(number, f"{name} is {quote(cell)}, which is no such number")


def _parse_number(cell: str, cell_type: type) -> float:
    """Read a number as a spreadsheet in any locale may have written it, or raise ValueError."""
    if cell_type is int and _GROUPED.fullmatch(cell):
        cell = re.sub(r"\D", "", cell)
    value: float
    if cell_type is not float and re.fullmatch(r"[+-]?\d{1,40}", cell):
        value = int(cell)  # A float would round a long one.
    else:
        value = float(cell.replace(",", "."))
    if not math.isfinite(value):
        raise ValueError
    if cell_type is not int:
        return value
    if value % 1 or abs(value) >= 2**63:
        raise ValueError
    return int(value)
