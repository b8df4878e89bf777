"""Source files as contestants."""

import os
import re
import shutil
import signal
import warnings

import pytest
from helpers import (
    CPP,
    ROOT,
    SAMPLE,
    C,
    cpmodel,
    empty,
    eventually,
    needs,
    save,
    script,
    start,
    windows_lacks,
)

from cpmodel import compare
from cpmodel.experiments.programs.languages import LANGUAGES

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
            if (Integer.getInteger("BOJ") == 1) System.out.println(Aid.deep(1000000)); } }""",
    "a.js": "const deep = (n) => (n ? deep(n - 1) + 0 : 7); console.log(deep(1000000));",
    "my solution.rs": """#[cfg(ONLINE_JUDGE)] fn main() { println!("7"); }""",
}


@pytest.mark.parametrize(("name", "language"), list(zip(DEEP, LANGUAGES, strict=True)), ids=DEEP)
@pytest.mark.slow
def test_each_language_is_run_as_at_a_judge(name, language, tmp_path, monkeypatch):
    compiler = language.compile.split()[0]
    compiler = {"cc": C, "c++": CPP}.get(compiler, compiler)
    if compiler != "python" and not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    monkeypatch.setenv("FORCE_COLOR", "1")  # Node would colour the number.
    (file := tmp_path / name).write_text(DEEP[name])
    runs = compare(SAMPLE, {"mine": file}, time_limit=60)
    assert list(runs["status"]) == ["optimal"], runs["note"][0]
    assert list(tmp_path.iterdir()) == [file]


def test_the_manual_shows_the_table_of_languages():
    manual = (ROOT / "docs" / "grading.md").read_text("utf-8")
    assert all(f"| `{each.compile}` | `{each.run}` |" in manual for each in LANGUAGES)


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.slow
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
    monkeypatch.setenv("PATH", "")  # There is no compiler, and no shell either.
    command = ["compare", SAMPLE, "--program", "class/", "--out", "runs.csv"]
    done = cpmodel(*command, cwd=tmp_path)
    passed = re.findall(r"^class/(\S+) +1 of 1 ", done.stdout.replace(os.sep, "/"), re.MULTILINE)
    assert set(passed) == {"ada.py", "bo", "di/one.py", "di/two.py"} and done.returncode == 2
    assert re.search(r"cy.py: compile error: .*line 1.*SyntaxError", done.stderr)
    assert "notes.txt is not graded" in done.stderr and "NAME=COMMAND" in done.stderr
    assert (
        "no Rust program can run on this machine: its compiler, rustc, is not installed"
        in done.stderr
    )

    write(tmp_path / "class", {"cy.py": "print(7)"})
    assert "reused 5 of 7 runs" in cpmodel(*command, cwd=tmp_path).stderr


@pytest.mark.slow
def test_stress_takes_a_source_file_and_can_stop_at_the_first_failure(tmp_path):
    write(tmp_path, {"mine.py": "print([0, 0][int(input())])", "broken.py": "print("})
    options = ["stress", "--max-size", 2, "--boards", 0]
    both, first = (cpmodel(*options, *flag, "mine.py", cwd=tmp_path) for flag in ([], ["--first"]))
    assert (both.stdout.count("Right answer"), first.stdout.count("Right answer")) == (2, 1)
    assert first.returncode == 1 and "This is the smallest board" in first.stdout
    broken = cpmodel("stress", "broken.py", cwd=tmp_path)
    assert broken.returncode == 2 and "broken.py: compile error" in broken.stderr


def test_misplaced_words_get_a_hint(tmp_path):
    late = [*script("print(0)"), "--max-size", "5"]
    assert "--max-size comes after the command" in cpmodel("stress", "--first", *late).stderr
    assert "comes after" not in cpmodel("stress", "--first", "--", *late).stderr
    write(tmp_path, {"mine.py": "print(7)"})
    done = cpmodel("compare", SAMPLE, "--program", "mine=python3", "mine.py", cwd=tmp_path)
    assert 'try --program "mine=python3 mine.py"' in done.stderr
    assert (
        "no file or folder 'gone.cpp'" in cpmodel("compare", SAMPLE, "--program", "gone.cpp").stderr
    )


@needs(C)
@windows_lacks("SIGSEGV")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("body", "is_hinted"), [("deep(1);", True), ("*(volatile int *)0 = 1;", False)]
)
def test_a_segmentation_fault_is_blamed_on_the_stack_only_if_that_was_full(
    body, is_hinted, tmp_path
):
    deep = "int deep(int n) { volatile char pad[64] = {0}; return deep(n + 1) + pad[0]; }"
    write(tmp_path, {"mine.c": f"{deep} int main() {{ {body} }}"})
    board = save(empty(1), tmp_path / "b.txt")
    compared = cpmodel("compare", board, "--program", "mine.c", cwd=tmp_path)
    stressed = cpmodel("stress", "mine.c", "--first", "--max-size", 1, cwd=tmp_path)
    for done in (compared, stressed):
        assert ("its stack" in done.stderr) == is_hinted and "standard input" not in done.stderr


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


def statuses(folder, files):
    """How each program fares, by its name, in a class of these files."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    with warnings.catch_warnings(action="ignore"):
        runs = compare(SAMPLE, {"": folder}, time_limit=60, jobs=2)
    runs = runs[runs["kind"] == "program"]
    return dict(zip(runs["engine"].str.replace(os.sep, "/"), runs["status"], strict=True))


@pytest.mark.slow
def test_a_python_source_may_be_in_a_legacy_encoding(tmp_path):
    source = "# 비숍의 수\n답 = 7\nprint(답)\n"
    files = {f"{name}.py": source.encode(name) for name in ("utf-16", "utf-8-sig")}
    files["cp949.py"] = "# 비숍의 수\nprint(7)".encode("cp949")
    files["declared.py"] = "# coding: cp949\nprint(len('일곱') + 5)".encode("cp949")
    files["latin.py"] = "print(7)  # café".encode("latin-1")
    assert statuses(tmp_path, files) == dict.fromkeys(files, "optimal")


@pytest.mark.slow
def test_each_file_that_could_start_is_a_contestant(tmp_path):
    files = {
        "ada/bishop.py": "input(); print(7)",
        "ada/check.py": "import bishop",
        "ada/scratch.py": "def (",
        "bo/main.py": "from tools.aid import K; print(K)",
        "bo/tools/aid.py": "K = 7",
        "bo/scratch.py": "def (",
        "cy/solve.py": "print(7)",
        "cy/env/pyvenv.cfg": "",
        "cy/env/lib/main.py": "",
        "cy/node_modules/left/main.js": "",
        "cy/out/CMakeCache.txt": "",
        "cy/out/probe.c": "int main() {}",
        "1799.\u2005비숍/비숍.py": "print(7)",
    }
    found = statuses(tmp_path, files)
    assert found.pop("ada/scratch.py") == "error" and found.pop("ada/check.py")
    assert found == dict.fromkeys(["1799. 비숍", "ada/bishop.py", "bo", "cy"], "optimal")


@pytest.mark.slow
@needs(C, CPP)
def test_c_and_cpp_as_at_the_judge(tmp_path):
    says = '#include <cstdio>\n{}\nint main() {{ printf("%d", {}); }}'.format
    files = {
        "guard.c++": says("#ifndef BOJ\n#error\n#endif", 7),
        "new.cpp": says("#include <bit>", "std::popcount(127u)"),
        "old.cpp": says("#include <iterator>\nusing namespace std; int data = 7;", "data"),
        "wide.cpp": says("// 비숍", 7).encode("utf-16"),
        "parts/run.cpp": says('#include "count.h"', "count()"),
        "parts/count.h": "int count();",
        "parts/count.cpp": "int count() { return 7; }  // int main() {",
        "parts/scratch.cpp": "int count(",
        "project/src/main.cpp": says('#include "seven.inl"', "SEVEN"),
        "project/include/seven.inl": "#define SEVEN 7",
        "upper.C": says("#include <iostream>", 7),
        "implicit.c": 'int main() { printf("%d", abs(-7)); }',
        "tries/main.cpp": says("", 7),
        "tries/old.cpp": says("", 0),
    }
    names = [
        "guard.c++",
        "new.cpp",
        "old.cpp",
        "parts",
        "project",
        "upper.C",
        "implicit.c",
        "tries",
        "wide.cpp",
    ]
    assert statuses(tmp_path, files) == dict.fromkeys(names, "optimal")
    (tmp_path / "a.c").write_text("int no_such_call(); int main() { return no_such_call(); }")
    assert "no_such_call" in cpmodel("stress", tmp_path / "a.c").stderr
    write(tmp_path / "parts", {"count.cpp": "int count() { return 7 }"})
    assert "count.cpp:1" in cpmodel("stress", tmp_path / "parts").stderr


@pytest.mark.slow
@needs("javac", "node")
def test_java_and_node_as_at_the_judge(tmp_path, monkeypatch):
    def says(name, answer):
        main = f"public static void main(String[] a) {{ System.out.print({answer}); }}"
        return f"class {name} {{ {main} }}"

    monkeypatch.setenv("LC_ALL", "C")
    files = {
        "hangul.java": "public " + says("비숍_$1799", 7),
        "legacy.java": ("// 비숍\npublic " + says("Bishop", 7)).encode("cp949"),
        "mains.java": says("Main", '"}".length()') + "public " + says("Zebra", 7),
        "tries/one.java": "public " + says("Try", 7),
        "tries/two.java": "public " + says("Try", 0),
        "spare/Main.java": says("Main", "Aid.K"),
        "spare/Aid.java": "public class Aid { static int K = 7; }",
        "spare/Aid_old.java": "public class Aid { static int K = 6; }",
        "reads.js": 'console.log(+require("fs").readFileSync("dev/stdin", "utf8")[0] + 2)',
    }
    found = statuses(tmp_path, files)
    assert found.pop("tries/two.java") == "wrong"
    assert len(found) == 6 and set(found.values()) == {"optimal"}


@windows_lacks("scripts that start with #!")
def test_a_compile_error_is_tried_again_and_the_report_forgets_it(tmp_path, without_plots):
    write(tmp_path, {"mine.c": "", "bin/cc": "#!/bin/sh\nexit 1"})
    (tmp_path / "bin" / "cc").chmod(0o755)
    environment = {"PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    command = ["compare", SAMPLE, "--program", "mine.c", "--out", "runs.csv"]
    assert cpmodel(*command, cwd=tmp_path, env=environment).returncode == 2
    mended = "#!/bin/sh\nprintf '#!/bin/sh\\necho 7' >program; chmod +x program"
    write(tmp_path, {"bin/cc": mended})
    assert cpmodel(*command, cwd=tmp_path, env=environment).returncode == 0
    cpmodel("report", "runs.csv", cwd=tmp_path)
    assert "1 of 1 passed" in (tmp_path / "report.html").read_text("utf-8")


@windows_lacks("POSIX signals")
@pytest.mark.slow
@pytest.mark.parametrize("stop", ["SIGTERM", "SIGHUP", "SIGKILL"])
def test_the_build_folder_is_removed_however_the_command_ends(stop, tmp_path):
    write(tmp_path, {"mine.py": "import time; time.sleep(600)", "temporary/.keep": ""})
    environment = os.environ | {"TMPDIR": str(tmp_path / "temporary")}
    with start("stress", "mine.py", "--time-limit", 600, cwd=tmp_path, env=environment) as process:
        eventually(lambda: list(tmp_path.glob("temporary/*/*/__pycache__")))
        process.send_signal(getattr(signal, stop))
    eventually(lambda: not list(tmp_path.glob("temporary/cpmodel-*")))


def test_stress_takes_a_folder_and_options_after_it(tmp_path):
    write(tmp_path, {"one/a.py": "import sys; print(sys.argv[1])", "two/a.py": "", "two/b.py": ""})
    done = cpmodel("stress", "one", "--first", "--min-size", 2, "-9", cwd=tmp_path)
    assert "Wrong answer on a 2×2" in done.stdout and "printed -9" in done.stdout
    assert "holds 2: a.py, b.py" in cpmodel("stress", "two", cwd=tmp_path).stderr
    done = cpmodel("stress", "--first", "--", "one", "--min-size", cwd=tmp_path)
    assert "printed '--min-size'" in done.stdout


def test_stress_stops_a_runaway_allocation(tmp_path):
    write(tmp_path, {"hog.py": "import time; hoard = b'x' * 2**27; time.sleep(600)"})
    options = ["--memory-limit", 64, "--time-limit", 600, "--max-size", 1, "--first"]
    assert cpmodel("stress", "hog.py", *options, cwd=tmp_path).stdout.startswith("Memory limit")


def test_a_possible_program_that_is_passed_over_is_named(tmp_path):
    files = ["ada/main.py", "ada/boj1799.py", "bo/main.go", "bo/generate.py"]
    write(tmp_path, dict.fromkeys(files, "print(7)"))
    errors = cpmodel("compare", SAMPLE, "--program", tmp_path).stderr
    assert "boj1799.py is not graded, since we took main.py" in errors
    assert "main.go is not graded" in errors


@pytest.mark.slow
def test_names_that_mean_something_to_python_or_pytest(tmp_path):
    files = {
        "queue.py": "import queue; print(queue.Queue(7).maxsize)",
        "token.py": "import dataclasses; print(7)",
        "ada/bishop.py": "print(7)",
        "ada/bishop_test.py": "import bishop",
        "ada/test_more.py": "",
    }
    assert statuses(tmp_path, files) == dict.fromkeys(["ada", "queue.py", "token.py"], "optimal")


def test_an_archive_must_be_unpacked(tmp_path):
    write(tmp_path, {"class/kim.zip": "PK", "class/ada.py": "print(7)", "zips/kim.zip": "PK"})
    for words in (["--program", "class"], ["--program", "zips"], ["--program", "class/kim.zip"]):
        assert "unpack it" in cpmodel("compare", SAMPLE, *words, cwd=tmp_path).stderr
    assert "unpack it" in cpmodel("stress", "class/kim.zip", cwd=tmp_path).stderr


def test_stress_prints_a_failure_before_it_shrinks_the_board(tmp_path, monkeypatch):
    def never_ends(*_):
        print("shrinking begins")
        raise KeyboardInterrupt

    write(tmp_path, {"mine.py": "print(-1)"})
    monkeypatch.setattr("cpmodel.experiments.stress.testing.shrink", never_ends)
    printed = cpmodel("stress", "mine.py", "--min-size", 3, cwd=tmp_path).stdout
    assert printed.index("Right answer") < printed.index("shrinking begins")
