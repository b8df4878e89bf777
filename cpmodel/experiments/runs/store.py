"""The run file while `compare` has it: locked, added to a run at a time, and never overwritten."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from io import BytesIO, FileIO
from pathlib import Path

import portalocker

from cpmodel.errors import InputError, naming
from cpmodel.experiments.runs.calls import History
from cpmodel.experiments.runs.csv_file import (
    BYTE_ORDER_MARK,
    HEADER,
    OLD_HEADERS,
    csv_line,
    is_whole_line,
    parse_history,
)
from cpmodel.formats.decoding import TextFile
from cpmodel.formats.output import replace_file

_IN_USE = "another `cpmodel compare` is writing to it"


@contextmanager
def open_store(path: Path | None) -> Iterator[tuple[History, Callable[[bytes], None]]]:
    """What `path` already holds, and a function that adds lines to it."""
    if path is None:
        yield History([], []), lambda lines: None
        return

    def save(lines: bytes) -> None:
        with naming(str(path)):
            _append(file, lines)

    with ExitStack() as files:
        with naming(str(path)):
            if path.exists() and not path.is_file():
                raise InputError("runs can only be saved to an ordinary file")
            file = _open_locked(path, files)
            data = file.readall()
            if any(_has_header(data, header) for header in OLD_HEADERS):
                _upgrade(Path(os.path.realpath(path)), file, data)
                file = _open_locked(path, files)
                data = file.readall()
            history = _resume(file, data)
        yield history, save


def _open_locked(path: Path, files: ExitStack) -> FileIO:
    # The file is unbuffered, so that a run survives `kill -9` once it is written.
    file = files.enter_context(FileIO(path, "a+"))
    try:
        portalocker.lock(file, portalocker.LOCK_EX | portalocker.LOCK_NB)
    except portalocker.AlreadyLocked:
        raise InputError(_IN_USE) from None
    except portalocker.LockException as error:
        cause = getattr(error.__cause__, "strerror", None) or error
        raise InputError(f"it cannot be locked ({cause}); save the runs on another disk") from None
    # Another `compare` may have replaced the file with an upgraded one since we opened it.
    if not os.path.samestat(os.fstat(file.fileno()), path.stat()):
        raise InputError(_IN_USE)
    file.seek(0)
    return file


def _upgrade(path: Path, old: FileIO, data: bytes) -> None:
    """Rewrite a file of an earlier version. If that fails, the old file stays as it was."""
    runs = parse_history(TextFile(BytesIO(data))).runs
    if sys.platform == "win32":  # Windows cannot replace a file that is open.
        old.close()
    replace_file(path, HEADER + b"".join(csv_line(run.as_stored()) for run in runs))


def _has_header(data: bytes, header: bytes) -> bool:
    first_line = data.removeprefix(BYTE_ORDER_MARK).splitlines()[:1]
    return first_line == header.removeprefix(BYTE_ORDER_MARK).splitlines()


def _resume(file: FileIO, data: bytes) -> History:
    """Return what `data` holds, and mend the end of the file so that more can be added."""
    if data != HEADER and any(header.startswith(data) for header in (HEADER, *OLD_HEADERS)):
        file.truncate(0)  # The file is new, or was cut off within its header.
        _append(file, HEADER)
        return History([], [])
    if not _has_header(data, HEADER):
        raise InputError(
            "this is not a run file as `cpmodel compare` wrote it, so it is left alone; "
            "give another name (`cpmodel report` does read one that a spreadsheet has saved)"
        )
    history = parse_history(TextFile(BytesIO(data)))  # A damaged file fails before any repair.
    last_line_start = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
    if is_whole_line(data[last_line_start:]):
        _append(file, b"\n")
    else:
        file.truncate(last_line_start)
    return history


def _append(file: FileIO, data: bytes) -> None:
    while data:  # A full disk takes part of a write, and fails the next.
        data = data[file.write(data) :]
