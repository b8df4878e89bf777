"""The named rules, in Python."""

import json
import pickle
from fractions import Fraction

import numpy as np
import pytest
from helpers import all_placements, empty, is_legal, keeps, problems
from hypothesis import given

from cpmodel import BishopModel, Board, CheckError, InputError, Rules, random_board, solve, verify
from cpmodel.cpsat.building import board_model
from cpmodel.cpsat.search import whole_model

QUEENS = Rules(per_row=1, per_column=1)


@given(problems())
def test_any_rules_against_brute_force(case):
    board, rules = case
    totals = {
        placement: sum(
            Fraction(str(rules.weights[r][c])) if rules.weights else 1 for r, c in placement
        )
        for placement in all_placements(board)
        if keeps(rules, board.shape, placement)
    }
    if not totals:
        with pytest.raises(InputError, match=r"the fixed bishops make .* impossible"):
            solve(board, rules=rules)
        return
    best = max(totals.values())
    for engine in ("backtracking", "cpsat", "cpsat-textbook"):
        result = solve(board, engine, rules=rules)
        assert (result.status, result.rules, totals[result.placement]) == ("optimal", rules, best)
        assert result.objective == (float(best) if rules.weights else None)
    assert verify(board, result)
    assert sorted(BishopModel(board, rules=rules).placements()) == sorted(
        p for p in totals if totals[p] == best
    )

    for engine in ("backtracking", "cpsat"):
        cut = solve(board, engine, rules=rules, time_limit=1e-9)
        assert totals[cut.placement] <= best and cut.bound >= max(map(len, totals))
        assert not rules.weights or cut.objective_bound >= float(best)
        assert bool(verify(board, cut)) == (totals[cut.placement] == best)


def test_published_answers():
    assert [solve(empty(n), rules=QUEENS).count for n in range(1, 10)] == [
        1,
        1,
        2,
        4,
        5,
        6,
        7,
        8,
        9,
    ]
    assert len(list(BishopModel(empty(8), rules=QUEENS).placements())) == 92
    assert [
        solve(empty(8), rules=Rules(symmetry=name)).count for name in ("mirror", "half-turn")
    ] == [14, 12]


@pytest.mark.parametrize("threads", [1, 2])
def test_blocked_queens_however_many_rows_stay_empty(threads):
    empty_rows = set()
    for seed, share in enumerate([0.1, 0.15, 0.2, 0.25, 0.3, 0.4] * 3):
        board = random_board(12, usable=share, seed=seed)
        result = solve(board, rules=QUEENS, threads=threads)
        assert result.status == "optimal"
        assert result.count == solve(board, "cpsat-textbook", rules=QUEENS).count
        empty_rows.add(12 - result.count)
    assert empty_rows >= {0, 1, 2, 3, 5}


def test_blocked_queens_asks_for_full_rows_and_runs_no_portfolio(solvers):
    assert solve(random_board(28, usable=0.24, seed=1), rules=QUEENS, threads=1).count == 28
    assert "linearization_level: 0" in solvers[0][0]


@pytest.mark.parametrize("limit", [1e-9, 0.2])
def test_hard_queens_at_a_time_limit(limit):
    board = random_board(48, usable=0.15, seed=1)  # 48 fit.
    result = solve(board, rules=QUEENS, time_limit=limit)
    assert is_legal(board, result.placement) and keeps(QUEENS, board.shape, result.placement)
    assert 30 < result.count <= result.bound == 48


def test_a_model_that_the_quick_attempts_leave_open_gets_the_whole_portfolio(solvers, monkeypatch):
    monkeypatch.setattr(whole_model, "try_the_root_lp", lambda *_: None)
    assert solve(empty(8), rules=Rules(per_row=2, symmetry="half-turn")).status == "optimal"
    assert int(solvers[-1][0].split("num_workers: ")[1].split()[0]) >= 8


@pytest.mark.parametrize(
    ("grid", "rules", "message"),
    [
        ("BWB", Rules(per_row=1), "at most 1 a row impossible: .*row 0 holds 2"),
        ("B\n.", Rules(per_row=1, per_column=0), "at most 0 a column impossible"),
        ("B.H", Rules(symmetry="mirror"), r"mirror symmetry impossible: .*\(0, 2\) is a hole"),
        ("B.\n..", Rules(symmetry="half-turn"), r"half-turn .*\(0, 0\) and \(1, 1\) attack"),
        (
            "B..",
            Rules(symmetry="mirror", per_row=1),
            "a row impossible: where they and their images",
        ),
        ("...", Rules(symmetry="quarter-turn"), "needs a square board, not 1×3"),
        ("...", Rules(weights=[[1], [2], [3]]), "the weights are 3×1, but the board is 1×3"),
        (".", Rules(weights=[[np.nan]]), r"the weight of \(0, 0\) is NaN"),
        ("...", Rules(weights=[[10**18] * 3]), "scale them down"),
    ],
)
def test_impossible_rules_say_which_and_why(grid, rules, message):
    with pytest.raises(InputError, match=message):
        solve(Board.parse(grid), rules=rules)


@pytest.mark.parametrize(
    "given",
    [
        {"per_row": -1},
        {"per_column": 1.5},
        {"symmetry": "left"},
        {"weights": [1, 2]},
        {"weights": [[1, 2], [3]]},
        {"weights": [["1"]]},
        {"weights": [[np.inf]]},
    ],
)
def test_bad_rules_are_refused(given):
    with pytest.raises(InputError):
        Rules(**given)


def test_rules_are_one_immutable_value():
    table = np.array([[1.0, 2.5]])
    rules = Rules(per_row=np.int64(1), weights=table)
    table[0, 0] = 9
    assert {rules, pickle.loads(pickle.dumps(rules))} == {Rules(per_row=1, weights=[[1, 2.5]])}
    assert repr(rules) == "Rules(per_row=1, weights=<1×2>)" and not Rules()
    with pytest.raises(AttributeError):
        rules.per_row = 2


@pytest.mark.parametrize(
    "rules",
    [
        Rules(per_row=1),
        Rules(per_column=1),
        Rules(symmetry="half-turn"),
        Rules(weights=np.full((4, 4), 3)),
    ],
)
def test_the_checker_catches_a_model_that_leaves_a_rule_out(rules, monkeypatch):
    monkeypatch.setattr(board_model, "add_rules", lambda *_: None)
    with pytest.raises(CheckError):
        solve(empty(4), rules=rules)


def test_an_engine_without_rules_says_which_has_them():
    with pytest.raises(
        InputError, match="no rules other than weights; cpsat and cpsat-textbook do"
    ):
        solve(empty(2), "matching", rules=QUEENS)
    assert solve(empty(2), "matching", rules=Rules()).count == 2


def test_json_records_the_rules_and_the_objective():
    rules = Rules(per_row=2, weights=[[0.1, 0.2, -1]])
    record = json.loads(solve(empty(1, 3), rules=rules).to_json())
    assert Rules(**record["rules"]) == rules
    assert [record[name] for name in ("objective", "objective_bound", "format_version")] == [
        0.3,
        0.3,
        2,
    ]
