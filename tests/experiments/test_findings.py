"""The terminal and the page print the same findings, however the run file came about."""

import csv
import html
import platform
import re
import signal
import time
from pathlib import Path

import pytest
from helpers import cpmodel, empty, eventually, script, start, windows_lacks

from cpmodel import Board, assess, compare, read_runs
from cpmodel.experiments.running.runner import Runner

RIGHT = "n = int(input())\nprint(max(1, 2 * n - 2))\n"  # It is right on full boards.
WRONG_FROM_3 = "print(min(2, int(input())))\n"
pytestmark = pytest.mark.usefixtures("without_plots")


@pytest.fixture
def grade(tmp_path, monkeypatch):
    """Runs `compare` and `report` in a course's folder, and returns what both of them say."""
    course = tmp_path / "k"
    (course / "class" / "gil").mkdir(parents=True)
    monkeypatch.chdir(course)
    Path("class/dana.py").write_text(RIGHT)
    Path("class/gil/main.py").write_text("import helper\nprint(helper.most(int(input())))\n")
    Path("class/gil/helper.py").write_text("def most(n):\n    return max(1, 2 * n - 2)\n")
    cpmodel("generate", "--family", "full", "--size", "2-3", "--out", "boards")

    def run(*arguments, code=0):
        done = cpmodel("compare", *arguments, "--out", "runs.csv")
        assert done.returncode == code, done.stderr
        cpmodel("report", "runs.csv")
        markup = Path("report.html").read_text("utf-8")
        page = " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())
        terminal = " ".join((done.stdout + done.stderr).split())
        for each in assess("runs.csv"):
            said = [*each.winners, *each.cautions, *each.disagreements, *each.not_graded]
            said += [f"{grade.name} {grade.passed} of {grade.boards}" for grade in each.grades]
            said += [grade.fault for grade in each.grades]
            assert all(text in terminal and text in page for text in said)
        assert re.findall(r"\d+ of \d+ passed", terminal) == re.findall(r"\d+ of \d+ passed", page)
        return page

    return run


@pytest.mark.parametrize(
    "path", ["{}/class/dana.py", "../k/class", "class/gil", "./class/gil/main.py", "{}/class/"]
)
def test_a_program_is_known_by_its_file(grade, path):
    grade("boards", "--program", "class")
    assert "2 of 2 passed" in grade("boards", "--program", path.format(Path.cwd()))
    assert len(read_runs("runs.csv")) == 4


def test_a_program_is_known_from_another_working_folder(grade):
    grade("boards", "--program", "class/dana.py")
    done = cpmodel("compare", "../boards", "--program=dana.py", "--out=../runs.csv", cwd="class")
    assert "reused 2 of 2" in done.stderr and "1 of 1 passed" in done.stdout


def test_a_program_is_graded_on_the_boards_of_its_latest_call(grade):
    cpmodel("generate", "--size", "4-5", "--out", "sweep")
    grade("sweep", "--engine", "matching")
    Path("boards/odd.txt").write_text("2\n0 0\n0 1\n")
    assert "0 of 1 passed" in grade("boards", "--program", "class/dana.py", code=1)
    Path("boards/odd.txt").write_text("2\n1 1\n0 1\n")
    page = grade(Path.cwd() / "boards", "--program", "class/dana.py")
    assert "1 of 1 passed" in page and "3 of 3" in page and "wrong answer" not in page
    Path("boards/full-2.txt").unlink()
    assert f"{Path('class/dana.py')} 2 of 2" in grade("boards", "--program", "class/dana.py")
    assert len(assess("runs.csv")[0].runs) == 5  # The times of all three calls pool.


def test_ctrl_c_leaves_a_program_incomplete(grade, monkeypatch):
    def interrupted(runner, job):
        if job.board.shape[0] == 3:
            raise KeyboardInterrupt
        return run(runner, job)

    Path("class/dana.py").write_text(WRONG_FROM_3)
    run = Runner.run
    monkeypatch.setattr(Runner, "run", interrupted)
    page = grade("boards", "--program", "class", code=130)
    assert "0 of 2 passed" in page and "incomplete: 1 board not run" in page


def test_nobody_passes_if_every_board_is_refused(grade):
    Path("walls.txt").write_text(".W\n..\n")
    Path("class/dana.py").write_text("this does not compile")
    page = grade("walls.txt", "--program", "class")
    assert "0 of 2 passed" in page and "it was given no board" in page


def test_a_higher_limit_repeats_only_the_timeouts_and_counts_each_student_once(grade):
    Path("class/dana.py").write_text("import time\n" + RIGHT + "time.sleep(1.5 * (n == 3))")
    assert "0 of 1 passed" in grade("boards", "--program", "class/dana.py", "--time-limit", 1.4)
    before = read_runs("runs.csv")
    assert "1 of 1 passed" in grade("boards", "--program", "class/dana.py", "--time-limit", 600)
    assert len(read_runs("runs.csv")) - len(before) == (before["status"] == "timeout").sum()


def test_a_wrong_key_and_an_entry_that_was_not_graded_are_named_until_they_are_mended(grade):
    Path("boards/full-3.ans").write_text("5")
    Path("class/bo.kt").write_text("fun main() {}")
    page = grade("boards", "--program", "class", code=1)
    assert "full-3.txt: the .ans file is wrong: it says 5, and the maximum is 4" in page
    assert "2 of 2 passed" in page and "bo.kt is not graded" in page and "dana.py says" not in page
    Path("boards/full-3.ans").write_text("4")
    assert "bo.kt is not graded" in grade("boards", "--program", "class/dana.py")
    Path("class/bo.kt").unlink()
    page = grade("boards", "--program", "class")
    assert "is wrong" not in page and "not graded" not in page


def test_each_set_of_rules_has_its_own_findings(grade):
    engines = ["--engine", "backtracking", "--engine", "cpsat-textbook"]
    grade("boards", *engines)
    page = grade("boards", *engines, "--per-row", 1)
    assert "Without rules" in page and "Under the rules per_row=1" in page
    assert [(each.rules, bool(each.winners)) for each in assess("runs.csv")] == [
        ("", True),
        ("per_row=1", True),
    ]


def test_the_page_has_no_host_name_and_no_absolute_path(grade, tmp_path):
    elsewhere = tmp_path / "Jane Doe" / "boards"
    cpmodel("generate", "--family", "full", "--size", "2-3", "--out", elsewhere)
    (elsewhere.parent / "crash.py").write_text("import json\njson.loads('{')\n")
    page = grade(elsewhere, "--program", elsewhere.parent / "crash.py")
    assert "Where crash.py fails" in page and "decoder.py" in page and "full-2.txt" in page
    assert not re.search(r"Jane|Doe|cpmodel-|\s[/\\]\w|\"[/\\]", page)
    [host] = set(read_runs("runs.csv")["host"])
    assert re.fullmatch("host-[0-9a-f]{6}", host) and host != platform.node() and host not in page


@pytest.mark.parametrize("package", ["cpmodel", "ortools"])
def test_an_engine_runs_again_under_another_version(grade, package):
    grade("boards", "--engine", "matching")
    old = re.sub(f"{package} [0-9.]+", f"{package} 0.1", Path("runs.csv").read_text("utf-8"))
    Path("runs.csv").write_text(old, "utf-8")
    assert "also holds 2 runs of earlier code" in grade("boards", "--engine", "matching")
    assert len(read_runs("runs.csv")) == 4 and len(assess("runs.csv")[0].runs) == 2


def test_the_record_of_a_call_survives_sorting_and_is_not_repeated(grade):
    for _ in range(2):
        grade("boards", "--program", "class")
    header, *rows = csv.reader(Path("runs.csv").read_text("utf-8").splitlines())
    assert len(rows) == 4 + 2 + 2 + 1  # The runs, the boards, the programs and the folder.
    with Path("sorted.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *sorted(rows)])
    assert assess("sorted.csv")[0].grades == assess("runs.csv")[0].grades


@pytest.mark.slow
def test_no_run_gains_from_a_cache_that_another_has_filled(tmp_path, monkeypatch):
    (tmp_path / "shared_helper.py").write_text("seen = []\n")
    monkeypatch.syspath_prepend(tmp_path)

    def first(board):
        from shared_helper import seen

        seen.append(board)
        return {"count": 4, "nodes": seen.count(board)}

    boards = [empty(3), empty(3), Board.parse("...\n.H.\n...")]
    runs = compare(boards, {"a": first, "b": first}, repeat=2, time_limit=600)
    assert list(runs["nodes"]) == [1] * 12


@windows_lacks("Ctrl-Z")
@pytest.mark.slow
def test_a_run_during_which_we_were_suspended_is_made_again(grade):
    code = "import os, time\nif input() == '2' and not os.path.exists('began'):\n"
    code += "    open('began', 'w'); time.sleep(1)\nprint(2)"
    Path("slow.py").write_text(code)
    program = f"slow={script('')[0]} slow.py"
    arguments = ["boards/full-2.txt", "--program", program, "--time-limit", 3, "--out", "runs.csv"]
    with start("compare", *arguments) as process:
        eventually(Path("began").exists)
        process.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        process.send_signal(signal.SIGCONT)
        process.communicate()
    assert list(read_runs("runs.csv")["status"]) == ["optimal"]
