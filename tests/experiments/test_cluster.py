"""`--scheduler`, against a real Dask scheduler and workers on loopback."""

import json
import subprocess
import sys
import time

import psutil
import pytest
from helpers import empty, eventually, save, script, start

from cpmodel import InputError, compare, family_board, read_runs
from cpmodel.experiments.programs.confinement import can_confine


@pytest.fixture
def cluster(tmp_path, survivors):
    def launch(role, *arguments):
        shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        module = f"distributed.cli.dask_{role}"
        command = [sys.executable, "-m", module, *shared, "--scheduler-file", found, *arguments]
        return subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)

    found = tmp_path / "scheduler.json"
    processes = [launch("scheduler", "--port", "0")]
    # Under a nanny, as is usual, a worker is a daemon process.
    processes += [launch("worker", "--nthreads", "1", nanny) for nanny in ("--no-nanny", "--nanny")]
    eventually(lambda: found.exists() and found.read_text().endswith("}"))
    yield json.loads(found.read_text())["address"], [psutil.Process(p.pid) for p in processes[1:]]
    for process in processes:
        process.kill()
        process.wait()


def our_workers(dask_workers):
    family = [child for worker in dask_workers for child in worker.children(recursive=True)]
    return [
        child
        for child in family
        if child.status() != "zombie" and "CPMODEL_PROCESS_TAG" in child.environ()
    ]


@pytest.mark.slow
def test_a_sweep_outlives_a_killed_worker_and_keeps_the_hard_limits(cluster, tmp_path, monkeypatch):
    address, (doomed, spared) = cluster
    board, out = save(family_board("bottleneck", 40), tmp_path / "hard.txt"), tmp_path / "runs.csv"
    options = ["--engine", "backtracking", "--time-limit", 0.1, "--repeat", 25, "--out", out]
    with start("compare", board, *options, "--scheduler", address) as process:
        eventually(lambda: our_workers([doomed]) and out.read_bytes().count(b"\n") > 1)
        orphans = our_workers([doomed])
        doomed.kill()
        errors = process.communicate(timeout=90)[1]
    assert (process.returncode, errors) == (0, "")
    runs = read_runs(out)
    assert sorted(runs["repeat"]) == list(range(1, 26)) and set(runs["status"]) == {"timeout"}
    eventually(
        lambda: not [one for one in orphans if one.is_running() and one.status() != "zombie"]
    )

    def hangs_on_3(board):
        time.sleep(600 if board.shape[0] == 3 else 0)

    hanging = [hangs_on_3, script("import time; time.sleep(600)")]
    assert (
        list(compare(empty(3), hanging, time_limit=0.05, scheduler=address)["status"])
        == ["timeout"] * 2
    )
    runs = compare(empty(2), [lambda board: 2, script("print(2)")], scheduler=address)
    assert list(runs["status"]) == ["optimal"] * 2 and runs["floor_seconds"][1] > 0
    eventually(lambda: not our_workers([spared]))

    monkeypatch.setattr("cpmodel.experiments.running.cluster.__version__", "9.9")
    with pytest.raises(InputError, match=r"version mismatch: the scheduler has .* cpmodel 9\.9"):
        compare(empty(2), scheduler=address)


@pytest.mark.slow
@pytest.mark.skipif(not can_confine(), reason="needs the Landlock of Linux 6.2")
def test_a_program_is_confined_on_a_worker(cluster, tmp_path):
    (canary := tmp_path / "answers.out").write_text("7")
    (file := tmp_path / "tries.py").write_text(
        f"import os\ntry: os.remove({str(canary)!r})\nexcept PermissionError: print(1)"
    )
    runs = compare(empty(1), file, time_limit=60, scheduler=cluster[0])
    assert list(runs["status"]) == ["optimal"] and canary.exists()
