"""Writing files without destroying a user's input, saved runs or other work."""

import errno
import os
import shutil
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from cpmodel.errors import InputError, naming
from cpmodel.formats.folders import is_run_file
from cpmodel.formats.opening import split_sheet

# The folder is read-only, the owner cannot be kept, or the file is mounted into a container.
_CANNOT_RENAME = (errno.EACCES, errno.EROFS, errno.EPERM, errno.EBUSY)


def write_file(path: Path, data: str | bytes) -> None:
    """Write `data` to `path`, replacing any file there except one that holds saved runs."""
    with naming(str(path)):
        if os.name == "nt" and path.is_file():
            path.read_bytes()  # There this fails for a run file that `compare` has locked.
        if is_run_file(path):
            raise InputError("it holds saved runs, and will not be overwritten")
        replace_file(path, data.encode() if isinstance(data, str) else data)


def replace_file(path: Path, data: bytes) -> None:
    """Write `data` beside `path` and then rename it, so that a full disk leaves the old file.

    It writes in place where a rename would fail, or would change more than the contents.
    """
    if (descriptor := own_stream(path)) is not None:  # Opening it again would empty a log.
        if printed := (sys.stdout if descriptor == 1 else sys.stderr):
            printed.flush()
        with os.fdopen(descriptor, "wb", closefd=False) as stream:
            stream.write(data)
        return
    if not path.exists() or (path.is_file() and path.stat().st_nlink == 1):
        try:
            _write_beside(Path(os.path.realpath(path)), data)  # A symbolic link stays a link.
            return
        except OSError as error:
            if error.errno not in _CANNOT_RENAME:
                raise
    path.write_bytes(data)


def own_stream(path: Path) -> int | None:
    """The file descriptor, if `path` leads to this process's standard output or standard error."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(path.stat(), os.fstat(descriptor)):
                return descriptor
    return None


def _write_beside(target: Path, data: bytes) -> None:
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    draft = target.with_name(f".cpmodel-{uuid.uuid4().hex}")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            if target.exists():
                os.fsync(file.fileno())  # Some disks report that they are full only now.
                old, new = target.stat(), draft.stat()
                if (old.st_uid, old.st_gid) != (new.st_uid, new.st_gid):
                    os.chown(draft, old.st_uid, old.st_gid)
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
    files = [split_sheet(path)[0] for path in inputs if path]
    if any(file.exists() and out.samefile(file) for file in files):
        raise InputError(f"{out} is an input, and will not be overwritten")
