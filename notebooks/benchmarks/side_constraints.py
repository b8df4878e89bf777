"""Side constraints as a user writes them. Each suits a BishopModel and raw OR-Tools alike."""

from collections import defaultdict

import numpy as np
from ortools.sat.python import cp_model

from cpmodel import BishopModel, Board


def nothing(model, has_bishop, n):
    pass


def weights(model, has_bishop, n):
    worth = np.random.default_rng(0).integers(1, 100, (n, n)).tolist()
    model.maximize(sum(worth[row][column] * x for (row, column), x in has_bishop.items()))


def mirror(model, has_bishop, n):
    for (row, column), x in has_bishop.items():
        model.add(x == has_bishop.get((row, n - 1 - column), 0))


def block_quotas(model, has_bishop, n):
    at_most(model, has_bishop, n // 12, lambda row, column: (5 * row // n, 5 * column // n))


def one_a_row(model, has_bishop, n):
    at_most(model, has_bishop, 1, lambda row, column: row)


def queens(model, has_bishop, n):
    one_a_row(model, has_bishop, n)
    at_most(model, has_bishop, 1, lambda row, column: column)


def at_most(model, has_bishop, most, group_of):
    groups = defaultdict(list)
    for square, x in has_bishop.items():
        groups[group_of(*square)].append(x)
    for group in groups.values():
        model.add(sum(group) <= most)


def on_bishop_model(board: Board, add) -> int:
    m = BishopModel(board)
    add(m.model, m.has_bishop, board.shape[0])
    result = m.solve()
    assert result.status == "optimal"
    return result.count if result.objective is None else result.objective


def raw(board: Board, add, time_limit: float = 600) -> int | None:
    """Ordinary calls and default parameters, on a board without walls. None if it is not proven."""
    model = cp_model.CpModel()
    has_bishop = {(r, c): model.new_bool_var("") for r, c in np.argwhere(board.usable).tolist()}
    lines = defaultdict(list)
    for (row, column), x in has_bishop.items():
        lines["diagonal", row - column].append(x)
        lines["anti", row + column].append(x)
    for line in lines.values():
        model.add_at_most_one(line)
    model.maximize(sum(has_bishop.values()))
    add(model, has_bishop, board.shape[0])
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = time_limit
    solver.parameters.catch_sigint_signal = False
    return round(solver.objective_value) if solver.solve(model) == cp_model.OPTIMAL else None
