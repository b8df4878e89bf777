import json
import os
import re
import signal
import subprocess
from contextlib import suppress
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import (
    SAMPLE,
    cpmodel,
    empty,
    in_subprocess,
    linux_only,
    save,
    start,
    windows_lacks,
)

from cpmodel import random_board, read, solve
from cpmodel.result import Proposal
from cpmodel.solvers.engines import ENGINES

HARD = SAMPLE.with_stem("bottleneck-32")


def test_one_board_gives_the_bare_count_like_a_judge_solution():
    for done in (cpmodel("solve", SAMPLE), in_subprocess("solve", input=SAMPLE.read_text())):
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
    assert (
        " ".join(record.pop("statistics")) == "conflicts branches lp_iterations deterministic_time"
    )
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
    cpmodel("solve", board, "--engine", "matching", "--picture", tmp_path / "a.svg", "--cover")
    assert "cover" in ElementTree.parse(tmp_path / "a.svg").getroot().itertext()
    assert cpmodel("solve", board, "--picture", board).returncode == 2
    assert board.read_text() == empty(3).to_text()


def test_the_judges_formats_print_what_the_judges_expect():
    algospot = "2\n5\n" + ".....\n" * 5 + "8\n" + "*.*.*.*.\n.*.*.*.*\n" * 4
    assert cpmodel("solve", "--format", "algospot", input=algospot).stdout == "8\n7\n"
    assert cpmodel("solve", "--format", "boj2570", input="5\n1\n3 3\n").stdout == "10\n"


def test_a_time_limit_exits_3_with_the_interval():
    done = cpmodel("solve", HARD, "--engine", "backtracking", "--time-limit", 0.05)
    assert done.returncode == 3
    assert f"between {int(done.stdout)} and " in done.stderr and "hint" not in done.stderr


def test_check_passes_on_agreement_and_says_when_it_could_not_finish():
    assert cpmodel("solve", SAMPLE, "--check", "backtracking").returncode == 0
    done = cpmodel(
        "solve", HARD, "--engine", "matching", "--check", "cpsat:max_deterministic_time=0"
    )
    assert (done.returncode, done.stdout) == (3, "34\n")


def test_check_fails_when_an_engine_is_wrong(monkeypatch):
    one_bishop = Proposal(np.array([[0, 0]]), bound=1)
    faulty = ENGINES["backtracking"]._replace(run=lambda *_: one_bishop)
    monkeypatch.setitem(ENGINES, "backtracking", faulty)
    done = cpmodel("solve", SAMPLE, "--check", "backtracking")
    assert done.returncode == 1 and "cpsat says 7 and backtracking says 1" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--engine x", "'x' is not one of 'cpsat'"),
        ("--time-limit 0", "0 is not a positive number of seconds"),
        ("--time-limit nan", "nan is not a positive number of seconds"),
        ("--cover", "--cover needs --picture and --engine matching"),
        ("--picture x.jpg", "ends in .svg, .png or .pdf"),
        ("--per-row -1", "'--per-row': -1 is not in the range"),
        ("--per-row 1 --check matching", "matching takes no rules"),
        ("--engine cpsat:x=1", "CP-SAT has no parameter 'x'"),
    ],
)
def test_bad_usage_exits_2_with_its_cause(flags, cause):
    done = cpmodel("solve", SAMPLE, *flags.split())
    assert (done.returncode, done.stdout) == (2, "") and cause in done.stderr


@pytest.mark.parametrize("arguments", [["--help"], ["solve", SAMPLE, "--engine", "backtracking"]])
def test_light_work_loads_no_heavy_library(arguments):
    imports = in_subprocess(*arguments, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    assert "click" in imports
    assert not [
        name
        for name in ("ortools", "pandas", "scipy", "matplotlib", "rich")
        if f" {name}" in imports
    ]


@pytest.mark.slow
def test_a_closed_pipe_ends_quietly():
    with start("solve", SAMPLE, SAMPLE, "--show") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 141)


@windows_lacks("pseudo-terminals")
@pytest.mark.slow
def test_long_work_shows_progress_on_a_terminal_and_keeps_the_output_clean(tmp_path):
    import pty

    path = save(random_board(40), tmp_path / "[bold]slow.txt")
    ours, theirs = pty.openpty()
    arguments = ["solve", SAMPLE, path.name, "--engine", "backtracking"]
    with start(
        *arguments, stderr=theirs, cwd=tmp_path, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(theirs)
        shown = b""
        # The search would take years.
        while not re.search(rb"\[bold]slow.txt: best \d+, bound \d+, gap [\d.]+%", shown):
            shown += os.read(ours, 4096)
        process.send_signal(signal.SIGINT)
        assert process.stdout.read().startswith(f"{SAMPLE}\t7\n[bold]slow.txt\t")


def test_json_is_what_to_json_gives():
    printed = json.loads(cpmodel("solve", SAMPLE, "--json").stdout)
    given = json.loads(solve(read(SAMPLE)).to_json())
    assert {name for name in printed | given if printed[name] != given[name]} == {
        "build_seconds",
        "solve_seconds",
    }


def test_several_boards_in_a_file_give_a_line_each():
    assert cpmodel("solve", input="2\n2\n1 1\n1 1\n1\n1\n").stdout == "2\n1\n"


@pytest.mark.parametrize(
    ("flag", "name", "start"),
    [
        ("--picture", "a.png", b"\x89PNG"),
        ("--picture", "a.PDF", b"%PDF"),
        ("--picture", "a.svg", b"<svg"),
    ],
)
def test_a_pictures_format_follows_its_suffix(flag, name, start, tmp_path):
    done = cpmodel("solve", SAMPLE, flag, tmp_path / name, "--engine", "matching", "--cover")
    assert done.returncode == 0 and (tmp_path / name).read_bytes().startswith(start)


def test_a_dash_prints_the_picture_and_nothing_else():
    done = cpmodel("solve", "-", "--picture", "-", input=SAMPLE.read_text())
    assert "7 bishops, optimal" in "".join(ElementTree.fromstring(done.stdout).itertext())
    assert cpmodel("solve", SAMPLE, "--picture", "-", "--json").returncode == 2


def test_rules_combine_and_travel_with_the_json_to_verify(tmp_path):
    board, weights = save(empty(4), tmp_path / "board.txt"), tmp_path / "weights.csv"
    weights.write_text("1,2,3,4\n0.5,0,0,9\n1,1,1,1\n-1,2,2,0\n")
    rules = ["--per-row", 2, "--per-column", 1, "--symmetry", "mirror", "--weights", weights]
    assert (
        cpmodel("solve", tmp_path, *rules, "--check", "cpsat-textbook").stdout == f"{board}\t9.5\n"
    )
    done = cpmodel("verify", board, "-", input=cpmodel("solve", board, *rules, "--json").stdout)
    assert (
        done.returncode == 0 and "2 bishops that total 9.5 (rules: at most 2 a row" in done.stdout
    )
    assert cpmodel("enumerate", board, *rules).stdout == "[[1, 0], [1, 3]]\n"
    done = cpmodel("solve", board, *rules, "--time-limit", 1e-9)
    assert done.returncode == 3 and "matching" not in done.stderr


@windows_lacks("named pipes in folders")
def test_a_link_loop_in_a_folder_gets_a_message_and_a_pipe_is_passed_over(tmp_path):
    save(empty(2), tmp_path / "a.txt")
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "loop").symlink_to("loop")
    solved, compared = (cpmodel(command, ".", cwd=tmp_path) for command in ("solve", "compare"))
    assert solved.stdout == "a.txt\t2\n"
    for done in (solved, compared):
        assert done.returncode == 2 and done.stderr.startswith("error: loop: Too many levels")


def test_running_out_of_memory_names_the_file(monkeypatch):
    monkeypatch.setattr("cpmodel.cli.solve.solve_watched", lambda *_, **__: bytearray(2**62))
    done = cpmodel("solve", SAMPLE)
    assert (done.returncode, done.stderr) == (
        2,
        f"error: {SAMPLE}: there is not enough memory for it\n",
    )


def test_the_shell_completes_commands_and_engines():
    for words, wanted in (("cpmodel so", "solve"), ("cpmodel solve --engine m", "matching")):
        asked = {
            "_CPMODEL_COMPLETE": "bash_complete",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        assert cpmodel(env=asked).stdout == f"plain,{wanted}\n"


@linux_only
@pytest.mark.parametrize(
    ("start_with", "endless"),
    [
        ("", "1"),
        ("5\n", "1 "),
        ("", "a"),
        ("", " "),
        ("", "\n"),
        ("", "["),
        ("", "\0"),
    ],
)
@pytest.mark.slow
def test_endless_input_is_refused_under_a_memory_cap(start_with, endless):
    import resource

    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (600 * 2**20,) * 2)

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    with start("solve", stdin=subprocess.PIPE, preexec_fn=cap, env=environment) as process:
        with suppress(BrokenPipeError):
            process.stdin.write(start_with)
            for _ in range(600):
                process.stdin.write(endless * 2**20)
            pytest.fail("it was still reading after 600 MB")
        message = process.communicate()[1]
    assert process.returncode == 2 and message.startswith("error: <stdin>: ")


def test_a_folder_as_a_table_that_is_no_board_itself(tmp_path):
    save(empty(2), tmp_path / "=1+1.txt")
    save(empty(3), tmp_path / "three.txt")
    with (tmp_path / "results.csv").open("w") as table:
        assert in_subprocess("solve", ".", "--csv", cwd=tmp_path, stdout=table).returncode == 0
    again = cpmodel("solve", ".", "--csv", cwd=tmp_path)
    for text in ((tmp_path / "results.csv").read_text(), again.stdout):
        assert [line.rpartition(",")[0] for line in text.splitlines()] == [
            "name,rows,columns,usable,status,count,bound",
            "'=1+1.txt,2,2,4,optimal,2,2",
            "three.txt,3,3,9,optimal,4,4",
        ]
    weighted = cpmodel(
        "solve", "=1+1.txt", "--csv", "--weights", "-", input="1 2\n3 4.5", cwd=tmp_path
    )
    assert (
        ",objective,objective_bound,seconds" in weighted.stdout and ",7.5,7.5," in weighted.stdout
    )
