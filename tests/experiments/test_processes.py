"""What other systems do to our processes, with stand-ins, and how their memory is counted."""

import os
import sys
import time

import psutil
from helpers import empty, linux_only, posix_only

from cpmodel import compare


def test_a_system_error_from_environ_is_passed_over(monkeypatch):
    def environ(process):
        raise SystemError("as on macOS")

    monkeypatch.setattr(psutil.Process, "environ", environ)
    assert list(compare(empty(2), "backtracking")["status"]) == ["optimal"]


@posix_only
def test_a_worker_behind_a_launcher_is_measured_and_reused(monkeypatch, tmp_path):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(launcher))

    def mine(board):
        with (tmp_path / "workers").open("a") as workers:
            print(os.getpid(), file=workers)
        time.sleep(0.15)
        return 2

    runs = compare(empty(2), mine, repeat=2, memory_limit=15)  # The interpreter alone takes more.
    assert list(runs["status"]) == ["optimal"] * 2
    assert len(set((tmp_path / "workers").read_text().split())) == 1


@linux_only
def test_pages_that_forked_processes_share_count_once():
    def forks(board, own_mb=0):
        shared = b"x" * 2**26
        for _ in range(4):
            if os.fork() == 0:
                own = b"y" * own_mb * 2**20
                time.sleep(0.5 * (board.shape[0] == 3))
                os._exit(len(own) * 0)
        for _ in range(4):
            os.wait()
        return 4 + len(shared) * 0

    contestants = {"shares": forks, "hoards": lambda board: forks(board, own_mb=48)}
    assert list(compare(empty(3), contestants, memory_limit=160)["status"]) == ["optimal", "memory"]
