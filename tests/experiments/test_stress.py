import re
import signal
from random import Random

import numpy as np
import pytest
from helpers import brute_force, cpmodel, eventually, script, start, windows_lacks

from cpmodel import read, solve
from cpmodel.experiments.programs.one_run import Outcome
from cpmodel.experiments.stress.slowest import TimedBoard
from cpmodel.experiments.stress.testing import StressTest

FEW = ["--max-size", 2]


@pytest.fixture
def stress(tmp_path):
    """What is printed, and each saved board with its answer, by verdict."""

    def run(*arguments, format="auto", code=1):
        done = cpmodel("stress", "--out", tmp_path / "cases", *arguments)
        assert done.returncode == code, done.stderr
        return done.stdout, {
            case.stem[:-2]: (read(case, format=format), int(case.with_suffix(".out").read_text()))
            for case in tmp_path.glob("cases/*.in")
        }

    return run


def test_a_right_program_passes_without_being_called_right(build):
    done = cpmodel("stress", "--", build())
    assert done.returncode == 0 and "no proof" in done.stdout
    assert int(done.stdout.split()[2].replace(",", "")) > 1200


@pytest.mark.parametrize(("seconds", "is_named"), [(0.007, False), (0.05, True)])
def test_a_slowest_board_is_named_only_if_it_stands_clear_of_the_floor(
    seconds, is_named, monkeypatch
):
    def run_on(test, mask):
        return Outcome(None, "", "", seconds if mask.sum() == 4 else 0.003, 0)

    monkeypatch.setattr(StressTest, "run_on", run_on)
    printed = cpmodel("stress", "--max-size", 2, "--", *script("")).stdout
    named = re.search(r"slowest run took .*s, [\d.]+% of the 10 s limit, on a .*:\n\n2\n", printed)
    assert (bool(named), "No board stands out" in printed) == (is_named, not is_named)


@pytest.mark.parametrize(
    ("mistake", "size", "usable"),
    [("GREEDY", 3, 3), ("STEP_BY_TWO", 2, 2), ("ABSOLUTE_KEY", 3, 2), ("HOLE_AS_WALL", 3, 2)],
)
def test_a_wrong_answer_is_shown_on_the_smallest_board(build, stress, mistake, size, usable):
    output, cases = stress("--max-size", 4, "--boards", 9, "--", build(f"-D{mistake}"))
    [(board, answer)] = cases.values()
    assert output.startswith("Wrong answer") and "This is the smallest" in output
    assert (board.shape[0], board.usable.sum(), answer) == (size, usable, brute_force(board))
    assert board.to_text("boj") in output and f"Right answer: {answer}" in output


def test_a_large_board_is_shrunk_but_not_below_the_least_size(build, stress):
    output, cases = stress(
        "--min-size", 6, "--max-size", 7, "--boards", 9, "--", build("-DABSOLUTE_KEY")
    )
    board, _ = cases["wrong-answer"]
    assert (board.shape[0], board.usable.sum()) == (6, 2) and "one from 6×6 up was tried" in output


def test_a_sanitizers_report_counts_despite_exit_0(build, stress):
    program = build("-DROW_PAST_THE_END", "-fsanitize=undefined")
    output, cases = stress("--min-size", 9, "--boards", 0, "--shrink-time", 0.3, "--", program)
    board, _ = cases["sanitizer-report"]
    assert output.startswith("Sanitizer report") and "out of bounds" in output
    assert (board.shape[0], board.usable.sum()) == (10, 0)


@pytest.mark.parametrize("jobs", [1, 3])
@pytest.mark.slow
def test_every_verdict_gets_its_smallest_board_whatever_the_jobs(stress, jobs, tmp_path):
    program = f"""read n a; echo $n >> {tmp_path}/sizes; rows=$(tr -d ' \\n')
    case $n$rows in 10) exit 1;; 11) echo 1;; 2*) echo $rows | grep -q 0110 && echo 2 || echo x;;
    *) exec sleep 600;; esac"""
    output, cases = stress(
        "--time-limit", 0.75, "--shrink-time", 1e-9, "--jobs", jobs, "--", "sh", "-c", program
    )
    assert re.findall(r"^(.*) on a (.)×.*:$", output, re.MULTILINE) == [
        ("Crash", "1"),
        ("Unreadable output", "2"),
        ("Wrong answer", "2"),
        ("Time limit", "3"),
    ]
    assert cases["wrong-answer"][0].squares.tolist() == [[0, 1], [1, 0]] and len(cases) == 4
    assert "After 1 board passed, it first failed on a 10×10" in output
    assert set((tmp_path / "sizes").read_text().split()) == {"1", "2", "3", "10"}


@windows_lacks("POSIX signals")
def test_ctrl_c_while_shrinking_shows_the_finding_without_advice_on_time(tmp_path):
    program = "read n; [ $n = 5 ] && touch failed && exit 1; [ -e failed ] && touch on && sleep 600"
    options = ["--min-size", 4, "--max-size", 5, "--time-limit", 600]
    with start("stress", *options, "--", "sh", "-c", f"{program}; echo 0", cwd=tmp_path) as process:
        eventually((tmp_path / "on").exists)
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
    assert "Crash on a 5×5" in output and "interrupted" in output and "--shrink-time" not in output


@pytest.mark.parametrize(
    "mistake",
    [
        "GREEDY",
        "LEAST_ATTACKED=0",
        "LEAST_ATTACKED=1",
        "STEP_BY_TWO",
        "ABSOLUTE_KEY",
        "HOLE_AS_WALL",
    ],
)
def test_each_usual_mistake_shows_within_100_boards(mistake, build, tmp_path):
    with start("stress", "--shrink-time", 1e-9, "--", build(f"-D{mistake}")) as process:
        line = next(line for line in process.stdout if line.startswith("After"))
        process.kill()
    assert int(line.split()[1]) < 100


@windows_lacks("sh and /dev/stdin")
@pytest.mark.parametrize(
    ("program", "is_hinted"),
    [
        ("cat input.txt", True),
        ("echo 1", True),
        ("cat > /dev/null; echo 1", False),
        ("exit 1", False),
        ("cat > /dev/null; exit 1", False),
        ("tr -cd 1 < /dev/stdin | wc -c", False),
    ],
)
@pytest.mark.slow
def test_a_program_that_ignores_its_input_gets_a_hint(program, is_hinted):
    done = cpmodel("stress", *FEW, "--", "sh", "-c", program)
    assert done.returncode == 1 and ("reading standard input" in done.stderr) == is_hinted


def test_a_gain_within_the_noise_is_no_slower_board(stress, monkeypatch):
    slow = TimedBoard(0.00105, np.eye(2, dtype=bool))
    monkeypatch.setattr("cpmodel.experiments.stress.testing.climb", lambda *_: slow)
    monkeypatch.setattr(StressTest, "run_on", lambda *_: Outcome(None, "", "", 0.001, 0))
    assert "no slower board" in stress(*FEW, "--slowest", 1, "--", *script(""), code=0)[0]


def test_shrinking_has_a_budget(stress):
    program = script("import sys; sys.exit(sys.stdin.read().count('1') == 25)")
    output, _ = stress(
        "--min-size", 5, "--max-size", 5, "--boards", 0, "--shrink-time", 1e-9, "--", *program
    )
    assert "cut short" in output


ASAN = (
    "==1==ERROR: AddressSanitizer: overflow\\n"
    + "shadow\\n" * 40
    + "SUMMARY: AddressSanitizer: x.c:7\\n"
    + "map\\n" * 40
)


@windows_lacks("POSIX signals")
@pytest.mark.parametrize(
    ("program", "verdict", "detail"),
    [
        ("echo oops >&2; exit 3", "Crash", "oops"),
        ("kill -SEGV $$", "Crash", "SIGSEGV"),
        ("echo 'panic: runtime error: index out of range' >&2; exit 2", "Crash", "panic"),
        (
            r"printf '\033[1mx.c:5:3:\033[1m\033[31m runtime error: \033[0mshift' >&2",
            "Sanitizer",
            "x.c:5:3: runtime error: shift",
        ),
        (f"printf '{ASAN}' >&2; exit 1", "Sanitizer", "overflow\nSUMMARY: AddressSanitizer: x.c:7"),
        ("echo answer: 0", "Unreadable output", "'answer: 0'"),
        ("true", "Unreadable output", "printed nothing"),
        ("yes", "Unreadable output", "a flood"),
        ("yes >&2", "Time limit", "still running"),
        ("trap '' TERM; sleep 600 & sleep 600", "Time limit", "still running"),
        ("sleep 600 & echo 5", "Wrong answer", "printed 5"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.slow
def test_unruly_programs_get_a_verdict_and_leave_nothing(
    stress, survivors, program, verdict, detail
):
    limit = 0.2 if verdict == "Time limit" else 100
    output, cases = stress("--max-size", 1, "--time-limit", limit, "--", "sh", "-c", program)
    assert output.startswith(verdict) and detail in output
    assert len(cases) == 1 and not survivors()


@windows_lacks("process groups")
def test_a_child_that_leaves_the_process_group_is_found(stress, survivors):
    code = "import subprocess; subprocess.Popen(['sleep', '600'], start_new_session=True); print(9)"
    assert stress("--max-size", 1, "--", *script(code))[0].startswith("Wrong answer")
    assert not survivors()


@windows_lacks("POSIX signals")
@pytest.mark.parametrize(("stop", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
@pytest.mark.slow
def test_the_program_ends_when_the_command_is_stopped(stop, code, tmp_path, survivors):
    program = "read n; [ $n = 1 ] && exit 1; touch begun; sleep 600"
    with start("stress", "--time-limit", 600, "--", "sh", "-c", program, cwd=tmp_path) as process:
        eventually((tmp_path / "begun").exists)
        assert process.stdout.readline().startswith("Crash on a 1×1")  # While it is still running.
        process.send_signal(getattr(signal, stop))
    assert process.returncode == code and not survivors()


@pytest.mark.parametrize(
    ("name", "advice"),
    [("missing", "cannot run"), ("x.go", "compile it"), ("x.rb", "; put its interpreter")],
)
def test_a_command_that_cannot_run_gets_the_right_advice(name, advice, tmp_path):
    for source in ("x.go", "x.rb"):
        (tmp_path / source).write_text("code")
    done = cpmodel("stress", "--", tmp_path / name)
    assert done.returncode == 2 and advice in done.stderr and "./" not in done.stderr


def test_saving_overwrites_nothing(tmp_path):
    (tmp_path / "wrong-answer-1.out").write_text("mine")
    for _ in range(2):
        cpmodel("stress", *FEW, "--out", tmp_path, "--", *script("print(5)"))
    saved = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert saved == {
        "wrong-answer-1.out": "mine",
        "wrong-answer-2.in": "1\n0\n",
        "wrong-answer-2.out": "0\n",
    }


@pytest.mark.parametrize("format", ["boj2570", "algospot"])
def test_judges_with_walls_get_their_own_form(format, build, stress):
    to_boj = {
        "algospot": "sed '1d; s/[.]/1 /g; s/[*]/0 /g'",
        "boj2570": "awk 'NR == 1 {n = $1} NR > 2 {wall[$0]} END {print n; "
        'for (r = 1; r <= n; r++) for (c = 1; c <= n; c++) print !((r " " c) in wall)}\'',
    }
    walls_as_holes = f"{to_boj[format]} | {build()}"
    options = ["--format", format, "--min-size", 4, "--max-size", 4, "--boards", 9]
    output, cases = stress(*options, "--", "sh", "-c", walls_as_holes, format=format)
    board, answer = cases["wrong-answer"]
    assert (board.usable_count, board.wall_count, answer) == (2, 14, 2) and board.to_text(
        format
    ) in output


def test_the_search_climbs_to_a_slower_board_through_noise(stress, monkeypatch):
    """On a pretend program with a pretend clock: one pattern of squares is slowest."""
    random, clock = Random(0), [0.0]

    def cost(mask):
        return 0.01 * 1.3 ** (
            int(mask[0, ::2].sum()) + int((~mask[1:3]).sum()) - int((~mask[3:]).sum())
        )

    def run(test, mask):
        seconds = cost(mask) * (9 if random.random() < 0.03 else random.uniform(1, 1.1))
        clock[0] += seconds
        return Outcome(None, "", "", seconds, 0)

    monkeypatch.setattr("cpmodel.experiments.stress.testing.StressTest.run_on", run)
    monkeypatch.setattr("cpmodel.experiments.stress.slowest.perf_counter", lambda: clock[0])
    output, cases = stress(
        "--min-size",
        5,
        "--max-size",
        5,
        "--boards",
        20,
        "--slowest",
        100,
        "--",
        *script(""),
        code=0,
    )
    board, answer = cases["slowest"]
    assert cost(board.usable) == pytest.approx(0.01 * 1.3**13) and answer == solve(board).count
    assert float(re.search(r"found a run ([\d.]+)× as slow", output)[1]) > 2
