import numpy as np
import pytest
from helpers import boards, brute_counts, cpmodel, empty
from hypothesis import given

from cpmodel import (
    BishopModel,
    Board,
    InputError,
    TooLargeError,
    count_placements,
    random_board,
    solve,
)


@given(boards(most=(5, 5)))
def test_counts_match_brute_force(board):
    counts = brute_counts(board)
    assert count_placements(board) == counts
    assert [count_placements(board, bishops=k) for k in range(len(counts) + 2)] == [*counts, 0, 0]
    assert count_placements(board, bishops="max") == counts[-1]


def test_published_counts_on_empty_boards():
    counts = {n: count_placements(empty(n)) for n in (*range(1, 9), 16, 30, 100)}
    oeis_a002465 = [1, 4, 26, 260, 3368, 53744, 1022320, 22522960]
    assert [counts[n][n] for n in range(1, 9)] == oeis_a002465
    oeis_a201862 = [2, 9, 70, 729, 9918, 167281, 3423362, 82609921, 827911558468860287041]
    assert [sum(counts[n]) for n in (*range(1, 9), 16)] == oeis_a201862
    assert counts[4] == [1, 16, 92, 232, 260, 112, 16]  # OEIS A378590
    assert counts[5] == [1, 25, 240, 1124, 2728, 3368, 1960, 440, 32]
    assert counts[8][6] == 5599888  # The sample of UVa 861.
    assert counts[30][9] == 198564604657832714496
    assert (len(counts[100]) - 1, counts[100][-1]) == (198, 2**100)


def test_counts_past_64_bits_on_a_board_with_holes():
    """A placement either leaves a square empty, or has a bishop there."""
    squares = empty(16).squares.copy()
    squares[5, 8] = 0
    without = sum(count_placements(Board(squares)))
    squares[5, 8] = 3
    assert without > 2**64
    assert without + sum(count_placements(Board(squares))) == 827911558468860287041


@pytest.mark.parametrize(
    "board", [random_board(8, seed=1), random_board(6, walls=0.2), empty(3, 8)]
)
def test_the_last_count_is_the_number_of_optimal_placements(board):
    counts = count_placements(board)
    assert len(counts) - 1 == solve(board).count
    assert counts[-1] == len(list(BishopModel(board).placements()))


@pytest.mark.parametrize("board", [random_board(40), random_board(400, usable=0.9), empty(1, 5000)])
def test_a_board_past_the_limit_is_refused(board):
    with pytest.raises(TooLargeError, match="past the limit for exact counting"):
        count_placements(board)


def test_one_count_takes_boards_that_the_whole_list_does_not():
    assert count_placements(random_board(30, usable=0.5, seed=0), bishops="max") == 2_696_161_104
    long = empty(2, 5000)  # Each colour is a path of 5,000 squares.
    assert count_placements(long, bishops=2) == 10_000 * 9_999 // 2 - 2 * 4_999
    assert count_placements(empty(1, 5000), bishops=3) == 5000 * 4999 * 4998 // 6
    assert (
        count_placements(empty(2, 2500), bishops=3)
        == 2 * 2498 * 2497 * 2496 // 6 + 2500 * 2499 * 2498
    )
    assert count_placements(random_board(60), bishops=1) == random_board(60).usable.sum()
    assert count_placements(long, bishops="max") == 2_501**2
    assert count_placements(empty(500), bishops=2) == 31_166_791_500  # The largest of CSES 2176.
    assert count_placements(empty(500), bishops="max") == 2**500


@pytest.mark.parametrize(
    "board", [random_board(12, usable=0.6, seed=2), random_board((5, 40), walls=0.1)]
)
def test_one_count_agrees_with_the_list_on_larger_boards(board):
    counts = count_placements(board)
    assert [count_placements(board, bishops=k) for k in (1, 4, 13, "max")] == [
        counts[k] for k in (1, 4, 13, -1)
    ]


@pytest.mark.parametrize("bishops", [-1, 1.5, "most"])
def test_a_bad_number_of_bishops_is_refused(bishops):
    with pytest.raises(InputError, match="max"):
        count_placements(empty(2), bishops=bishops)


def test_the_command():
    assert cpmodel("count", input="..\n..\n").stdout == "0\t1\n1\t4\n2\t4\n"
    for bishops, ways in (("max", 256), (8, 22522960), (15, 0)):
        assert (
            cpmodel("count", "--bishops", bishops, input=empty(8).to_text()).stdout == f"{ways}\n"
        )
    assert cpmodel("count", "--bishops", -1, input=".").returncode == 2


def test_up_to_two_bishops_are_counted_on_any_board():
    n = 1100  # Two bishops on an empty board: OEIS A172123.
    assert count_placements(Board(np.ones((n, n), bool)), bishops=2) == (
        n * (n - 1) * (3 * n * n - n + 2) // 6
    )
