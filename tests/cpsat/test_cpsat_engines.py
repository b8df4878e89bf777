"""What only the two CP-SAT engines do: their tuning, their parameters, and sifting."""

import json

import numpy as np
import pytest
from helpers import FIXED, SAMPLE, empty, is_legal, python
from ortools.sat.python import cp_model

from cpmodel import BishopModel, Board, Rules, family_board, random_board, read, solve
from cpmodel.graph import covers, flow


def test_the_tuning_settles_a_board_at_the_root_lp(solvers):
    board = random_board(60)
    tuned = solve(board)
    assert len(solvers) == 2 and sum(size for _, size in solvers) == board.usable_count
    for wanted in ("num_workers: 1", "cp_model_presolve: false", "linearization_level: 2"):
        assert all(wanted in parameters for parameters, _ in solvers)
    assert tuned.nodes < solve(board, "cpsat:cp_model_probing_level=2").nodes / 2


def test_the_textbook_engine_sets_nothing_but_the_safeguard_for_ctrl_c(solvers):
    solve(read(SAMPLE), "cpsat-textbook")
    assert solvers == [("max_time_in_seconds: inf\ncatch_sigint_signal: false", 13)]


@pytest.mark.parametrize("rules", [None, Rules(per_row=1)])
@pytest.mark.parametrize("engine", ["cpsat", "cpsat-textbook"])
def test_parameters_follow_the_engines_name(engine, rules, solvers):
    name = f"{engine}:random_seed=3, search_branching=fixed_search,use_erwa_heuristic=true"
    result = solve(empty(4), name, rules=rules)
    assert (result.engine, result.count) == (name, 4 if rules else 6)
    for wanted in ("random_seed: 3", "FIXED_SEARCH", "use_erwa_heuristic: true"):
        assert wanted in solvers[-1][0]


@pytest.mark.parametrize(
    "stop",
    [
        "max_deterministic_time=0",  # No solution, and a bound of 0 that is false.
        "stop_after_presolve=true",
        "stop_after_first_solution=true,linearization_level=0",  # A bound worse than counting.
        "absolute_gap_limit=9999,linearization_level=0",  # OPTIMAL without proof.
    ],
)
@pytest.mark.parametrize("engine", ["cpsat", "cpsat-textbook"])
def test_a_solve_that_stops_early_gives_a_true_bound(engine, stop):
    board = family_board("bottleneck", 32)  # 34 fit, on lines for 46.
    result = solve(board, f"{engine}:num_workers=1,cp_model_presolve=false,{stop}")
    assert is_legal(board, result.placement) and result.status == "feasible"
    assert result.count <= 34 < result.bound <= 46
    assert result.count > 30 or engine == "cpsat-textbook"  # That one has only what CP-SAT found.


@pytest.mark.parametrize("run", [solve, lambda board: BishopModel(board).solve()])
def test_nothing_is_read_from_a_solve_that_found_nothing(run, monkeypatch):
    real = cp_model.CpSolver.solve

    def gives_up(solver, model, callback=None):
        real(solver, model)
        solver.response_proto.status = cp_model.UNKNOWN
        solver.response_proto.inner_objective_lower_bound = 0
        return cp_model.UNKNOWN

    monkeypatch.setattr(cp_model.CpSolver, "solve", gives_up)
    result = run(family_board("bottleneck", 32))
    assert (result.status, result.bound) == ("feasible", 46)


def large_boards():
    yield random_board(300)
    for family in ("disc", "one-colour", "bottleneck"):
        yield family_board(family, 260)
    yield random_board(250, walls=0.002)
    squares = family_board("full", 200).squares.copy()
    squares[0, 0] = squares[100, 3] = FIXED
    yield Board(squares, name="fixed")


@pytest.mark.parametrize("board", list(large_boards()), ids=lambda board: board.name)
def test_a_large_board_is_sifted_and_cp_sat_places_every_bishop(board, solvers, monkeypatch):
    maximum = solve(board, "matching").count
    monkeypatch.delattr(flow, "maximum_matching")
    monkeypatch.delattr(covers, "_match")
    result = solve(board, "cpsat")
    assert (result.status, result.count) == ("optimal", maximum)
    assert len(result.cover) + len(board.fixed) == maximum
    assert max(size for _, size in solvers) < board.usable_count / 3


def test_a_board_with_many_walls_gets_the_whole_model(solvers):
    board = random_board(50, walls=0.2)
    assert solve(board).cover is None
    assert sum(size for _, size in solvers) == board.usable_count


def test_sifting_repeats_its_placement_whatever_the_threads():
    board = random_board(260)
    assert solve(board, "cpsat").placement == solve(board, "cpsat", threads=1).placement


def test_the_limit_is_on_the_model_and_a_cut_off_round_leaves_a_true_bound():
    result = solve(random_board(3000), "cpsat", time_limit=1e-9)
    assert result.status == "feasible" and 5800 < result.count <= 5990 <= result.bound
    row, column = np.indices((600, 600))
    diamond = Board(abs(row - 300) + abs(column - 300) < 290)
    result = solve(diamond, "cpsat:max_deterministic_time=0")
    assert 450 < result.count <= 579 <= result.bound


def test_a_small_solve_without_rules_loads_neither_scipy_nor_matplotlib():
    code = "import sys, cpmodel; cpmodel.solve(cpmodel.random_board(5)); print(*sys.modules)"
    loaded = python(code).stdout.split()
    assert "ortools" in loaded and not {"scipy", "matplotlib"} & set(loaded)


@pytest.mark.parametrize("rules", [None, Rules(per_row=1, per_column=1)])
def test_the_statistics_add_up_every_call(rules, monkeypatch):
    calls, real = [], cp_model.CpSolver.solve

    def counted(solver, *arguments):
        status = real(solver, *arguments)
        calls.append((solver.num_branches, solver.num_conflicts, solver.deterministic_time))
        return status

    monkeypatch.setattr(cp_model.CpSolver, "solve", counted)
    board = random_board(14, usable=0.25) if rules else random_board(60)
    result = solve(board, rules=rules, threads=1)
    statistics = json.loads(result.to_json())["statistics"]
    names = ("branches", "conflicts", "deterministic_time")
    assert [statistics[name] for name in names] == pytest.approx(np.sum(calls, axis=0))
    assert len(calls) > 1 and statistics == result.statistics and result.nodes > 0
    assert (rules or statistics["lp_iterations"] > 0) and solve(board, "matching").statistics == {}
