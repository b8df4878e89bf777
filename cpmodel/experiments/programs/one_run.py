"""Runs somebody's program on one board, as a judge would, for `compare` and `stress` alike."""

import math
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from time import perf_counter, time
from typing import IO, NamedTuple

from cpmodel.errors import printable, quote
from cpmodel.experiments.names import without_folders
from cpmodel.experiments.processes import EXITED, PAST_MEMORY, PAST_TIME, Child, Supervisor
from cpmodel.experiments.programs.failures import SEGMENTATION_FAULT
from cpmodel.experiments.programs.sources import cannot_run
from cpmodel.experiments.statuses import BUSY_SHARE, RunStatus

MOST_OUTPUT = 2**20  # A program that prints more bytes than this is stopped.
KEPT_BYTES = 2**14  # How much of the end of each stream stays in memory.
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
# A line of a sanitizer's report. UBSan puts a place in the code before "runtime error", and that
# tells it from Go's "panic: runtime error".
_REPORT = re.compile(rb"(:\d+|<unknown>|\)): runtime error: |(ERROR|WARNING|SUMMARY): \w+Sanitizer")
_INTEGER = r"[+-]?[0-9]{1,40}"
_DECIMAL = _INTEGER + r"\.?[0-9]*([eE][+-]?[0-9]{1,2})?"


class Limits(NamedTuple):
    """What a run is held to."""

    seconds: float
    memory_mb: float = math.inf
    decimals: bool = False  # Whether its answer may be other than an integer.


@dataclass(frozen=True)
class Outcome:
    """What happened when a program was run on one board."""

    failure: RunStatus | None  # None if it printed an answer, which is the caller's to judge.
    detail: str  # What the program printed, or how it ended.
    stderr: str
    seconds: float  # This includes starting the process.
    peak_mb: float
    answer: float | None = None
    cpu_seconds: float | None = None
    exit_code: int | None = None  # None if we killed it.
    ignored_input: bool = False  # Whether it seems never to have read its standard input.


class _Stream:
    """Drains a pipe, and keeps only its end and a sanitizer's first line and summary."""

    def __init__(self) -> None:
        self.tail = b""
        self.size = 0
        self.report: dict[str, bytes] = {}  # Its keys are "first line" and "summary".

    def drain(self, pipe: IO[bytes], on_flood: Callable[[], None] | None = None) -> None:
        """Read to the end. With `on_flood`, call it and stop once there is too much output."""
        with pipe:
            while data := os.read(pipe.fileno(), 2**16):
                recent = self.tail + data
                self.size += len(data)
                self.tail = recent[-KEPT_BYTES:]
                if b"runtime error" in recent or b"Sanitizer" in recent:
                    self._keep_report(_COLOUR.sub(b"", recent).splitlines())
                if on_flood and self.size > MOST_OUTPUT:
                    on_flood()
                    return

    def _keep_report(self, lines: list[bytes]) -> None:
        for line in filter(_REPORT.search, lines):
            part = "summary" if b"SUMMARY" in line else "first line"
            # A line may arrive in pieces, so a longer form of the one that we have replaces it.
            if line.startswith(self.report.get(part, b"")):
                self.report[part] = line


def run_program(
    supervisor: Supervisor,
    command: Sequence[str],
    text: str,
    limits: Limits,
    folder: str | None = None,
    environment: Mapping[str, str] = os.environ,
    confine: Callable[[], None] | None = None,
) -> Outcome:
    """Run `command` in `folder` with `text` as its input, and read the number that it prints."""
    # The input is a file, as at a judge. With a pipe, a program that never reads could block us.
    with tempfile.TemporaryFile(buffering=0, dir=folder if confine else None) as board:
        board.write(text.encode())
        board.seek(0)
        if has_access_time := os.utime in os.supports_fd:
            os.utime(board.fileno(), (0, time()))
        try:
            child = supervisor.start(
                command,
                environment,
                confine,
                stdin=board,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                cwd=folder,
            )
        except OSError as error:
            raise cannot_run(command[0], error.strerror) from None
        # What it prints goes into the report, which must not tell where the files lie.
        folders = [Path(folder or ""), *(Path(word).parent for word in command)]
        outcome = _watch(supervisor, child, limits, folders)
        # Reading moves the file's position or, if /dev/stdin is opened afresh, its access time.
        was_read = board.tell() > 0 or (has_access_time and os.fstat(board.fileno()).st_atime > 0)
    return replace(outcome, ignored_input=not was_read)


def _watch(supervisor: Supervisor, child: Child, limits: Limits, folders: list[Path]) -> Outcome:
    time_limit, memory_mb, decimals = limits
    assert child.process.stdout and child.process.stderr
    stdout, stderr = _Stream(), _Stream()
    try:
        stop_waiting = partial(child.messages.put, EXITED)
        child.start_reader(partial(stdout.drain, child.process.stdout, on_flood=stop_waiting))
        child.start_reader(partial(stderr.drain, child.process.stderr))
        ending = child.wait(time_limit, memory_mb)
        cpu_seconds = child.cpu_seconds_so_far() if ending is PAST_TIME else None
    finally:
        seconds = min(child.ended, perf_counter()) - child.started
        supervisor.kill(child)

    outcome = partial(
        Outcome,
        stderr=_excerpt(stderr.tail, folders),
        exit_code=child.process.returncode if ending is EXITED else None,
        seconds=seconds,
        peak_mb=child.peak_mb,
        cpu_seconds=child.cpu_seconds if cpu_seconds is None else cpu_seconds,
    )
    if stderr.report:
        report = _excerpt(b"\n".join(stderr.report.values()), folders, width=500)
        return outcome(RunStatus.SANITIZER, report, stderr="")

    wanted = "one number" if decimals else "one integer"
    ended_well = ending is EXITED and child.process.returncode == 0
    # An answer must fit in what we kept. After a crash or a kill, only a real flood is the cause.
    if stdout.size > (KEPT_BYTES if ended_well else MOST_OUTPUT):
        return outcome(RunStatus.ERROR, f"a flood of output where {wanted} was expected")
    if ending is PAST_TIME:
        detail = f"still running after {time_limit:g} s"
        if cpu_seconds is not None and cpu_seconds < BUSY_SHARE * time_limit:
            detail += (
                f", with only {cpu_seconds:.2f} s of CPU time; it waited, or the machine was busy"
            )
        return outcome(RunStatus.TIMEOUT, detail)
    if ending is PAST_MEMORY:
        return outcome(RunStatus.MEMORY, f"killed past {memory_mb:.0f} MB")
    if not ended_well:
        if child.process.returncode == SEGMENTATION_FAULT:  # Our samples miss a quick overflow.
            outcome = partial(outcome, peak_mb=child.touched_mb)
        return outcome(RunStatus.CRASH, child.describe_exit())

    printed = stdout.tail.decode("utf-8-sig", errors="replace").strip()
    if re.fullmatch(_INTEGER, printed):
        return outcome(None, f"printed {printed}", answer=int(printed))
    if decimals and re.fullmatch(_DECIMAL, printed):
        return outcome(None, f"printed {printed}", answer=float(printed))
    shown = quote(without_folders(printed, folders)) if printed else "nothing"
    return outcome(RunStatus.ERROR, f"printed {shown} where {wanted} was expected")


def _excerpt(data: bytes, folders: list[Path], width: int = 200) -> str:
    """At most ten printable lines of a program's output."""
    text = _COLOUR.sub(b"", data).decode(errors="replace").strip()
    lines = without_folders(text, folders).splitlines() if text else []
    if len(lines) > 10:  # The first lines stay, since a panic gives its cause before its trace.
        lines = [*lines[:2], "...", *lines[-7:]]
    return "\n".join(printable(line.expandtabs()[:width]) for line in lines)
