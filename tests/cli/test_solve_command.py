import json
import os
import pty
import resource
import subprocess
import sys
from contextlib import suppress
from xml.etree import ElementTree

import pytest
from helpers import SAMPLE, cpmodel, empty, python, save, start

from cpmodel import family_board, random_board

HARD = SAMPLE.with_stem("bottleneck-32")


def test_one_board_gives_the_bare_count_like_a_judge_solution():
    for done in (cpmodel("solve", SAMPLE), cpmodel("solve", input=SAMPLE.read_text())):
        assert (done.returncode, done.stdout, done.stderr) == (0, "7\n", "")


def test_a_folder_is_solved_in_order_and_a_bad_file_does_not_stop_it(tmp_path):
    for size in (10, 2, 9):
        save(empty(size), tmp_path / f"{size}.txt")
    for name in ("3.txt", "2.ans", "README.md", ".hidden"):
        (tmp_path / name).write_text("no board")
    done = cpmodel("solve", ".", "missing.txt", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "2.txt\t2\n9.txt\t16\n10.txt\t18\n")
    assert [line.split(": ")[1] for line in done.stderr.splitlines()] == ["3.txt", "missing.txt"]


def test_json_holds_the_whole_result():
    record = json.loads(cpmodel("solve", SAMPLE, "--json").stdout)
    assert record.pop("build_seconds") > 0 and record.pop("solve_seconds") > 0
    assert record.pop("nodes") >= 0 and len(record.pop("placement")) == 7
    assert record == {
        "name": str(SAMPLE),
        "status": "optimal",
        "count": 7,
        "bound": 7,
        "engine": "cpsat",
        "cover": None,
        "format_version": 1,
    }


def test_show_draws_every_kind_of_square():
    done = cpmodel("solve", "--show", "--engine", "backtracking", input="B.H\nW.H\n")
    assert done.stdout.splitlines()[:3] == ["2", "F B H", "W . H"]


def test_svg_saves_a_picture_but_never_over_the_board(tmp_path):
    board = save(empty(3), tmp_path / "board.txt")
    cpmodel("solve", board, "--engine", "matching", "--svg", tmp_path / "a.svg", "--cover")
    assert "cover" in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
    assert cpmodel("solve", board, "--svg", board).returncode == 2
    assert board.read_text() == empty(3).to_text()


def test_the_judges_formats_print_what_the_judges_expect():
    algospot = "2\n5\n" + ".....\n" * 5 + "8\n" + "*.*.*.*.\n.*.*.*.*\n" * 4
    assert cpmodel("solve", "--format", "algospot", input=algospot).stdout == "8\n7\n"
    assert cpmodel("solve", "--format", "boj2570", input="5\n1\n3 3\n").stdout == "10\n"


def test_a_time_limit_exits_3_with_the_interval_and_a_hint():
    done = cpmodel("solve", HARD, "--engine", "backtracking", "--time-limit", 0.05)
    assert done.returncode == 3
    assert f"between {int(done.stdout)} and " in done.stderr and "--engine matching" in done.stderr


def test_a_board_that_is_slow_for_cpsat_gets_one_hint(tmp_path):
    path = save(family_board("full", 330), tmp_path / "big.txt")
    done = cpmodel("solve", path, "--time-limit", 0.01)
    assert done.stderr.count("--engine matching") == 1 and "will be slow" in done.stderr


def test_check_passes_on_agreement_and_says_when_it_could_not_finish():
    assert cpmodel("solve", SAMPLE, "--check", "backtracking").returncode == 0
    done = cpmodel(
        "solve", HARD, "--engine", "matching", "--check", "backtracking", "--time-limit", 0.5
    )
    assert (done.returncode, done.stdout) == (3, "34\n")


def test_check_fails_when_an_engine_is_wrong():
    done = python(
        "import sys, numpy\n"
        "from cpmodel.cli import main\n"
        "from cpmodel.engines import ENGINES, contract\n"
        "short = contract.Proposal(numpy.array([[0, 0]]), 1, 0)\n"
        "ENGINES['backtracking'] = ENGINES['backtracking']._replace(run=lambda *_: short)\n"
        f"sys.argv[1:] = ['solve', {str(SAMPLE)!r}, '--check', 'backtracking']\n"
        "main()"
    )
    assert done.returncode == 1 and "cpsat says 7 and backtracking says 1" in done.stderr


@pytest.mark.parametrize(
    "flags", [["--engine", "x"], ["--time-limit", "0"], ["--time-limit", "nan"], ["--cover"]]
)
def test_bad_usage_exits_2(flags):
    assert cpmodel("solve", SAMPLE, *flags).returncode == 2


@pytest.mark.parametrize("arguments", [["--help"], ["solve", SAMPLE, "--engine", "backtracking"]])
def test_light_work_loads_no_heavy_library(arguments):
    imports = cpmodel(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "click" in imports
    assert not [
        name for name in ("ortools", "pandas", "matplotlib", "rich") if f" {name}" in imports
    ]


def test_a_closed_pipe_ends_quietly():
    with start("solve", SAMPLE, SAMPLE, "--show") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


def test_long_work_shows_progress_on_a_terminal_and_keeps_the_output_clean(tmp_path):
    path = save(random_board(40), tmp_path / "[bold]slow.txt")
    ours, theirs = pty.openpty()
    arguments = ["solve", path.name, "--engine", "backtracking", "--time-limit", 2.5]
    with start(
        *arguments, stderr=theirs, cwd=tmp_path, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while data := os.read(ours, 4096):
                shown += data
        assert process.stdout.read().strip().isdigit()
    assert b"[bold]slow.txt \x1b" in shown and b"0:00:0" in shown


@pytest.mark.skipif(sys.platform != "linux", reason="needs an enforced address-space limit")
@pytest.mark.parametrize(
    ("start_with", "endless"),
    [
        ("", "1"),
        ("5\n", "1 "),
        ("", "a"),
        ("", " "),
        ("", "\n"),
        ("", "text\n"),
        ("", "["),
        ("", "\0"),
    ],
)
def test_endless_input_is_refused_under_a_memory_cap(start_with, endless):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with start("solve", stdin=subprocess.PIPE, preexec_fn=cap, env=environment) as process:
        with suppress(BrokenPipeError):
            process.stdin.write(start_with)
            for _ in range(400):
                process.stdin.write(endless * 2**20)
            pytest.fail("it was still reading after 400 MB")
        message = process.communicate()[1]
    assert process.returncode == 2 and message.startswith("error: <stdin>: ")
