"""Keeps a graded program away from the teacher's files, network and processes, with Landlock.

Landlock is a part of Linux that needs no privileges. It denies whatever was not granted.
"""

import os
import shutil
import subprocess
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

# Before this version of Landlock, which came with Linux 6.2, any file could still be truncated.
LEAST_ABI = 3
CANNOT_CONFINE = (
    "this system cannot confine programs, so these could read and delete your files; grade them in "
    "a container, or give --trust (trust=True in Python) if you trust them"
)
# Not all of /usr, since containers often keep their work in /usr/src.
_SYSTEM = "bin sbin lib* etc nix/store usr/share usr/local/share dev/*random dev/zero"
_PARTS_OF_AN_INSTALLATION = "bin sbin lib lib32 lib64 libexec include conf *-linux-* pyvenv.cfg"
# A version manager puts a stand-in on the PATH. These commands print where the real tool is.
_LOCATORS = {"rustc": ["--print", "sysroot"], "node": ["--print", "process.execPath"]}


@cache
def can_confine() -> bool:
    if sys.platform != "linux":
        return False
    import landlockpy

    return landlockpy.supported() and landlockpy.abi_version() >= LEAST_ABI


def confine_this_thread(folder: str, tools: Iterable[str]) -> None:
    """From now on, this thread and its children can write only in `folder`.

    They can also read the system's folders, and the installations of the `tools`.
    """
    from landlockpy import AccessFS, Ruleset, Scope

    to_read = AccessFS.READ_FILE | AccessFS.EXECUTE
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as ruleset:
        for path, is_folder in _readable(*tools):
            ruleset.allow_path(path, to_read | AccessFS.READ_DIR if is_folder else to_read)
        ruleset.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        ruleset.allow_path(folder, ruleset.handled_fs & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))
        ruleset.restrict()


def find_tool(name: str) -> str | None:
    """The path of a compiler or an interpreter, or None if it is not installed."""
    found = shutil.which(name)
    if found and name in _LOCATORS:
        printed = subprocess.run([found, *_LOCATORS[name]], capture_output=True, text=True).stdout
        real = printed.strip()
        return shutil.which(real) or shutil.which(name, path=Path(real, "bin")) or found
    return found


@cache
def _readable(*tools: str) -> list[tuple[str, bool]]:
    paths = {path for pattern in _SYSTEM.split() for path in Path("/").glob(pattern)}
    files = {file for tool in tools for file in (Path(tool).absolute(), Path(tool).resolve())}
    # A tool in ~/bin must not open up the home folder.
    prefixes = {file.parent.parent for file in files if file.parent.name == "bin"} - {Path.home()}
    for prefix in (Path("/usr"), Path("/usr/local"), *prefixes):
        paths |= {path for part in _PARTS_OF_AN_INSTALLATION.split() for path in prefix.glob(part)}
    return [(str(path), path.is_dir()) for path in paths | files if path.exists()]
