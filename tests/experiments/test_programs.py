"""Users' programs as contestants."""

import re
import shlex
from functools import partial

import pytest
from helpers import SAMPLE, cpmodel, empty, save, script, windows_lacks

from cpmodel import Board, compare, plot_cactus, plot_head_to_head, plot_time_by_size, summarise


def test_a_program_gets_boj_form_and_its_floor_is_measured(build):
    boards = [SAMPLE, empty(2, 3), Board.parse(".W\n.."), Board.parse("B.\n..")]
    runs = compare(boards, {"mine": [build()], "ours": "backtracking"})
    mine = runs[runs["engine"] == "mine"]
    assert list(mine["status"]) == ["optimal", "refused", "refused", "refused"]
    assert list(mine.iloc[0][["count", "bound", "kind"]]) == [7, 7, "program"]
    floor = summarise(runs).loc["mine", "floor"]
    assert floor > 0 and list(summarise(runs).loc["mine", ["passed", "boards"]]) == [1, 1]
    for plot in (plot_time_by_size, plot_cactus, plot_head_to_head):
        dotted = [line.get_xydata() for line in plot(runs).lines if line.get_linestyle() == ":"]
        assert any(floor in points for points in dotted)


def test_programs_are_under_the_same_hard_limits(survivors):
    on_2 = "import sys, time\nif input() == '2': {}\nprint(1)"
    hog = script(on_2.format("hoard = b'x' * 2**28; time.sleep(600)"))
    programs = {
        "hog": hog,
        "crash": script(on_2.format("sys.exit(3)")),
        "chatty": script("print('two')"),
    }
    runs = compare(empty(2), programs, time_limit=100, memory_limit=100)
    assert list(runs["status"]) == ["memory", "crash", "error"] and "exit code 3" in runs["note"][1]
    [run] = compare(
        empty(2), [script("import time; time.sleep(600)")], time_limit=0.05
    ).itertuples()
    assert run.status == "timeout" and not survivors()


@pytest.mark.usefixtures("without_plots")
def test_the_command_grades_programs_against_out_files_and_uses_no_shell(tmp_path):
    for size, answer in ((1, 1), (2, 2), (3, 4)):
        save(empty(size), tmp_path / f"{size}.in")
        (tmp_path / f"{size}.out").write_text(f"{answer}\n")
    formula = shlex.join(script("print(max(1, 2 * int(input()) - 2))"))
    echo = shlex.join(script("import sys; print(*sys.argv[1:])"))
    programs = [f"right={formula}", f"one={echo} 1", f"shell={echo} 1; touch oops"]
    flags = [word for program in programs for word in ("--program", program)]
    done = cpmodel("compare", ".", *flags, "--out", "runs.csv", cwd=tmp_path)
    grades = {
        line.split()[0]: line for line in done.stdout.split("first failure")[1].splitlines()[1:4]
    }
    assert done.returncode == 1 and done.stderr.count("DISAGREEMENT") == 1
    assert " 3 of 3 " in grades["right"] and grades["right"].endswith("none")
    assert " 1 of 3 " in grades["one"] and grades["one"].endswith("2.in: wrong answer")
    assert "1.in: unreadable output" in grades["shell"] and not (tmp_path / "oops").exists()
    cpmodel("report", tmp_path / "runs.csv", "--out", tmp_path / "report.html")
    assert "2.in: wrong answer" in (tmp_path / "report.html").read_text("utf-8")

    (tmp_path / "3.out").write_text("5\n")
    done = cpmodel("compare", tmp_path, "--program", programs[0])
    assert done.returncode == 1 and "the .out file is wrong: it says 5" in done.stderr


def test_a_bad_program_is_refused_before_any_run():
    for program in ("mine", "=./a.out", "mine=", "mine='open", "mine=./no-such-program"):
        assert cpmodel("compare", SAMPLE, "--program", program).returncode == 2


def test_a_program_that_cannot_start_fails_alone():
    seven = script("print(7)")
    done = cpmodel(
        "compare", SAMPLE, "--program", "gone=./gone", "--program", f"seven={shlex.join(seven)}"
    )
    assert done.returncode == 2 and "error: gone: cannot run './gone'" in done.stderr
    assert re.search(r"seven +1 of 1 ", done.stdout) and re.search(r"gone +0 of 1 ", done.stdout)
    assert re.search(r"sample.txt +7 ", done.stdout)  # The maximum, though no engine ran.
    with pytest.warns(RuntimeWarning, match="cannot run"):
        assert list(compare(SAMPLE, [["./gone"], seven])["status"]) == ["error", "optimal"]


@windows_lacks("sh")
@pytest.mark.parametrize(
    ("given", "works"),
    [
        ("mine=true && echo 7", """"mine=sh -c 'true && echo 7'\""""),
        ("mine=K=7 printenv K", """"mine=sh -c 'K=7 printenv K'\""""),
        ("mine=~/bin/seven", """"mine=sh -c '~/bin/seven'\""""),
        ("mine=cat < seven", """"mine=sh -c 'cat < seven'\""""),
        ("env -uX K=7 printenv K", '"mine=env -uX K=7 printenv K"'),
        ("echo 7", '"mine=echo 7"'),
    ],
)
@pytest.mark.slow
def test_shell_syntax_or_a_missing_name_gets_the_form_that_works(given, works, tmp_path):
    (tmp_path / "seven").write_text("7")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "seven").write_text("#!/bin/sh\necho 7")
    (tmp_path / "bin" / "seven").chmod(0o755)
    run = partial(
        cpmodel, "compare", SAMPLE, "--program", cwd=tmp_path, env={"HOME": str(tmp_path)}
    )
    assert f"try --program {works}" in run(given).stderr
    done = run(*shlex.split(works))
    assert re.search(r"mine +1 of 1 ", done.stdout) and not done.stderr


@pytest.mark.usefixtures("without_plots")
@pytest.mark.slow
def test_a_failure_explains_itself_in_the_summary_and_the_report(tmp_path):
    for size in (3, 2, 1):
        save(empty(size), tmp_path / f"{4 - size}.txt")
    overrun = shlex.join(script("print([0, 1][int(input())])"))
    deaf = shlex.join(script("import sys; print('<b>', file=sys.stderr); print(1)"))
    programs = [f"overrun={overrun}", f"deaf={deaf}"]
    flags = [word for program in programs for word in ("--program", program)]
    done = cpmodel("compare", ".", *flags, "--out", "runs.csv", cwd=tmp_path)
    assert "On 2.txt, overrun's standard error ended with:" in done.stdout
    assert "    IndexError: list index out of range" in done.stdout
    assert "deaf may not be reading" in done.stderr and "overrun may" not in done.stderr
    again = cpmodel("compare", ".", *flags, "--out", "runs.csv", cwd=tmp_path)
    assert "reused 6 of 6 runs" in again.stderr and again.stdout == done.stdout

    for board in tmp_path.glob("*.txt"):
        board.unlink()
    cpmodel("report", "runs.csv", cwd=tmp_path)
    _, deaf, overrun = (tmp_path / "report.html").read_text("utf-8").split("<h3>Where ")
    assert "<pre>2\n1 1\n1 1</pre>" in overrun and "IndexError" in overrun
    assert "Right answer: 2" in deaf and "Its answer: 1" in deaf and "<pre>&lt;b&gt;</pre>" in deaf
