"""Prices from the LP relaxation of any named rules, by sifting with OR-Tools' LP solvers."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ortools.linear_solver.python import model_builder_helper

from cpmodel.board.arrays import Ints
from cpmodel.graph.lines import renumber
from cpmodel.graph.packing import Packing, Relaxation
from cpmodel.graph.sifting import Sieve, best_of_each_group

# GLOP, a simplex method, gives exact corners, but takes minutes on large LPs with many ties. So
# from this many variables on, PDLP, a first-order method, takes over.
PDLP_FROM = 2_000
# PDLP's relative error. The first is enough to guide a search. The second takes ten times as long.
ROUGH, FINE = 1e-4, 1e-8
TOLERANCE = 1e-6  # A square counts as missed if its prices fall short by this share of its value.


def price_by_lp(
    packing: Packing, prices: Ints, first: Ints, accuracy: float, deadline: float
) -> Iterator[tuple[Relaxation, int]]:
    """For each round: true prices, and an estimate of the cost that no prices can go below.

    The first round takes the squares `first`, and those with the least slack at `prices`.
    """
    if not len(packing) or perf_counter() >= deadline:
        return
    everything = np.arange(len(packing))
    if len(packing) >= PDLP_FROM:
        likely = best_of_each_group(packing.kinds, everything, -packing.slack(prices), 2)
        everything = np.concatenate([first, likely])
    sieve = Sieve(everything)
    for chosen in sieve:
        # One square stands for each orbit.
        leaders = np.unique(np.min([chosen, *(image[chosen] for image in packing.images)], axis=0))
        solved = _solve(packing, leaders, accuracy, deadline)
        if solved is None:
            return
        shares, prices, least_cost = solved
        shortfall = -packing.slack(prices)
        missed = np.flatnonzero(shortfall > TOLERANCE * packing.values)
        sieve.add(best_of_each_group(packing.kinds, missed, shortfall[missed], sieve.per_line // 3))
        by_share = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0.001)]
        yield Relaxation(packing.repaired(prices), leaders[by_share]), least_cost


def _solve(
    packing: Packing, leaders: Ints, accuracy: float, deadline: float
) -> tuple[NDArray[Any], Ints, int] | None:
    """The LP of these orbits: the share of a bishop on each, the dual values, and the optimum."""
    from scipy.sparse import csr_matrix  # This is slow to load, and most solves do not need it.

    members, variables = [leaders], [np.arange(len(leaders))]
    for image in packing.images:
        variables.append(np.flatnonzero(image[leaders] != leaders))
        members.append(image[leaders][variables[-1]])
    squares, variable_of = np.concatenate(members), np.concatenate(variables)
    group_of = np.concatenate([kind.group_of[squares] for kind in packing.kinds])
    groups = np.unique(group_of)
    entries = renumber(group_of), np.tile(variable_of, len(packing.kinds))
    scale = float(packing.values[leaders].max())

    model: Any = model_builder_helper.ModelBuilderHelper()  # OR-Tools' type stubs are wrong.
    model.fill_model_from_sparse_data(
        variable_lower_bound=np.zeros(len(leaders)),
        variable_upper_bound=np.full(len(leaders), np.inf),
        objective_coefficients=np.bincount(variable_of, packing.values[squares] / scale),
        constraint_lower_bounds=np.full(len(groups), -np.inf),
        constraint_upper_bounds=packing.room[groups].astype(float),
        constraint_matrix=csr_matrix((np.ones(len(group_of)), entries)),
    )
    model.set_maximize(True)
    if len(leaders) < PDLP_FROM:
        solver, accuracy = _run("glop", "", model, deadline), 0
    else:
        limits = f"eps_optimal_absolute: {accuracy} eps_optimal_relative: {accuracy}"
        settings = f"termination_criteria {{ simple_optimality_criteria {{ {limits} }} }}"
        solver = _run("pdlp", settings, model, deadline)
    if not solver.has_solution() or len(solver.dual_values()) != len(groups):
        return None
    prices = np.zeros(len(packing.room), int)
    prices[groups] = np.rint(np.clip(solver.dual_values(), 0, packing.orbit_size) * scale)
    optimum = math.ceil(solver.objective_value() * scale * (1 + accuracy))
    return solver.variable_values(), prices, optimum


def _run(name: str, settings: str, model: Any, deadline: float) -> Any:
    """A solver that has solved `model`. It works on another thread, so that Ctrl-C gets through."""
    solver = model_builder_helper.ModelSolverHelper(name)
    solver.set_solver_specific_parameters(settings)
    if math.isfinite(deadline):
        solver.set_time_limit_in_seconds(max(0.001, deadline - perf_counter()))
    with ThreadPoolExecutor(1) as pool:
        solving = pool.submit(solver.solve, model)
        try:
            while not solving.done():
                wait([solving], timeout=0.1)  # An endless wait would ignore Ctrl-C on Windows.
        finally:
            solver.interrupt_solve()
    solving.result()
    return solver
