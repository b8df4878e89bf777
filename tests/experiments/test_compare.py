"""Runs, their limits and their checks."""

import os
import subprocess
import sys
import time

import pytest
from helpers import SAMPLE, cpmodel, empty, python, save

from cpmodel import InputError, compare, family_board, read, read_runs, solve


def test_a_row_for_each_run(tmp_path):
    boards = [SAMPLE, family_board("bottleneck", 32)]
    runs = compare(boards, time_limit=0.5, repeat=2, jobs=2, out=tmp_path / "runs.csv")
    assert list(runs["engine"]) == ["cpsat", "backtracking"] * 4
    assert list(runs["repeat"]) == [1] * 4 + [2] * 4
    assert list(runs["status"]) == ["optimal", "optimal", "optimal", "timeout"] * 2
    sample, timeout = runs.iloc[1], runs.iloc[3]
    assert list(sample[["instance", "count", "bound", "rows", "usable"]]) == [
        str(SAMPLE),
        7,
        7,
        5,
        13,
    ]
    assert sample["nodes"] == solve(read(SAMPLE), "backtracking").nodes
    assert timeout["count"] <= 34 < timeout["bound"] and timeout["cpu_seconds"] > 0
    assert "ortools 9" in sample["versions"] and sample["host"]
    stored = read_runs(tmp_path / "runs.csv").sort_values(
        ["repeat", "rows", "engine"], ascending=[1, 1, 0]
    )
    assert stored.reset_index(drop=True).equals(runs)


def test_a_users_function_is_checked_whatever_it_returns():
    engines = {
        "count": lambda board: 4,
        "placement": lambda board: solve(board, "matching").placement,
        "result": lambda board, time_limit: solve(board, "backtracking", time_limit=time_limit),
        "too few": lambda board: 3,
        "attacking": lambda board: [(0, 0), (0, 1), (0, 2), (1, 1)],
        "nothing": lambda board: None,
        "huge": lambda board: 10**400,
    }
    with pytest.warns(
        RuntimeWarning, match="too few is wrong: it answered 3, and the maximum is 4"
    ):
        runs = compare(empty(3), engines)
    assert list(runs["status"]) == ["optimal"] * 3 + ["wrong", "wrong", "error", "wrong"]
    assert "attack each other" in runs["disagreement"][4]


def test_hangs_crashes_and_hogs_become_rows_and_the_rest_go_on(survivors):
    def trouble(board):
        size = board.shape[0]
        if size == 3:
            subprocess.Popen(["sleep", "600"], start_new_session=True)
            time.sleep(600)
        if size == 4:
            os.abort()
        if size == 5:
            hoard = bytearray(b"x") * 300 * 2**20
            time.sleep(600)
            return len(hoard)
        if size == 6:
            sys.exit("giving up")
        if size == 7:
            raise TimeoutError
        return 2 * size - 2

    runs = compare([empty(n) for n in range(3, 9)], trouble, time_limit=2, memory_limit=100)
    assert list(runs["status"]) == ["timeout", "crash", "memory", "error", "timeout", "optimal"]
    assert "giving up" in runs["note"][3]
    assert not [words for words in survivors() if "resource_tracker" not in " ".join(words)]


def test_a_function_that_crashes_while_warming_up_is_still_run():
    runs = compare(empty(3), lambda board: 4 if board.shape[0] == 3 else os.abort())
    assert list(runs.loc[0, ["status", "note"]]) == ["optimal", "the warm-up call failed"]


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


def test_a_board_past_an_engines_limit_is_a_row():
    runs = compare(family_board("full", 400), ["backtracking", "matching"])
    assert list(runs["status"]) == ["refused", "optimal"]


def test_a_script_needs_no_main_guard(tmp_path, survivors):
    script = tmp_path / "script.py"
    script.write_text(
        "from cpmodel import Board, compare\n"
        "def mine(board):\n    print('chatter')\n    return 1\n"
        "print(compare(Board([[1]]), [mine])['status'][0])\n"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=60)
    assert done.stdout == "optimal\n" and not survivors()


@pytest.mark.parametrize(
    "options",
    [
        {"engines": ["x"]},
        {"engines": ["cpsat"] * 2},
        {"engines": []},
        {"boards": []},
        {"time_limit": None},
        {"repeat": 0},
    ],
)
def test_bad_arguments_are_refused_before_any_run(options):
    with pytest.raises(InputError):
        compare(**{"boards": empty(2)} | options)


def test_the_command_prints_a_table_and_is_loud_about_a_wrong_ans_file(tmp_path, survivors):
    save(empty(4), tmp_path / "four.txt")
    (tmp_path / "four.ans").write_text("6\n")
    done = cpmodel("compare", ".", "--out", "runs.csv", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split()[:6] == [
        "instance",
        "bishops",
        "cpsat",
        "backtracking",
        "four.txt",
        "6",
    ]
    (tmp_path / "four.ans").write_text("7\n")
    done = cpmodel("compare", ".", "--engine", "matching", cwd=tmp_path)
    assert done.returncode == 1 and "the .ans file says 7 but matching says 6" in done.stderr
    assert not survivors()


@pytest.mark.parametrize(
    ("module", "call", "extra"),
    [
        ("distributed", "compare(b, scheduler='x')", "cluster"),
        ("matplotlib", "plot_cactus(None)", "plot"),
    ],
)
def test_a_missing_extra_gets_its_install_line(module, call, extra):
    done = python(
        f"import sys; sys.modules['{module}'] = None\n"
        f"from cpmodel import *; b = Board([[1]]); {call}"
    )
    assert f'pip install ".[{extra}]"' in done.stderr
