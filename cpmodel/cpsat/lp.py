"""Prices from the LP relaxation of any named rules, by sifting with OR-Tools' LP solvers."""

import math
from collections.abc import Iterator
from time import perf_counter

import numpy as np

from cpmodel.board.arrays import Ints
from cpmodel.cpsat.lp_solvers import PDLP_FROM, LinearProgram, solve_lp
from cpmodel.graph.lines import renumber
from cpmodel.graph.packing import Packing, Relaxation
from cpmodel.graph.sifting import Sieve, best_of_each_group
from cpmodel.importing import load
from cpmodel.result import Request

# PDLP's relative error. The first is enough to guide a search. The second takes ten times as long.
ROUGH, FINE = 1e-4, 1e-8
TOLERANCE = 1e-6  # A square counts as missed if its prices fall short by this share of its value.


def price_by_lp(
    packing: Packing, prices: Ints, first: Ints, accuracy: float, request: Request
) -> Iterator[tuple[Relaxation, int]]:
    """Again and again: true prices, and an estimate of the cost that no prices can go below.

    The first round takes the squares `first`, and those with the least slack at `prices`.
    """
    if not len(packing) or perf_counter() >= request.deadline:
        return
    everything = np.arange(len(packing))
    if len(packing) >= PDLP_FROM and not packing.has_short_lines():
        likely = best_of_each_group(packing.kinds, everything, -packing.slack(prices), 2)
        everything = np.concatenate([first, likely])
    sieve = Sieve(everything)
    least_cost = 0
    for chosen in sieve:
        leaders = packing.leaders_of(chosen)
        scale = float(packing.values[leaders].max())
        program, groups = linear_program(packing, leaders, scale)
        for shares, duals, optimum in solve_lp(program, accuracy, request):
            prices = np.zeros(len(packing.room), int)
            prices[groups] = np.rint(np.clip(duals, 0, packing.orbit_size) * scale)
            if optimum is not None:
                least_cost = math.ceil(optimum * scale)
            by_share = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0.001)]
            yield Relaxation(packing.repaired(prices), leaders[by_share]), least_cost
        if perf_counter() >= request.deadline:
            return
        shortfall = -packing.slack(prices)
        missed = np.flatnonzero(shortfall > TOLERANCE * packing.values)
        sieve.add(best_of_each_group(packing.kinds, missed, shortfall[missed], sieve.per_line // 3))


def linear_program(packing: Packing, leaders: Ints, scale: float) -> tuple[LinearProgram, Ints]:
    """The LP with a variable for each of these orbits, and the group of each of its constraints."""
    csc_matrix = load("scipy.sparse").csc_matrix  # Most solves do not need SciPy.
    squares, variable_of = packing.members_of(leaders)
    group_of = np.concatenate([kind.group_of[squares] for kind in packing.kinds])
    groups = np.flatnonzero(np.bincount(group_of))
    entries = renumber(group_of), np.tile(variable_of, len(packing.kinds))
    matrix = csc_matrix((np.ones(len(group_of)), entries))
    values = np.bincount(variable_of, packing.values[squares] / scale)
    return LinearProgram(values, matrix, packing.room[groups].astype(float)), groups
