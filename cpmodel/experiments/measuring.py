"""What happens inside a worker process: warming up, and timing one run."""

import ctypes
import inspect
import os
import re
import signal
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from time import perf_counter, process_time
from typing import Any

import cloudpickle
import numpy as np

from cpmodel.board import Board
from cpmodel.checking.placements import placement_fault
from cpmodel.errors import CheckError, InputError, TooLargeError, printable
from cpmodel.experiments.jobs import Contender, Job, Row
from cpmodel.result import Result
from cpmodel.solving import solve
from cpmodel.verification import as_squares


def settle() -> None:
    """Leave the terminal's process group, so that Ctrl-C is the parent's business alone."""
    if sys.platform != "win32":
        os.setsid()
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Drops one that came while it was blocked.
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    os.dup2(2, 1)  # What a user's function prints must not mix with our table.


def warm(contender: Contender, time_limit: float, rehearse: bool) -> None:
    """Load the engine, and run it on a tiny board so that its imports are done."""
    with suppress(Exception, SystemExit):  # The timed run will meet the same error and report it.
        engine = _engine(contender, time_limit)
        if rehearse:
            engine(Board(np.ones((2, 2), bool)))


def _engine(contender: Contender, time_limit: float) -> Callable[[Board], Any]:
    """A new copy each time, so that a function's memo does not make its repeats look quick."""
    if contender.builtin:
        return partial(solve, engine=contender.builtin, time_limit=time_limit, threads=1)
    function: Callable[..., Any] = cloudpickle.loads(contender.pickled)
    with suppress(ValueError):  # Some callables have no signature.
        if "time_limit" in inspect.signature(function).parameters:
            return partial(function, time_limit=time_limit)
    return function


def measure(job: Job) -> Row:
    """The columns that a run fills. An answer that came without a proof has no `bound` yet."""
    try:
        engine = _engine(job.contender, job.time_limit)
    except (Exception, SystemExit) as error:
        return _error(error)
    resident = _reset_peak_memory()
    started, cpu_started = perf_counter(), _cpu_seconds()
    row: Row = {}
    answer = None
    try:
        answer = engine(job.board)
        if isinstance(answer, Iterable) and not isinstance(answer, str | bytes):
            answer = list(answer)  # A generator does its work here.
    except TooLargeError as error:
        row = {"status": "refused", "note": str(error)}
    except CheckError as error:
        row = {"status": "wrong", "note": str(error)}
    except TimeoutError:
        row = {"status": "timeout"}
    except MemoryError:
        row = {"status": "memory", "note": "an allocation failed"}
    except (Exception, SystemExit) as error:
        row = _error(error)
    measured = {
        "build_seconds": 0.0,
        "solve_seconds": perf_counter() - started,
        "cpu_seconds": _cpu_seconds() - cpu_started,
        "peak_memory_mb": max(0, _memory_mb("VmHWM") - resident) if resident else None,
    }
    return measured | (row or _judge(job, answer, measured["solve_seconds"] or 0.0))


def _error(error: BaseException) -> Row:
    return {"status": "error", "note": printable(f"{type(error).__name__}: {error}")[:200]}


def _judge(job: Job, answer: Any, seconds: float) -> Row:
    row: Row = {"status": "optimal"}
    if job.contender.builtin:
        seconds = answer.build_seconds + answer.solve_seconds  # Without the checker.
        row["bound"] = answer.bound
    if isinstance(answer, Result):
        if answer.status == "infeasible":
            return {"status": "wrong", "note": "it called the board infeasible"}
        build = min(answer.build_seconds, seconds)
        row |= {"build_seconds": build, "solve_seconds": seconds - build}
        row |= {"count": answer.count, "nodes": answer.nodes}
        if answer.status != "optimal":
            row["status"] = "timeout"
    elif isinstance(answer, int | float | np.integer | np.floating):
        if not 0 <= answer <= job.board.squares.size or answer % 1:
            return {"status": "wrong", "note": "its answer is no possible number of bishops"}
        row["count"] = int(answer)
    else:
        try:
            bishops = as_squares(answer)
        except InputError as error:
            note = f"it must return a count, a placement or a Result: {error}"
            return {"status": "error", "note": note}
        if fault := placement_fault(job.board, bishops):
            return {"status": "wrong", "note": fault}
        row["count"] = len(bishops)
    if seconds > job.time_limit:
        row["status"] = "timeout"
    return row


def _cpu_seconds() -> float:
    times = os.times()
    return process_time() + times.children_user + times.children_system


def _reset_peak_memory() -> float:
    """The memory in use now, in MB; 0 where the peak cannot be reset, which is outside Linux."""
    if sys.platform != "linux":
        return 0
    with suppress(AttributeError):  # Memory that an earlier run freed would hide this run's needs.
        _libc().malloc_trim(0)
    try:
        Path("/proc/self/clear_refs").write_bytes(b"5")
    except OSError:
        return 0
    return _memory_mb("VmRSS")


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None)


def _memory_mb(field: str) -> float:
    match = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(match[1]) / 1024 if match else 0
