"""Models whose LP relaxation is weak, beside raw OR-Tools and another checkout of cpmodel.

    python notebooks/benchmarks/weak_lp.py SECONDS [CHECKOUT]

Each figure is the median of three solves. Every objective is maximised.
"""

import json
import math
import os
import statistics
import subprocess
import sys
import time

from no_cliffs import grouped
from ortools.sat.python import cp_model
from own_models import count, priced, queens, spacing

from cpmodel import BishopModel, random_board

total = cp_model.LinearExpr.sum


def fixed_charge(model, has_bishop, side, most):
    """A bishop earns 10, and each 10×10 block that has any costs 15."""
    are_used = []
    for block in grouped(has_bishop, lambda row, column: (row // 10, column // 10)).values():
        are_used.append(model.new_bool_var(""))
        model.add(total(block) <= 12 * are_used[-1])
    return 10 * count(has_bishop) - 15 * total(are_used)


def sentries(model, has_bishop, side, most):
    """The fewest bishops that leave no square free."""
    is_guarded = {}
    for line_of in (lambda r, c: ("anti", r + c), lambda r, c: ("diagonal", r - c)):
        for line, bishops in grouped(has_bishop, line_of).items():
            is_guarded[line] = model.new_bool_var("")
            model.add(total(bishops) >= is_guarded[line])
    for row, column in has_bishop:
        model.add_bool_or(is_guarded["anti", row + column], is_guarded["diagonal", row - column])
    return -count(has_bishop)


def neighbours_pay(model, has_bishop, side, most):
    """A bishop earns 1, and 2 more if another stands directly below it."""
    bonuses = []
    for (row, column), bishop in has_bishop.items():
        if (row + 1, column) in has_bishop:
            bonuses.append(model.new_bool_var(""))
            for needed in (bishop, has_bishop[row + 1, column]):
                model.add_implication(bonuses[-1], needed)
    return count(has_bishop) + 2 * total(bonuses)


def squared_load(model, has_bishop, side, most):
    """Each band of five rows costs three times the square of its number of bishops."""
    squares = []
    for band in grouped(has_bishop, lambda row, column: row // 5).values():
        load = model.new_int_var(0, len(band), "")
        model.add(load == total(band))
        squares.append(model.new_int_var(0, len(band) ** 2, ""))
        model.add_multiplication_equality(squares[-1], [load, load])
    return priced(has_bishop, side) - 3 * total(squares)


MODELS = [fixed_charge, sentries, neighbours_pay, squared_load, queens, spacing]


def ours(m, seconds):
    result = m.solve(time_limit=seconds)
    value = result.count if result.objective is None else result.objective
    return -math.inf if value is None else value


def raw(m, seconds):
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    has_found = solver.solve(m.model) in (cp_model.OPTIMAL, cp_model.FEASIBLE)
    return round(solver.objective_value) if has_found else -math.inf


def measure(solve, seconds):
    """For each case, the median value, and the number of cores that were busy."""
    for side in (150, 300):
        for add in MODELS:
            m = BishopModel(random_board(side, seed=7))
            m.model.maximize(add(m.model, m.has_bishop, side, None))
            began, used = time.perf_counter(), time.process_time()
            value = statistics.median(solve(m, seconds) for _ in range(3))
            cores = (time.process_time() - used) / (time.perf_counter() - began)
            yield f"{add.__name__} on {side}×{side}", value, cores


if __name__ == "__main__":
    seconds = float(sys.argv[1])
    if sys.argv[2:] == ["--json"]:
        print(json.dumps(list(measure(ours, seconds))))
        sys.exit()
    columns = {"cpmodel": list(measure(ours, seconds)), "raw": list(measure(raw, seconds))}
    for checkout in sys.argv[2:]:
        command = [sys.executable, __file__, sys.argv[1], "--json"]
        printed = subprocess.check_output(command, env={**os.environ, "PYTHONPATH": checkout})
        columns[checkout] = json.loads(printed)
    print("case", *columns, sep=" | ")
    for row in zip(*columns.values(), strict=True):
        print(row[0][0], *(f"{value} ({cores:.1f} cores)" for _, value, cores in row), sep=" | ")
