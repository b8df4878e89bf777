"""Hands jobs to a runner on this machine, and yields rows as they end."""

from collections.abc import Generator, Iterable
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice

from cpmodel.experiments.jobs import Job, Row
from cpmodel.experiments.runner import Runner


def run_locally(jobs: Iterable[Job], at_once: int) -> Generator[tuple[Job, Row], None, None]:
    """A job starts only once the caller has taken a row, so the caller's work disturbs no run."""
    waiting = iter(jobs)
    with ThreadPoolExecutor(at_once) as threads, closing(Runner(at_once)) as runner:
        running = {threads.submit(runner.run, job): job for job in islice(waiting, at_once)}
        while running:
            for future in wait(running, timeout=0.2, return_when=FIRST_COMPLETED).done:
                yield running.pop(future), future.result()
                if job := next(waiting, None):
                    running[threads.submit(runner.run, job)] = job
