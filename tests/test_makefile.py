"""What `make` says before it installs anything."""

import shutil
import subprocess
import sys

import pytest
from helpers import ROOT


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(("minor", "cause"), [(10, "too old"), (15, "OR-Tools has no wheel")])
def test_a_python_that_cannot_work_is_refused_in_a_sentence(minor, cause, tmp_path):
    pretender = tmp_path / "pretender.py"
    pretender.write_text(f"import sys; sys.version_info = (3, {minor}, 0); exec(sys.argv[2])")
    python = f"PYTHON='{sys.executable}' pretender.py"
    command = ["make", "-f", ROOT / "Makefile", python, ".venv/bin/python"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and cause in done.stderr and "3.11 to 3.14 work" in done.stderr
