"""Writing files without destroying a user's input, saved runs or other work."""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from cpmodel.errors import InputError, naming
from cpmodel.formats.decoding import split_sheet
from cpmodel.formats.folders import is_our_table

# The folder is read-only, the owner cannot be kept, or the file is mounted into a container.
_CANNOT_RENAME = (errno.EACCES, errno.EROFS, errno.EPERM, errno.EBUSY)


def write_files(files: Mapping[Path, bytes], suffix: str | None, force: bool) -> None:
    """Write all of `files`, or none of them if one would destroy something else.

    An existing file is replaced only if it is empty, stays as it is, or has the `suffix` of what is
    being written. Boards have no suffix of their own, so no board replaces another.
    """
    for path, data in files.items():
        with naming(str(path)):
            if force or not path.is_file() or own_stream(path) is not None:
                continue
            is_same_kind = path.suffix.lower() == suffix and not is_our_table(path)
            if not is_same_kind and path.stat().st_size and path.read_bytes() != data:
                raise InputError("it holds something else; give --force to overwrite it")
    for path, data in files.items():
        with naming(str(path)):
            replace_file(path, data)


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


def require_not_an_input(out: Path | None, *inputs: Path | None) -> None:
    """Raise an InputError if writing to `out` would overwrite one of `inputs`."""
    if out is None or not out.exists():
        return
    files = [split_sheet(path)[0] for path in inputs if path]
    if any(file.exists() and out.samefile(file) for file in files):
        raise InputError(f"{out} is an input, and will not be overwritten")
