"""What happens inside a worker process: warming up, and timing one run after another."""

import ctypes
import inspect
import os
import pickle
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from time import perf_counter, process_time, sleep
from typing import Any

import psutil

from cpmodel.board import Board
from cpmodel.errors import CheckError, ImpossibleRulesError, TooLargeError
from cpmodel.experiments.jobs import Job, Row
from cpmodel.experiments.judging import judge
from cpmodel.rules import NO_RULES, Rules
from cpmodel.solvers.solving import solve


def serve() -> None:
    """Answer the runner's pickled requests until it goes away."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a user's function prints must not mix with our replies.
    if sys.platform != "win32":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    me, folder = psutil.Process(), Path.cwd()
    reply: Row = {}
    with suppress(EOFError, BrokenPipeError):
        while os.getpid() == me.pid:  # A function that forks comes back twice.
            sys.stdout.flush()
            pickle.dump(reply, replies)
            replies.flush()
            step, job = pickle.load(requests)
            os.chdir(folder)  # A function may have left it.
            if step == "measure":
                threads = me.num_threads()
                reply = _measure(job) | {"is_clean": _is_alone(me, threads)}
            else:
                reply = {}
                with suppress(
                    BaseException
                ):  # The timed run will meet the same error and report it.
                    run = _runnable(job, NO_RULES)
                    if step == "rehearse":  # So that its imports are done.
                        run(Board([[1, 1], [1, 1]]))
    os._exit(0)


def _runnable(job: Job, rules: Rules) -> Callable[[Board], Any]:
    """A new copy each time, so that a function's memo does not make its repeats look quick."""
    contestant = job.contestant
    if contestant.kind == "engine":
        return partial(
            solve, engine=contestant.engine, rules=rules, time_limit=job.time_limit, threads=1
        )
    sys.setrecursionlimit(contestant.recursion_limit)
    function: Callable[..., Any] = pickle.loads(contestant.pickled)
    # Rules that the function has bound for itself stay, unless the comparison has some.
    offered = {"time_limit": job.time_limit, "rules": rules}
    with suppress(ValueError):  # Some callables have no signature.
        taken = inspect.signature(function).parameters
        if (
            not job.rules
            and "rules" in taken
            and taken["rules"].default is not inspect.Parameter.empty
        ):
            del offered["rules"]
        return partial(function, **{name: offered[name] for name in offered if name in taken})
    return function


def _measure(job: Job) -> Row:
    try:
        run = _runnable(job, job.rules)
    except BaseException as error:
        return _failure(error)
    resident = _reset_peak_memory()
    started, cpu_started = perf_counter(), _cpu_seconds()
    row: Row = {}
    answer = None
    try:
        answer = run(job.board)
        if isinstance(answer, Iterable) and not isinstance(answer, str | bytes):
            answer = list(answer)  # A generator does its work here.
    except BaseException as error:
        row = _failure(error)
    seconds = perf_counter() - started
    measured = {
        "build_seconds": 0.0,
        "solve_seconds": seconds,
        "cpu_seconds": _cpu_seconds() - cpu_started,
        "peak_memory_mb": max(0, _memory_mb("VmHWM") - resident) if resident else None,
    }
    return measured | (row or judge(job, answer, seconds))


def _failure(error: BaseException) -> Row:
    if isinstance(error, TooLargeError | ImpossibleRulesError):
        return {"status": "refused", "note": str(error)}
    if isinstance(error, CheckError):
        return {"status": "wrong", "note": str(error)}
    if isinstance(error, TimeoutError):
        return {"status": "timeout"}
    if isinstance(error, MemoryError):
        return {"status": "memory", "note": "an allocation failed"}
    return {"status": "error", "note": f"{type(error).__name__}: {error}"[:200]}


def _is_alone(me: psutil.Process, threads_before: int) -> bool:
    """Whether the run left no thread behind, given a moment for those that are ending."""
    for _ in range(200):
        if threading.active_count() == 1 and me.num_threads() <= threads_before:
            return True
        sleep(0.0002)
    return False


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
