"""Runs somebody's program on one board, as a judge would, for `compare` and `stress` alike."""

import math
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import IO

from cpmodel.errors import InputError, printable, quote
from cpmodel.experiments.processes import EXITED, Family, PastLimit
from cpmodel.formats.decoding import visible_text

# The verdicts, in the order in which they matter to the program's author.
WRONG_ANSWER = "wrong answer"
SANITIZER = "sanitizer report"
CRASH = "crash"
UNREADABLE = "unreadable output"
MEMORY_LIMIT = "memory limit"
TIME_LIMIT = "time limit"
VERDICTS = (WRONG_ANSWER, SANITIZER, CRASH, UNREADABLE, MEMORY_LIMIT, TIME_LIMIT)

MOST_OUTPUT = 2**20
KEPT = 2**14  # Bytes of each stream that stay in memory.
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
# UBSan names a place before "runtime error", which Go's "panic: runtime error" does not.
_REPORT = re.compile(rb"(:\d+|<unknown>|\)): runtime error: |(ERROR|WARNING|SUMMARY): \w+Sanitizer")
_INTEGER = r"[+-]?[0-9]{1,40}"
_TO_COMPILE = {".c", ".cc", ".cpp", ".cxx", ".c++", ".cs", ".go", ".java", ".kt", ".pas", ".rs"}


@dataclass(frozen=True)
class Outcome:
    verdict: str | None  # None if it printed an answer, which is the caller's to judge.
    detail: str  # What the program printed, or how it ended.
    stderr: str
    seconds: float  # From before it was started.
    peak_mb: float
    answer: float | None = None


class _Stream:
    """Drains a pipe, and keeps only its end and a sanitizer's first line and summary."""

    def __init__(self) -> None:
        self.tail, self.size = b"", 0
        self.report: dict[bool, bytes] = {}

    def drain(self, pipe: IO[bytes], on_flood: Callable[[], None] | None = None) -> None:
        with pipe:
            while data := os.read(pipe.fileno(), 2**16):
                recent, self.size = self.tail + data, self.size + len(data)
                self.tail = recent[-KEPT:]
                if b"runtime error" in recent or b"Sanitizer" in recent:
                    self._note(_COLOUR.sub(b"", recent).splitlines())
                if on_flood and self.size > MOST_OUTPUT:
                    return on_flood()

    def _note(self, lines: list[bytes]) -> None:
        for line in filter(_REPORT.search, lines):
            is_summary = b"SUMMARY" in line
            if line.startswith(self.report.get(is_summary, b"")):  # A line may come in pieces.
                self.report[is_summary] = line


def run_program(
    family: Family,
    command: Sequence[str],
    text: str,
    time_limit: float,
    memory_mb: float = math.inf,
    folder: str | None = None,
    decimals: bool = False,
) -> Outcome:
    # A file, as at a judge: a program that never reads it cannot block us.
    with tempfile.TemporaryFile() as board:
        board.write(text.encode())
        board.seek(0)
        try:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            child = family.start(command, {}, stdin=board, cwd=folder, **pipes)
        except OSError as error:
            raise _cannot_run(command[0], error.strerror) from None
    assert child.process.stdout and child.process.stderr
    stdout, stderr, past = _Stream(), _Stream(), None
    try:
        child.read(partial(stdout.drain, child.process.stdout, lambda: child.news.put(EXITED)))
        child.read(partial(stderr.drain, child.process.stderr))
        child.wait(time_limit, memory_mb)
    except PastLimit as limit:
        past = str(limit)
    finally:
        seconds = min(child.ended, perf_counter()) - child.started
        family.kill(child)

    outcome = partial(Outcome, stderr=_excerpt(stderr.tail), seconds=seconds, peak_mb=child.peak_mb)
    if stderr.report:
        return outcome(SANITIZER, _excerpt(b"\n".join(stderr.report.values()), 500), stderr="")
    failed, wanted = child.process.returncode != 0, "one number" if decimals else "one integer"
    if stdout.size > (MOST_OUTPUT if past or failed else KEPT):
        return outcome(UNREADABLE, f"a flood of output where {wanted} was expected")
    if past == "timeout":
        return outcome(TIME_LIMIT, f"still running after {time_limit:g} s")
    if past:
        return outcome(MEMORY_LIMIT, f"killed past {memory_mb:.0f} MB")
    if failed:
        return outcome(CRASH, child.ending())
    printed = visible_text(stdout.tail).strip()
    if re.fullmatch(_INTEGER, printed):
        return outcome(None, f"printed {printed}", answer=int(printed))
    if decimals and re.fullmatch(_INTEGER + r"\.?[0-9]*([eE][+-]?[0-9]{1,2})?", printed):
        return outcome(None, f"printed {printed}", answer=float(printed))
    shown = quote(printed) if printed else "nothing"
    return outcome(UNREADABLE, f"printed {shown} where {wanted} was expected")


def require_runnable(command: Sequence[str]) -> None:
    if not shutil.which(command[0]):
        is_there = os.sep in command[0] and os.path.lexists(command[0])
        raise _cannot_run(command[0], "Permission denied" if is_there else "No such file")


def _cannot_run(name: str, cause: str | None) -> InputError:
    hint = ""
    if Path(name).suffix.lower() in _TO_COMPILE:
        hint = "; this is source code: compile it, and give the command that runs the result"
    elif os.path.isfile(name):
        local = "" if os.sep in name or not os.access(name, os.X_OK) else f"try ./{name}, or "
        hint = f"; {local}put its interpreter before it"
    elif " " in name:
        hint = "; no shell is used, so give each word as an argument of its own"
    return InputError(f"cannot run {name!r}: {cause}{hint}")


def _excerpt(data: bytes, width: int = 200) -> str:
    lines = _COLOUR.sub(b"", data).decode(errors="replace").strip().splitlines()
    # A panic says what happened first, and its trace would push that out.
    shown = lines if len(lines) <= 10 else [*lines[:2], "...", *lines[-7:]]
    return "\n".join(printable(line.expandtabs()[:width]) for line in shown)
