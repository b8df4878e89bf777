"""The run file survives whatever stops the command."""

import os
import resource
import signal

import psutil
import pytest
from helpers import cpmodel, empty, eventually, save, start

from cpmodel import InputError, compare, family_board, read_runs


def lines(path):
    return path.read_bytes().splitlines() if path.exists() else []


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs.csv"


@pytest.fixture
def command(tmp_path, out):
    board = save(family_board("bottleneck", 40), tmp_path / "hard.txt")
    return [
        "compare",
        board,
        "--engine",
        "backtracking",
        "--time-limit",
        0.1,
        "--repeat",
        12,
        "--out",
        out,
    ]


@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_no_run_is_lost_or_repeated_after_a_signal(stop, code, command, out, survivors):
    with start(*command) as process:
        eventually(lambda: len(lines(out)) > 2)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=30)[1]
    before = out.read_bytes()
    assert process.returncode == code and len(lines(out)) < 13 and not survivors()
    assert cpmodel(*command).returncode == 0
    assert out.read_bytes().startswith(before)
    assert list(read_runs(out)["repeat"]) == list(range(1, 13))


def test_a_full_disk_is_a_clear_error_and_the_command_resumes(command, out):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = cpmodel(*command, preexec_fn=small_disk)
    assert done.returncode == 2 and "runs.csv: File too large" in done.stderr
    assert cpmodel(*command).returncode == 0
    assert list(read_runs(out)["repeat"]) == list(range(1, 13))


def test_a_second_command_cannot_write_to_the_same_file(command, out, survivors):
    with start(*command, "--time-limit", 600) as first:
        eventually(lambda: lines(out))
        second = cpmodel(*command)
        first.kill()
    assert second.returncode == 2 and "another `cpmodel compare` is writing" in second.stderr
    assert len(lines(out)) == 1 and not survivors()


def test_a_line_torn_at_any_byte_is_dropped_or_kept_whole(out):
    first = {"하나": empty(2)}
    compare(first | {'둘, "two"': empty(3)}, "backtracking", out=out)
    whole = out.read_bytes()
    kept = whole[: whole.rindex(b"\n", 0, -1) + 1]
    for end in [*range(len(kept), len(whole) - 1, 3), len(whole) - 2, len(whole) - 1]:
        out.write_bytes(whole[:end])
        compare(first, "backtracking", out=out)
        assert out.read_bytes() == (whole if end == len(whole) - 1 else kept)
    out.write_bytes(whole[:20])
    assert len(compare(first, "backtracking", out=out)) == len(read_runs(out)) == 1


def test_a_changed_board_limit_or_function_is_a_new_run(out):
    def runs_after(board, function, limit):
        compare({"same name": board}, {"mine": function}, time_limit=limit, out=out)
        return len(read_runs(out))

    assert runs_after(empty(2), lambda board: 2, 5) == 1
    assert runs_after(empty(2), lambda board: 2, 5) == 1
    assert runs_after(empty(1, 2), lambda board: 2, 5) == 2
    assert runs_after(empty(2), lambda board: 2, 6) == 3
    assert runs_after(empty(2), lambda board: board.shape[1], 5) == 4


@pytest.mark.parametrize("content", [b"my notes", b"instance,engine\na,b\n", b"\n", b"\0\1\2"])
def test_a_file_that_is_not_ours_is_left_alone(content, out):
    out.write_bytes(content)
    with pytest.raises(InputError, match="left alone"):
        compare(empty(2), out=out)
    assert out.read_bytes() == content


@pytest.mark.parametrize(
    "source",
    [
        "def helper(): return {}\ndef mine(board): return sum(helper() for _ in [0])",
        "TABLE = [{}]\ndef mine(board): return TABLE[0]",
        "class Solver:\n    def go(self, board): return {}\nmine = Solver().go",
    ],
)
def test_an_edit_to_what_a_function_uses_is_a_new_run(source, out):
    def status(answer):
        cell = {"__name__": "__main__"}
        exec(source.format(answer), cell)
        return compare(empty(2), {"mine": cell["mine"]}, out=out)["status"][0]

    assert status(2) == status(2) == "optimal" and len(read_runs(out)) == 1
    with pytest.warns(RuntimeWarning):
        assert status(1) == "wrong"


def test_ctrl_c_while_a_worker_starts_is_quiet(command, survivors):
    with start(*command, "--time-limit", 600, start_new_session=True) as process:
        eventually(lambda: len(psutil.Process(process.pid).children()) > 3)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=30), process.returncode) == (("", ""), 130)
    assert not survivors()
