"""No command destroys a file, or leaves its output cut short without saying so."""

import errno
import os
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, ROOT, SAMPLE, cpmodel, on_a_small_disk, windows_lacks


@windows_lacks("a limit on the size of files")
def test_a_full_disk_keeps_the_previous_picture(tmp_path):
    picture = tmp_path / "a.svg"
    picture.write_text("the old one")
    arguments = ["solve", SAMPLE, "--engine", "backtracking", "--picture", picture]
    done = on_a_small_disk(500, *arguments)
    assert done.returncode == 2 and "a.svg: File too large" in done.stderr
    assert picture.read_text() == "the old one" and list(tmp_path.iterdir()) == [picture]


@windows_lacks("POSIX permissions")
@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_replaced_file_keeps_its_permissions_and_its_links(through_a_link, tmp_path):
    file, link = tmp_path / "board.txt", tmp_path / "link"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    cpmodel("export", SAMPLE, "--to", "boj", "--force", "--out", link if through_a_link else file)
    assert link.is_symlink() and file.read_text() == SAMPLE.read_text()
    assert file.stat().st_mode & 0o777 == 0o640


@windows_lacks("/dev/stdout")
@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_output_to_an_own_stream_is_added_to_its_log(stream, tmp_path):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as file:
        options = ["--to", "boj", "--out", f"/dev/{stream}"]
        subprocess.run([*COMMAND, "export", SAMPLE, *options], check=True, **{stream: file})
    assert log.read_text() == "earlier\n" + SAMPLE.read_text()


def export_to(file):
    assert cpmodel("export", SAMPLE, "--to", "boj", "--force", "--out", file).returncode == 0
    assert file.read_text() == SAMPLE.read_text()


def test_a_hard_link_stays_one(tmp_path):
    file, link = tmp_path / "board.txt", tmp_path / "link"
    file.write_text("old")
    link.hardlink_to(file)
    export_to(file)
    assert link.samefile(file)


def test_a_writable_file_in_a_read_only_folder_is_written(tmp_path, monkeypatch):
    def as_if_read_only(path, mode="r", *others, **options):  # A mode would not stop root.
        if "x" in mode:
            raise PermissionError(errno.EACCES, "Permission denied")
        return real_open(path, mode, *others, **options)

    (tmp_path / "board.txt").write_text("old")
    real_open = Path.open
    monkeypatch.setattr(Path, "open", as_if_read_only)
    export_to(tmp_path / "board.txt")


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a file away")
def test_a_replaced_file_keeps_its_owner(tmp_path):
    file = tmp_path / "board.txt"
    file.write_text("old")
    os.chown(file, 4321, 4321)
    export_to(file)
    assert (file.stat().st_uid, file.stat().st_gid) == (4321, 4321)


@pytest.mark.parametrize(
    ("arguments", "name", "is_replaced"),
    [
        (["export", SAMPLE, "--to", "grid", "--out"], "b.txt", False),
        (["export", SAMPLE, "--to", "lp", "--out"], "b.pbtxt", False),
        (["export", SAMPLE, "--to", "lp", "--out"], "b.LP", True),
        (["export", SAMPLE, "--to", "cpsat", "--out"], "b.pbtxt", True),
        (["report", ROOT / "tests/experiments/runs-2.csv", "--out"], "mine.cpp", False),
        (["report", ROOT / "tests/experiments/runs-2.csv", "--out"], "report.html", True),
        (["solve", SAMPLE, "--engine", "matching", "--picture"], "a.svg", True),
    ],
)
@pytest.mark.slow
def test_only_a_file_of_the_same_kind_is_replaced(
    arguments, name, is_replaced, tmp_path, without_plots
):
    file = tmp_path / name
    file.write_text("1\n1\n")
    done = cpmodel(*arguments, file)
    assert (done.returncode != 2) == is_replaced == (file.read_text() != "1\n1\n")
    assert is_replaced or f"{name}: it holds something else; give --force" in done.stderr
    assert cpmodel(*arguments, file, "--force").returncode != 2 and file.read_text() != "1\n1\n"


def test_an_empty_or_equal_board_is_replaced_but_not_the_start_of_one(tmp_path):
    arguments = ["generate", "--family", "full", "--size", "2", "--out", tmp_path]
    file, whole = tmp_path / "full-2.txt", "2\n1 1\n1 1\n"
    for before, code in (("", 0), (whole, 0), (whole[:6], 2)):
        file.write_bytes(before.encode())
        assert cpmodel(*arguments).returncode == code
        assert file.read_text() == (before if code else whole)
    assert cpmodel(*arguments, "--force").returncode == 0 and file.read_text() == whole


@windows_lacks("a limit on the size of files")
@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("size", [30, 300])
@pytest.mark.slow
def test_standard_output_on_a_full_disk_is_an_error(unbuffered, size, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", unbuffered)
    with (tmp_path / "board.txt").open("w") as file:
        done = on_a_small_disk(500, "generate", "--size", size, stdout=file)
    assert (done.returncode, done.stderr) == (2, "error: output: File too large\n")
