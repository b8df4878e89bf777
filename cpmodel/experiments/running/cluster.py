"""Hands jobs to the runners of a Dask cluster, and yields runs as they end."""

import platform
import uuid
import warnings
from collections import Counter
from collections.abc import Generator, Iterable
from concurrent.futures import CancelledError
from contextlib import suppress
from importlib.metadata import version
from itertools import islice
from threading import Lock, Timer
from typing import Any

from cpmodel import __version__
from cpmodel.errors import InputError, import_extra
from cpmodel.experiments.running.runner import Runner
from cpmodel.experiments.runs.records import Job, Run
from cpmodel.experiments.statuses import RunStatus

BACKLOG = 2_000  # Jobs that the scheduler holds at once.
IDLE_SECONDS = 20  # After this, an idle runner ends even if its client has vanished.
_ADVICE = "the scheduler and every worker need the same Python, cpmodel and OR-Tools as here"


def run_on_cluster(
    jobs: Iterable[Job], at_once: int | None, address: str
) -> Generator[tuple[Job, Run], None, None]:
    """Run jobs on the cluster at `address`, and yield each with its run as it ends.

    Dask places the jobs, and runs one again if its worker is lost. Our runner enforces the limits.
    """
    distributed = import_extra("distributed")
    client = _connect(distributed, address)
    client_id = uuid.uuid4().hex
    waiting = iter(jobs)
    running: dict[Any, Job] = {}
    ended = distributed.as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for job in islice(waiting, count):
            future = client.submit(_run_remotely, client_id, job, pure=False)
            running[future] = job
            ended.add(future)

    try:
        _require_same_software(client)
        submit(at_once or BACKLOG)
        for future in ended:
            job = running.pop(future)
            try:
                run = future.result()
            except Exception as error:
                _require_same_software(client)  # A worker may have joined since.
                if isinstance(error, CancelledError | OSError):
                    raise InputError(f"the scheduler at {address!r} was lost") from None
                if not isinstance(error, distributed.KilledWorker):
                    raise InputError(f"a Dask worker failed ({error!r}); {_ADVICE}") from None
                run = job.record(RunStatus.CRASH, "every Dask worker that ran it died")
            yield job, run
            submit(1)
    finally:
        if client.status == "running":
            with suppress(Exception):  # If the cluster is gone, so are its workers.
                client.cancel(list(running))
                client.run(_close_remotely, client_id, on_error="ignore")
        client.close()


def _connect(distributed: Any, address: str) -> Any:
    try:
        with warnings.catch_warnings():  # `_require_same_software` reports those that matter.
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            return distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
    except Exception as error:
        raise InputError(
            f"the scheduler at {address!r} refused us ({error!r}); {_ADVICE}, and Dask"
        ) from None


def _require_same_software(client: Any) -> None:
    """A pickled function works in only one version of Python, and the scheduler unpickles too."""
    if client.status != "running":
        return
    try:
        versions = client.get_versions(packages=["cpmodel", "ortools"])
    except Exception:  # The cluster is gone, which the caller will report.
        return
    places = {"the scheduler": versions["scheduler"]}
    for address, software in versions["workers"].items():
        places[f"the worker at {address}"] = software

    ours = _describe_software(platform.python_version(), __version__, version("ortools"))
    for place, software in places.items():
        packages = software["packages"]
        theirs = _describe_software(packages["python"], *map(packages.get, ("cpmodel", "ortools")))
        if theirs != ours:
            raise InputError(
                f"version mismatch: {place} has {theirs}, but this is {ours}; {_ADVICE}"
            )


def _describe_software(python: str, cpmodel: str | None, ortools: str | None) -> str:
    major, minor, *_ = python.split(".")
    package = f"cpmodel {cpmodel} on OR-Tools {ortools}" if cpmodel else "no cpmodel"
    return f"Python {major}.{minor} and {package}"


# The rest of this file runs in a Dask worker. It keeps one runner for each client between jobs, so
# that the runner's worker processes need not start again.
_runners: dict[str, Runner] = {}
_jobs_running: Counter[str] = Counter()
_idle_timers: dict[str, Timer] = {}
_lock = Lock()


def _run_remotely(client_id: str, job: Job) -> Run:
    with _lock:
        if client_id in _idle_timers:
            _idle_timers.pop(client_id).cancel()
        if client_id not in _runners:
            dask_worker = import_extra("distributed").get_worker()
            _runners[client_id] = Runner(dask_worker.state.nthreads)
        runner = _runners[client_id]
        _jobs_running[client_id] += 1
    try:
        return runner.run(job)
    finally:
        with _lock:
            _jobs_running[client_id] -= 1
            if not _jobs_running[client_id]:
                timer = Timer(IDLE_SECONDS, _close_remotely, [client_id], {"only_if_idle": True})
                _idle_timers[client_id] = timer
                timer.daemon = True
                timer.start()


def _close_remotely(client_id: str, only_if_idle: bool = False) -> None:
    with _lock:
        if only_if_idle and _jobs_running[client_id]:
            return
        runner = _runners.pop(client_id, None)
    if runner:
        runner.close()
