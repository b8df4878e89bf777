"""Hands jobs to workers, on this machine or on a Dask cluster, and yields rows as they end."""

import multiprocessing
import uuid
from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, CancelledError, ThreadPoolExecutor, wait
from contextlib import suppress
from itertools import islice
from threading import Lock, Timer
from typing import Any

from cpmodel.errors import InputError, import_extra
from cpmodel.experiments.jobs import Job, Row
from cpmodel.experiments.sandbox import Workers

CLUSTER_BACKLOG = 2_000  # Jobs that the scheduler holds at once.
IDLE_SECONDS = 20  # After this, a cluster's idle workers end even if their client has vanished.


def run_locally(jobs: Iterable[Job], at_once: int) -> Generator[tuple[Job, Row], None, None]:
    """A job starts only once the caller has taken a row, so the caller's work disturbs no run."""
    waiting, workers = iter(jobs), Workers(at_once)
    with ThreadPoolExecutor(at_once) as threads:
        try:
            running = {threads.submit(workers.run, job): job for job in islice(waiting, at_once)}
            while running:
                for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                    yield running.pop(future), future.result()
                    if job := next(waiting, None):
                        running[threads.submit(workers.run, job)] = job
        finally:
            workers.close()


def run_on_cluster(
    jobs: Iterable[Job], at_once: int | None, address: str
) -> Generator[tuple[Job, Row], None, None]:
    """Dask schedules, and runs a job again if its worker is lost. The limits are still ours."""
    distributed = import_extra("distributed", "cluster")
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
    waiting, token = iter(jobs), uuid.uuid4().hex
    running: dict[Any, Job] = {}
    ended = distributed.as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for job in islice(waiting, count):
            future = client.submit(_run_remotely, token, job, pure=False)
            running[future] = job
            ended.add(future)

    try:
        submit(at_once or CLUSTER_BACKLOG)
        for future in ended:
            job = running.pop(future)
            try:
                row = future.result()
            except distributed.KilledWorker:
                row = job.row() | {"status": "crash", "note": "every Dask worker that ran it died"}
            except (CancelledError, OSError):
                raise InputError(f"the scheduler at {address!r} was lost") from None
            except Exception as error:
                raise InputError(
                    f"a Dask worker failed ({type(error).__name__}: {error}); "
                    "each needs this version of cpmodel"
                ) from None
            yield job, row
            submit(1)
    finally:
        if client.status == "running":
            with suppress(Exception):  # If the cluster is gone, so are its workers.
                client.cancel(list(running))
                client.run(_close_remotely, token, on_error="ignore")
        client.close()


# What follows runs in a Dask worker, which keeps each client's workers warm between tasks.
_workers: dict[str, Workers] = {}
_timers: dict[str, Timer] = {}
_lock = Lock()


def _workers_of(token: str, at_once: int = 1) -> Workers:
    with _lock:
        if token not in _workers:
            _workers[token] = Workers(at_once)
        return _workers[token]


def _run_remotely(token: str, job: Job) -> Row:
    # A daemon may not have children, lest they be orphaned. Ours have a guardian against that.
    multiprocessing.current_process().daemon = False
    threads = import_extra("distributed", "cluster").get_worker().state.nthreads
    workers = _workers_of(token, threads)
    try:
        return workers.run(job)
    finally:
        with _lock:
            if token in _timers:
                _timers[token].cancel()
            timer = _timers[token] = Timer(IDLE_SECONDS, workers.close_idle)
            timer.daemon = True
            timer.start()


def _close_remotely(token: str) -> None:
    _workers_of(token).close()
