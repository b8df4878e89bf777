"""A file that cannot be written whole leaves the one before it as it was."""

import pytest
from helpers import SAMPLE, cpmodel, in_subprocess, posix_only

pytestmark = posix_only


def test_a_full_disk_keeps_the_previous_picture(tmp_path):
    import resource

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500))

    picture = tmp_path / "a.svg"
    picture.write_text("the old one")
    arguments = ["solve", SAMPLE, "--engine", "backtracking", "--picture", picture]
    done = in_subprocess(*arguments, preexec_fn=small_disk)
    assert done.returncode == 2 and "a.svg: File too large" in done.stderr
    assert picture.read_text() == "the old one" and list(tmp_path.iterdir()) == [picture]


@pytest.mark.parametrize("through_a_link", [False, True])
def test_a_replaced_file_keeps_its_permissions_and_its_links(through_a_link, tmp_path):
    file, link = tmp_path / "board.txt", tmp_path / "link"
    file.write_text("old")
    file.chmod(0o640)
    link.symlink_to(file)
    cpmodel("export", SAMPLE, "--to", "boj", "--out", link if through_a_link else file)
    assert link.is_symlink() and file.read_text() == SAMPLE.read_text()
    assert file.stat().st_mode & 0o777 == 0o640
