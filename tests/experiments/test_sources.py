"""Source files as contestants."""

import re
import shutil

import pytest
from helpers import ROOT, SAMPLE, cpmodel, empty, posix_only, save

from cpmodel import compare
from cpmodel.experiments.sources import LANGUAGES

pytestmark = posix_only

# Each recurses a million deep, which needs a large stack, and prints 7 only as at a judge.
DEEP = {
    "a.c": """#include <stdio.h>
        int deep(int n) { volatile char pad[64] = {0}; return n ? deep(n - 1) + pad[0] : 7; }
        #ifdef ONLINE_JUDGE
        int main() { printf("%d", deep(1000000)); }
        #endif""",
    "-my solution.cpp": """#include <cstdio>
        int main() { volatile char large[50000000];
            large[0] = ONLINE_JUDGE + 6; printf("%d", large[0]); }""",
    "a.py": "import os; print(6 + int(os.environ['ONLINE_JUDGE']))",
    "1799.java": """package boj; // public class Old
        class Aid { public class Inner {}
            static int deep(int n) { return n == 0 ? 7 : deep(n - 1) + 0; } }
        public final class Bishops { public static void main(String[] words) {
            if (Boolean.getBoolean("ONLINE_JUDGE")) System.out.println(Aid.deep(1000000)); } }""",
    "a.js": "const deep = (n) => (n ? deep(n - 1) + 0 : 7); console.log(deep(1000000));",
    "my solution.rs": """#[cfg(ONLINE_JUDGE)] fn main() { println!("7"); }""",
}


@pytest.mark.parametrize(("name", "language"), list(zip(DEEP, LANGUAGES, strict=True)), ids=DEEP)
@pytest.mark.slow
def test_each_language_is_run_as_at_a_judge(name, language, tmp_path, monkeypatch):
    compiler = language.compile.split()[0]
    if compiler != "python" and not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    monkeypatch.setenv("FORCE_COLOR", "1")  # Node would colour the number.
    (file := tmp_path / name).write_text(DEEP[name])
    runs = compare(SAMPLE, {"mine": file}, time_limit=60)
    assert list(runs["status"]) == ["optimal"], runs["note"][0]
    assert list(tmp_path.iterdir()) == [file]


def test_the_manual_shows_the_table_of_languages():
    manual = (ROOT / "docs" / "comparing.md").read_text("utf-8")
    assert all(f"| `{each.compile}` | `{each.run}` |" in manual for each in LANGUAGES)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_folder_is_a_class_and_an_edit_runs_only_that_student_again(tmp_path, monkeypatch):
    files = {
        "ada.py": "print(7)",
        "bo/sol.py": "from aid import K; print(K)",
        "bo/aid.py": "K = 7",
        "cy.py": "print(7",
        "di/one.py": "print(7)",
        "di/two.py": "print(7)",
        "ed.rs": "",
        "flo.py": "import ada",  # It is copied alone, so this fails.
        "notes.txt": "",
    }
    write(tmp_path / "class", files)
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "sh").symlink_to(shutil.which("sh"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    command = ["compare", SAMPLE, "--program", "class/", "--out", "runs.csv"]
    done = cpmodel(*command, cwd=tmp_path)
    passed = re.findall(r"^class/(\S+) +1 of 1 ", done.stdout, re.MULTILINE)
    assert set(passed) == {"ada.py", "bo"} and done.returncode == 2
    assert re.search(r"cy.py: compile error: .*line 1.*SyntaxError", done.stderr)
    assert "di: its folder holds more than one program" in done.stderr
    assert "ed.rs: its compiler, rustc, is not installed" in done.stderr

    write(tmp_path / "class", {"cy.py": "print(7)"})
    assert "reused 5 of 6 runs" in cpmodel(*command, cwd=tmp_path).stderr


def test_a_script_that_runs_as_a_command_is_still_run_where_it_is(tmp_path):
    write(tmp_path, {"mine.py": "#!/bin/sh\ncat seven", "seven": "7", "other.py": "print(7)"})
    for name in ("mine.py", "other.py"):
        (tmp_path / name).chmod(0o755)
    programs = ["--program", "a=./mine.py", "--program", "./other.py", "--program", "c=other.py"]
    done = cpmodel("compare", SAMPLE, *programs, cwd=tmp_path)
    assert done.returncode == 0 and len(re.findall(r"  1 of 1  ", done.stdout)) == 6


def test_stress_takes_a_source_file_and_can_stop_at_the_first_failure(tmp_path):
    write(tmp_path, {"mine.py": "print([0, 0][int(input())])", "broken.py": "print("})
    options = ["stress", "--max-size", 2, "--boards", 0]
    both, first = (cpmodel(*options, *flag, "mine.py", cwd=tmp_path) for flag in ([], ["--first"]))
    assert (both.stdout.count("Right answer"), first.stdout.count("Right answer")) == (2, 1)
    assert first.returncode == 1 and "This is the smallest board" in first.stdout
    broken = cpmodel("stress", "broken.py", cwd=tmp_path)
    assert broken.returncode == 2 and "broken.py: compile error" in broken.stderr


def test_misplaced_words_get_a_hint(tmp_path):
    late = ["echo", "0", "--max-size", "5"]
    assert "--max-size comes after the command" in cpmodel("stress", "--first", *late).stderr
    assert "comes after" not in cpmodel("stress", "--first", "--", *late).stderr
    write(tmp_path, {"mine.py": "print(7)"})
    done = cpmodel("compare", SAMPLE, "--program", "mine=python3", "mine.py", cwd=tmp_path)
    assert 'try --program "mine=python3 mine.py"' in done.stderr
    assert (
        "no file or folder 'gone.cpp'" in cpmodel("compare", SAMPLE, "--program", "gone.cpp").stderr
    )


def test_after_a_segmentation_fault_the_hint_is_about_the_stack(tmp_path):
    crash = "sh -c 'kill -SEGV $$'"
    compared = cpmodel("compare", save(empty(1), tmp_path / "b.txt"), "--program", f"mine={crash}")
    stressed = cpmodel("stress", "--first", "--", "sh", "-c", "kill -SEGV $$")
    for done in (compared, stressed):
        assert "overflowed its stack" in done.stderr and "standard input" not in done.stderr


@pytest.mark.slow
def test_after_a_return_to_earlier_code_the_report_judges_that_code(tmp_path, without_plots):
    exit_codes = []
    for answer in (7, 99, 7):
        write(tmp_path, {"mine.py": f"print({answer})"})
        cpmodel("compare", SAMPLE, "--program", "mine.py", "--out", "runs.csv", cwd=tmp_path)
        exit_codes.append(cpmodel("report", "runs.csv", cwd=tmp_path).returncode)
    assert exit_codes == [0, 1, 0] and "<p>1 run on" in (tmp_path / "report.html").read_text(
        "utf-8"
    )
