"""Starts, limits, reads and kills the processes of contestants.

Each child leads a process group, so that one signal kills it and all that it starts. It also has a
tag in its environment, which its descendants inherit. A "sweep" looks through every process on the
machine for that tag, and so finds those that have left the group.

Run as a script, this file is the watchdog that, if we are killed ourselves, kills the children and
removes their folder.
"""

import math
import mmap
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Event, Lock, Thread
from time import perf_counter
from typing import Any

import psutil

TAG = "CPMODEL_PROCESS_TAG"
# What `Child.wait` gives if the child has ended, or has passed a limit.
EXITED, PAST_TIME, PAST_MEMORY = object(), object(), object()
POLL_SECONDS = 0.05  # How often a child's memory is measured.
# These make a program colour its output even into a pipe. Jupyter sets some of them.
_FORCE_COLOUR = {"FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "PY_COLORS", "PYTHON_COLORS"}
_WINDOWS_CRASHES = {0xC0000005: " (access violation)", 0xC00000FD: " (stack overflow)"}

# Children are detached from the terminal, so that Ctrl-C reaches only us.
if sys.platform == "win32":
    _DETACHED: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _DETACHED: dict[str, Any] = {"start_new_session": True}


class Supervisor:
    """Starts children, from any thread. None of them, and nothing they start, outlives it."""

    def __init__(self, at_once: int) -> None:
        # The memory limit of each of so many runs, if the user gave none.
        self.memory_mb = 0.8 * _free_bytes() / 2**20 / at_once
        self._tag = uuid.uuid4().hex
        self._leaders: dict[str, int] = {}  # The process id of each living child, by its tag.
        self._lock = Lock()
        self._swept_at = perf_counter()
        self._closed = False
        self.folder = tempfile.mkdtemp(prefix="cpmodel-")  # For files that must not outlive us.
        self._watchdog = subprocess.Popen(
            [sys.executable, "-P", __file__, self._tag, self.folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **_DETACHED,
        )

    def start(
        self,
        command: Sequence[str],
        environment: Mapping[str, str],
        prepare_thread: Callable[[], None] | None = None,
        **options: Any,
    ) -> "Child":
        """Start a child with this `environment`. `options` go to `subprocess.Popen`.

        `prepare_thread` is called in a thread of its own, which then starts the child and ends.
        """
        tag = self._tag + uuid.uuid4().hex
        env = {name: value for name, value in environment.items() if name not in _FORCE_COLOUR}

        def spawn() -> tuple[float, subprocess.Popen[bytes]]:
            if prepare_thread:
                prepare_thread()
            started = perf_counter()
            return started, subprocess.Popen(command, env=env | {TAG: tag}, **_DETACHED, **options)

        with self._lock, ThreadPoolExecutor(1) as thread:
            if self._closed:
                raise CancelledError
            started, process = thread.submit(spawn).result() if prepare_thread else spawn()
            self._leaders[tag] = process.pid
            self._tell_watchdog()
            return Child(process, tag, started)

    def kill(self, child: "Child", sweep: bool = False) -> None:
        """Kill a child and its process group.

        A sweep is slow. Unless `sweep` asks for one, it is made only if something still holds the
        child's pipes open, or if the last sweep was over a second ago.
        """
        with self._lock:
            leader = self._leaders.pop(child.tag, None)
            if leader:
                _kill_group(leader)
                self._tell_watchdog()
        child.has_ended.wait()
        pipes_are_held = not child.readers_finish(0.02)
        if sweep or pipes_are_held or perf_counter() > self._swept_at + 1:
            with self._lock:
                _kill_tagged(lambda tag: tag.startswith(self._tag) and tag not in self._leaders)
                self._swept_at = perf_counter()
            child.readers_finish(1)

    def close(self) -> None:
        """Kill every child and all that they started. No more can be started."""
        with self._lock:
            if not self._closed:
                self._closed = True
                _kill_all(self._tag, list(self._leaders.values()))
                self._leaders.clear()
                shutil.rmtree(self.folder, ignore_errors=True)
                self._watchdog.kill()
                self._watchdog.communicate()

    def _tell_watchdog(self) -> None:
        """Send it one line that lists the living children."""
        assert self._watchdog.stdin
        with suppress(OSError):
            self._watchdog.stdin.write(" ".join(map(str, self._leaders.values())).encode() + b"\n")


class Child:
    """A running process, and the messages that come from it."""

    def __init__(self, process: subprocess.Popen[bytes], tag: str, started: float) -> None:
        self.process = process
        self.tag = tag
        self.started = started
        self.ended = math.inf
        self.has_ended = Event()
        self.cpu_seconds: float | None = None  # Once it has ended, if the system tells.
        self.touched_mb = 0.0  # Likewise, the memory that it ever touched.
        self.peak_mb = 0.0  # The most that its memory grew during the latest `wait`.
        self.messages: SimpleQueue[Any] = SimpleQueue()
        self._readers: list[Thread] = []
        Thread(target=self._await_exit, daemon=True).start()

    def start_reader(self, reader: Callable[[], None]) -> None:
        """Run `reader` in a thread, so that no pipe fills up. It may add to `messages`."""
        thread = Thread(target=reader, daemon=True)
        thread.start()
        # It is listed only once started: after Ctrl-C, joining an unstarted thread would fail.
        self._readers.append(thread)

    def readers_finish(self, seconds: float) -> bool:
        """Wait up to `seconds` for each reader, and say whether all have ended."""
        for reader in self._readers:
            reader.join(seconds)
        return not any(reader.is_alive() for reader in self._readers)

    def wait(self, seconds: float, memory_mb: float = math.inf, idle_mb: float = 0) -> Any:
        """Return the next message, or else PAST_TIME or PAST_MEMORY.

        `memory_mb` limits how far the child and its descendants may grow beyond `idle_mb`.
        """
        deadline = perf_counter() + seconds
        self.peak_mb = 0.0
        while True:
            left = deadline - perf_counter()
            # Look once more after the deadline: it may have finished while we were suspended.
            timeout = min(left, POLL_SECONDS) if left > 0 else 0.02
            with suppress(Empty):
                return self.messages.get(timeout=timeout)
            if left <= 0:
                return PAST_TIME
            if math.isfinite(memory_mb):
                self.peak_mb = max(self.peak_mb, self.memory_mb() - idle_mb)
                if self.peak_mb > memory_mb:
                    return PAST_MEMORY

    def descendants(self) -> list[psutil.Process]:
        """The processes that the child has started, and those that they have."""
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def memory_mb(self, descendants: Sequence[psutil.Process] | None = None) -> float:
        """The resident memory of the child and its descendants, which are looked up if not given.

        Forked processes share most of their pages, so shared memory is counted only once.
        """
        processes = list(self.descendants() if descendants is None else descendants)
        with suppress(psutil.Error):
            processes.append(psutil.Process(self.process.pid))
        private = shared = 0
        for process in processes:
            with suppress(psutil.Error, OSError):
                resident = unshared = process.memory_info().rss
                if len(processes) > 1:  # This is slower, and some systems refuse it.
                    with suppress(psutil.AccessDenied, OSError):
                        unshared = process.memory_full_info().uss
                private += unshared
                shared = max(shared, resident - unshared)
        return (private + shared) / 2**20

    def cpu_seconds_so_far(self) -> float:
        """The CPU time of the child and its descendants, while they are still running."""
        total = 0.0
        with suppress(psutil.Error):
            for process in [psutil.Process(self.process.pid), *self.descendants()]:
                total += sum(process.cpu_times()[:4])  # Its own, and that of ended children.
        return total

    def describe_exit(self) -> str:
        """For example, "exit code 3" or "killed by SIGSEGV"."""
        code = self.process.returncode
        if code < 0:
            with suppress(ValueError):
                return f"killed by {signal.Signals(-code).name}"
        return f"exit code {code}" + _WINDOWS_CRASHES.get(code, "")

    def _await_exit(self) -> None:
        if sys.platform != "win32":
            with suppress(ChildProcessError):  # Our own parent has made us ignore SIGCHLD.
                _, status, usage = os.wait4(self.process.pid, 0)
                self.process.returncode = os.waitstatus_to_exitcode(status)
                self.cpu_seconds = usage.ru_utime + usage.ru_stime
                self.touched_mb = usage.ru_minflt * mmap.PAGESIZE / 2**20
        self.process.wait()
        self.ended = perf_counter()
        self.has_ended.set()
        self.messages.put(EXITED)


def _free_bytes() -> float:
    from cpmodel.machine import memory_quota  # The watchdog must not wait for the package to load.

    within_the_quota = memory_quota() - psutil.Process().memory_info().rss
    return min(psutil.virtual_memory().available, within_the_quota)


def _kill_all(tag_prefix: str, leaders: list[int]) -> None:
    for leader in leaders:
        _kill_group(leader)
    _kill_tagged(lambda tag: tag.startswith(tag_prefix))


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _kill_tagged(should_kill: Callable[[str], bool]) -> None:
    for _ in range(10):  # Repeat, in case one of them has just started another.
        found = False
        for pid in psutil.pids():
            # On macOS `environ` can raise SystemError: psutil pull request 2854.
            with suppress(psutil.Error, OSError, SystemError):
                process = psutil.Process(pid)
                if should_kill(process.environ().get(TAG, "")):
                    process.kill()
                    found = True
        if not found:
            return


if __name__ == "__main__":
    last = ""
    for line in sys.stdin:  # The input ends when our parent does, however that happens.
        last = line
    _kill_all(sys.argv[1], [int(word) for word in last.split()])
    shutil.rmtree(sys.argv[2], ignore_errors=True)
