"""What goes wrong most easily on Windows. `.ci/wine` runs these tests there."""

import os
import subprocess

import pytest
from helpers import COMMAND, SAMPLE, cpmodel, python, script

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
