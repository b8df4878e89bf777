"""The run CSV: runs to text, and text to runs, even after a spreadsheet has saved it again."""

import csv
import io
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from numbers import Real
from typing import Any, get_type_hints

from cpmodel.errors import InputError, LineError, quote
from cpmodel.experiments.runs.calls import AskedBoard, AskedContestant, AskedFolder, Call, History
from cpmodel.experiments.runs.records import FORMAT_VERSION, SOLVED, Run, RunStatus
from cpmodel.formats.decoding import TextFile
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
COLUMNS = {name: _CELL_TYPES[hint] for name, hint in get_type_hints(Run).items()}
# The columns that versions 2, 3 and 4 added, each time just before the last column.
_ADDED = [
    ("kind", "rules", "own_model", "objective", "objective_bound", "floor_seconds"),
    ("conflicts", "lp_iterations", "deterministic_time"),
    ("call", "file"),
]
# A row with this status is no run. It is a part of a call, and its kind says which.
ASKED = "asked"
_PARTS: dict[str, Any] = {"board": AskedBoard, "contestant": AskedContestant, "folder": AskedFolder}
_OF_A_CALL = ("rules", "time_limit", "memory_limit_mb", "versions", "call")
_NEVER_EMPTY = ("repeat", "status", "rows", "columns", "board_hash", "time_limit", "format_version")
_STORED_STATUSES = set(RunStatus) - {RunStatus.SANITIZER}
LAST_HEADER_LINE = 50  # A spreadsheet's user may have put notes above the header.

BYTE_ORDER_MARK = "\ufeff".encode()  # Without it, Excel garbles names that are not ASCII.
HEADER = BYTE_ORDER_MARK + ",".join(COLUMNS).encode() + b"\n"
OLD_HEADERS = [
    HEADER.partition(f",{added[0]},".encode())[0] + b",format_version\n" for added in _ADDED
]

# Text that a spreadsheet would take for a formula, a number, a date or a truth value.
_NEEDS_APOSTROPHE = re.compile(
    r"(?![./]+[^\W\d])[\W\d]"  # Anything but a letter or a path.
    r"|(true|false)$|(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-/ .]*\d",
    re.IGNORECASE,
)
# A whole number with separators between its thousands, such as 1,234 or 1 234.
_GROUPED = re.compile(r"\d{1,3}([,. \xa0\u202f']\d{3})+")


def csv_line(run: Run) -> bytes:
    """A run as one line of the file."""
    return _line(run.cells())


def csv_lines(call: Call) -> bytes:
    """A call as a line for each of its boards, contestants and folders."""
    shared = {name: getattr(call, name) for name in _OF_A_CALL}
    shared |= {"status": ASKED, "format_version": FORMAT_VERSION}
    return b"".join(
        _line({**shared, "kind": kind, **part._asdict()})
        for kind in _PARTS
        for part in getattr(call, f"{kind}s")
    )


def _line(values: dict[str, Any]) -> bytes:
    """A leading apostrophe makes a spreadsheet keep text as text."""
    cells = []
    for name in COLUMNS:
        value = values.get(name)
        if isinstance(value, str) and _NEEDS_APOSTROPHE.match(value):
            value = f"'{value}"
        cells.append(value)
    line = io.StringIO()
    csv.writer(line, lineterminator="\n").writerow(cells)
    return line.getvalue().encode()


def is_whole_line(line: bytes) -> bool:
    """Whether a line that we were writing got as far as its last cell."""
    cells = _cells(0, line.decode(errors="replace"), ",")
    return len(cells) == len(COLUMNS) and bool(cells[-1])


def parse_history(file: TextFile) -> History:
    """Every call and run in a file, but for a last line that was cut off while being written."""
    lines = ((number, line.rstrip("\n\x1a"), line.endswith("\n")) for number, line in file)
    header, delimiter = _find_header(lines)
    runs: list[Run] = []
    calls: dict[tuple[Any, ...], Call] = {}
    for number, text, has_line_end in lines:
        cells = _cells(number, text, delimiter)
        if not "".join(cells).strip():
            continue
        if list(map(_heading, cells[:3])) == header[:3]:  # A second file was pasted below.
            header = list(map(_heading, cells))
            _require_columns(number, header)
            continue
        record = dict(zip(header, cells, strict=False))
        if not has_line_end and not record.get("format_version"):
            break
        has_too_few = any(name in COLUMNS for name in header[len(cells) :])
        has_too_many = any(cells[len(header) :])
        if has_too_few or has_too_many:
            found = plural(len(cells), "cell")
            raise LineError(number, f"{found}, but the header has {len(header)}")
        if record["status"].strip().lower() == ASKED:
            _parse_part(number, record, calls)
        else:
            runs.append(_parse_run(number, record))
    return History(sorted(calls.values(), key=lambda call: call.call), runs)


def _parse_part(number: int, record: dict[str, str], calls: dict[tuple[Any, ...], Call]) -> None:
    shared = tuple(_parse_cell(number, record, name) for name in _OF_A_CALL)
    kind = _parse_cell(number, record, "kind")
    if kind not in _PARTS or shared[-1] is None:
        raise LineError(number, f"{quote(kind)} is no part of a numbered call")
    names = _PARTS[kind]._fields
    part = _PARTS[kind](*(_parse_cell(number, record, name) for name in names))
    getattr(calls.setdefault(shared, Call(*shared)), f"{kind}s").append(part)


def _find_header(lines: Iterator[tuple[int, str, bool]]) -> tuple[list[str], str]:
    """Read up to and including the header, and return its names and its delimiter."""
    for number, text, _ in islice(lines, LAST_HEADER_LINE):
        delimiter = max(",;\t|", key=text.count)
        names = [_heading(cell) for cell in _cells(number, text, delimiter)]
        if "instance" in names and "engine" in names:
            _require_columns(number, names)
            return names, delimiter
    raise InputError("this is not a run file from `cpmodel compare`: it has no header")


def _require_columns(number: int, names: list[str]) -> None:
    too_new = [name for added in _ADDED if not set(added) & set(names) for name in added]
    for name in COLUMNS:
        if name not in names and name not in too_new:
            raise LineError(number, f"the column {name!r} is missing")


def _heading(cell: str) -> str:
    """The column that a header's cell names: "Time limit" is time_limit."""
    return re.sub(r"[ -]", "_", cell.strip("\ufeff\u200b \t\xa0").lower())


def _cells(number: int, text: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error as error:
        raise LineError(number, str(error)) from None


def _parse_run(number: int, record: dict[str, str]) -> Run:
    # The version is read first, since a newer one would explain any other fault.
    version = _parse_cell(number, record, "format_version")
    if not 1 <= version <= FORMAT_VERSION:
        raise LineError(number, f"format version {version} needs a newer cpmodel")
    values = {name: _parse_cell(number, record, name) for name in reversed(COLUMNS)}
    status = values.pop("status").lower()
    if status not in _STORED_STATUSES:
        raise LineError(number, f"the status {quote(status)} is not one of ours")

    run = Run(status=RunStatus(status), **values)
    if run.status in SOLVED and None in (run.build_seconds, run.solve_seconds):
        raise LineError(number, "a solved run has no time")
    if min(run.time_limit, run.rows, run.columns) <= 0:
        raise LineError(number, "the time limit and the board's size must be positive")
    return run


def _parse_cell(number: int, record: dict[str, str], name: str) -> Any:
    cell = record.get(name, "").strip()
    cell_type = COLUMNS[name]
    if not cell and name in _NEVER_EMPTY:
        raise LineError(number, f"{name} is empty")
    if cell_type is str:
        return cell.removeprefix("'")
    if not cell:
        return None
    with suppress(ValueError):
        value = _parse_number(cell, cell_type)
        if cell_type is not float or value >= 0:  # The floats are times and amounts of memory.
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
