import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import brute_force, cpmodel, eventually, start

from cpmodel import read


@pytest.fixture
def build(tmp_path):
    def build_it(*flags):
        if not shutil.which("cc"):
            pytest.skip("needs a C compiler")
        source, program = Path(__file__).parent / "programs" / "bishops.c", tmp_path / "program"
        compiled = subprocess.run(["cc", "-O1", *flags, source, "-o", program], capture_output=True)
        if compiled.returncode and b"ubsan" in compiled.stderr:
            pytest.skip("needs UBSan's library")
        assert compiled.returncode == 0
        return program

    return build_it


@pytest.fixture
def stress(tmp_path):
    def run(*arguments):
        done = cpmodel("stress", "--out", tmp_path / "cases", *arguments)
        assert done.returncode == 1, done.stderr
        [case] = tmp_path.glob("cases/*.in")
        return done.stdout, read(case), int(case.with_suffix(".out").read_text())

    return run


def test_a_right_program_passes_without_being_called_right(build):
    done = cpmodel("stress", "--", build())
    assert done.returncode == 0 and "no proof" in done.stdout
    assert int(done.stdout.split()[2].replace(",", "")) > 1200


@pytest.mark.parametrize(
    ("mistake", "size", "usable"),
    [("GREEDY", 3, 3), ("STEP_BY_TWO", 2, 2), ("ABSOLUTE_KEY", 3, 2), ("HOLE_AS_WALL", 3, 2)],
)
def test_a_wrong_answer_is_shrunk_to_the_smallest_board(build, stress, mistake, size, usable):
    output, board, answer = stress("--", build(f"-D{mistake}"))
    assert output.startswith("Wrong answer") and "This is the smallest" in output
    assert (board.shape[0], board.usable.sum(), answer) == (size, usable, brute_force(board))
    assert board.to_text("boj") in output and f"Right answer: {answer}" in output


def test_the_unsplit_search_times_out_and_shrinking_has_a_budget(build, stress):
    output, board, _ = stress("--time-limit", 0.5, "--shrink-time", 4, "--", build("-DUNSPLIT"))
    assert output.startswith("Time limit") and "cut short" in output
    at_first = int(re.search(r"first failed on a 10×10 board with (\d+)", output)[1])
    assert 30 < board.usable.sum() < at_first


def test_a_sanitizers_report_counts_despite_exit_0_and_n_10_comes_early(build, stress):
    output, board, _ = stress("--", build("-DROW_PAST_THE_END", "-fsanitize=undefined"))
    assert output.startswith("Sanitizer report") and "out of bounds" in output
    assert (board.shape[0], board.usable.sum()) == (10, 0)
    assert "After 2 boards passed" in output and "cannot be shrunk further" in output


@pytest.mark.parametrize(
    ("script", "verdict", "detail"),
    [
        ("echo oops >&2; exit 3", "Crash", "oops"),
        ("kill -SEGV $$", "Crash", "SIGSEGV"),
        ("echo answer: 0", "Unreadable output", "'answer: 0'"),
        ("true", "Unreadable output", "printed nothing"),
        ("yes", "Unreadable output", "a flood"),
        ("yes >&2", "Time limit", "still running"),
        ("trap '' TERM; sleep 600 & sleep 600", "Time limit", "still running"),
        ("sleep 600 & echo 5", "Wrong answer", "printed 5"),
    ],
)
def test_unruly_programs_get_a_verdict_and_leave_nothing(
    stress, survivors, script, verdict, detail
):
    output, board, _ = stress("--time-limit", 1, "--", "sh", "-c", script)
    assert output.startswith(verdict) and detail in output
    assert board.shape == (1, 1) and not survivors()


def test_a_child_that_leaves_the_process_group_is_found(stress, survivors):
    code = "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True); print(9)"
    assert stress("--", sys.executable, "-c", code)[0].startswith("Wrong answer")
    assert not survivors()


def test_shrinking_keeps_the_verdict(stress):
    """It crashes at N = 10, and is merely wrong on boards that shrinking passes through."""
    script = 'read n; [ "$n" = 10 ] && exit 1; [ "$n" = 1 ] && exec cat; echo 99'
    output, board, _ = stress("--", "sh", "-c", script)
    assert output.startswith("Crash") and board.shape == (10, 10)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_the_program_ends_when_the_command_is_stopped(stop, tmp_path, survivors):
    with start(
        "stress", "--", "sh", "-c", "sleep 0.2; touch begun; sleep 600", cwd=tmp_path
    ) as process:
        eventually((tmp_path / "begun").exists)
        process.send_signal(stop)
    assert process.returncode in (130, -9) and not survivors()


def test_a_missing_program_is_bad_usage():
    done = cpmodel("stress", "--", "./no-such-program")
    assert done.returncode == 2 and "cannot run './no-such-program'" in done.stderr


def test_saving_overwrites_nothing(tmp_path):
    (tmp_path / "wrong-answer-1.out").write_text("mine")
    for _ in range(2):
        cpmodel("stress", "--out", tmp_path, "--", "echo", "5")
    saved = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert saved == {
        "wrong-answer-1.out": "mine",
        "wrong-answer-2.in": "1\n0\n",
        "wrong-answer-2.out": "0\n",
    }
