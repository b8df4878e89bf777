"""Keeps a graded program away from the teacher's files, network and processes.

Two parts of Linux do that, and neither needs privileges. Landlock denies every file that was not
granted. A seccomp filter denies what Landlock cannot see: sockets, and a file's mode and dates.
"""

import errno
import os
import platform
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

LEAST_ABI = 3  # Before this version of Landlock, of Linux 6.2, any file could still be truncated.
ABI_FOR_SIGNALS = 6  # It came with Linux 6.12.
MOST_PROCESSES = 500  # Threads count too, and Java starts dozens.
CANNOT_CONFINE = (
    "this system cannot confine programs, so these could read and delete your files; grade them in "
    "a container, with --trust (trust=True in Python)"
)
RAN_CONFINED = (
    "Source files ran confined, with no network and no files but their own. If that is why one "
    "crashed or did not compile, --trust (trust=True in Python) lifts it."
)

_SYSTEM = "bin sbin lib* etc nix/store usr/share usr/local/share dev/*random dev/zero"
_PARTS_OF_AN_INSTALLATION = "bin sbin lib lib32 lib64 libexec include conf *-linux-* pyvenv.cfg"
_NETWORK_CALLS = ("socket", "io_uring_setup")  # A ring could open a socket unseen.
_CALLS_ON_ATTRIBUTES = (
    *("chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown", "fchownat"),
    *("utime", "utimes", "futimesat", "utimensat", "file_setattr"),
    *("setxattr", "lsetxattr", "fsetxattr", "setxattrat"),
    *("removexattr", "lremovexattr", "fremovexattr", "removexattrat"),
)
_X32 = 0x40000000  # On x86-64, a call's number with this bit set may be the same call.


class Confinement(NamedTuple):
    """How a source program is to be confined."""

    work: tuple[Path, ...]  # The user's files and folders, which no grant may take in.
    is_required: bool = False  # If not, a system that cannot confine runs the program as it is.

    @classmethod
    def away_from(cls, paths: Iterable[Path], is_required: bool = False) -> "Confinement":
        """The working folder counts as the user's work too."""
        return cls(tuple({path.resolve() for path in (Path(), *paths)}), is_required)


@cache
def can_confine() -> bool:
    return _landlock_abi() >= LEAST_ABI


def missing_protections() -> list[str]:
    """What a confined program can still do on this system."""
    missing = []
    if not _can_filter():
        missing.append("use the network and change the mode and dates of your files (no seccomp)")
    if _landlock_abi() < ABI_FOR_SIGNALS:
        missing.append("send signals to your processes (that needs Linux 6.12)")
    if most_processes() is None or os.getuid() == 0:
        missing.append("start any number of processes (Linux sets no such limit for root)")
    return missing


def most_processes() -> int | None:
    """A limit for a run. Linux counts all of a user's threads, even those outside our container."""
    with suppress(OSError):
        on_the_host = Path("/proc/loadavg").read_text().split()[3].partition("/")[2]
        return int(on_the_host) + MOST_PROCESSES
    return None


def confine_this_thread(
    folder: str, tools: tuple[str, ...], work: tuple[Path, ...], is_linker: bool
) -> None:
    """From now on, this thread and its children can write only in `folder`, and have no network.

    They can also read the system's folders, and the installations of the `tools`. A linker must be
    able to make its output executable.
    """
    from landlockpy import AccessFS, Ruleset, Scope

    # Landlock comes last, since this thread can import nothing after it.
    if _can_filter():
        _deny(_NETWORK_CALLS if is_linker else _NETWORK_CALLS + _CALLS_ON_ATTRIBUTES)
    to_read = AccessFS.READ_FILE | AccessFS.EXECUTE
    with Ruleset(scoped=Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET) as ruleset:
        for path, is_folder in _readable(tools, work):
            ruleset.allow_path(path, to_read | AccessFS.READ_DIR if is_folder else to_read)
        ruleset.allow_path(os.devnull, AccessFS.READ_FILE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
        ruleset.allow_path(folder, ruleset.handled_fs & ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK))
        ruleset.restrict()


def _deny(calls: Iterable[str]) -> None:
    import socket

    from seccompy import ArgCmp, CmpOp, Filter, syscall_nr

    rules = Filter()
    # A pair of streams is a mere pipe, but a pair for datagrams can send to any address.
    datagrams = [ArgCmp(1, CmpOp.MASKED_EQ, socket.SOCK_DGRAM, mask=0xE)]
    for bit in (0, _X32) if platform.machine() == "x86_64" else (0,):
        rules.errno(syscall_nr("socketpair") | bit, errno.EPERM, args=datagrams)
        for call in calls:
            with suppress(ValueError):  # Arm lacks the oldest of these calls.
                rules.errno(syscall_nr(call) | bit, errno.EPERM)
    rules.load()


def _landlock_abi() -> int:
    if sys.platform == "linux":
        import landlockpy

        with suppress(OSError):  # For one, systemd's filters answer with "not permitted".
            return landlockpy.abi_version()
    return 0


@cache
def _can_filter() -> bool:
    import seccompy

    with suppress(OSError):
        return seccompy.supported()
    return False


@cache
def _readable(tools: tuple[str, ...], work: tuple[Path, ...]) -> list[tuple[str, bool]]:
    """Each tool's whole installation. Of a folder that holds more, only the usual parts."""
    files = {file for tool in tools for file in (Path(tool).absolute(), Path(tool).resolve())}
    installations = {file.parent.parent for file in files if file.parent.name == "bin"}
    if sys.executable in tools:
        installations |= {Path(sys.prefix), Path(sys.base_prefix)}
    home = Path.home().resolve()
    # Containers often keep their work in /usr/src, and ~/.local has the data of every application.
    shared = {Path("/usr"), Path("/usr/local")}

    def holds_work(path: Path) -> bool:
        return any(each.is_relative_to(path.resolve()) for each in (home, *work))

    paths = files | {path for pattern in _SYSTEM.split() for path in Path("/").glob(pattern)}
    for folder in {each.resolve() for each in installations | shared} - {home}:
        if folder in shared or folder == home / ".local" or holds_work(folder):
            paths |= {
                path for part in _PARTS_OF_AN_INSTALLATION.split() for path in folder.glob(part)
            }
        else:
            paths.add(folder)
    return [(str(path), path.is_dir()) for path in paths if path.exists() and not holds_work(path)]
