"""The run file survives whatever stops the command."""

import errno
import os
import shutil
import signal
from pathlib import Path

import portalocker
import psutil
import pytest
from helpers import cpmodel, empty, eventually, on_a_small_disk, save, start, windows_lacks
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmodel import InputError, Rules, assess, compare, family_board, read_runs, summarise

VERSION_1 = Path(__file__).with_name("runs-1.csv")  # As release 0.1.0 wrote it.


def lines(path):
    """The header, and a line for each run."""
    written = path.read_bytes().splitlines() if path.exists() else []
    return [line for line in written if b",asked," not in line]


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
    with start(*command, "--repeat", 10_000) as process:
        eventually(lambda: len(lines(out)) > 2)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.communicate(timeout=60)[1]
    before, total = out.read_bytes(), len(lines(out)) + 2
    assert process.returncode == code and not survivors()
    assert cpmodel(*command, "--repeat", total).returncode == 0
    assert out.read_bytes().startswith(before)
    assert list(read_runs(out)["repeat"]) == list(range(1, total + 1))


@windows_lacks("a limit on the size of files")
@pytest.mark.slow
def test_a_full_disk_is_a_clear_error_and_the_command_resumes(command, out):
    done = on_a_small_disk(1000, *command)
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
        assert out.read_bytes().startswith(whole if is_whole else kept)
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


@pytest.mark.usefixtures("without_plots")
def test_a_version_1_file_reports_and_resumes_with_no_row_lost(out, tmp_path):
    shutil.copy(VERSION_1, out)
    before = read_runs(out)
    assert len(before) == 9 and cpmodel("report", out, "--out", tmp_path / "r.html").returncode == 0
    boards = {"two": empty(2), "é, three": empty(3), "new": empty(4)}
    runs = compare(boards, ["backtracking", "matching"], out=out)
    assert runs["call"].tolist() == [1] * 6  # The stored runs are of another version's engines.
    after = read_runs(out)
    assert len(after) == 15 and set(after["format_version"]) == {4}
    assert after[:9].assign(format_version=before["format_version"]).equals(before)
    assert summarise(assess(out)[0].runs).loc["matching", "runs"] == 3


def test_a_version_2_file_resumes_with_no_row_lost(out):
    shutil.copy(VERSION_1.with_stem("runs-2"), out)  # As release 0.3.0 wrote it.
    before = read_runs(out)
    assert len(before) == 8 and before["conflicts"].isna().all()
    runs = compare({"two": empty(2), "new": empty(4)}, "cpsat", rules=Rules(per_row=1), out=out)
    assert list(runs["status"]) == ["optimal"] * 2
    after = read_runs(out)
    assert after[:8].assign(format_version=before["format_version"]).equals(before)
    assert list(after["deterministic_time"].notna()) == [False] * 8 + [True] * 2


def test_an_upgrade_that_fails_leaves_the_old_file_as_it_was(out, monkeypatch):
    def full_disk(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.copy(VERSION_1, out)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        compare(empty(2), out=out)
    assert out.read_bytes() == VERSION_1.read_bytes() and list(out.parent.iterdir()) == [out]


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


def test_a_version_3_file_reports_and_resumes_with_no_row_lost(out, tmp_path, monkeypatch):
    shutil.copy(VERSION_1.with_stem("runs-3"), out)  # As release 0.4.0 wrote it.
    before, [findings] = read_runs(out), assess(out)
    assert [(grade.name, grade.passed, grade.boards) for grade in findings.grades] == [
        ("mine.py", 1, 2)
    ]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text("print(2)")
    compare(empty(2), tmp_path / "mine.py", out=out)
    after = read_runs(out)
    assert after[:4].assign(format_version=before["format_version"]).equals(before)
    assert [(grade.name, grade.fault) for grade in assess(out)[0].grades] == [("mine.py", "")]
