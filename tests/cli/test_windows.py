"""What goes wrong most easily on Windows. `.ci/wine` runs these tests there."""

import os
import subprocess

import pytest
from helpers import COMMAND, SAMPLE, C, cpmodel, needs, python, script

windows_only = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


@pytest.mark.parametrize("code_page", ["cp437", "cp1252", "cp949"])
def test_redirected_output_survives_a_legacy_code_page(code_page, tmp_path):
    (board := tmp_path / "비숍×.txt").write_bytes(SAMPLE.read_bytes())
    done = subprocess.run(
        [*COMMAND, "solve", board, SAMPLE, "--engine", "backtracking"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": code_page},
    )
    assert done.returncode == 0 and done.stdout.count(b"\t7") == 2


def test_a_temporary_folder_in_hangul_does_not_make_a_model_count_as_changed(tmp_path):
    (folder := tmp_path / "홍길동").mkdir()
    code = """if True:
        import cpmodel
        model = cpmodel.BishopModel(cpmodel.Board([[1] * 5] * 5))
        print(model.solve().side_constraints)
    """
    assert python(code, env=os.environ | {"TMPDIR": str(folder)}).stdout == "False\n"


@windows_only
def test_a_stack_overflow_is_named_and_gets_the_hint():
    overflow = script("import os; os._exit(0xC00000FD - 2**32)")
    done = cpmodel("stress", "--first", "--", *overflow)
    assert "stack overflow" in done.stdout and "overflowed its stack" in done.stderr


def test_a_name_with_brackets_is_no_wildcard(tmp_path):
    (tmp_path / "b[1].txt").write_bytes(SAMPLE.read_bytes())
    (tmp_path / "b1.txt").write_text("1\n1\n")
    done = subprocess.run([*COMMAND, "count", "b[1].txt"], capture_output=True, cwd=tmp_path)
    assert done.stdout.decode().splitlines() == cpmodel("count", SAMPLE).stdout.splitlines()


def test_explorers_hidden_files_are_no_boards(tmp_path):
    (tmp_path / "a.txt").write_bytes(SAMPLE.read_bytes())
    for name in ("desktop.ini", "Thumbs.db"):
        (tmp_path / name).write_text("[.ShellClassInfo]")
    done = cpmodel("solve", ".", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "a.txt\t7\n")


def test_a_python_program_writes_utf8_as_at_the_judge(tmp_path):
    (tmp_path / "mine.py").write_text(
        "open('log', 'w').write('✓'); raise ValueError('값')", "utf-8"
    )
    done = cpmodel("stress", "--first", "mine.py", cwd=tmp_path)
    assert "ValueError: 값" in done.stdout


def test_a_program_that_never_reads_gets_the_hint():
    done = cpmodel("stress", "--first", "--", *script("open('input.txt')"))
    assert "reading standard input" in done.stderr


@pytest.mark.slow
@needs(C)
def test_a_c_file_may_have_any_name(tmp_path):
    (tmp_path / "이 Müller.c").write_text('#include <stdio.h>\nint main() { puts("7"); }')
    done = cpmodel("compare", SAMPLE, "--program", "이 Müller.c", cwd=tmp_path)
    assert done.returncode == 0 and " 1 of 1 " in done.stdout


@windows_only
def test_advice_is_quoted_for_cmd():
    advice = cpmodel("compare", SAMPLE, "--program", r"python class\x.py").stderr
    assert r'try --program "mine=python class\x.py"' in advice
