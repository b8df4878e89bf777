"""Makes runs under hard limits: a program as a child of its own, the rest in warm workers."""

import os
import pickle
import subprocess
import sys
from contextlib import suppress
from threading import Lock
from time import perf_counter
from typing import Any

import psutil

from cpmodel.errors import InputError
from cpmodel.experiments import programs
from cpmodel.experiments.contestants import Contestant
from cpmodel.experiments.jobs import Job, Row, provenance
from cpmodel.experiments.judging import judge
from cpmodel.experiments.processes import EXITED, Family, PastLimit

START_SECONDS = 120
REHEARSAL_SECONDS = 10
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# Not `multiprocessing`: spawning would run the user's script again, and forking is unsafe.
_SERVE = "import sys; sys.path[:] = sys.argv[1:]; import cpmodel.experiments.worker as w; w.serve()"
_STATUSES = {
    programs.SANITIZER: "crash",
    programs.CRASH: "crash",
    programs.UNREADABLE: "error",
    programs.MEMORY_LIMIT: "memory",
    programs.TIME_LIMIT: "timeout",
}


def hard_limit(job: Job) -> float:
    """The limit, and time to stop by itself, to be checked and to hand its answer back."""
    return 1.1 * job.time_limit + 1 + job.board.squares.size / 10**7


class Runner:
    """Runs jobs from any number of threads. A kill or a crash touches no other run."""

    def __init__(self, at_once: int) -> None:
        self._default_memory_mb = 0.8 * psutil.virtual_memory().available / 2**20 / at_once
        self._family, self._lock = Family(), Lock()
        self._idle: list[_Worker] = []
        self._unrehearsable: set[Contestant] = set()
        self._floors: dict[Contestant, float | None] = {}

    def run(self, job: Job) -> Row:
        memory_mb = job.memory_limit or self._default_memory_mb
        run = self._run_program if job.contestant.kind == "program" else self._run_in_worker
        return job.row() | run(job, memory_mb) | provenance()

    def close(self) -> None:
        """The runs under way are killed too, and their rows mean nothing."""
        self._family.close()
        for worker in self._idle:
            worker.close()

    def _run_in_worker(self, job: Job, memory_mb: float) -> Row:
        contestant = job.contestant
        with self._lock:
            worker = self._idle.pop() if self._idle else None
        worker = worker or _Worker(self._family)
        rehearse = contestant not in self._unrehearsable
        if contestant not in worker.warmed:
            seconds = (
                REHEARSAL_SECONDS if rehearse and contestant.kind == "function" else START_SECONDS
            )
            row = worker.ask(
                "rehearse" if rehearse else "load", job, seconds, self._default_memory_mb
            )
            if row:
                if not rehearse:
                    return row
                # It hangs or crashes on the tiny board, which says nothing about this one.
                self._unrehearsable.add(contestant)
                return self._run_in_worker(job, memory_mb)
            worker.warmed.add(contestant)

        row = worker.ask("measure", job, hard_limit(job), memory_mb)
        if sampled_mb := worker.child.peak_mb:  # Samples from outside see child processes too.
            row["peak_memory_mb"] = max(row.get("peak_memory_mb") or 0, sampled_mb)
        if row["status"] == "optimal" and (row["peak_memory_mb"] or 0) > memory_mb:
            row |= {"status": "memory", "note": f"used more than {memory_mb:.0f} MB"}
        if not rehearse:
            row["note"] = "; ".join(filter(None, [row.get("note"), "the warm-up call failed"]))
        # What a function leaves running would take time from the next run.
        if not row.pop("is_clean", False) or (
            contestant.kind == "function" and worker.child.descendants()
        ):
            worker.close()
        else:
            with self._lock:
                self._idle.append(worker)
        return row

    def _run_program(self, job: Job, memory_mb: float) -> Row:
        board, contestant = job.board, job.contestant
        if board.shape[0] != board.shape[1] or board.wall_count or len(board.fixed_array):
            note = "BOJ form holds only square boards without walls or fixed bishops"
            return {"status": "refused", "note": note}
        folder = contestant.folder if os.path.isdir(contestant.folder) else None

        def run(text: str, seconds: float) -> programs.Outcome:
            decimals = bool(job.rules.weights)
            return programs.run_program(
                self._family, contestant.command, text, seconds, memory_mb, folder, decimals
            )

        try:
            if contestant not in self._floors:  # Which also brings its files into the disk's cache.
                seconds = min(job.time_limit, REHEARSAL_SECONDS)
                ends = run("1\n1\n", seconds).verdict != programs.TIME_LIMIT
                times = [run("1\n1\n", seconds).seconds for _ in range(3 if ends else 0)]
                self._floors[contestant] = min(times, default=None)
            outcome = run(board.to_text("boj"), job.time_limit)
        except InputError as error:
            return {"status": "error", "note": str(error)}
        row = {
            "build_seconds": 0.0,
            "solve_seconds": outcome.seconds,
            "peak_memory_mb": outcome.peak_mb or None,
            "floor_seconds": self._floors[contestant],
        }
        if outcome.verdict is None:
            return row | judge(job, outcome.answer, outcome.seconds)
        note = f"{outcome.verdict}: {outcome.detail.splitlines()[0]}"
        return row | {"status": _STATUSES[outcome.verdict], "note": note}


class _Worker:
    """Our side of worker.py."""

    def __init__(self, family: Family) -> None:
        self._family = family
        self.warmed: set[Contestant] = set()
        command = [sys.executable, "-c", _SERVE, *map(str, sys.path)]
        self.child = family.start(
            command, ONE_THREAD, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.child.read(self._read_replies)
        with suppress(PastLimit):
            if self.child.wait(START_SECONDS) is not EXITED:
                return
        self.close()
        raise InputError("a worker process could not be started")

    def ask(self, step: str, job: Job, seconds: float, memory_mb: float) -> Row:
        """Its reply; or, once it is dead and gone, the columns that say why."""
        requests, idle_mb = self.child.process.stdin, self.child.memory_mb()
        assert requests
        with suppress(OSError):  # If it has died, that is the next news.
            pickle.dump((step, job), requests)
            requests.flush()
        started = perf_counter()
        try:
            if (reply := self.child.wait(seconds, memory_mb, idle_mb)) is not EXITED:
                return dict(reply)
            status, note = (
                "crash",
                f"the worker died with exit code {self.child.process.returncode}",
            )
        except PastLimit as limit:
            status = str(limit)
            note = (
                f"killed past {memory_mb:.0f} MB"
                if status == "memory"
                else f"killed after {seconds:.3g} s"
            )
        spent: dict[str, Any] = {"build_seconds": 0.0, "solve_seconds": perf_counter() - started}
        self.close()
        return {"status": status, "note": note, "peak_memory_mb": self.child.peak_mb, **spent}

    def close(self) -> None:
        self._family.kill(self.child, sweep=True)
        assert self.child.process.stdin
        with suppress(OSError):
            self.child.process.stdin.close()

    def _read_replies(self) -> None:
        assert self.child.process.stdout
        with self.child.process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.child.news.put(pickle.load(replies))
