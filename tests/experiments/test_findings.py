"""The terminal and the page print the same findings, however the run file came about."""

import html
import os
import platform
import re
import shutil
import signal
import time
from pathlib import Path, PureWindowsPath

import pandas as pd
import pytest
from helpers import cpmodel, empty, eventually, script, start, windows_lacks

from cpmodel import Board, assess, compare, read_runs, summarise
from cpmodel.experiments.names import without_folders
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
@pytest.mark.slow
def test_a_program_is_known_by_its_file(grade, path):
    grade("boards", "--program", "class")
    assert "2 of 2 passed" in grade("boards", "--program", path.format(Path.cwd()))
    assert len(read_runs("runs.csv")) == 4


@pytest.mark.slow
def test_a_program_is_known_from_another_working_folder(grade):
    grade("boards", "--program", "class/dana.py")
    done = cpmodel("compare", "../boards", "--program=dana.py", "--out=../runs.csv", cwd="class")
    assert "reused 2 of 2" in done.stderr and "1 of 1 passed" in done.stdout


@pytest.mark.slow
def test_a_failure_stands_until_the_code_or_that_board_changes(grade):
    cpmodel("generate", "--family", "full", "--size", "4", "--out", "extra")
    Path("boards/odd.txt").write_text("2\n0 0\n0 1\n")
    assert "0 of 2 passed" in grade("boards", "--program", "class", code=1)
    assert "0 of 2 passed" in grade("extra", "--program", "class")

    Path("boards/odd.txt").rename("boards/renamed.txt")
    page = grade("boards", "--program", "class/dana.py", code=1)
    assert page.count("renamed.txt: wrong answer") == 2 and "odd.txt" not in page

    Path("boards/renamed.txt").write_text("2\n1 1\n0 1\n")
    page = grade(Path.cwd() / "boards", "--program", "class/dana.py")
    assert "1 of 2 passed" in page and "incomplete: 1 board not run" in page
    assert list(read_runs("runs.replaced.csv")["status"]) == ["wrong"] * 2


@pytest.mark.slow
def test_an_edited_program_owes_every_board_again(grade):
    grade("boards", "--program", "class/dana.py")
    Path("class/dana.py").write_text(WRONG_FROM_3)
    page = grade("boards/full-2.txt", "--program", "class/dana.py")
    assert "0 of 1 passed" in page and f"not run ({Path('boards/full-3.txt')})" in page
    table = summarise(pd.read_csv("runs.csv"))
    assert list(table.iloc[0][["runs", "failed", "boards", "passed"]]) == [1, 0, 2, 1]


@pytest.mark.slow
def test_what_has_left_its_folder_no_longer_counts(grade):
    Path("class/bo.py").write_text(WRONG_FROM_3)
    Path("boards/full-2.ans").write_text("9")
    grade("boards", "--program", "class", code=1)
    Path("class/bo.py").unlink()
    Path("boards/full-2.ans").unlink()
    page = grade("boards", "--program", "class")
    assert "2 of 2 passed" in page and "wrong:" not in page
    assert set(read_runs("runs.replaced.csv")["engine"]) == {str(Path("class/bo.py"))}


@pytest.mark.slow
def test_a_course_can_be_moved_with_its_run_file(grade, tmp_path):
    grade("boards", "--program", "class")
    shutil.copytree(tmp_path / "k", tmp_path / "later" / "on", copy_function=shutil.copy)
    (tmp_path / "later/on/class/dana.py").unlink()
    command = ["compare", "on/boards", "--program", "on/class", "--out", "on/runs.csv"]
    done = cpmodel(*command, cwd=tmp_path / "later")
    assert "reused 2 of 2" in done.stderr and "1 of 1 passed" in done.stdout


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_higher_limit_repeats_only_the_timeouts_and_counts_each_student_once(grade):
    Path("class/dana.py").write_text("import time\n" + RIGHT + "time.sleep(1.5 * (n == 3))")
    assert "0 of 1 passed" in grade("boards", "--program", "class/dana.py", "--time-limit", 1.4)
    before = read_runs("runs.csv")
    assert "1 of 1 passed" in grade("boards", "--program", "class/dana.py", "--time-limit", 600)
    assert len(read_runs("runs.csv")) == len(before)
    assert set(read_runs("runs.replaced.csv")["status"]) == {"timeout"}


@pytest.mark.slow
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


@pytest.mark.slow
def test_each_set_of_rules_has_its_own_findings(grade):
    engines = ["--engine", "backtracking", "--engine", "cpsat-textbook"]
    grade("boards", *engines)
    page = grade("boards", *engines, "--per-row", 1)
    assert page.count("Without rules") == page.count("Under the rules per_row=1") == 2
    assert re.findall('(?:href="#|id=")rules-(.)', Path("report.html").read_text("utf-8")) == [
        *"1212"
    ]
    assert [(each.rules, bool(each.winners)) for each in assess("runs.csv")] == [
        ("", True),
        ("per_row=1", True),
    ]


@pytest.mark.slow
def test_the_page_has_no_host_name_and_no_absolute_path(grade, tmp_path):
    elsewhere = tmp_path / "Jane Doe" / "boards"
    cpmodel("generate", "--family", "full", "--size", "2-3", "--out", elsewhere)
    (elsewhere.parent / "crash.py").write_text("import json\njson.loads('{')\n")
    page = grade(elsewhere, "--program", elsewhere.parent / "crash.py")
    assert "Where crash.py fails" in page and "decoder.py" in page and "full-2.txt" in page
    assert not re.search(r"Jane|Doe|cpmodel-|\s[/\\]\w|\"[/\\]", page)
    [host] = set(read_runs("runs.csv")["host"])
    assert re.fullmatch("host-[0-9a-f]{6}", host) and host != platform.node() and host not in page


@pytest.mark.slow
def test_a_name_starts_at_the_folder_that_was_given(grade, tmp_path):
    sections = [tmp_path / "Sean O'Neil" / term / "class" for term in ("spring", "fall")]
    for section in sections:
        (section / "minji").mkdir(parents=True)
        (section / "minji" / "a.py").write_text(
            "cells, n = [1], 1\nsum(cells)/(n-n) + len(cells)/2"
        )
        (section / "minji" / "b.py").write_text(RIGHT)
    grade("../k/boards/full-2.txt", "--program", "../Sean O'Neil/spring/class")
    page = grade("../k/boards/full-2.txt", "--program", sections[1])
    names = [f"class/minji/{name}" for name in ("a.py", "b.py", "a.py (2)", "b.py (2)")]
    assert list(read_runs("runs.csv")["engine"].str.replace(os.sep, "/")) == names
    assert "sum(cells)/(n-n) + len(cells)/2" in page
    assert "Sean" not in page + Path("runs.csv").read_text("utf-8")


@pytest.mark.parametrize(
    "path", [r"C:\Users\Jane Doe\a.txt", r"\\server\Jane\a.txt", r"..\Jane\a.txt", "/Jane/a.txt"]
)
def test_a_path_of_any_system_is_no_name(path, tmp_path):
    runs = compare({path: empty(1)}, {path: script("print(1)")})
    assert list(runs.iloc[0][["instance", "engine"]]) == ["a.txt"] * 2


def test_known_folders_are_taken_out_of_output_however_they_are_spelled():
    folder = PureWindowsPath(r"C:\Users\Jane (work)")
    text = rf"{folder}\a.py, {str(folder / 'b.py')!r}, {folder.as_posix()}/c.py, {folder}s\d.py"
    assert without_folders(text, [folder]) == rf"a.py, 'b.py', c.py, {folder}s\d.py"


@pytest.mark.slow
def test_the_findings_are_a_function_of_the_rows_alone(grade):
    Path("class/'bo.py").write_text(WRONG_FROM_3)
    Path("class/cy.py").write_text("print([0, 1, 2][int(input())])")
    Path("class/notes.txt").write_text("")
    Path("boards/full-3.ans").write_text("5")
    grade("boards", "--program", "class", "--engine", "backtracking", code=1)
    Path("class/dana.py").write_text(RIGHT + "# Edited.")
    grade("boards/full-2.txt", "--program", "class/dana.py")

    def said(runs):
        [findings] = assess(runs)
        return repr([str(findings), findings.grades, findings.not_graded, findings.ranking])

    frame = read_runs("runs.csv")
    frame.to_csv("saved.csv", index=False)
    pd.read_csv("runs.csv").sort_values("seconds").to_csv("sorted.csv")
    others = [frame, frame[::-1], "saved.csv", "sorted.csv", pd.read_csv("saved.csv")]
    assert {said(each) for each in others} == {said("runs.csv")}
    assert all(text in said(frame) for text in ("file is wrong", "notes.txt", "IndexError"))
    assert cpmodel("report", "saved.csv").returncode == 1
    assert summarise(pd.read_csv("runs.csv")).equals(summarise(frame))
    [filtered] = assess(frame[frame["engine"].str.contains("cy")])
    assert filtered.grades == [each for each in assess(frame)[0].grades if "cy" in each.name]


@pytest.mark.slow
def test_a_wrong_key_is_named_though_every_program_is_wrong_there(grade):
    Path("class/dana.py").write_text(WRONG_FROM_3)
    Path("boards/full-3.ans").write_text("2")
    page = grade("boards", "--program", "class/dana.py", code=1)
    assert "the .ans file is wrong: it says 2" in page and "dana.py is wrong" in page
    assert page.startswith("Bishop placement: grades")


def test_an_interruption_before_any_run_passes_nobody(grade, monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Runner, "run", interrupted)
    assert cpmodel("compare", "boards", "--program", "class", "--out", "runs.csv").returncode == 130
    assert cpmodel("report", "runs.csv").returncode == 0
    assert "0 of 2 passed" in Path("report.html").read_text("utf-8")
    assert list(summarise(read_runs("runs.csv"))["verdict"]) == ["incomplete"] * 2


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


@pytest.mark.slow
def test_another_file_of_the_same_name_is_another_program(grade):
    Path("other/class").mkdir(parents=True)
    Path("other/class/dana.py").write_text(WRONG_FROM_3)
    command = ["compare", "../boards", "--program", "class", "--out", "../runs.csv"]
    assert cpmodel(*command, cwd="other").returncode == 1
    assert "2 of 3 passed" in grade("boards", "--program", "class")


@pytest.mark.slow
def test_after_the_run_file_has_moved_a_file_goes_by_its_name(grade):
    Path("class/bo.py").write_text(WRONG_FROM_3)
    grade("boards", "--program", "class", code=1)
    Path("results").mkdir()
    Path("runs.csv").rename("results/runs.csv")
    Path("class/bo.py").unlink()
    Path("boards/full-3.txt").write_text("1\n1\n")
    done = cpmodel("compare", "boards", "--program", "class", "--out", "results/runs.csv")
    assert "2 of 2 passed" in done.stdout and len(read_runs("results/runs.csv")) == 4
