"""The run file while `compare` has it: locked, added to a row at a time, and never overwritten."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BytesIO, FileIO
from pathlib import Path

import portalocker

from cpmodel.errors import InputError
from cpmodel.experiments.jobs import Row
from cpmodel.experiments.runs_csv import HEADER, is_whole_line, parse_runs, row_line
from cpmodel.formats.decoding import naming


@contextmanager
def open_store(path: Path | None) -> Iterator[tuple[list[Row], Callable[[Row], None]]]:
    """The rows that `path` already holds, and a function that saves one more."""
    if path is None:
        yield [], lambda row: None
        return

    def save(row: Row) -> None:
        with naming(str(path)):
            _append(file, row_line(row))

    with naming(str(path)):
        if path.exists() and not path.is_file():
            raise InputError("runs can only be saved to an ordinary file")
        file = FileIO(path, "a+")  # Unbuffered: a row outlives `kill -9` once it is written.
    with file:
        with naming(str(path)):
            try:
                portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
            except portalocker.LockException:
                raise InputError("another `cpmodel compare` is writing to it") from None
            rows = _resume(file)
        yield rows, save


def _resume(file: FileIO) -> list[Row]:
    file.seek(0)
    start = file.read(len(HEADER) + 1)
    if len(start) < len(HEADER) and HEADER.startswith(start):  # New, or cut off in the header.
        _append(file, HEADER[len(start) :])
        return []
    if start.removeprefix(HEADER[:3]).splitlines()[:1] != [HEADER[3:-1]]:
        raise InputError(
            "this is not a run file as `cpmodel compare` wrote it, so it is left alone; "
            "give another name (`cpmodel report` does read one that a spreadsheet has saved)"
        )
    data = start + file.readall()
    rows = parse_runs(BytesIO(data))  # Before any repair, so that a damaged file stays as it is.
    end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    if is_whole_line(data[end:]):
        _append(file, b"\n")
    else:
        file.truncate(end)
    return rows


def _append(file: FileIO, data: bytes) -> None:
    while data:  # A full disk takes part of a write, and fails the next.
        data = data[file.write(data) :]
