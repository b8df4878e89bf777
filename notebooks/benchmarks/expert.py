"""Models with conditions, tables and products, beside OR-Tools as an expert would set it.

    python notebooks/benchmarks/expert.py SECONDS [SOLVER...]

The solvers are `cpmodel`, `expert` (`linearization_level=2`) and `defaults`. Each cell has the
value and the bound of one solve. Every objective is maximised.
"""

import math
import statistics
import sys
from functools import partial

from no_cliffs import grouped
from ortools.sat.python import cp_model
from own_models import count, priced
from weak_lp import squared_load

from cpmodel import BishopModel, random_board, solve

total = cp_model.LinearExpr.sum
BOARDS = {"50×50, 20% walls": (50, 0.2), "120×120, 10% walls": (120, 0.1), "150×150": (150, 0)}


def counted(model, groups, most):
    """A variable for the number of bishops in each group."""
    counts = [model.new_int_var(0, most, "") for _ in groups]
    for number, bishops in zip(counts, groups, strict=True):
        model.add(number == total(bishops))
    return counts


def regions(has_bishop, side):
    return list(grouped(has_bishop, lambda r, c: (4 * r // side, 4 * c // side)).values())


def hubs(model, has_bishop, side, most):
    """A hub doubles its zone's quota, and takes the place of several bishops in the budget."""
    width = side // 5 + 1
    zones = grouped(has_bishop, lambda row, column: (row // width, column // width)).values()
    quota, are_built = most // (2 * len(zones)), []
    for zone in zones:
        are_built.append(model.new_bool_var(""))
        model.add(total(zone) <= 2 * quota)
        model.add(total(zone) <= quota).only_enforce_if(~are_built[-1])
    model.add(count(has_bishop) + (quota // 3 + 1) * total(are_built) <= 3 * most // 4)
    return priced(has_bishop, side)


def edge_table(model, has_bishop, side, most):
    """A table lists the pairs of counts that the top and the bottom row may have."""
    rows = grouped(has_bishop, lambda row, column: row)
    counts = counted(model, [rows[0], rows[side - 1]], side)
    model.add_allowed_assignments(counts, [(1, 2), (2, 1), (3, 3)])
    return priced(has_bishop, side)


def even_regions(model, has_bishop, side, most):
    for number in counted(model, regions(has_bishop, side), most):
        model.add_modulo_equality(0, number, 2)
    return priced(has_bishop, side)


def different_regions(model, has_bishop, side, most):
    model.add_all_different(counted(model, regions(has_bishop, side), most))
    return priced(has_bishop, side)


MODELS = [hubs, edge_table, even_regions, different_regions, squared_load]


def ours(m, seconds):
    result = m.solve(time_limit=seconds)
    return result.objective, result.objective_bound


def raw(m, seconds, linearization_level):
    solver = cp_model.CpSolver()
    solver.parameters.max_time_in_seconds = seconds
    solver.parameters.linearization_level = linearization_level
    if solver.solve(m.model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return None, None
    return round(solver.objective_value), round(solver.best_objective_bound)


SOLVERS = {
    "cpmodel": ours,
    "expert": partial(raw, linearization_level=2),
    "defaults": partial(raw, linearization_level=1),
}


def main(seconds, names, models=MODELS):
    print("model", "board", *names, sep=" | ")
    gaps = {name: [] for name in names}
    for add in models:
        for title, (side, walls) in BOARDS.items():
            m = BishopModel(random_board(side, usable=0.5, walls=walls, seed=2))
            m.model.maximize(add(m.model, m.has_bishop, side, solve(m.board, "matching").count))
            cells = []
            for name in names:
                value, bound = SOLVERS[name](m, seconds)
                gaps[name].append((bound - value) / abs(value) if value else math.inf)
                cells.append(f"{value} ≤ {bound} ({gaps[name][-1]:.1%})")
            print(add.__name__, title, *cells, sep=" | ", flush=True)
    print("median gap", "", *(f"{statistics.median(gaps[name]):.1%}" for name in names), sep=" | ")


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:] or list(SOLVERS))
