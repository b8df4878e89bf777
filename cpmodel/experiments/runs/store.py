"""The run file while `compare` has it. Whatever stops us, every finished run is on the disk."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path

import portalocker

from cpmodel.errors import InputError, naming
from cpmodel.experiments.locations import Locations
from cpmodel.experiments.runs.csv_file import HEADER, csv_line, has_our_header, parse_runs
from cpmodel.experiments.runs.records import Run
from cpmodel.formats.decoding import TextFile
from cpmodel.formats.output import replace_file

_IN_USE = "another `cpmodel compare` is writing to it"
_NOT_OURS = "this is not a run file as `cpmodel compare` wrote it, so it is left alone"
_OTHER_NAME = "give another name (`cpmodel report` does read one that a spreadsheet has saved)"


class Store:
    """Reads and writes one run file. Without a `path`, it holds nothing and saves nothing."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._as_we_left_it: object = None

    def read(self) -> list[Run]:
        """The rows that the file holds."""
        return _read(self._path, _OTHER_NAME) if self._path else []

    def write(self, table: Iterable[Run], replaced: Iterable[Run] = ()) -> None:
        """Add the `replaced` runs to the file beside this one, and then replace this one."""
        if self._path is None:
            return
        if lines := list(map(csv_line, replaced)):
            path = replaced_file(self._path)
            advice = "rename it, since we add old runs to a file of that name"
            earlier = [csv_line(run) for run in _read(path, advice)]
            # A line is there already if an earlier call was killed between the two writes.
            known = set(earlier)
            _write(path, [*earlier, *(line for line in lines if line not in known)])
        _write(self._path, map(csv_line, table))
        self._as_we_left_it = _stamp(self._path)

    def append(self, run: Run, table: Iterable[Run]) -> None:
        """Add a line for `run`. If an editor has saved the file meanwhile, restore the `table`."""
        if self._path is None:
            return
        if _stamp(self._path) != self._as_we_left_it:
            self.write(table)
            return
        with naming(str(self._path)), self._path.open("ab") as file:
            file.write(csv_line(run))
        self._as_we_left_it = _stamp(self._path)


def replaced_file(path: Path) -> Path:
    """The file for the runs that no longer count: runs.replaced.csv, beside runs.csv."""
    return path.with_name(f"{path.stem}.replaced{path.suffix}")


@contextmanager
def open_store(path: Path | None) -> Iterator[Store]:
    """The store at `path`, which no other `compare` can open meanwhile."""
    if path is None:
        yield Store(None)
        return
    # The run file itself cannot hold the lock, since we and editors replace it with a new file.
    real = Path(os.path.realpath(path))
    lock_path = real.parent / f".{real.name}.lock"
    with naming(str(path)):
        if path.exists() and not path.is_file():
            raise InputError("runs can only be saved to an ordinary file")
        lock = lock_path.open("ab")
    with lock:
        with naming(str(path)):
            try:
                portalocker.lock(lock, portalocker.LOCK_EX | portalocker.LOCK_NB)
            except portalocker.AlreadyLocked:
                raise InputError(_IN_USE) from None
            except portalocker.LockException as error:
                cause = getattr(error.__cause__, "strerror", None) or error
                advice = "save the runs on another disk"
                raise InputError(f"it cannot be locked ({cause}); {advice}") from None
            # The last holder may have deleted the lock's file since we opened it.
            if not os.path.samestat(os.fstat(lock.fileno()), lock_path.stat()):
                raise InputError(_IN_USE)
        try:
            yield Store(path)
        finally:
            if os.name == "nt":  # Windows cannot delete a file that is open.
                lock.close()
            with suppress(OSError):
                lock_path.unlink()


def _read(path: Path, advice: str) -> list[Run]:
    with naming(str(path)):
        data = path.read_bytes() if path.exists() else b""
        if HEADER.startswith(data):  # The file is new, or was cut off within its header.
            return []
        # A rewrite would drop any column or note that a user has added.
        if not has_our_header(data):
            raise InputError(f"{_NOT_OURS}; {advice}")
        return parse_runs(TextFile(BytesIO(data)), Locations(path))


def _write(path: Path, lines: Iterable[bytes]) -> None:
    with naming(str(path)):
        replace_file(path, HEADER + b"".join(lines))


def _stamp(path: Path) -> object:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_ino, stat.st_size, stat.st_mtime_ns
    return None
