"""What `compare` shows while it runs, and when it is stopped."""

import os
import re
import signal

import pytest
from helpers import cpmodel, empty, save, start, windows_lacks


@windows_lacks("pseudo-terminals")
@pytest.mark.slow
def test_a_terminal_gets_each_row_and_ctrl_c_gets_the_summary(tmp_path):
    for size in (2, 9):
        save(empty(size), tmp_path / f"{size}.txt")
    options = ["--engine", "matching", "--engine", "backtracking-unsplit", "--time-limit", 600]
    screen, terminal = os.openpty()
    with start("compare", ".", *options, cwd=tmp_path, stderr=terminal) as process:
        shown = b""
        while not re.search(rb"2\.txt +2 .*s\r", shown):
            shown += os.read(screen, 4096)
        process.send_signal(signal.SIGINT)
        output = process.stdout.read()
        while b"--out FILE" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert process.returncode == 130 and re.search(r"backtracking-unsplit +1 of 1 ", output)


@pytest.mark.slow
def test_a_timeout_shows_its_gap_and_the_terms_are_explained(tmp_path):
    board = save(empty(14), tmp_path / "14.txt")  # The search would take years.
    options = ["--engine", "matching", "--engine", "backtracking-unsplit", "--time-limit", 1]
    output = cpmodel("compare", board, *options).stdout
    reached, bound, gap = re.search(r"unsplit +(\d+) +(\d+) +([\d.]+)%", output).groups()
    assert float(gap) == float(f"{100 * (1 - int(reached) / int(bound)):.3g}")
    assert "PAR-2 is" in output and "The middle half" in output
    assert output.splitlines()[-1].endswith("timed out.")
