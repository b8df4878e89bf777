"""Runs somebody's program on one board, within limits, and judges what it did."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from threading import Event, Thread
from time import perf_counter
from typing import IO

from cpmodel.child import Family
from cpmodel.errors import InputError, printable, quote
from cpmodel.formats.decoding import visible_text

WRONG_ANSWER = "wrong answer"
CRASH = "crash"
TIME_LIMIT = "time limit"
UNREADABLE = "unreadable output"
SANITIZER = "sanitizer report"

MOST_OUTPUT = 2**20
KEPT = 2**14  # Bytes of each stream that stay in memory.
_SANITIZER = re.compile(
    rb"[^\n]{0,200}(: runtime error: |(ERROR|WARNING|SUMMARY): \w+Sanitizer)[^\n]*"
)


@dataclass(frozen=True)
class Outcome:
    verdict: str | None  # None for a right answer.
    detail: str  # What the program printed, or how it ended.
    stderr: str = ""


class _Stream(Thread):
    """Drains a pipe, so that the program never blocks on it, and keeps only a little."""

    def __init__(self, pipe: IO[bytes], flooded: Event | None = None) -> None:
        super().__init__(daemon=True)
        self._pipe, self._flooded = pipe, flooded
        self.tail, self.size, self.report = b"", 0, b""
        self.start()

    def run(self) -> None:
        with self._pipe:
            while data := os.read(self._pipe.fileno(), 2**16):
                recent = self.tail + data
                self.tail, self.size = recent[-KEPT:], self.size + len(data)
                suspect = b"runtime error" in recent or b"Sanitizer" in recent
                if suspect and not self.report and (match := _SANITIZER.search(recent)):
                    self.report = match[0]
                if self._flooded and self.size > MOST_OUTPUT:
                    self._flooded.set()
                    return


class Program:
    def __init__(self, command: Sequence[str], time_limit: float) -> None:
        self.command, self.time_limit = list(command), time_limit
        self._family = Family()
        self._environment = {**os.environ, **self._family.environment}
        self._swept_at = perf_counter()

    def close(self) -> None:
        self._family.close()

    def run(self, text: str, expected: int) -> Outcome:
        # A file, as at a judge: a program that never reads it cannot block us.
        with tempfile.TemporaryFile() as board:
            board.write(text.encode())
            board.seek(0)
            process = self._start(board)
        self._family.adopt(process.pid)
        assert process.stdout and process.stderr
        over = Event()
        stdout, stderr = _Stream(process.stdout, flooded=over), _Stream(process.stderr)
        Thread(target=_await_exit, args=(process, over), daemon=True).start()
        try:
            # The second look is for when we were suspended while it finished.
            in_time = over.wait(min(self.time_limit, 1e6)) or over.wait(0.02)
        finally:
            self._family.kill_group()
            process.kill()
            process.wait()
        self._finish(stdout, stderr)

        errors = _excerpt(stderr.tail)
        if stderr.report:
            return Outcome(SANITIZER, _excerpt(stderr.report))
        if stdout.size > KEPT and (
            stdout.size > MOST_OUTPUT or (in_time and not process.returncode)
        ):
            return Outcome(UNREADABLE, "a flood of output where one integer was expected", errors)
        if not in_time:
            return Outcome(TIME_LIMIT, f"still running after {self.time_limit:g} s", errors)
        if process.returncode:
            return Outcome(CRASH, _ending(process.returncode), errors)
        printed = visible_text(stdout.tail).strip()
        if not re.fullmatch(r"[+-]?[0-9]{1,40}", printed):
            shown = quote(printed) if printed else "nothing"
            return Outcome(UNREADABLE, f"printed {shown} where one integer was expected", errors)
        verdict = None if int(printed) == expected else WRONG_ANSWER
        return Outcome(verdict, f"printed {printed}", errors)

    def _start(self, board: IO[bytes]) -> subprocess.Popen[bytes]:
        try:
            return subprocess.Popen(
                self.command,
                stdin=board,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env=self._environment,
                start_new_session=True,
            )
        except OSError as error:
            name, hint = self.command[0], ""
            if os.path.isfile(name):  # noqa: PTH113
                hint = f"; try ./{name}, or put its interpreter before it"
            elif " " in name:
                hint = "; no shell is used, so give each word as an argument of its own"
            raise InputError(f"cannot run {name!r}: {error.strerror}{hint}") from None

    def _finish(self, *streams: _Stream) -> None:
        """Wait for the last output, which a child that left the group may be holding open."""
        for stream in streams:
            stream.join(0.02)
        if any(stream.is_alive() for stream in streams) or perf_counter() > self._swept_at + 1:
            self._family.kill_strays()
            self._swept_at = perf_counter()
            for stream in streams:
                stream.join(1)


def _await_exit(process: subprocess.Popen[bytes], over: Event) -> None:
    process.wait()
    over.set()


def _ending(code: int) -> str:
    if code < 0:
        with suppress(ValueError):
            return f"killed by {signal.Signals(-code).name}"
    return f"exit code {code}"


def _excerpt(data: bytes) -> str:
    lines = data.decode(errors="replace").strip().splitlines()[-8:]
    return "\n".join(printable(line.expandtabs()[:200]) for line in lines)
