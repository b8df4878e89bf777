"""The one way to start, limit, read and kill another process.

A child leads a process group, and has a tag in its environment, so that what it starts can be found
after leaving that group. Run as a script, this file is the guardian that does the killing when we
are killed ourselves.
"""

import math
import os
import signal
import subprocess
import sys
import uuid
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from queue import Empty, SimpleQueue
from threading import Lock, Thread
from time import perf_counter
from typing import Any

import psutil

TAG = "CPMODEL_PROCESS_TAG"
EXITED = object()  # The news that a child has ended.
LOOK_EVERY = 0.05  # Seconds between looks at a child's memory.

# Out of the terminal's reach, so that Ctrl-C is our business alone.
if sys.platform == "win32":
    _APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
else:
    _APART: dict[str, Any] = {"start_new_session": True}


class PastLimit(Exception):
    """Its argument is "timeout" or "memory"."""


class Family:
    """Starts children, from any thread. None of them, and nothing they start, outlives it."""

    def __init__(self) -> None:
        self._tag = uuid.uuid4().hex
        self._living: dict[str, int] = {}  # The leader of each tag.
        self._lock, self._swept_at, self._closed = Lock(), perf_counter(), False
        self._guardian = subprocess.Popen(
            [sys.executable, "-P", __file__, self._tag],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            **_APART,
        )

    def start(
        self, command: Sequence[str], environment: Mapping[str, str] = {}, **options: Any
    ) -> "Child":
        """`options` are those of `subprocess.Popen`."""
        tag = self._tag + uuid.uuid4().hex
        with self._lock:
            if self._closed:
                raise CancelledError
            started = perf_counter()
            env = {**os.environ, **environment, TAG: tag}
            process = subprocess.Popen(command, env=env, **_APART, **options)
            self._living[tag] = process.pid
            self._tell_guardian()
        return Child(process, tag, started)

    def kill(self, child: "Child", sweep: bool = False) -> None:
        """Strays are slow to look for, so without `sweep` that happens only if there is a sign."""
        with self._lock:
            if leader := self._living.pop(child.tag, None):
                _kill_group(leader)
                self._tell_guardian()
        child.process.kill()
        child.process.wait()
        if not child.is_read(0.02) or sweep or perf_counter() > self._swept_at + 1:
            with self._lock:
                _kill_tagged(lambda tag: tag.startswith(self._tag) and tag not in self._living)
                self._swept_at = perf_counter()
            child.is_read(1)

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                _kill_all(self._tag, list(self._living.values()))
                self._living.clear()
                self._guardian.kill()
                self._guardian.communicate()

    def _tell_guardian(self) -> None:
        assert self._guardian.stdin
        with suppress(OSError):
            self._guardian.stdin.write(" ".join(map(str, self._living.values())).encode() + b"\n")


class Child:
    def __init__(self, process: subprocess.Popen[bytes], tag: str, started: float) -> None:
        self.process, self.tag, self.started = process, tag, started
        self.ended = math.inf
        self.peak_mb = 0.0  # The most growth seen in the latest wait.
        self.news: SimpleQueue[Any] = SimpleQueue()
        self._readers: list[Thread] = []
        Thread(target=self._await_exit, daemon=True).start()

    def read(self, reader: Callable[[], None]) -> None:
        """Run `reader` beside the child, so that no pipe fills up. It may put in `news`."""
        thread = Thread(target=reader, daemon=True)
        thread.start()
        self._readers.append(thread)  # Only now: after Ctrl-C, one not started could not be joined.

    def is_read(self, patience: float) -> bool:
        for reader in self._readers:
            reader.join(patience)
        return not any(reader.is_alive() for reader in self._readers)

    def wait(self, seconds: float, memory_mb: float = math.inf, idle_mb: float = 0) -> Any:
        """The next news. `memory_mb` limits how far it and its descendants grow past `idle_mb`."""
        deadline, self.peak_mb = perf_counter() + seconds, 0.0
        while True:
            left = deadline - perf_counter()
            with suppress(Empty):
                # A last look after the deadline is for when we were suspended while it finished.
                return self.news.get(timeout=min(left, LOOK_EVERY) if left > 0 else 0.02)
            if left <= 0:
                raise PastLimit("timeout")
            if math.isfinite(memory_mb):
                self.peak_mb = max(self.peak_mb, self.memory_mb(self.descendants()) - idle_mb)
                if self.peak_mb > memory_mb:
                    raise PastLimit("memory")

    def descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def memory_mb(self, others: Sequence[psutil.Process] = ()) -> float:
        with suppress(psutil.Error):
            processes = [psutil.Process(self.process.pid), *others]
            return sum(process.memory_info().rss for process in processes) / 2**20
        return 0.0

    def ending(self) -> str:
        if (code := self.process.returncode) < 0:
            with suppress(ValueError):
                return f"killed by {signal.Signals(-code).name}"
        return f"exit code {code}"

    def _await_exit(self) -> None:
        self.process.wait()
        self.ended = perf_counter()
        self.news.put(EXITED)


def _kill_all(family_tag: str, leaders: list[int]) -> None:
    for leader in leaders:
        _kill_group(leader)
    _kill_tagged(lambda tag: tag.startswith(family_tag))


def _kill_group(leader: int) -> None:
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(leader, signal.SIGTERM)
        else:
            os.killpg(leader, signal.SIGKILL)


def _kill_tagged(is_doomed: Callable[[str], bool]) -> None:
    for _ in range(10):  # Again, in case one of them started another meanwhile.
        found = False
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if is_doomed(process.environ().get(TAG, "")):
                    process.kill()
                    found = True
        if not found:
            return


if __name__ == "__main__":
    last = ""
    for line in sys.stdin:  # It ends when the parent does, however that happens.
        last = line
    _kill_all(sys.argv[1], [int(word) for word in last.split()])
