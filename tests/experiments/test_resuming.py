"""The run file survives whatever stops the command."""

import errno
import os
import re
import shutil
import signal
from pathlib import Path

import pandas as pd
import portalocker
import psutil
import pytest
from helpers import (
    SAMPLE,
    cpmodel,
    empty,
    eventually,
    on_a_small_disk,
    save,
    script,
    start,
    windows_lacks,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmodel import InputError, Rules, assess, compare, family_board, read_runs

VERSION_1 = Path(__file__).with_name("runs-1.csv")  # As release 0.1.0 wrote it.


def lines(path):
    """The header, and a line for each run."""
    written = path.read_bytes().splitlines() if path.exists() else []
    return [line for line in written if b",pending," not in line]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "runs.csv"


@pytest.fixture
def command(tmp_path, out):
    board = save(family_board("bottleneck", 40), tmp_path / "hard.txt")
    return [
        "compare",
        board,
        "--engine",
        "backtracking",
        "--time-limit",
        0.02,
        "--repeat",
        12,
        "--out",
        out,
    ]


@windows_lacks("POSIX signals")
@pytest.mark.parametrize(("stop", "code"), [("SIGINT", 130), ("SIGKILL", -9)])
@pytest.mark.slow
def test_no_run_is_lost_or_repeated_after_a_signal(stop, code, command, out, survivors):
    with start(*command, "--repeat", 200) as process:
        eventually(lambda: len(lines(out)) > 2)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.communicate(timeout=60)[1]
    before, total = lines(out), len(lines(out)) + 2
    assert process.returncode == code and not survivors()
    assert cpmodel(*command, "--repeat", total).returncode == 0
    assert lines(out)[: len(before)] == before
    assert list(read_runs(out)["repeat"]) == list(range(1, total + 1))


@windows_lacks("a limit on the size of files")
@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_the_command_resumes(command, out):
    done = on_a_small_disk(5000, *command)
    assert done.returncode == 2 and "runs.csv: File too large" in done.stderr
    assert cpmodel(*command).returncode == 0
    assert list(read_runs(out)["repeat"]) == list(range(1, 13))


@pytest.mark.slow
def test_a_second_command_cannot_write_to_the_same_file(command, out, survivors):
    with start(*command, "--time-limit", 600) as first:
        eventually(lambda: lines(out))
        second = cpmodel(*command)
        first.kill()
    assert second.returncode == 2 and "another `cpmodel compare` is writing" in second.stderr
    assert len(lines(out)) == 1 and not survivors()


@pytest.mark.slow
def test_a_line_torn_at_any_byte_is_dropped_or_kept_whole(out):
    first = {"하나": empty(2)}
    compare(first | {'둘, "two"': empty(3)}, "backtracking", out=out)
    whole = out.read_bytes()
    kept = whole[: whole.rindex(b"\n", 0, -1) + 1]
    for end in [*range(len(kept), len(whole) - 1, 3), len(whole) - 2, len(whole) - 1]:
        out.write_bytes(whole[:end])
        compare(first, "backtracking", out=out)
        is_whole = end == len(whole) - 1
        assert set(lines(out)) == set((whole if is_whole else kept).splitlines())
        assert len(read_runs(out)) == 1 + is_whole
    out.write_bytes(whole[:20])
    assert len(compare(first, "backtracking", out=out)) == len(read_runs(out)) == 1


@pytest.mark.parametrize("content", [b"my notes", b"instance,engine\na,b\n", b"\n", b"\0\1\2"])
def test_a_file_that_is_not_ours_is_left_alone(content, out):
    out.write_bytes(content)
    with pytest.raises(InputError, match="left alone"):
        compare(empty(2), out=out)
    assert out.read_bytes() == content


@windows_lacks("POSIX signals")
@pytest.mark.slow
def test_ctrl_c_while_a_worker_starts_is_quiet(command, survivors):
    with start(*command, "--time-limit", 600, start_new_session=True) as process:
        eventually(lambda: len(psutil.Process(process.pid).children()) > 1)
        os.killpg(process.pid, signal.SIGINT)
        assert (process.communicate(timeout=30), process.returncode) == (("", ""), 130)
    assert not survivors()


def test_only_a_lock_that_is_held_is_blamed_on_another_compare(out, monkeypatch):
    def no_locks(*_):
        raise portalocker.LockException from OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(portalocker, "lock", no_locks)
    with pytest.raises(InputError, match=r"runs\.csv: it cannot be locked \(No locks available\)"):
        compare(empty(2), out=out)


def test_an_editor_that_saves_the_file_meanwhile_loses_no_run(out):
    def save_as_an_editor_would(done, total):
        if done == 1:
            Path(f"{out}~").write_bytes(b"".join(out.read_bytes().splitlines(True)[:2]))
            Path(f"{out}~").replace(out)
            with pytest.raises(InputError, match="another `cpmodel compare`"):
                compare(empty(2), out=out)
        if done == 2:
            assert len(lines(out)) == 1 + 2

    runs = compare(
        empty(1), [script("print(1)")], repeat=4, out=out, progress=save_as_an_editor_would
    )
    assert read_runs(out).equals(runs) and list(out.parent.iterdir()) == [out]


@windows_lacks("a limit on the size of files")
@pytest.mark.slow
def test_a_failure_on_our_own_full_disk_is_not_stored(out, tmp_path):
    (tmp_path / "mine.py").write_text("open('notes', 'w').write('x' * 10**6); print(7)")
    command = ["compare", SAMPLE, "--program", tmp_path / "mine.py", "--out", out]
    done = on_a_small_disk(10**5, *command)
    assert done.returncode == 2 and "File too large" in done.stderr
    assert list(read_runs(out)["status"]) == ["pending"]
    assert "1 of 1 passed" in cpmodel(*command).stdout


MEASURED = ["instance", "engine", "status", "count", "seconds", "nodes", "board_hash", "versions"]


def measured(*files):
    runs = pd.concat(read_runs(file) for file in files if file.exists())
    return sorted(
        runs.dropna(subset="seconds")[MEASURED].astype(str).fillna("").to_numpy().tolist()
    )


@pytest.mark.usefixtures("without_plots")
@pytest.mark.parametrize(("version", "runs"), [(1, 9), (2, 8), (3, 4), (4, 9)])
@pytest.mark.slow
def test_a_file_of_an_earlier_format_reports_and_resumes_with_no_run_lost(version, runs, out):
    shutil.copy(VERSION_1.with_stem(f"runs-{version}"), out)
    before, findings = measured(out), assess(out)
    assert len(before) == runs
    assert cpmodel("report", out, cwd=out.parent).returncode in (0, 1)
    for frame in (read_runs(out), pd.read_csv(out)):
        assert repr([vars(each) for each in assess(frame)]) == repr(list(map(vars, findings)))

    compare({"new": empty(1)}, {"one": script("print(1)")}, out=out)
    after = measured(out, out.with_name("runs.replaced.csv"))
    assert [row for row in after if row[1] != "one"] == before
    assert set(pd.read_csv(out)["format_version"]) == {5}


@pytest.mark.slow
def test_an_earlier_grading_goes_on(out, monkeypatch):
    shutil.copy(VERSION_1.with_stem("runs-4"), out)  # Bo has since been regraded on one board.
    [findings] = assess(out)
    assert [(grade.name, grade.passed) for grade in findings.grades] == [
        ("class/ada.py", 2),
        ("class/bo.py", 1),
        ("class/cy.py", 1),
    ]
    assert findings.grades[1].fault.startswith("incomplete") and len(findings.not_graded) == 1
    assert findings.grades[2].counterexample.stdin == "3\n1 1 1\n1 1 1\n1 1 1"
    assert "the .ans file is wrong: it says 5" in findings.disagreements[0]

    monkeypatch.chdir(out.parent)
    cpmodel("generate", "--family", "full", "--size", "2-3", "--out", "boards")
    Path("class").mkdir()
    Path("class/bo.py").write_text("print(2 * int(input()) - 2)")
    done = cpmodel("compare", "boards", "--program", "class", "--out", out)
    assert (
        done.returncode == 0 and "1 of 1 passed" in done.stdout and "not graded" not in done.stderr
    )
    assert (len(read_runs(out)), len(measured(Path("runs.replaced.csv")))) == (4, 7)


def test_an_earlier_file_gives_no_folder_away(out):
    text = VERSION_1.with_stem("runs-4").read_text("utf-8")
    text = text.replace("boards/", "/home/Jane Doe/boards/")
    out.write_text(text.replace("class/", "C:\\Users\\Jane\\"), "utf-8")
    assert "Jane" not in read_runs(out).to_csv()


def test_an_upgrade_that_fails_leaves_the_old_file_as_it_was(out, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.copy(VERSION_1, out)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        compare(empty(2), out=out)
    assert out.read_bytes() == VERSION_1.read_bytes() and not list(out.parent.glob(".*"))


texts = st.text(max_size=8) | st.sampled_from(
    ["", " ", "'", "=1", "a,b", '"', "instance", "1e5", "a\n"]
)


@settings(max_examples=6)
@given(
    st.lists(texts, min_size=12, max_size=12),
    st.sampled_from([1e30, 1e308, 1e-9, 7]) | st.floats(1e-3, 1e300),
    st.sampled_from([None, 2**63 - 1, 10**4]),
    st.sampled_from([None, Rules(weights=[[-0.1, 10**17 + 1]])]),
)
@pytest.mark.slow
def test_whatever_we_write_we_read_back(tmp_path_factory, names, time_limit, memory_limit, rules):
    def raises(board):
        raise ValueError(names[0] + names[1])

    out = tmp_path_factory.mktemp("runs") / "runs.csv"
    engines = {
        "": raises,
        f"{names[2]}.": lambda board: -1e25,
        f"{names[3]}! ": lambda board: [(0, 1)],
    }
    options = {"time_limit": time_limit, "memory_limit": memory_limit, "rules": rules, "out": out}
    with pytest.warns(RuntimeWarning):
        runs = compare(dict.fromkeys(names, empty(1, 2)), engines, **options)
        assert compare(dict.fromkeys(names, empty(1, 2)), engines, **options).equals(runs)
    assert read_runs(out).equals(runs)


def test_an_earlier_file_knows_the_boards_of_one_file(out, monkeypatch):
    text = VERSION_1.with_stem("runs-4").read_text("utf-8")
    out.write_text(re.sub(r"boards/full-(.)\.txt", r"all.txt#\1", text), "utf-8")
    monkeypatch.chdir(out.parent)
    Path("all.txt").write_text("1\n1\n")
    compare("all.txt", [script("print(1)")], out=out)
    assert set(read_runs(out)["instance"]) == {"all.txt"}
