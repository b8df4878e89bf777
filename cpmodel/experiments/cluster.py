"""Hands jobs to the runners of a Dask cluster, and yields rows as they end."""

import sys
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

from cpmodel.errors import InputError, import_extra
from cpmodel.experiments.jobs import Job, Row
from cpmodel.experiments.runner import Runner

BACKLOG = 2_000  # Jobs that the scheduler holds at once.
IDLE_SECONDS = 20  # After this, an idle runner ends even if its client has vanished.
_NEEDS = "the scheduler and every worker need the same Python and cpmodel as here"


def run_on_cluster(
    jobs: Iterable[Job], at_once: int | None, address: str
) -> Generator[tuple[Job, Row], None, None]:
    """Dask schedules, and runs a job again if its worker is lost. The limits are still ours."""
    distributed = import_extra("distributed", "cluster")
    try:
        with warnings.catch_warnings():  # The mismatches that matter get a message below.
            warnings.simplefilter("ignore", distributed.versions.VersionMismatchWarning)
            client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address!r}: {error}") from None
    except Exception as error:
        raise InputError(
            f"the scheduler at {address!r} refused us ({error!r}); {_NEEDS}, and Dask"
        ) from None
    waiting, token = iter(jobs), uuid.uuid4().hex
    running: dict[Any, Job] = {}
    ended = distributed.as_completed(loop=client.loop)

    def submit(count: int) -> None:
        for job in islice(waiting, count):
            future = client.submit(_run_remotely, token, job, pure=False)
            running[future] = job
            ended.add(future)

    try:
        _require_same_software(client)
        submit(at_once or BACKLOG)
        for future in ended:
            job = running.pop(future)
            try:
                row = future.result()
            except Exception as error:
                _require_same_software(client)  # A worker may have joined since.
                if isinstance(error, CancelledError | OSError):
                    raise InputError(f"the scheduler at {address!r} was lost") from None
                if not isinstance(error, distributed.KilledWorker):
                    raise InputError(f"a Dask worker failed ({error!r}); {_NEEDS}") from None
                row = job.row() | {"status": "crash", "note": "every Dask worker that ran it died"}
            yield job, row
            submit(1)
    finally:
        if client.status == "running":
            with suppress(Exception):  # If the cluster is gone, so are its workers.
                client.cancel(list(running))
                client.run(_close_remotely, token, on_error="ignore")
        client.close()


def _require_same_software(client: Any) -> None:
    """The scheduler unpickles jobs too, and a pickled function suits only one Python."""
    places = {}
    with suppress(Exception):  # If the cluster is gone, that is the news.
        found = client.get_versions(packages=["cpmodel"]) if client.status == "running" else {}
        places = {"the scheduler": found["scheduler"]}
        places |= {f"the worker at {address}": each for address, each in found["workers"].items()}
    ours = "Python {}.{} and cpmodel {}".format(*sys.version_info[:2], version("cpmodel"))
    for place, software in places.items():
        python, package = (software["packages"].get(name) for name in ("python", "cpmodel"))
        theirs = "Python {}.{} and ".format(*python.split("."))
        theirs += f"cpmodel {package}" if package else "no cpmodel"
        if theirs != ours:
            raise InputError(
                f"version mismatch: {place} has {theirs}, but this is {ours}; {_NEEDS}"
            )


# What follows runs in a Dask worker, which keeps each client's runner warm between tasks.
_runners: dict[str, Runner] = {}
_busy: Counter[str] = Counter()
_timers: dict[str, Timer] = {}
_lock = Lock()


def _run_remotely(token: str, job: Job) -> Row:
    with _lock:
        if token in _timers:
            _timers.pop(token).cancel()
        if token not in _runners:
            _runners[token] = Runner(
                import_extra("distributed", "cluster").get_worker().state.nthreads
            )
        runner = _runners[token]
        _busy[token] += 1
    try:
        return runner.run(job)
    finally:
        with _lock:
            _busy[token] -= 1
            if not _busy[token]:
                timer = _timers[token] = Timer(IDLE_SECONDS, _close_remotely, [token, True])
                timer.daemon = True
                timer.start()


def _close_remotely(token: str, only_if_idle: bool = False) -> None:
    with _lock:
        runner = None if only_if_idle and _busy[token] else _runners.pop(token, None)
    if runner:
        runner.close()
