"""`generate --test-set`, against the mistakes that it is meant to catch."""

import subprocess
from collections import Counter
from itertools import product
from random import Random

import numpy as np
import pytest
from helpers import USABLE, cpmodel, squares_with

from cpmodel import read, solve


def test_the_set_breaks_each_known_mistake(tmp_path, build):
    assert cpmodel("generate", "--test-set", "--out", tmp_path / "set").returncode == 0
    cases = [
        (path, int(path.with_suffix(".out").read_text())) for path in tmp_path.glob("set/*.in")
    ]
    boards = {read(path): answer for path, answer in cases}
    assert 40 < len(boards) == len(cases) <= 60
    assert all(
        solve(board, "backtracking-diagonal").count == answer for board, answer in boards.items()
    )

    def passes(*flags):
        program = build(*flags)
        runs = (
            (subprocess.run(program, input=path.read_bytes(), capture_output=True), answer)
            for path, answer in cases
        )
        return all(int(done.stdout) == answer and not done.stderr for done, answer in runs)

    assert passes()
    for mistake in ("GREEDY", "STEP_BY_TWO", "ABSOLUTE_KEY", "HOLE_AS_WALL"):
        assert not passes(f"-D{mistake}"), mistake
    assert not passes("-DROW_PAST_THE_END", "-fsanitize=undefined")

    # Either 1×1 board, a colour with no usable square, and the unsplit search's worst boards.
    def colours(board):
        return board.shape[0], *sorted({(r + c) % 2 for r, c in np.argwhere(board.usable).tolist()})

    assert {(1,), (1, 0), (2, 0), (2, 1), (9, 0), (9, 1), (10, 0), (10, 1)} <= set(
        map(colours, boards)
    )
    assert {9, 10} <= {board.shape[0] for board in boards if board.usable.all()}

    # The least attacked square or the shortest line first, with many tie-breaks.
    shuffled = [Random(seed).sample(range(100), 100) for seed in range(10)]
    ties = [lambda r, c, a=a, b=b: a * r + b * c for a, b in product((-10, -1, 1, 10), repeat=2)]
    ties += [lambda r, c, order=order: order[10 * r + c] for order in shuffled]
    for tie, (rank, recounts) in product(
        ties, [(sum, True), (sum, False), (min, True), (sorted, True), (tuple, True)]
    ):
        assert any(greedy(board, rank, tie, recounts) != answer for board, answer in boards.items())


def greedy(board, rank, tie, recounts):
    left, count = squares_with(board.squares.tolist(), USABLE), 0
    while left:
        if recounts or not count:
            down, up = Counter(r - c for r, c in left), Counter(r + c for r, c in left)
        row, column = min(left, key=lambda at: (rank((down[at[0] - at[1]], up[sum(at)])), tie(*at)))
        left = [(r, c) for r, c in left if abs(r - row) != abs(c - column)]
        count += 1
    return count


@pytest.mark.parametrize("size", [1, 2])
def test_a_set_is_seeded_keeps_to_its_size_and_mixes_with_no_other(size, tmp_path):
    command = ["generate", "--test-set", "--size", size, "--out", tmp_path]
    assert cpmodel(*command).returncode == cpmodel(*command).returncode == 0
    assert max(read(path).shape[0] for path in tmp_path.glob("*.in")) == size
    (tmp_path / "77-mine.in").write_text("1\n1\n")
    assert "another test set" in cpmodel(*command).stderr
