"""Runs jobs in warm worker processes, and kills one that passes its time or memory."""

import os
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from threading import Lock
from time import perf_counter
from typing import Any

import psutil
from loky.backend.context import LokyContext
from loky.backend.process import LokyProcess
from pebble import ProcessExpired, ProcessPool

from cpmodel.errors import InputError
from cpmodel.experiments.jobs import Contender, Job, Row, provenance
from cpmodel.experiments.measuring import measure, settle, warm
from cpmodel.processes import Family

START_SECONDS = 120
REHEARSAL_SECONDS = 5
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def hard_limit(job: Job) -> float:
    """The limit, and time to stop by itself, to be checked and to hand its answer back."""
    return 1.1 * job.time_limit + 1 + job.board.squares.size / 10**7


class _Killed(Exception):
    def __init__(self, row: Row) -> None:
        self.row = row


class _Sandbox:
    """A pool of one worker, so that a kill or a crash touches no other run."""

    def __init__(self) -> None:
        self.warmed: set[Contender] = set()
        self.family = Family()
        # Spawning would run the user's script again, and forking is unsafe in a notebook.
        context = LokyContext()
        context.Process = partial(LokyProcess, env=self.family.environment | ONE_THREAD)
        self._pool = ProcessPool(1, initializer=settle, context=context)
        self._worker: psutil.Process | None = None

    def warm(self, job: Job, rehearse: bool, memory_mb: float) -> None:
        if self._worker is None:
            starting = self._pool.schedule(os.getpid)
            if wait([starting], START_SECONDS).not_done or starting.exception():
                raise InputError("a worker process could not be started")
            self._worker = psutil.Process(starting.result())
            self.family.adopt(self._worker.pid)
        if job.contender not in self.warmed:
            may_hang = rehearse and not job.contender.builtin
            seconds = REHEARSAL_SECONDS if may_hang else START_SECONDS
            self._call(seconds, memory_mb, warm, job.contender, job.time_limit, rehearse)
            self.warmed.add(job.contender)

    def measure(self, job: Job, memory_mb: float) -> Row:
        value, sampled_mb = self._call(hard_limit(job), memory_mb, measure, job)
        row: Row = value
        if sampled_mb:  # Samples taken from outside see child processes too.
            row["peak_memory_mb"] = max(row["peak_memory_mb"] or 0, sampled_mb)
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
            while wait([future], timeout=0.05).not_done:
                with suppress(psutil.Error):
                    family = [self._worker, *self._worker.children(recursive=True)]
                    growth = max(growth, _resident_mb(family) - before)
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
        self._pool.join()
        self.family.close()


def _resident_mb(processes: list[psutil.Process]) -> float:
    with suppress(psutil.Error):
        return sum(process.memory_info().rss for process in processes) / 2**20
    return 0.0


class Workers:
    """Runs jobs from any number of threads, each in a worker of its own that is kept warm."""

    def __init__(self, at_once: int) -> None:
        self._default_memory_mb = 0.8 * psutil.virtual_memory().available / 2**20 / at_once
        self._idle: list[_Sandbox] = []
        self._busy: set[_Sandbox] = set()
        self._unrehearsable: set[Contender] = set()
        self._lock = Lock()
        self._closed = False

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
        return job.row() | row | provenance()

    def _take(self) -> _Sandbox:
        with self._lock:
            if self._closed:
                raise RuntimeError("the workers are closed")
            sandbox = self._idle.pop() if self._idle else _Sandbox()
            self._busy.add(sandbox)
            return sandbox

    def _give_back(self, sandbox: _Sandbox, reusable: bool) -> None:
        with self._lock:
            self._busy.remove(sandbox)
            if reusable and not self._closed:
                self._idle.append(sandbox)
                return
        sandbox.close()

    def close_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for sandbox in idle:
            sandbox.close()

    def close(self) -> None:
        """Kill every worker. A run under way ends as a crash, which nobody is left to save."""
        with self._lock:
            self._closed = True
            for sandbox in self._busy:
                sandbox.family.kill_group()
                sandbox.family.kill_strays()
        self.close_idle()
