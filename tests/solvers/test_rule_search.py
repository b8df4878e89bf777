"""Backtracking under rules. tests/cpsat/test_rules.py also holds it against brute force."""

from random import Random

import pytest
from helpers import FIXED, SAMPLE, cpmodel, empty, without_attacks

from cpmodel import Board, InputError, Rules, random_board, solve
from cpmodel.solvers.solving import interval


@pytest.mark.parametrize("seed", range(40))
def test_it_agrees_with_cpsat_on_boards_too_large_for_brute_force(seed):
    random, size = Random(seed), 7 + seed % 2
    grid = random_board(size, usable=0.7, walls=0.1, seed=seed).squares.tolist()
    grid[1][2] = random.choice([0, 1, FIXED])
    weights = [[random.choice([-3, 0.1, 0.2, 0.3, 1, 7]) for _ in range(size)] for _ in range(size)]
    rules = Rules(
        per_row=random.choice([None, 1, 2]),
        per_column=random.choice([None, 2]),
        symmetry=random.choice([None, "mirror", "half-turn", "quarter-turn"]),
        weights=random.choice([None, weights]),
    )
    outcomes = []
    for engine in ("cpsat", "backtracking"):
        try:
            result = solve(without_attacks(grid), engine, rules=rules)
            outcomes.append((result.status, interval(result)))
        except InputError as error:
            outcomes.append(str(error))
    assert outcomes[0] == outcomes[1]


def test_the_colours_are_searched_apart_where_the_rules_allow():
    board, rules = random_board(8), Rules(weights=[[r + 2 * c for c in range(8)] for r in range(8)])
    grid = board.squares.tolist()
    colours = [
        Board(
            [[x * ((r + c) % 2 == colour) for c, x in enumerate(row)] for r, row in enumerate(grid)]
        )
        for colour in (0, 1)
    ]
    apart = [solve(each, "backtracking", rules=rules).nodes - 1 for each in colours]
    assert solve(board, "backtracking", rules=rules).nodes == sum(apart)


def test_at_a_limit_it_gives_a_placement_and_a_true_bound_but_no_prices():
    result = solve(empty(30), "backtracking", rules=Rules(per_row=1, per_column=1), time_limit=1e-9)
    assert (result.status, result.bound, result.prices) == ("feasible", 30, None)
    assert result.count <= result.nodes == 1


def test_the_commands_check_and_compare_under_rules():
    done = cpmodel("solve", SAMPLE, "--per-row", 1, "--check", "backtracking")
    assert (done.returncode, done.stdout, done.stderr) == (0, "5\n", "")
    done = cpmodel("compare", SAMPLE, "--per-row", 1, "--engine", "backtracking")
    assert done.returncode == 0 and "1 of 1" in done.stdout
