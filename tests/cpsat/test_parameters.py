"""A user's parameter changes only itself, and ours never abort the interpreter."""

import os
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import SAMPLE, cpmodel, empty, linux_only, python
from ortools.sat.python import cp_model

from cpmodel import BishopModel, Rules, random_board, solve
from cpmodel.cpsat import parameters

QUEENS = Rules(per_row=1, per_column=1)
HARD = random_board(48, usable=0.15, seed=1)  # 48 queens fit, which takes seconds to find.


def test_a_parameter_goes_on_top_of_every_phase_of_the_same_search(solvers):
    board = random_board(20, usable=0.3, seed=1)
    solve(board, rules=QUEENS, threads=1)
    usual, solvers[:] = list(solvers), []
    solve(board, "cpsat:log_search_progress=false", rules=QUEENS, threads=1)
    calls = [(text, size) for text, size in solvers if size]
    assert calls[0][1] == usual[0][1] and "linearization_level: 0" in calls[0][0]
    assert all("log_search_progress: false" in text for text, _ in calls)


def test_one_worker_repeats_its_placement():
    board = random_board(12, usable=0.6)
    first, second = (solve(board, "cpsat:num_workers=1", rules=QUEENS) for _ in range(2))
    assert first.placement == second.placement


def test_the_docs_list_the_parameters_that_choose_the_search():
    page = (Path(__file__).parents[2] / "docs" / "side-constraints.md").read_text("utf-8")
    assert [name for name in parameters.CHOOSE_THE_SEARCH if f"`{name}`" not in page] == []


@pytest.mark.parametrize(
    "limit",
    [
        "max_time_in_seconds=1e-9",
        "max_deterministic_time=0.02",
        "max_number_of_conflicts=50",
        "stop_after_first_solution=true",
        "absolute_gap_limit=20",
        "relative_gap_limit=0.9",
    ],
)
def test_limits_and_gaps_end_the_whole_search(limit, solvers):
    result = solve(HARD, f"cpsat:{limit}", rules=QUEENS)
    assert (result.status, result.bound) == ("feasible", 48)


def test_the_calls_of_one_solve_share_a_limit(monkeypatch):
    used, real = [], cp_model.CpSolver.solve

    def counted(solver, *arguments):
        status = real(solver, *arguments)
        used.append(solver.num_conflicts)
        return status

    monkeypatch.setattr(cp_model.CpSolver, "solve", counted)
    solve(HARD, "cpsat:max_number_of_conflicts=1000", rules=QUEENS, threads=1)
    assert 1000 <= sum(used) < 1100  # CP-SAT looks at the limit only now and then.


def test_the_command_keeps_the_log_out_of_the_answer():
    engine = "cpsat:log_search_progress=true"
    done = cpmodel("solve", SAMPLE, "--json", "--per-row", 2, "--engine", engine)
    assert done.stdout.count("\n") == 1 and done.stdout.startswith("{")
    assert "Starting CP-SAT solver" in done.stderr


@linux_only
def test_only_the_cores_that_the_process_may_use_count(monkeypatch, solvers):
    monkeypatch.setattr(os, "cpu_count", lambda: 128)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0})
    solve(empty(9), "cpsat:subsolvers=default_lp", rules=QUEENS)
    assert "num_workers: 1\n" in solvers[-1][0]


def test_a_negative_weight_that_nothing_forces_costs_no_precision():
    weights = "0.3333333333333333 0.5\n-1e15 0.25\n"
    for engine in ("cpsat", "cpsat-textbook"):
        board = SAMPLE.with_stem("full-2")
        done = cpmodel("solve", board, "--weights", "-", "--engine", engine, input=weights)
        assert (done.returncode, done.stdout) == (0, "0.8333333333333333\n")


def test_the_smallest_weights_are_solved_too():
    result = solve(empty(2), "cpsat-textbook", rules=Rules(weights=[[1e-310, 2e-310], [0, 0]]))
    assert (result.status, result.objective) == ("optimal", 3e-310)


def test_a_result_says_when_it_lacks_precision(tmp_path):
    # The symmetry ties the two large weights together, and they nearly cancel.
    weights = [[1e15, 1 / 3000, 1 / 7000, -1e15]]
    result = solve(empty(1, 4), rules=Rules(weights=weights, symmetry="mirror"))
    assert (result.status, result.lacks_precision) == ("feasible", True)
    (tmp_path / "w.txt").write_text(" ".join(map(str, weights[0])))
    done = cpmodel("solve", "--weights", tmp_path / "w.txt", "--symmetry", "mirror", input="....")
    assert done.returncode == 3 and "differ too much in size" in done.stderr
    m = BishopModel(empty(1, 3))
    x = list(m.has_bishop.values())
    m.model.maximize(-1e15 * x[0] + x[1] * (1 / 3000) + x[2] * (1 / 7000))
    assert m.solve().lacks_precision and not m.solve(time_limit=1e-9).lacks_precision


@pytest.mark.slow
def test_two_models_that_used_to_abort_the_interpreter():
    done = python(
        """
from cpmodel import BishopModel, Board, family_board
for _ in range(20):
    m = BishopModel(family_board("full", 12))
    for (row, column), x in m.has_bishop.items():
        m.model.add_hint(x, row == 0 or (row, column) == (1, 1))
    print(m.solve(repair_hint=True).count, m.solve(repair_hint=True, num_workers=8).count)

m = BishopModel(Board([[0, 1, 1], [1, 1, 1], [1, 1, 1]]))
x, times = m.has_bishop, [m.model.new_int_var(0, 3, "") for _ in range(3)]
m.model.add_reservoir_constraint_with_active(times, [2, -1, 2], [~x[2, 0], x[0, 1], x[2, 0]], 0, 2)
print(m.solve().count, len(next(m.placements())), m.conflict())
"""
    )
    assert (done.returncode, done.stdout) == (0, "22 22\n" * 20 + "4 4 ()\n")


@pytest.mark.slow
def test_repairing_a_hint_does_not_abort_whenever_the_time_runs_out():
    done = python(
        """
from cpmodel import BishopModel, family_board
m = BishopModel(family_board("full", 30))
for (row, column), x in m.has_bishop.items():
    m.model.add_hint(x, row == 0 or (row, column) == (1, 1))
for step in range(100):
    m.solve(repair_hint=True, num_workers=1, time_limit=0.002 * 1.04**step)
print(m.solve(repair_hint=True).count)
"""
    )
    assert (done.returncode, done.stdout) == (0, "58\n")
    assert done.stderr.count("repair_hint is ignored") == 1


def words_printed_by(name):
    """Run a script of this folder in a child process, where an abort cannot end the tests."""
    script = Path(__file__).with_name(name)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.slow
def test_reservoirs_with_negated_literals_neither_abort_nor_go_wrong():
    assert set(words_printed_by("random_reservoirs.py")) == {"optimal", "infeasible"}


@pytest.mark.slow
def test_random_models_of_every_kind_of_constraint_neither_abort_nor_go_wrong():
    kinds_used = words_printed_by("random_models.py")
    every_test = dir(cp_model.CpModel().proto.constraints.add())
    every_kind = {name.removeprefix("has_") for name in every_test if name.startswith("has_")}
    assert set(kinds_used) == every_kind - {"dummy_constraint"}
    assert set(kinds_used[:6]) == parameters.TUNED_KINDS


@pytest.mark.parametrize(
    ("platform", "engine", "workers"),
    [
        ("darwin", "cpsat-textbook", "1"),
        ("darwin", "cpsat:subsolvers=no_lp", "1"),
        ("darwin", "cpsat:num_workers=3,subsolvers=no_lp", "3"),
        ("darwin", "cpsat-textbook:num_search_workers=3", "3"),
        ("linux", "cpsat-textbook", None),
    ],
)
def test_macos_with_pyarrow_gets_one_worker_unless_asked(
    platform, engine, workers, solvers, monkeypatch
):
    stand_in = SimpleNamespace(platform=platform, modules={"pyarrow": None})
    monkeypatch.setattr(parameters, "sys", stand_in)
    assert solve(empty(4), engine, rules=Rules(per_row=1)).count == 4
    found = {match for text, _ in solvers for match in re.findall(r"num_workers: (\d+)", text)}
    assert found == {workers} - {None}
