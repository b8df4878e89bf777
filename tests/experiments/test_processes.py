"""What other systems do to our processes, with stand-ins, and how their memory is counted."""

import os
import signal
import sys
import time

import psutil
import pytest
from helpers import empty, linux_only, windows_lacks

from cpmodel import compare
from cpmodel.experiments.processes import Child


@pytest.fixture
def until_sampled(monkeypatch, tmp_path):
    """A function for a contestant, which waits until its memory has been sampled and judged."""
    samples, measure = tmp_path / "samples", Child.memory_mb
    samples.touch()

    def counted(*arguments):
        with samples.open("a") as file:
            file.write(".")
        return measure(*arguments)

    def wait():
        enough = samples.stat().st_size + 2  # Once the second has begun, the first is judged.
        while samples.stat().st_size < enough:
            time.sleep(0.01)

    monkeypatch.setattr(Child, "memory_mb", counted)
    return wait


def test_a_system_error_from_environ_is_passed_over(monkeypatch):
    def environ(process):
        raise SystemError("as on macOS")

    monkeypatch.setattr(psutil.Process, "environ", environ)
    assert list(compare(empty(2), "backtracking")["status"]) == ["optimal"]


@windows_lacks("scripts that start with #!")
def test_a_worker_behind_a_launcher_is_measured_and_reused(monkeypatch, tmp_path, until_sampled):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))

    def mine(board):
        with (tmp_path / "workers").open("a") as workers:
            print(os.getpid(), file=workers)
        until_sampled()
        return 2

    # The interpreter alone takes more than this limit.
    runs = compare([empty(2), empty(1, 2)], mine, memory_limit=15, time_limit=600)
    assert list(runs["status"]) == ["optimal"] * 2
    assert len(set((tmp_path / "workers").read_text().split())) == 1


@linux_only
@pytest.mark.slow
def test_pages_that_forked_processes_share_count_once(until_sampled):
    def forks(board, own_mb=0):
        held = [b"x" * 2**26]
        is_ready, say_ready = os.pipe()
        children = []
        for _ in range(4):
            children.append(os.fork())
            if children[-1] == 0:
                held.append(b"y" * own_mb * 2**20)
                os.write(say_ready, b".")
                time.sleep(600)
            os.read(is_ready, 1)
        until_sampled()
        for child in children:
            os.kill(child, signal.SIGKILL)
            os.wait()
        return 4

    contestants = {"shares": forks, "hoards": lambda board: forks(board, own_mb=48)}
    runs = compare(empty(3), contestants, memory_limit=160, time_limit=600)
    assert list(runs["status"]) == ["optimal", "memory"]
