"""The hard problems of `walls`, `large_changes`, `conflicts` and other sections of targets.py."""

from collections import defaultdict

import numpy as np
from ortools.sat.python.cp_model import LinearExpr

from cpmodel import BishopModel, Board, Rules, random_board, solve


def walled_problems():
    """Sixteen pairs of a board and rules, by name."""
    noise = np.random.default_rng(0).integers(1, 1000, (500, 500))
    rows, columns = np.indices((500, 500))
    hill = np.rint(1000 * np.exp(-((rows - 250) ** 2 + (columns - 250) ** 2) / (2 * 150**2)))
    all_rules = {
        "a mirror": Rules(symmetry="mirror"),
        "a half turn": Rules(symmetry="half-turn"),
        "a quarter turn": Rules(symmetry="quarter-turn"),
        "80 a row and 80 a column": Rules(per_row=80, per_column=80),
        "noise and a mirror": Rules(weights=noise, symmetry="mirror"),
        "noise and 40 a row": Rules(weights=noise, per_row=40),
        "a hill and a mirror": Rules(weights=hill, symmetry="mirror"),
        "a hill and 40 a row": Rules(weights=hill, per_row=40),
    }
    return {
        f"{walls:.0%} walls, {name}": (random_board(500, usable=1 - walls, walls=walls), rules)
        for walls in (0.2, 0.05)
        for name, rules in all_rules.items()
    }


def gap(result):
    """How far the bound is above what was reached, as a share of that."""
    if result.objective is None:
        return result.bound / result.count - 1
    return result.objective_bound / result.objective - 1


def grouped(has_bishop, group_of):
    groups = defaultdict(list)
    for square, x in has_bishop.items():
        groups[group_of(*square)].append(x)
    return groups


# Changes to the model of a large board. Each takes the model, its booleans and the board.


def nothing(model, has_bishop, board):
    pass


def bans(model, has_bishop, board):
    for square in solve(board, "matching").placement[::10]:
        model.add(has_bishop[square] == 0)


def forced(model, has_bishop, board):
    middle = board.shape[0] // 2
    for column in np.flatnonzero(board.usable[middle])[::12][:20].tolist():
        model.add(has_bishop[middle, column] == 1)


def half_shared(model, has_bishop, board):
    first = solve(board, "matching").placement
    model.add(sum(has_bishop[square] for square in first) <= len(first) // 2)


def exact_count(model, has_bishop, board):
    model.add(LinearExpr.sum(list(has_bishop.values())) == 744)


def block_quotas(model, has_bishop, board):
    for block in grouped(has_bishop, lambda row, column: (row // 100, column // 100)).values():
        model.add(LinearExpr.sum(block) <= 41)


LARGE_CHANGES = [nothing, bans, forced, half_shared, exact_count, block_quotas]


# Models that minimise.


def fewest_that_leave_no_square_free(model, has_bishop, board):
    is_taken = {}
    for slope in (1, -1):
        for line, bishops in grouped(has_bishop, lambda r, c, s=slope: r + s * c).items():
            is_taken[slope, line] = model.new_bool_var("")
            model.add(sum(bishops) == is_taken[slope, line])
    for row, column in has_bishop:
        model.add_bool_or(is_taken[1, row + column], is_taken[-1, row - column])
    model.minimize(sum(has_bishop.values()))


def cheapest_cover_of_rows_and_columns(model, has_bishop, board):
    for group_of in (lambda row, column: row, lambda row, column: column):
        for bishops in grouped(has_bishop, group_of).values():
            model.add_bool_or(bishops)
    model.minimize(total_cost(has_bishop, board))


def cheapest_with_one_in_each_block(model, has_bishop, board):
    for block in grouped(has_bishop, lambda row, column: (row // 14, column // 14)).values():
        model.add_exactly_one(block)
    model.minimize(total_cost(has_bishop, board))


def shortfall_from_a_target_for_each_row(model, has_bishop, board):
    shortfalls = []
    for row, bishops in grouped(has_bishop, lambda row, column: row).items():
        shortfalls.append(model.new_int_var(0, 5, ""))
        model.add(sum(bishops) + shortfalls[-1] >= 1 + row % 5)
    model.minimize(sum(shortfalls))


def least_cost_of_the_dearest_row(model, has_bishop, board):
    dearest = model.new_int_var(0, 1000, "")
    rows = [{s: x for s, x in has_bishop.items() if s[0] == row} for row in range(board.shape[0])]
    for row in rows:
        model.add_bool_or(row.values())
    model.add_max_equality(dearest, [total_cost(row, board) for row in rows])
    model.minimize(dearest)


def total_cost(has_bishop, board):
    costs = np.random.default_rng(0).integers(100, 200, board.shape).tolist()
    return sum(costs[row][column] * x for (row, column), x in has_bishop.items())


MINIMISING = [
    fewest_that_leave_no_square_free,
    cheapest_cover_of_rows_and_columns,
    cheapest_with_one_in_each_block,
    shortfall_from_a_target_for_each_row,
    least_cost_of_the_dearest_row,
]


def crowded_rooms(seed):
    """A floor plan of 30 walled rooms with doors, whose quotas cannot all be met."""
    random = np.random.default_rng(seed)
    codes = random.choice([0, 1, 2], (80, 120), p=[0.15, 0.83, 0.02])
    codes[::16] = codes[:, ::20] = 2
    for door in (0, 1):
        codes[16::16, 8 + door :: 20] = codes[7 + door :: 16, 20::20] = 0
    m = BishopModel(Board(codes))
    for room, bishops in grouped(m.has_bishop, lambda r, c: (r // 16, c // 20)).items():
        m.model.add(LinearExpr.sum(bishops) >= 33).with_name(f"at least in {room}")
        m.model.add(LinearExpr.sum(bishops) <= 45).with_name(f"at most in {room}")
    return m


def narrow_bands(side):
    """Eight bands of rows, whose quotas leave no room for the most bishops."""
    m = BishopModel(random_board(side))
    most = solve(m.board, "matching").count
    m.model.add(LinearExpr.sum(list(m.has_bishop.values())) >= most).with_name("the most")
    for band, bishops in grouped(m.has_bishop, lambda r, c: 8 * r // side).items():
        m.model.add(LinearExpr.sum(bishops) <= most // 9).with_name(f"band {band}")
    return m
