"""Counting under rules, against brute force, enumeration and published counts."""

from collections import Counter
from math import comb

import pytest
from helpers import all_placements, cpmodel, empty, keeps, problems
from hypothesis import given, settings

from cpmodel import BishopModel, InputError, Rules, TooLargeError, count_placements, random_board
from cpmodel.solvers import rule_counting

QUEENS = Rules(per_row=1, per_column=1)
OPTIONS = ["--per-row", 1, "--per-column", 1]


@settings(max_examples=120)
@given(problems())
def test_counts_match_brute_force_under_every_mix_of_rules(problem):
    board, rules = problem
    rules = Rules(**rules.given | {"weights": None})
    sizes = Counter(len(at) for at in all_placements(board) if keeps(rules, board.shape, at))
    if not sizes:
        with pytest.raises(InputError, match="the fixed bishops make"):
            count_placements(board, rules=rules)
        return
    counts = [sizes[k] for k in range(max(sizes) + 1)]
    assert count_placements(board, rules=rules) == counts
    singly = [count_placements(board, bishops=k, rules=rules) for k in range(len(counts) + 2)]
    assert singly == [*counts, 0, 0]
    assert count_placements(board, bishops="max", rules=rules) == counts[-1]


@pytest.mark.parametrize(
    ("board", "rules"),
    [
        (random_board(7, walls=0.1), Rules(per_row=2, per_column=1)),
        (random_board(9, usable=0.9), Rules(symmetry="quarter-turn", per_row=3)),
        (random_board((4, 11), usable=0.9), Rules(symmetry="half-turn", per_column=1, per_row=2)),
    ],
)
@pytest.mark.slow
def test_the_maxima_are_as_many_as_are_listed(board, rules):
    listed = list(BishopModel(board, rules=rules).placements())
    assert count_placements(board, bishops="max", rules=rules) == len(listed)


def test_published_counts():
    oeis_a000170 = [1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200]
    queens = [count_placements(empty(n), bishops=n, rules=QUEENS) for n in range(1, 13)]
    assert queens == oeis_a000170
    by_size = [1, 64, 1288, 10320, 34568, 46736, 22708, 3192, 92]
    assert count_placements(empty(8), rules=QUEENS) == by_size
    assert count_placements(empty(8), bishops=12, rules=Rules(per_row=2, per_column=2)) == 80


def test_counts_past_64_bits():
    assert count_placements(empty(1, 200), rules=Rules(per_row=150)) == [
        comb(200, k) for k in range(151)
    ]
    loose = Rules(per_column=3)  # This rules nothing out, so the other method must agree.
    assert count_placements(empty(3, 60), rules=loose) == count_placements(empty(3, 60))


def test_states_past_64_bits():
    board = random_board(45, usable=0.1)
    usable = [
        (row, column) for row in range(45) for column in range(45) if board.usable[row, column]
    ]
    pairs = sum(
        0 not in (r - s, c - d, abs(r - s) - abs(c - d)) for r, c in usable for s, d in usable
    )
    assert count_placements(board, bishops=2, rules=QUEENS) == pairs // 2


def test_a_count_that_is_too_large_says_what_would_help(monkeypatch):
    monkeypatch.setattr(rule_counting, "RULE_COUNTING_STATES", 30_000)
    with pytest.raises(TooLargeError, match="asking for one number of bishops"):
        count_placements(empty(9), rules=QUEENS)
    assert count_placements(empty(9), bishops=9, rules=QUEENS) == 352
    with pytest.raises(TooLargeError, match="a smaller board"):
        count_placements(empty(30), bishops=30, rules=QUEENS)


def test_weights_are_refused_with_a_pointer_to_enumerate():
    with pytest.raises(InputError, match="enumerate"):
        count_placements(empty(1), rules=Rules(weights=[[1]]))
    done = cpmodel("count", "--weights", "w.txt", input=".")
    assert done.returncode == 2 and "enumerate" in done.stderr


def test_a_judges_file_is_answered_in_one_call():
    three, four = "3\n...\n...\n...\n", "4\n.*..\n....\n....\n....\n"
    options = [*OPTIONS, "--blocked", "hole"]
    for bishops, answers in (("rows", "0\n1\n"), ("max", "8\n1\n"), (1, "9\n15\n")):
        done = cpmodel("count", *options, "--bishops", bishops, input=three + four + "0\n")
        assert done.stdout == answers
    assert cpmodel("count", *options, "--bishops", 4, input=four + "0\n").stdout == "1\n"
    assert "needs --bishops" in cpmodel("count", *options, input=three + four).stderr
