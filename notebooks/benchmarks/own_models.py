"""Models that an engineer writes by hand, for the section `own_constraints` of targets.py.

Each function takes a model, its booleans by square, the board's side and the plain maximum. It adds
its constraints, and returns the expression to maximise.
"""

from itertools import pairwise

import numpy as np
from no_cliffs import grouped
from ortools.sat.python.cp_model import LinearExpr

from cpmodel import random_board

BOARDS = [random_board(100), random_board(200, usable=0.5, walls=0.1), random_board(300)]


def count(has_bishop):
    return LinearExpr.sum(list(has_bishop.values()))


def priced(has_bishop, side, seed=1):
    """The total of a random number from 1 to 99 for each bishop."""
    prices = np.random.default_rng(seed).integers(1, 100, (side, side)).tolist()
    return LinearExpr.weighted_sum(list(has_bishop.values()), [prices[r][c] for r, c in has_bishop])


def regions(has_bishop, side, across=4):
    """The number of bishops in each block, if the board is cut into `across` × `across`."""
    blocks = grouped(has_bishop, lambda r, c: (across * r // side, across * c // side))
    return [LinearExpr.sum(block) for block in blocks.values()]


def budget(model, has_bishop, side, most):
    model.add(priced(has_bishop, side) <= 16 * most)
    return count(has_bishop)


def cheapest(model, has_bishop, side, most):
    model.add(count(has_bishop) == most)
    return -priced(has_bishop, side)


def fair(model, has_bishop, side, most):
    fewest = model.new_int_var(0, most, "fewest")
    for bishops in regions(has_bishop, side):
        model.add(bishops >= fewest)
        model.add(bishops <= fewest + 2)
    return count(has_bishop)


def max_min(model, has_bishop, side, most):
    fewest = model.new_int_var(0, most, "fewest")
    model.add_min_equality(fewest, regions(has_bishop, side))
    return fewest


def soft(model, has_bishop, side, most):
    excesses = []
    for bishops in regions(has_bishop, side):
        excesses.append(model.new_int_var(0, most, ""))
        model.add(bishops - excesses[-1] <= most // 16)
    return 2 * count(has_bishop) - sum(excesses)


def spacing(model, has_bishop, side, most):
    for top, left in np.ndindex(side - 2, side - 2):
        window = [(top + down, left + right) for down, right in np.ndindex(3, 3)]
        neighbours = [has_bishop[square] for square in window if square in has_bishop]
        if len(neighbours) > 1:
            model.add_at_most_one(neighbours)
    return count(has_bishop)


def queens(model, has_bishop, side, most):
    for group_of in (lambda row, column: row, lambda row, column: column):
        for bishops in grouped(has_bishop, group_of).values():
            model.add_at_most_one(bishops)
    return count(has_bishop)


def mirror(model, has_bishop, side, most):
    for (row, column), bishop in has_bishop.items():
        image = row, side - 1 - column
        if image not in has_bishop or column < image[1]:
            model.add(bishop == has_bishop.get(image, 0))
    return count(has_bishop)


TUNED_ON = [budget, cheapest, fair, max_min, soft, spacing, queens, mirror]


# These six have other kinds of constraint.


def neighbours(model, has_bishop, side, most):
    """Each bishop needs another directly beside it in its row."""
    for (row, column), bishop in has_bishop.items():
        beside = [has_bishop[row, c] for c in (column - 1, column + 1) if (row, c) in has_bishop]
        model.add_bool_or(beside).only_enforce_if(bishop)
    return count(has_bishop)


def balance(model, has_bishop, side, most):
    """Any difference between neighbouring regions is charged."""
    differences = []
    for first, second in pairwise(regions(has_bishop, side)):
        differences.append(model.new_int_var(0, most, ""))
        model.add_abs_equality(differences[-1], first - second)
    return 3 * count(has_bishop) - sum(differences)


def fixed_charges(model, has_bishop, side, most):
    """A row costs 150 if it holds any bishop."""
    are_used = []
    for bishops in grouped(has_bishop, lambda row, column: row).values():
        are_used.append(model.new_bool_var(""))
        model.add(LinearExpr.sum(bishops) == 0).only_enforce_if(~are_used[-1])
    return priced(has_bishop, side, seed=2) - 150 * sum(are_used)


def lower_limits(model, has_bishop, side, most):
    """Each of 36 regions needs a sixtieth of the plain maximum."""
    for bishops in regions(has_bishop, side, across=6):
        model.add(bishops >= most // 60)
    return priced(has_bishop, side, seed=3)


def even_rows(model, has_bishop, side, most):
    """Each row holds an even number of bishops."""
    for bishops in grouped(has_bishop, lambda row, column: row).values():
        model.add(LinearExpr.sum(bishops) == 2 * model.new_int_var(0, side, ""))
    return priced(has_bishop, side, seed=4)


def different_regions(model, has_bishop, side, most):
    """No two regions hold the same number of bishops."""
    counts = []
    for bishops in regions(has_bishop, side):
        counts.append(model.new_int_var(0, most, ""))
        model.add(counts[-1] == bishops)
    model.add_all_different(counts)
    return count(has_bishop)


FURTHER = [neighbours, balance, fixed_charges, lower_limits, even_rows, different_regions]
