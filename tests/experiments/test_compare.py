"""Runs, their limits and their checks."""

import os
import sys
from functools import partial

import pytest
from helpers import SAMPLE, cpmodel, empty, python, save

from cpmodel import (
    BishopModel,
    Board,
    InputError,
    Rules,
    assess,
    compare,
    family_board,
    read,
    read_runs,
    solve,
    summarise,
)


def test_a_row_for_each_run(tmp_path):
    runs = compare([SAMPLE, empty(6)], repeat=2, jobs=2, out=tmp_path / "runs.csv")
    assert list(runs["engine"]) == ["cpsat", "backtracking"] * 4
    assert list(runs["repeat"]) == [1] * 4 + [2] * 4 and set(runs["status"]) == {"optimal"}
    sample = runs.iloc[1]
    assert list(sample[["instance", "count", "bound", "rows", "usable"]]) == [
        "sample.txt",
        7,
        7,
        5,
        13,
    ]
    assert sample["nodes"] == solve(read(SAMPLE), "backtracking").nodes
    assert "ortools 9" in sample["versions"] and sample["host"]
    assert runs["cpu_seconds"].notna().all()
    assert sample["cpu_seconds"] > 0 or os.name == "nt"  # Windows counts in steps of 16 ms.
    stored = read_runs(tmp_path / "runs.csv").sort_values(
        ["repeat", "rows", "engine"], ascending=[1, 1, 0]
    )
    assert stored.reset_index(drop=True).equals(runs)


def test_a_timeout_keeps_what_the_engine_had():
    [run] = compare(family_board("bottleneck", 32), "backtracking", time_limit=0.01).itertuples()
    assert run.status == "timeout" and run.count <= 34 < run.bound


@pytest.mark.slow
def test_a_users_function_is_checked_whatever_it_returns():
    engines = {
        "count": lambda board: 4,
        "placement": lambda board: solve(board, "matching").placement,
        "result": lambda board, time_limit: solve(board, "backtracking", time_limit=time_limit),
        "too few": lambda board: 3,
        "attacking": lambda board: [(0, 0), (0, 1), (0, 2), (1, 1)],
        "nothing": lambda board: None,
        "huge": lambda board: 10**400,
    }
    with pytest.warns(
        RuntimeWarning, match="too few is wrong: it answered 3, and the maximum is 4"
    ):
        runs = compare(empty(3), engines)
    assert list(runs["status"]) == ["optimal"] * 3 + ["wrong", "wrong", "error", "wrong"]
    assert "attack each other" in runs["disagreement"][4]


@pytest.mark.slow
def test_a_function_may_report_its_work_and_an_early_stop_in_a_dict():
    answers = {
        "proven": {"placement": [(0, 0), (0, 1), (0, 2), (2, 1)], "nodes": 31},
        "solver": {"count": 4, "bound": 4.0, "statistics": {"conflicts": 5}},
        "stopped": {"count": 3, "status": "feasible"},
        "gap": {"placement": [(0, 0)], "bound": 5},
        "squares": dict.fromkeys([(0, 0), (0, 1), (0, 2), (2, 1)]),
        "booleans": {(0, 0): 1, (0, 1): 1.0, (0, 2): True, (2, 1): 1, (1, 1): 0, (2, 2): 1e-9},
        "too few": {"count": 3},
        "past its bound": {"count": 4, "bound": 3},
        "misspelt": {"count": 4, "node": 1},
        "no answer": {"nodes": 1},
        "false bound": {"count": 2, "bound": 3},
        "too many": {"count": 5, "bound": 6},
        "gave up": {"status": "timeout", "nodes": 5},
    }
    with pytest.warns(RuntimeWarning, match="false bound is wrong: its bound is 3"):
        runs = compare(empty(3), {name: lambda _, a=answers[name]: a for name in answers})
    expected = "optimal optimal timeout timeout optimal optimal "
    expected += "wrong wrong error error wrong wrong timeout"
    assert list(runs["status"]) == expected.split()
    assert (runs["nodes"][0], runs["conflicts"][1], runs["bound"][3]) == (31, 5, 5)
    assert "unknown key 'node'" in runs["note"][8]


def test_a_board_past_an_engines_limit_is_a_row():
    runs = compare(family_board("full", 400), ["backtracking", "matching"])
    assert list(runs["status"]) == ["refused", "optimal"]


@pytest.mark.parametrize(
    "options",
    [
        {"engines": ["x"]},
        {"engines": ["cpsat"] * 2},
        {"engines": []},
        {"boards": []},
        {"time_limit": None},
        {"repeat": 0},
        {"memory_limit": 10**30},
        {"engines": ["cpsat:num_workers=many"]},
        {"engines": ["backtracking-unsplit"], "rules": Rules(per_row=1)},
        {"rules": Rules(weights=[[1]])},
        {"engines": {"mine": []}},
        {"engines": {"mine": ["./no-such-program"]}},
    ],
)
def test_bad_arguments_are_refused_before_any_run(options, tmp_path):
    with pytest.raises(InputError):
        compare(**{"boards": empty(2), "out": tmp_path / "runs.csv"} | options)
    assert not list(tmp_path.iterdir())


def test_the_command_prints_a_table_and_is_loud_about_a_wrong_ans_file(tmp_path, survivors):
    save(empty(4), tmp_path / "four.txt")
    (tmp_path / "four.ans").write_text("6\n")
    done = cpmodel("compare", ".", "--out", "runs.csv", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.split()[:6] == [
        "instance",
        "bishops",
        "cpsat",
        "backtracking",
        "four.txt",
        "6",
    ]
    (tmp_path / "four.ans").write_text("7\n")
    done = cpmodel("compare", ".", "--engine", "matching", cwd=tmp_path)
    assert done.returncode == 1 and "the .ans file is wrong: it says 7" in done.stderr
    assert not survivors()


@pytest.mark.parametrize(
    ("module", "call"),
    [
        ("distributed", "compare(b, scheduler='x')"),
        ("matplotlib", "plot_cactus(None)"),
    ],
)
@pytest.mark.slow
def test_a_missing_extra_gets_its_install_line(module, call):
    done = python(
        f"import sys; sys.modules['{module}'] = None\n"
        f"from cpmodel import *; b = Board([[1]]); {call}"
    )
    assert f"{sys.executable} -m pip install {module}" in done.stderr


@pytest.mark.slow
def test_under_rules_every_answer_is_held_to_their_optimum():
    engines = {
        "tuned": "cpsat",
        "set": "cpsat-textbook:num_workers=1,linearization_level=0",
        "result": lambda board, rules: solve(board, rules=rules),
        "total": lambda board: 0.1 + 0.2 + 0.4,
        "short": lambda board: [(0, 0)],
        "careless": lambda board: [(1, 0), (1, 1)],
    }
    rules = Rules(per_row=1, weights=[[0.1, 0.3], [0.3, 0.4]])
    with pytest.warns(
        RuntimeWarning, match="short is wrong: it answered 0.1, and the maximum is 0.7"
    ):
        runs = compare([empty(2), Board.parse("BB\n..")], engines, rules=rules)
    assert list(runs["status"][:8]) == ["optimal"] * 4 + ["wrong"] * 2 + ["refused"] * 2
    assert list(runs["objective"][:4]) == list(runs["objective_bound"][:4]) == [0.7] * 4
    assert "row 1 holds 2" in runs["note"][5] and runs["rules"][0].startswith("per_row=1 weights=")


@pytest.mark.usefixtures("without_plots")
@pytest.mark.slow
def test_models_of_the_users_own_may_differ_and_none_is_wrong(tmp_path):
    def capped(board, most):
        m = BishopModel(board)
        m.model.add(sum(m.has_bishop.values()) <= most)
        return m.solve()

    def weighted(board):
        m = BishopModel(board)
        m.model.minimize(-(2**60) * m.has_bishop[0, 0] - 1)
        return m.solve()

    def queens(board):
        return solve(board, rules=Rules(per_row=1, per_column=1))

    engines = ["matching", partial(capped, most=3), partial(capped, most=-1), weighted, queens]
    runs = compare(empty(3), engines, out=tmp_path / "runs.csv")
    assert list(runs["engine"][1:3]) == ["capped(most=3)", "capped(most=-1)"]
    assert list(runs["status"]) == ["optimal", "optimal", "infeasible", "optimal", "optimal"]
    assert list(runs["own_model"]) == [0, 1, 1, 1, 1] and set(runs["disagreement"]) == {""}
    assert f",{-(2**60) - 1},{-(2**60) - 1}," in (tmp_path / "runs.csv").read_text("utf-8")
    assert (
        "capped(most=3) gives 3 bishops, capped(most=-1) gives infeasible" in runs["difference"][1]
    )
    assert list(summarise(runs)["solved"]) == [1] * 5
    assert cpmodel("report", tmp_path / "runs.csv", "--out", tmp_path / "r.html").returncode == 0
    assert "queens gives 2 bishops" in (tmp_path / "r.html").read_text("utf-8")


@pytest.mark.slow
def test_the_command_takes_parameter_sets_and_rules(tmp_path):
    save(empty(2), tmp_path / "board.txt")
    (tmp_path / "board.ans").write_text("2\n")  # Of the plain problem, so it is not used.
    (tmp_path / "weights.csv").write_text("1,2\n3,4\n")
    engines = ["--engine", "cpsat", "--engine", "cpsat:num_workers=8,linearization_level=0"]
    done = cpmodel(
        "compare", ".", *engines, "--per-row", 1, "--weights", "weights.csv", cwd=tmp_path
    )
    assert done.returncode == 0
    assert done.stdout.split()[:6] == ["instance", "best", engines[1], engines[3], "board.txt", "6"]


@pytest.mark.slow
def test_a_dict_may_be_about_a_model_of_its_own_and_different_optima_have_no_winner():
    def raw(board, objective, bound, seconds=0):
        __import__("time").sleep(seconds)
        return {
            "own_model": True,
            "placement": [(0, 0)],
            "objective": objective,
            "objective_bound": bound,
        }

    contestants = {
        "forgetful": partial(raw, objective=1369.0, bound=1369.0),
        "right": partial(raw, objective=672, bound=672, seconds=0.05),
        "stopped": partial(raw, objective=600, bound=700),
        "unmarked": lambda board: {"count": 1, "objective": 672},
    }
    runs = compare(empty(3), contestants)
    assert list(runs["status"]) == ["optimal", "optimal", "timeout", "error"]
    assert "own_model" in runs["note"][3] and set(runs["disagreement"]) == {""}
    [findings] = assess(runs[:3])
    assert str(findings).startswith("The optima differ on 1 board")
    assert "forgetful gives objective 1369, right gives objective 672" in str(findings)
    assert "right won" in findings.winners[0] and "forgetful" not in str(findings.winners)
    assert list(findings.verdicts("forgetful", "right")["reason"]) == ["their optima differ"]


@pytest.mark.slow
def test_optima_that_differ_by_one_have_no_winner_even_over_a_third_that_timed_out():
    contestants = {
        "loose": lambda board: {"own_model": True, "objective": 2_000_001},
        "tight": lambda board: {"own_model": True, "objective": 2_000_000},
        "slow": lambda board: {"own_model": True, "status": "timeout"},
    }
    findings = str(assess(compare(SAMPLE, contestants))[0])
    assert findings.startswith("The optima differ") and " won" not in findings
