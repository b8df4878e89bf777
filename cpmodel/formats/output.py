"""Writing files without destroying a user's input, saved runs or other work."""

import errno
import os
import shutil
import uuid
from pathlib import Path

from cpmodel.errors import InputError, naming
from cpmodel.formats.folders import is_run_file


def write_file(path: Path, data: str | bytes) -> None:
    """Write `data` to `path`, replacing any file there except one that holds saved runs."""
    with naming(str(path)):
        if is_run_file(path):
            raise InputError("it holds saved runs, and will not be overwritten")
        replace_file(path, data.encode() if isinstance(data, str) else data)


def replace_file(path: Path, data: bytes) -> None:
    """Write `data` beside `path` and then rename it, so that a full disk leaves the old file."""
    if path.exists() and not path.is_file():  # A pipe or a device cannot be replaced.
        path.write_bytes(data)
        return
    target = Path(os.path.realpath(path))  # A symbolic link stays a link.
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".cpmodel-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            if target.exists():
                os.fsync(file.fileno())  # Some disks report that they are full only now.
                shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_new_files(files: dict[Path, bytes]) -> None:
    """Write all of `files`, or none of them if one already exists with other contents."""
    for path, data in files.items():
        # An interrupted run of an earlier release may have left the start of this very data.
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
