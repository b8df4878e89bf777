"""The matching engine against the others, and its cover against a walk along each line."""

import os
import time

import numpy as np
import pytest
from helpers import (
    FIXED,
    USABLE,
    WALL,
    attacked,
    boards,
    linux_only,
    python,
    ray,
    squares_with,
    without_attacks,
)
from hypothesis import given

from cpmodel import Board, Rules, family_board, random_board, solve, verify
from cpmodel.graph import flow, local_search


@given(boards(most=(7, 7)))
def test_the_cover_touches_every_usable_square_that_no_fixed_bishop_attacks(board):
    grid, result = board.squares.tolist(), solve(board, "matching")
    touched = {at for bishop in board.fixed for at in attacked(grid, *bishop)}
    for direction, row, column in result.cover:
        slope = {"diagonal": 1, "anti-diagonal": -1}[direction]
        touched |= {(row, column), *ray(grid, row, column, 1, slope)}
        touched |= set(ray(grid, row, column, -1, -slope))
    assert touched >= set(squares_with(grid, USABLE))
    assert len(result.cover) + len(board.fixed) == result.count


@pytest.mark.parametrize(
    ("other", "most"), [("cpsat", 45), ("backtracking-diagonal", 12), ("backtracking", 8)]
)
def test_it_agrees_with_the_other_engines_on_boards_of_every_kind(other, most):
    random = np.random.default_rng(0)
    for seed in range(60):
        shape = tuple(random.integers(1, most, 2, endpoint=True).tolist())
        walls = random.choice([0, 0.03, 0.2])
        grid = random_board(
            shape, usable=random.uniform(0.05, 0.8), walls=walls, seed=seed
        ).squares.copy()
        grid[random.random(shape) < random.choice([0, 0.02])] = FIXED
        board = without_attacks(grid.tolist())
        assert solve(board, "matching").count == solve(board, other).count


def dense_boards():
    """Boards on which the engine starts from a few squares, and may need more rounds."""
    for family in ("full", "disc", "bottleneck"):
        yield family_board(family, 300)
    yield family_board("empty-rim", 400)
    yield family_board("one-colour", 400)
    yield random_board((250, 700), seed=1)
    row, column = np.indices((420, 420))
    yield Board(abs(row - 210) + abs(column - 210) < 205, name="diamond")
    squares = family_board("full", 260).squares.copy()
    squares[100, 100] = squares[3, 200] = FIXED
    yield Board(squares, name="fixed")
    squares[5::40, 7::50] = WALL
    yield Board(squares, name="walls")


@pytest.mark.parametrize("board", list(dense_boards()), ids=lambda board: board.name)
@pytest.mark.slow
def test_dense_boards_against_networkx(board):
    import networkx as nx

    grid = board.squares.tolist()
    starts = {1: {}, -1: {}}
    for row, column in np.argwhere(board.squares != WALL).tolist():
        for slope, start in starts.items():
            start[row, column] = start.get((row - 1, column - slope), (slope, row, column))
    held = {start[bishop] for bishop in board.fixed for start in starts.values()}
    graph = nx.Graph((starts[1][at], starts[-1][at]) for at in squares_with(grid, USABLE))
    graph.remove_nodes_from(held)
    matched = nx.bipartite.hopcroft_karp_matching(graph, [line for line in graph if line[0] == 1])
    assert solve(board, "matching").count == len(matched) // 2 + len(board.fixed)


def never_ends(*_):
    time.sleep(600)


@pytest.mark.slow
def test_a_large_flow_can_be_cut_short_or_run_to_its_proof(monkeypatch, survivors):
    monkeypatch.setattr(flow, "QUICK_MAX_FLOW", 0)
    monkeypatch.delattr(os, "fork", raising=False)
    board = random_board(120, walls=0.06)
    whole = solve(board, "matching")
    assert whole.status == "optimal" and verify(board, whole.placement, cover=whole.cover)

    monkeypatch.setattr(flow, "_augment", never_ends)
    cut = solve(board, "matching", time_limit=0.2)
    assert (cut.status, cut.cover) == ("feasible", None) and not survivors()
    assert 0.8 * whole.count < cut.count < whole.count <= cut.bound


def test_a_weighted_flow_along_a_thin_board_can_be_cut_short(monkeypatch):
    monkeypatch.setattr(flow, "_assign", never_ends)
    monkeypatch.setattr(local_search, "LEAST_BISHOPS", 20_000)  # The greedy start always ends.
    board = family_board("full", (2, 20_000))
    rules = Rules(weights=1 + np.random.default_rng(0).random(board.shape) / 1000)
    cut = solve(board, "matching", rules=rules, time_limit=0.3)
    assert cut.status == "feasible" and 16_000 < cut.objective < cut.objective_bound


def test_a_limit_before_the_first_round_still_fills_the_board():
    row, column = np.indices((600, 600))
    diamond = Board(abs(row - 300) + abs(column - 300) < 290)
    cut, maximum = solve(diamond, "matching", time_limit=1e-9), solve(diamond, "matching").count
    assert 0.8 * maximum < cut.count <= maximum <= cut.bound


@linux_only
@pytest.mark.slow
def test_the_flows_process_needs_no_sigchld():
    done = python(
        "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
        "from cpmodel import random_board, solve\n"
        "from cpmodel.graph import flow\n"
        "flow.QUICK_MAX_FLOW = 0\n"
        "print(solve(random_board(40), 'matching').count)"
    )
    assert done.stdout == f"{solve(random_board(40)).count}\n"


def test_the_flows_process_ignores_modules_in_the_working_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(flow, "QUICK_MIN_COST_FLOW", 0)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pickle.py").write_text("raise SystemExit('a file of the user')")
    rules = Rules(weights=[[1, 2], [4, 3]])
    assert solve(family_board("full", 2), "matching", rules=rules).objective == 7
