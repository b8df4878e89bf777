"""Writing files without destroying a user's input, saved runs or other work."""

from pathlib import Path

from cpmodel.errors import InputError, naming
from cpmodel.formats.folders import is_run_file


def write_file(path: Path, data: str | bytes) -> None:
    """Write `data` to `path`, replacing any file there except one that holds saved runs."""
    with naming(str(path)):
        if is_run_file(path):
            raise InputError("it holds saved runs, and will not be overwritten")
        path.write_bytes(data.encode() if isinstance(data, str) else data)


def write_new_files(files: dict[Path, bytes]) -> None:
    """Write all of `files`, or none of them if one already exists with other contents."""
    for path, data in files.items():
        # An interrupted run may have left the start of this very data.
        if path.exists() and not (path.is_file() and data.startswith(path.read_bytes())):
            raise InputError(f"{path} holds something else, and will not be overwritten")
    for path, data in files.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, data)


def require_not_an_input(out: Path | None, *inputs: Path | None) -> None:
    """Raise an InputError if writing to `out` would overwrite one of `inputs`."""
    if out is None or not out.exists():
        return
    if any(path and path.exists() and out.samefile(path) for path in inputs):
        raise InputError(f"{out} is an input, and will not be overwritten")
