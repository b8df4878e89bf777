"""What happens inside a worker process: warming up, and timing one run after another."""

import ctypes
import inspect
import io
import os
import pickle
import re
import signal
import sys
import threading
from collections.abc import Callable, Iterable, Sized
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from time import perf_counter, process_time, sleep
from typing import Any, Literal, NamedTuple

import psutil

from cpmodel.board import Board
from cpmodel.errors import CheckError, ImpossibleRulesError, TooLargeError
from cpmodel.experiments.names import without_folders
from cpmodel.experiments.running.judging import judge
from cpmodel.experiments.runs.records import Job, Run
from cpmodel.experiments.statuses import RunStatus
from cpmodel.rules import Rules, with_weights
from cpmodel.solvers.engines import LOADED_UNDER_RULES
from cpmodel.solvers.solving import solve

Step = Literal["load", "warm up", "measure"]  # What the runner asks a worker to do with a job.


class Reply(NamedTuple):
    """A worker's answer to a request."""

    run: Run | None = None  # None if the worker was only being prepared, and all went well.
    is_reusable: bool = True


def serve() -> None:
    """Answer the runner's pickled requests until it goes away."""
    # Take private copies of standard input and output, so that a user's function can neither read
    # our requests nor print among our replies.
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    worker = psutil.Process()
    folder = Path.cwd()

    reply = Reply()  # The first reply says that we are ready.
    with suppress(EOFError, BrokenPipeError):
        while os.getpid() == worker.pid:  # If a function forks, its copy of us must not reply.
            sys.stdout.flush()
            pickle.dump(reply, replies)
            replies.flush()
            step, job = pickle.load(requests)
            os.chdir(folder)  # The last function may have changed folder.
            if step != "measure":
                _prepare(job, step)
                reply = Reply()
            else:
                threads_before = worker.num_threads()
                run = _measure(job)
                reply = Reply(run, is_reusable=_left_no_thread(worker, threads_before))
    os._exit(0)


def _prepare(job: Job, step: Step) -> None:
    """Load the contestant, and warm it up on a tiny board, so that its imports are done."""
    with suppress(BaseException):  # The timed run will meet the same error, and report it.
        for module in LOADED_UNDER_RULES if job.rules else ():
            import_module(module)
        weights = [[1, 2], [3, 4]] if job.rules.has_weights else None
        function = _load(job, with_weights(job.rules, weights))
        if step == "warm up":
            with redirect_stdout(io.StringIO()):  # Such as CP-SAT's log.
                function(Board([[1, 1], [1, 1]]))


def _load(job: Job, rules: Rules) -> Callable[[Board], Any]:
    """The contestant as a function of a board.

    It is a new copy each time, so that a function's cache cannot make its repeats look quick.
    """
    contestant = job.contestant
    if contestant.kind == "engine":
        return partial(
            solve, engine=contestant.engine, rules=rules, time_limit=job.time_limit, threads=1
        )
    sys.setrecursionlimit(contestant.recursion_limit)
    function: Callable[..., Any] = pickle.loads(contestant.pickled)
    try:
        parameters = inspect.signature(function).parameters
    except ValueError:  # Some callables have no signature.
        return function

    arguments: dict[str, Any] = {}
    if "time_limit" in parameters:
        arguments["time_limit"] = job.time_limit
    if "rules" in parameters:
        # A function keeps its own default rules, unless the comparison has rules.
        has_default = parameters["rules"].default is not inspect.Parameter.empty
        if job.rules or not has_default:
            arguments["rules"] = rules
    return partial(function, **arguments)


def _measure(job: Job) -> Run:
    try:
        function = _load(job, job.rules)
    except BaseException as error:
        return _failed_run(job, error)

    answer = failure = None
    resident_mb = _reset_peak_memory()
    started = perf_counter()
    cpu_started = _cpu_seconds()
    try:
        answer = function(job.board)
        if isinstance(answer, Iterable) and not isinstance(answer, Sized):
            answer = list(answer)  # A generator does its work here.
    except BaseException as error:
        failure = _failed_run(job, error)
    seconds = perf_counter() - started
    cpu_seconds = _cpu_seconds() - cpu_started
    peak_mb = max(0, _memory_mb("VmHWM") - resident_mb) if resident_mb else None

    run = failure.with_time(seconds) if failure else judge(job, answer, seconds)
    return replace(run, cpu_seconds=cpu_seconds, peak_memory_mb=peak_mb)


def _failed_run(job: Job, error: BaseException) -> Run:
    if isinstance(error, TooLargeError | ImpossibleRulesError):
        return job.record(RunStatus.REFUSED, str(error))
    if isinstance(error, CheckError):
        return job.record(RunStatus.WRONG, str(error))
    if isinstance(error, TimeoutError):
        return job.record(RunStatus.TIMEOUT)
    if isinstance(error, MemoryError):
        return job.record(RunStatus.MEMORY, "an allocation failed")
    return job.record(RunStatus.ERROR, without_folders(f"{type(error).__name__}: {error}")[:200])


def _left_no_thread(worker: psutil.Process, threads_before: int) -> bool:
    """Whether the run left no thread behind. Threads that are ending get a moment to do so."""
    for _ in range(200):
        if threading.active_count() == 1 and worker.num_threads() <= threads_before:
            return True
        sleep(0.0002)
    return False


def _cpu_seconds() -> float:
    times = os.times()
    return process_time() + times.children_user + times.children_system


def _reset_peak_memory() -> float:
    """Reset Linux's record of our peak memory. Return the MB now in use, or 0 if it cannot."""
    if sys.platform != "linux":
        return 0
    with suppress(AttributeError):  # Memory that an earlier run freed would hide this run's needs.
        ctypes.pythonapi.malloc_trim(0)
    try:
        Path("/proc/self/clear_refs").write_bytes(b"5")
    except OSError:
        return 0
    return _memory_mb("VmRSS")


def _memory_mb(field: str) -> float:
    """Our resident memory: "VmRSS" is the amount now, and "VmHWM" is its peak."""
    match = re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(match[1]) / 1024 if match else 0
