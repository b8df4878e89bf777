"""Runs jobs in warm worker processes, and kills one that passes its time or memory."""

import os
import signal
import sys
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing import resource_tracker
from threading import Event, Lock
from time import perf_counter
from typing import Any

import psutil
from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess
from pebble import ProcessExpired, ProcessPool

from cpmodel.child import Family
from cpmodel.errors import InputError
from cpmodel.experiments.jobs import Contender, Job, Row, provenance
from cpmodel.experiments.measuring import measure, settle, warm

START_SECONDS = 120
REHEARSAL_SECONDS = 10
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def hard_limit(job: Job) -> float:
    """The limit, and time to stop by itself, to be checked and to hand its answer back."""
    return 1.1 * job.time_limit + 1 + job.board.squares.size / 10**7


class _Killed(Exception):
    def __init__(self, row: Row) -> None:
        self.row = row


class _Sandbox:
    """A pool of one worker, so that a kill or a crash touches no other run."""

    def __init__(self, closed: Event) -> None:
        self._closed = closed
        self.warmed: set[Contender] = set()
        self.family = Family()
        # Spawning would run the user's script again, and forking is unsafe in a notebook.
        context = LokyContext()
        context.Process = partial(LokyProcess, env=self.family.environment | ONE_THREAD)
        self._pool = ProcessPool(1, initializer=settle, context=context)
        self._worker: psutil.Process | None = None

    def _start(self) -> psutil.Process:
        with _sigint_blocked():
            starting = self._pool.schedule(os.getpid)
        deadline = perf_counter() + START_SECONDS
        while self._pending(starting) and perf_counter() < deadline:
            pass
        if not starting.done() or starting.exception():
            raise InputError("a worker process could not be started")
        self.family.adopt(starting.result())
        return psutil.Process(starting.result())

    def _pending(self, future: Future[Any]) -> bool:
        if self._closed.is_set():
            raise CancelledError
        return bool(wait([future], timeout=0.05).not_done)

    def _children(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            return self._worker.children(recursive=True) if self._worker else []
        return []

    def warm(self, job: Job, rehearse: bool, memory_mb: float) -> None:
        self._worker = self._worker or self._start()
        if job.contender not in self.warmed:
            may_hang = rehearse and not job.contender.builtin
            seconds = REHEARSAL_SECONDS if may_hang else START_SECONDS
            self._call(seconds, memory_mb, warm, job.contender, job.time_limit, rehearse)
            self.warmed.add(job.contender)

    def measure(self, job: Job, memory_mb: float) -> Row:
        value, sampled_mb = self._call(hard_limit(job), memory_mb, measure, job)
        row: Row = value
        for leftover in [] if job.contender.builtin else self._children():
            with suppress(psutil.Error):
                leftover.kill()
        if sampled_mb:  # Samples taken from outside see child processes too.
            row["peak_memory_mb"] = max(row.get("peak_memory_mb") or 0, sampled_mb)
        if row["status"] == "optimal" and (row["peak_memory_mb"] or 0) > memory_mb:
            row |= {"status": "memory", "note": f"used more than {memory_mb:.0f} MB"}
        return row

    def _call(
        self, seconds: float, memory_mb: float, function: Any, *arguments: Any
    ) -> tuple[Any, float]:
        """The function's value, and the most that the worker's memory was seen to grow."""
        assert self._worker
        before, growth, started = _resident_mb([self._worker]), 0.0, perf_counter()
        future: Future[Any] = self._pool.schedule(function, list(arguments), timeout=seconds)
        try:
            while self._pending(future):
                growth = max(growth, _resident_mb([self._worker, *self._children()]) - before)
                if growth > memory_mb:
                    raise MemoryError
            return future.result(), growth
        except MemoryError:
            status, note = "memory", f"killed past {memory_mb:.0f} MB"
        except TimeoutError:
            status, note = "timeout", f"killed after {seconds:.3g} s"
        except ProcessExpired as error:
            status, note = "crash", f"the worker died with exit code {error.exitcode}"
        spent = {"build_seconds": 0.0, "solve_seconds": perf_counter() - started}
        raise _Killed({"status": status, "note": note, "peak_memory_mb": growth, **spent})

    def close(self) -> None:
        self._pool.stop()  # type: ignore[no-untyped-call]
        self.family.kill_group()
        self.family.kill_strays()
        self._pool.join()
        self.family.close()


@contextmanager
def _sigint_blocked() -> Iterator[None]:
    """A process started here cannot be hit by Ctrl-C before it has left the terminal's group."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Its first start would lift the block.
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _resident_mb(processes: list[psutil.Process]) -> float:
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in processes) / 2**20
    return 0.0


class Workers:
    """Runs jobs from any number of threads, each in a worker of its own that is kept warm."""

    def __init__(self, at_once: int) -> None:
        self._default_memory_mb = 0.8 * psutil.virtual_memory().available / 2**20 / at_once
        self._idle: list[_Sandbox] = []
        self._unrehearsable: set[Contender] = set()
        self._lock = Lock()
        self._closed = Event()

    def run(self, job: Job) -> Row:
        rehearse = job.contender not in self._unrehearsable
        sandbox, reusable = self._take(), False
        try:
            sandbox.warm(job, rehearse, self._default_memory_mb)
            row = sandbox.measure(job, job.memory_limit or self._default_memory_mb)
            reusable = True
        except _Killed as killed:
            row = killed.row
        finally:
            self._give_back(sandbox, reusable)
        if rehearse and job.contender not in sandbox.warmed:
            # It hangs or crashes on the tiny board, which says nothing about this one.
            self._unrehearsable.add(job.contender)
            return self.run(job)
        if not rehearse:
            row["note"] = "; ".join(filter(None, [row.get("note"), "the warm-up call failed"]))
        return job.row() | row | provenance()

    def _take(self) -> _Sandbox:
        with self._lock:
            if self._closed.is_set():
                raise CancelledError
            return self._idle.pop() if self._idle else _Sandbox(self._closed)

    def _give_back(self, sandbox: _Sandbox, reusable: bool) -> None:
        with self._lock:
            if reusable and not self._closed.is_set():
                self._idle.append(sandbox)
                return
        sandbox.close()

    def close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for sandbox in idle:
            sandbox.close()

    def close(self) -> None:
        """Kill the idle workers. Each run under way notices, kills its own, and gives no row."""
        self._closed.set()
        self.close_idle()
