"""Makes runs on this machine, under hard limits.

A program gets a new process for each run. Engines and functions run in worker processes, which are
kept between runs so that no run pays for starting Python or importing a solver.
"""

import os
import pickle
import platform
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from threading import Lock
from time import perf_counter

import psutil

from cpmodel.errors import InputError, naming
from cpmodel.experiments.planning.contestants import Contestant
from cpmodel.experiments.planning.fingerprint import digest
from cpmodel.experiments.processes import PAST_MEMORY, PAST_TIME, Supervisor
from cpmodel.experiments.programs.compiling import Builder, MachineError
from cpmodel.experiments.programs.one_run import Limits, Outcome, run_program
from cpmodel.experiments.running.judging import judge
from cpmodel.experiments.running.pauses import Pauses
from cpmodel.experiments.running.worker import Reply, Step
from cpmodel.experiments.runs.records import Job, Run
from cpmodel.experiments.statuses import VERDICTS, RunStatus
from cpmodel.machine import memory_quota, usable_cores
from cpmodel.stopping.waiting import done_in_a_moment

START_SECONDS = 120  # For starting a worker, and for importing a contestant into it.
WARM_UP_SECONDS = 10  # For a user's function or program on a tiny board.
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")
# `multiprocessing` will not do: spawning would run the user's script again, and forking is unsafe.
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; import {__package__}.worker as w; w.serve()"
MOST_IDLE_WORKERS = 12  # Each takes about 150 MB.
TRIES = 3  # A run is made again if we were suspended during it.
LARGEST_KEPT = 900  # A failed run keeps its board, if that has no more squares than this.
SPARE_BYTES = 8 * 2**20  # With less room than this, a failure may be the fault of our disk.


def run_locally(jobs: Iterable[Job], at_once: int) -> Generator[tuple[Job, Run], None, None]:
    """Run `at_once` jobs at a time, and yield each with its run as it ends.

    The next job starts only when the caller asks for more, so the caller's work does not slow it.
    """
    waiting = iter(jobs)
    with ThreadPoolExecutor(at_once) as threads, closing(Runner(at_once)) as runner:
        running = {threads.submit(runner.run, job): job for job in islice(waiting, at_once)}
        while running:
            for future in done_in_a_moment(running):
                yield running.pop(future), future.result()
                job = next(waiting, None)
                if job:
                    running[threads.submit(runner.run, job)] = job


class Runner:
    """Runs jobs from any number of threads. A kill or a crash affects no other run."""

    def __init__(self, at_once: int) -> None:
        self._supervisor = Supervisor(at_once)
        self._builder_for = cache(partial(Builder, self._supervisor))  # For each confinement.
        self._pauses = Pauses()
        self._lock = Lock()
        self._idle: list[_WorkerProcess] = []
        self._failed_warm_up: set[Contestant] = set()
        self._startup_seconds: dict[Contestant, float | None] = {}

    def run(self, job: Job) -> Run:
        """Make one run. Whatever the contestant does, there is a record of it."""
        memory_mb = job.memory_limit or self._supervisor.memory_mb
        make = self._run_program if job.contestant.kind == "program" else self._run_in_worker
        for _ in range(TRIES):
            pauses = self._pauses.count()
            run = make(job, memory_mb)
            if self._pauses.count() == pauses:
                break
        if run.status in (RunStatus.CRASH, RunStatus.ERROR):
            self._require_room()
        return replace(run, host=_host(), machine=_machine())

    def _require_room(self) -> None:
        """Raise an InputError if our disk is full. Unlike a count of bytes, a trial sees quotas."""
        folder = self._supervisor.folder
        with naming(tempfile.gettempdir()), tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(SPARE_BYTES))

    def close(self) -> None:
        """Kill every process. The records of runs that are under way mean nothing."""
        self._supervisor.close()
        self._pauses.close()
        for worker in self._idle:
            worker.close()

    def _run_in_worker(self, job: Job, memory_mb: float) -> Run:
        contestant = job.contestant
        worker = self._take_worker(job)
        skip_warm_up = contestant in self._failed_warm_up
        if contestant not in worker.prepared:
            step: Step = "load" if skip_warm_up else "warm up"
            calls_users_code = contestant.kind == "function" and not skip_warm_up
            seconds = WARM_UP_SECONDS if calls_users_code else START_SECONDS
            failure = worker.ask(step, job, seconds, self._supervisor.memory_mb).run
            if failure and skip_warm_up:
                return failure
            if failure:  # Failing on the tiny board says nothing about this one, so try again.
                self._failed_warm_up.add(contestant)
                return self._run_in_worker(job, memory_mb)
            worker.prepared.add(contestant)

        # Beyond the limit, it needs time to stop, be checked and send its answer.
        until_killed = 1.1 * job.time_limit + 1 + job.board.squares.size / 10**7
        run, is_reusable = worker.ask("measure", job, until_killed, memory_mb)
        assert run
        # The worker measures only itself. Our samples from outside include its child processes.
        peak_mb = max(run.peak_memory_mb or 0, worker.child.peak_mb)
        if worker.child.peak_mb:
            run = replace(run, peak_memory_mb=peak_mb)
        if run.status is RunStatus.OPTIMAL and peak_mb > memory_mb:
            run = replace(run, status=RunStatus.MEMORY, note=f"used more than {memory_mb:.0f} MB")
        if skip_warm_up:
            run = replace(run, note="; ".join(filter(None, [run.note, "the warm-up call failed"])))

        # A thread or a process that a function leaves running would slow the next run.
        if not is_reusable or (contestant.kind == "function" and worker.has_strays()):
            worker.close()
        else:
            with self._lock:
                self._idle.append(worker)
        return run

    def _take_worker(self, job: Job) -> "_WorkerProcess":
        """Engines share workers. A function's worker serves one repeat of it, and no board twice.

        So no run gains from a cache that another contestant or an earlier repeat has filled.
        """
        owner = job.contestant if job.contestant.kind == "function" else None
        with self._lock:
            own = [worker for worker in self._idle if worker.owner == owner]
            taken = own[-1:] or (self._idle[-1:] if len(self._idle) >= MOST_IDLE_WORKERS else [])
            worker = self._idle.pop(self._idle.index(taken[0])) if taken else None
        is_used = worker and (worker.repeat != job.repeat or job.board.digest in worker.boards)
        if worker and (worker.owner != owner or (owner and is_used)):
            worker.close()
            worker = None
        worker = worker or _WorkerProcess(self._supervisor, owner, job.repeat)
        worker.boards.add(job.board.digest)
        return worker

    def _run_program(self, job: Job, memory_mb: float) -> Run:
        board, contestant = job.board, job.contestant
        if board.shape[0] != board.shape[1] or board.wall_count or len(board.fixed_array):
            note = "BOJ form holds only square boards without walls or fixed bishops"
            return job.record(RunStatus.REFUSED, note)

        with self._lock:
            builder = self._builder_for(contestant.confinement)
        confined = 1 if builder.is_confined else None

        def run_on(text: str, seconds: float) -> Outcome:
            limits = Limits(seconds, memory_mb, decimals=job.rules.has_weights)
            if contestant.source:
                return builder.run(contestant.source, text, limits)
            folder = contestant.folder if os.path.isdir(contestant.folder) else None
            return run_program(self._supervisor, contestant.command, text, limits, folder)

        def measure_startup() -> float | None:
            """The best of three times on the 1×1 board, after one to fill the disk's cache."""
            run_tiny = partial(run_on, "1\n1\n", min(job.time_limit, WARM_UP_SECONDS))
            if run_tiny().failure is RunStatus.TIMEOUT:
                return None
            return min(run_tiny().seconds for _ in range(3))

        text = board.to_text("boj")
        try:
            if contestant not in self._startup_seconds:
                self._startup_seconds[contestant] = measure_startup()
            outcome = run_on(text, job.time_limit)
        except MachineError as error:
            return job.record(RunStatus.PENDING, str(error))
        except InputError as error:
            return replace(job.record(RunStatus.ERROR, str(error)), confined=confined)

        if outcome.failure is None:
            run = judge(job, outcome.answer, outcome.seconds)
        else:
            status = RunStatus.CRASH if outcome.failure is RunStatus.SANITIZER else outcome.failure
            note = f"{VERDICTS[outcome.failure]}: {outcome.detail.splitlines()[0]}"
            run = job.record(status, note).with_time(outcome.seconds)
        return replace(
            run,
            # `compare` clears these four again if the answer proves right.
            exit_code=outcome.exit_code,
            ignored_input=int(outcome.ignored_input),
            stdin=text if board.squares.size <= LARGEST_KEPT else "",
            stderr=outcome.stderr,
            confined=confined,
            cpu_seconds=outcome.cpu_seconds,
            peak_memory_mb=outcome.peak_mb or None,
            floor_seconds=self._startup_seconds[contestant],
        )


class _WorkerProcess:
    """Starts a process that runs worker.py, and talks to it."""

    def __init__(self, supervisor: Supervisor, owner: Contestant | None, repeat: int) -> None:
        self._supervisor = supervisor
        self.owner, self.repeat = owner, repeat  # The function that it is for, if any.
        self.boards: set[str] = set()  # The hashes of those that it has been given.
        self.prepared: set[Contestant] = set()  # Those that it has loaded or warmed up.
        command = [sys.executable, "-c", _SERVE, *map(str, sys.path)]
        self.child = supervisor.start(
            command, os.environ | ONE_THREAD, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.child.start_reader(self._read_replies)
        if not isinstance(self.child.wait(START_SECONDS), Reply):  # The first says it is ready.
            self.close()
            raise InputError("a worker process could not be started")
        # In a virtual environment on Windows, the interpreter is a launcher's child.
        self._own_processes = self.child.descendants()

    def ask(self, step: Step, job: Job, seconds: float, memory_mb: float) -> Reply:
        """The worker's reply. If it dies or is killed at a limit, the reply's run says so."""
        idle_mb = self.child.memory_mb(self._own_processes)
        requests = self.child.process.stdin
        assert requests
        with suppress(OSError):  # If it has died, `wait` will tell us.
            pickle.dump((step, job), requests)
            requests.flush()
        started = perf_counter()
        reply = self.child.wait(seconds, memory_mb, idle_mb)
        if isinstance(reply, Reply):
            return reply
        if reply is PAST_TIME:
            run = job.record(RunStatus.TIMEOUT, f"killed after {seconds:.3g} s")
        elif reply is PAST_MEMORY:
            run = job.record(RunStatus.MEMORY, f"killed past {memory_mb:.0f} MB")
        else:
            code = self.child.process.returncode
            run = job.record(RunStatus.CRASH, f"the worker died with exit code {code}")
        run = run.with_time(perf_counter() - started)
        self.close()
        return Reply(replace(run, peak_memory_mb=self.child.peak_mb), is_reusable=False)

    def has_strays(self) -> bool:
        """Whether a run has left a process behind."""
        return not set(self.child.descendants()) <= set(self._own_processes)

    def close(self) -> None:
        self._supervisor.kill(self.child, sweep=True)
        assert self.child.process.stdin
        with suppress(OSError):
            self.child.process.stdin.close()

    def _read_replies(self) -> None:
        assert self.child.process.stdout
        with self.child.process.stdout as replies, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.child.messages.put(pickle.load(replies))


def is_from_this_machine(run: Run) -> bool:
    return (run.host, run.machine) == (_host(), _machine())


def _host() -> str:
    """A hash tells machines apart, and gives no name away."""
    return "host-" + digest(platform.node())[-6:]


@cache
def _machine() -> str:
    processor = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if "model name" in line).partition(":")[2].strip()
    memory_gb = min(psutil.virtual_memory().total, memory_quota()) / 2**30
    return f"{platform.system()} / {processor} / {usable_cores()} cores / {memory_gb:.0f} GB"
