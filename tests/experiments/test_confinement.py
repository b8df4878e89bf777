"""What a graded program cannot do. Each test tries it on a file or a listener of its own."""

import socket
import subprocess
import sys
import warnings

import pytest
from helpers import SAMPLE, C, cpmodel, empty, needs, script, windows_lacks

from cpmodel import InputError, compare

ABI = 0
if sys.platform == "linux":
    import landlockpy

    ABI = landlockpy.abi_version() if landlockpy.supported() else 0


def needs_landlock(abi, linux):
    return pytest.mark.skipif(abi > ABI, reason=f"needs the Landlock of Linux {linux}")


def is_denied(tmp_path, code):
    """Whether a graded program gets an OSError from `code`, as the same command does not."""
    (file := tmp_path / "tries.py").write_text(
        f"#!{sys.executable}\nimport os, socket\n"
        f"try: {code}\nexcept OSError: print(1)\nelse: print(0)"
    )
    file.chmod(0o755)
    with warnings.catch_warnings(action="ignore"):
        [status] = compare(empty(1), file, time_limit=60)["status"]
    assert subprocess.run([sys.executable, file], capture_output=True).stdout.strip() == b"0"
    return status == "optimal"


@needs_landlock(3, "6.2")
@pytest.mark.parametrize(
    "code",
    [
        "open(CANARY).read()",
        "open(CANARY, 'a').write('x')",
        "os.truncate(CANARY, 0)",
        "os.remove(CANARY)",
        "os.rename(CANARY, CANARY + '2')",
        "open(CANARY + '2', 'w')",
        "os.listdir(os.path.dirname(CANARY))",
        "open(f'/proc/{os.getppid()}/environ').read()",
    ],
)
def test_it_cannot_touch_other_files(code, tmp_path):
    (canary := tmp_path / "answers.out").write_text("7")
    assert is_denied(tmp_path, code.replace("CANARY", repr(str(canary))))


@needs_landlock(4, "6.7")
def test_it_cannot_connect(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert is_denied(tmp_path, f"socket.create_connection({listener.getsockname()})")


@needs_landlock(6, "6.12")
def test_it_cannot_signal_another_process(tmp_path):
    with subprocess.Popen(script("input()"), stdin=subprocess.PIPE) as other:
        assert is_denied(tmp_path, f"os.kill({other.pid}, 18)")
        other.communicate(b"\n")


@windows_lacks("a limit on the size of files")
def test_no_file_grows_past_64_mb(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert is_denied(tmp_path, "open('big', 'w').truncate(2**26 + 1)")
    assert not is_denied(tmp_path, "open('big', 'w').truncate(2**26)")


def test_it_has_none_of_our_variables_and_no_trace_of_earlier_runs(tmp_path, monkeypatch):
    monkeypatch.setenv("TEACHERS_TOKEN", "1")
    (tmp_path / "mine.py").write_text(
        "import os\nopen('output.txt', 'a').write('x')\n"
        "print(len(open('output.txt').read()) + ('TEACHERS_TOKEN' in os.environ))"
    )
    assert list(compare(empty(1), tmp_path / "mine.py", repeat=2)["status"]) == ["optimal"] * 2


@needs_landlock(3, "6.2")
@needs(C)
@pytest.mark.slow
def test_the_compiler_is_confined_too_in_stress(tmp_path):
    (tmp_path / "answer.h").write_text("int main() {}")
    (tmp_path / "mine.c").write_text(f'#include "{tmp_path / "answer.h"}"')
    assert "Permission denied" in cpmodel("stress", tmp_path / "mine.c").stderr


@windows_lacks("links for ordinary users")
def test_a_link_in_a_submission_is_not_followed(tmp_path):
    (tmp_path / "class" / "bo").mkdir(parents=True)
    (tmp_path / "class" / "ada.py").write_text("print(7)")
    (tmp_path / "class" / "bo" / "main.py").symlink_to("../ada.py")
    done = cpmodel("compare", SAMPLE, "--program", "class", "--trust", cwd=tmp_path)
    assert "1 of 1 passed" in done.stdout and "bo is not graded" in done.stderr


def test_where_nothing_can_be_confined_a_folder_needs_trust(tmp_path, monkeypatch):
    for module in ("planning.contestants", "running.runner", "programs.compiling"):
        monkeypatch.setattr(f"cpmodel.experiments.{module}.can_confine", lambda: False)
    (tmp_path / "ada.py").write_text("print(7)")
    with pytest.raises(InputError, match=r"a container, or give --trust"):
        compare(SAMPLE, tmp_path)
    for runs in (compare(SAMPLE, tmp_path, trust=True), compare(SAMPLE, tmp_path / "ada.py")):
        assert list(runs["status"]) == ["optimal"]
