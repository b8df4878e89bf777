"""What a graded program cannot do. Each test tries it on a file or a listener of its own."""

import os
import re
import shutil
import socket
import subprocess
import sys
import warnings
from contextlib import suppress
from functools import partial

import pytest
from helpers import (
    SAMPLE,
    C,
    cpmodel,
    empty,
    in_subprocess,
    linux_only,
    needs,
    script,
    windows_lacks,
)

from cpmodel import InputError, compare, read_runs
from cpmodel.experiments.programs import confinement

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
        "os.chmod(CANARY, 0o777)",
        "os.utime(CANARY, (0, 0))",
        "os.chown(CANARY, os.getuid(), -1)",
        "os.listdir(os.path.dirname(CANARY))",
        "open(f'/proc/{os.getppid()}/environ').read()",
    ],
)
@pytest.mark.slow
def test_it_cannot_touch_other_files(code, tmp_path):
    (canary := tmp_path / "answers.out").write_text("7")
    assert is_denied(tmp_path, code.replace("CANARY", repr(str(canary))))


@needs_landlock(3, "6.2")
@pytest.mark.slow
def test_it_cannot_connect(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        assert is_denied(tmp_path, f"socket.create_connection({listener.getsockname()})")
        with suppress(OSError), socket.socket(proto=socket.IPPROTO_MPTCP):  # If the kernel has it.
            multipath = "socket.socket(proto=socket.IPPROTO_MPTCP)"
            assert is_denied(tmp_path, f"{multipath}.connect({listener.getsockname()})")


@needs_landlock(3, "6.2")
@pytest.mark.parametrize(
    "sender",
    [
        "socket.socket(socket.AF_INET, socket.SOCK_DGRAM)",
        "socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)",
        "socket.socketpair(type=socket.SOCK_DGRAM)[0]",
    ],
)
@pytest.mark.slow
def test_it_cannot_send_datagrams(sender, tmp_path):
    family = socket.AF_INET if "INET" in sender else socket.AF_UNIX
    with socket.socket(family, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0) if "INET" in sender else str(tmp_path / "s"))
        assert is_denied(tmp_path, f"{sender}.sendto(b'x', {listener.getsockname()!r})")


@linux_only
def test_it_can_raise_the_limit_on_its_stack_and_has_one_on_its_processes(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from resource import *\nsetrlimit(RLIMIT_STACK, (2**29, getrlimit(RLIMIT_STACK)[1]))\n"
        "threads = int(input()) * getrlimit(RLIMIT_NPROC)[1]\n"
        f"print(int(0 < threads < {confinement.most_processes()} + 1000))"
    )
    assert list(compare(empty(1), tmp_path / "mine.py")["status"]) == ["optimal"]


@needs_landlock(6, "6.12")
def test_it_cannot_signal_another_process(tmp_path):
    with subprocess.Popen(script("input()"), stdin=subprocess.PIPE) as other:
        assert is_denied(tmp_path, f"os.kill({other.pid}, 18)")
        other.communicate(b"\n")


@windows_lacks("a limit on the size of files")
@pytest.mark.slow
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
    def not_permitted():
        raise PermissionError

    if sys.platform == "linux":
        monkeypatch.setattr(landlockpy, "abi_version", not_permitted)
    monkeypatch.setattr(confinement, "can_confine", confinement.can_confine.__wrapped__)
    (tmp_path / "ada.py").write_text("print(7)")
    with pytest.raises(InputError, match=r"in a container, with --trust"):
        compare(SAMPLE, tmp_path)
    for runs in (compare(SAMPLE, tmp_path, trust=True), compare(SAMPLE, tmp_path / "ada.py")):
        assert list(runs["status"]) == ["optimal"]


@needs_landlock(3, "6.2")
@pytest.mark.slow
def test_a_crash_names_confinement_once_and_trust_lifts_it(tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "one").write_text("1")
    (tmp_path / "board.txt").write_text("1\n1\n")
    for name in ("ada", "bo"):
        (tmp_path / f"class/{name}.py").write_text(f"print(open('{tmp_path}/one').read())")
    grading = ["compare", "board.txt", "--program", "class", "--out", "runs.csv"]
    for command in (grading, ["stress", "class/ada.py", "--max-size", 1, "--first"]):
        done = cpmodel(*command, cwd=tmp_path)
        said = done.stdout + done.stderr
        assert said.count("ran confined") == said.count("--trust") == 1
        assert "standard input" not in said and "stack" not in said
        trusted = cpmodel(*command, "--trust", cwd=tmp_path)
        assert "crash" not in trusted.stdout.lower() and "confined" not in trusted.stdout


@needs_landlock(3, "6.2")
def test_only_the_first_grading_names_a_missing_protection(tmp_path, monkeypatch):
    monkeypatch.setattr(confinement, "_can_filter", lambda: False)
    (tmp_path / "ada.py").write_text("print(7)")
    command = ["compare", SAMPLE, "--program", tmp_path, "--out", tmp_path / ".runs.csv"]
    assert ["still use the network" in cpmodel(*command).stderr for _ in "12"] == [True, False]


@needs_landlock(3, "6.2")
@pytest.mark.parametrize(
    ("needed", "work", "works"),
    [
        ("tool/ssl/seven", "class", True),
        ("elsewhere/seven", "class", False),
        ("tool/ssl/seven", "tool/class", False),
    ],
)
@pytest.mark.slow
def test_a_tool_gets_its_installation_and_its_failure_is_no_students(needed, work, works, tmp_path):
    files = {
        needed: "#!/bin/sh\necho 7",
        "tool/bin/cc": f"#!/bin/sh\ncat {tmp_path / needed} > program && chmod +x program",
        f"{work}/ada.c": "int main() {}",
        f"{work}/bo.c": "int main() {}",
        f"{work}/cy.py": "print(7)",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "tool/bin/cc").chmod(0o755)
    grade = partial(
        cpmodel,
        "compare",
        SAMPLE,
        "--program",
        work,
        "--out",
        "runs.csv",
        cwd=tmp_path,
        env={"PATH": f"{tmp_path}/tool/bin:{os.environ['PATH']}"},
    )
    done = grade()
    assert done.returncode == (0 if works else 2)
    if not works:
        [line] = [line for line in done.stderr.splitlines() if line.startswith("error")]
        assert re.search("no C program.*cc failed.*Permission denied.*--trust", line)
        assert list(read_runs(tmp_path / "runs.csv")["status"]) == ["pending", "pending", "optimal"]
        done = grade("--trust")
    assert "3 of 3 passed" in done.stdout


@needs("java", "javac")
@windows_lacks("scripts that start with #!")
@pytest.mark.slow
def test_java_runs_behind_a_version_manager_and_has_a_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "shims").mkdir()
    for tool in ("java", "javac"):
        (tmp_path / f"{tool}-version").write_text(shutil.which(tool))
        shim = tmp_path / "shims" / tool
        shim.write_text(f'#!/bin/sh\nexec "$(cat {tmp_path}/{tool}-version)" "$@"')
        shim.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "shims"), prepend=os.pathsep)
    (tmp_path / "Main.java").write_text(
        "class Main { public static void main(String[] a) throws Exception {"
        ' java.io.File.createTempFile("log", null); System.out.print(7); } }'
    )
    assert list(compare(SAMPLE, tmp_path / "Main.java")["status"]) == ["optimal"]


@pytest.mark.slow
def test_a_new_interpreter_confines_its_first_program(tmp_path):
    (tmp_path / "mine.py").write_text("print(7)")
    assert (
        "1 of 1 passed"
        in in_subprocess("compare", SAMPLE, "--program", tmp_path / "mine.py").stdout
    )
