"""Whatever a function does to its worker process, it gets a row and harms no other run."""

import asyncio
import concurrent.futures
import ctypes
import functools
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from helpers import empty, python, script, windows_lacks
from ortools.sat.python import cp_model

from cpmodel import compare, read_runs


@pytest.mark.slow
def test_crashes_and_hogs_become_rows_and_the_rest_go_on(survivors):
    def trouble(board):
        size = board.shape[0]
        if size == 3:
            os._exit(0)
        if size == 4:
            os.abort()
        if size == 5:
            hoard = bytearray(b"x") * 300 * 2**20
            time.sleep(600)
            return len(hoard)
        if size == 6:
            sys.exit("giving up")
        if 7 <= size <= 10:
            raise [
                TimeoutError,
                asyncio.CancelledError,
                concurrent.futures.CancelledError,
                KeyboardInterrupt,
            ][size - 7]
        return 2 * size - 2

    runs = compare([empty(n) for n in range(3, 12)], trouble, time_limit=100, memory_limit=100)
    assert list(runs["status"]) == [
        "crash",
        "crash",
        "memory",
        "error",
        "timeout",
        *["error"] * 3,
        "optimal",
    ]
    assert "exit code 0" in runs["note"][0] and "giving up" in runs["note"][3]
    assert not survivors()


@windows_lacks("process groups")
@pytest.mark.slow
def test_the_hard_limit_is_a_kill_that_native_code_cannot_put_off(tmp_path, survivors):
    def stuck(board):
        if board.shape[0] == 3:
            subprocess.Popen(script("import time; time.sleep(600)"), start_new_session=True)
            # A polite signal first would be written here, even while native code runs.
            signal.signal(signal.SIGTERM, lambda *_: None)
            signal.set_wakeup_fd(
                os.open(tmp_path / "signals", os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK)
            )
            while True:
                ctypes.PyDLL(None).sleep(600)

    [run] = compare(empty(3), stuck, time_limit=0.01).itertuples()
    assert (run.status, run.note) == ("timeout", "killed after 1.01 s")
    assert not any(path.read_bytes() for path in tmp_path.iterdir()) and not survivors()


def test_a_thread_that_is_left_running_is_gone_before_the_next_run():
    def litters(board):
        threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        return 1

    runs = compare(empty(1), {"litters": litters, "counts": lambda board: threading.active_count()})
    assert list(runs["count"]) == [1, 1]


@windows_lacks("fork")
def test_a_function_that_forks_gives_one_readable_row(tmp_path, survivors):
    def forks(board):
        if os.fork():
            os.wait()
            return 2
        return 99

    compare([empty(2), empty(1, 2)], forks, out=tmp_path / "runs.csv")
    assert list(read_runs(tmp_path / "runs.csv")["count"]) == [2, 2] and not survivors()


def test_the_callers_recursion_limit_reaches_its_function():
    def deep(board, depth=20_000):
        return deep(board, depth - 1) if depth else 1

    before = sys.getrecursionlimit()
    sys.setrecursionlimit(30_000)
    try:
        assert list(compare(empty(1), deep)["status"]) == ["optimal"]
    finally:
        sys.setrecursionlimit(before)


@windows_lacks("SIGCHLD")
@pytest.mark.slow
def test_it_works_inside_a_pool_and_with_sigchld_ignored():
    done = python(
        "import multiprocessing, signal\n"
        "from cpmodel import Board, compare\n"
        "def status(_):\n"
        "    signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
        "    return compare(Board([[1]]), 'backtracking')['status'][0]\n"
        "with multiprocessing.get_context('fork').Pool(1) as pool: print(pool.map(status, [0]))"
    )
    assert done.stdout == "['optimal']\n"


def test_a_function_that_crashes_while_warming_up_is_still_run():
    runs = compare(empty(3), lambda board: 4 if board.shape[0] == 3 else os.abort())
    assert list(runs.loc[0, ["status", "note"]]) == ["optimal", "the warm-up call failed"]


@pytest.mark.slow
def test_imports_are_not_charged_to_a_run_whose_warm_up_failed(tmp_path, monkeypatch):
    code = "import os\ntable = b'x' * 200 * 2**20\n"
    code += "def mine(board): return 4 if board.shape[0] == 3 else os.abort()"
    (tmp_path / "large_import.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    from large_import import mine

    assert list(compare(empty(3), mine, memory_limit=50)["status"]) == ["optimal"]


def test_a_module_that_keeps_standard_output_can_still_print(tmp_path, monkeypatch, capfd):
    code = "from sys import stdout\ndef mine(board): print(board.shape, file=stdout); return 4"
    (tmp_path / "talkative.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    from talkative import mine

    compare(empty(3), mine)
    assert "(3, 3)" in capfd.readouterr().err


@pytest.mark.slow
def test_repeats_share_no_state():
    calls = []

    def forgetful(board):
        calls.append(board)
        return len(calls)

    assert list(compare(empty(1), forgetful, repeat=3)["count"]) == [1, 1, 1]


def test_workers_are_warm_and_memory_is_each_runs_own():
    def engine(board):
        if board.shape[0] == 3:
            assert "colorsys" in sys.modules
            bytearray(b"x") * 80 * 2**20
        import colorsys  # noqa: F401

        return 2 * board.shape[0] - 2

    runs = compare([empty(3), empty(4)], engine)
    assert list(runs["status"]) == ["optimal"] * 2
    if sys.platform == "linux":
        assert runs["peak_memory_mb"][0] > 70 > 10 > runs["peak_memory_mb"][1]


@pytest.mark.slow
def test_a_script_needs_no_main_guard_and_may_cache_its_helpers(tmp_path, survivors):
    path = tmp_path / "script.py"
    path.write_text(
        "from cpmodel import Board, compare\n"
        "import functools\n@functools.cache\ndef helper(n): return helper(n - 1) if n else 1\n"
        "def mine(board):\n    print('chatter')\n    return helper(3)\n"
        "print(compare(Board([[1]]), [mine])['status'][0])\n"
    )
    done = subprocess.run([sys.executable, path], capture_output=True, text=True, timeout=60)
    assert done.stdout == "optimal\n" and not survivors()


@pytest.mark.slow
def test_a_function_may_change_folder_and_use_a_solution_callback_of_its_own(tmp_path, monkeypatch):
    class Callback(cp_model.CpSolverSolutionCallback):
        @functools.cached_property
        def answer(self):
            return int(Path("answer").read_text())

    monkeypatch.chdir(tmp_path)
    Path("answer").write_text("1")
    functions = {
        "leaves": lambda board: os.chdir("/") or 1,
        "stays": lambda board: Callback().answer,
    }
    assert list(compare(empty(1), functions)["status"]) == ["optimal"] * 2
