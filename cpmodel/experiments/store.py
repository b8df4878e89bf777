"""The run file while `compare` has it: locked, added to a row at a time, and never overwritten."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BytesIO, FileIO
from pathlib import Path

import portalocker

from cpmodel.errors import InputError, naming
from cpmodel.experiments.jobs import Row
from cpmodel.experiments.runs_csv import (
    HEADER,
    HEADER_1,
    complete,
    is_whole_line,
    parse_runs,
    row_line,
)

_IN_USE = "another `cpmodel compare` is writing to it"


@contextmanager
def open_store(path: Path | None) -> Iterator[tuple[list[Row], Callable[[Row], None]]]:
    """The rows that `path` already holds, and a function that saves one more."""
    if path is None:
        yield [], lambda row: None
        return

    def save(row: Row) -> None:
        with naming(str(path)):
            _append(file, row_line(row))

    with ExitStack() as files:
        with naming(str(path)):
            if path.exists() and not path.is_file():
                raise InputError("runs can only be saved to an ordinary file")
            file = _locked(path, files)
            if (data := file.readall()).removeprefix(HEADER[:3]).splitlines()[:1] == [
                HEADER_1[3:-1]
            ]:
                _upgrade(Path(os.path.realpath(path)), file, parse_runs(BytesIO(data)))
                file = _locked(path, files)
                data = file.readall()
            rows = _resume(file, data)
        yield rows, save


def _locked(path: Path, files: ExitStack) -> FileIO:
    # Unbuffered: a row outlives `kill -9` once it is written.
    file = files.enter_context(FileIO(path, "a+"))
    try:
        portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        raise InputError(_IN_USE) from None
    except portalocker.LockException as error:
        cause = getattr(error.__cause__, "strerror", None) or error
        raise InputError(f"it cannot be locked ({cause}); save the runs on another disk") from None
    if not os.path.samestat(os.fstat(file.fileno()), path.stat()):  # Upgraded while we opened it.
        raise InputError(_IN_USE)
    file.seek(0)
    return file


def _upgrade(path: Path, old: FileIO, rows: list[Row]) -> None:
    """From version 1. The new file takes the old one's place whole, or not at all."""
    descriptor, name = tempfile.mkstemp(prefix=".upgrade-", dir=path.parent)
    try:
        with FileIO(descriptor, "w") as new:
            _append(new, HEADER + b"".join(row_line(complete(row)) for row in rows))
            os.fsync(descriptor)
        shutil.copymode(path, name)
        if sys.platform == "win32":  # It replaces no file that is open.
            old.close()
        Path(name).replace(path)
    finally:
        with suppress(FileNotFoundError):
            Path(name).unlink()


def _resume(file: FileIO, data: bytes) -> list[Row]:
    if len(data) < len(HEADER) and (HEADER.startswith(data) or HEADER_1.startswith(data)):
        file.truncate(0)  # New, or cut off in the header.
        _append(file, HEADER)
        return []
    if data.removeprefix(HEADER[:3]).splitlines()[:1] != [HEADER[3:-1]]:
        raise InputError(
            "this is not a run file as `cpmodel compare` wrote it, so it is left alone; "
            "give another name (`cpmodel report` does read one that a spreadsheet has saved)"
        )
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
