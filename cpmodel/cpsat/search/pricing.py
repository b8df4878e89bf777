"""The steps that find prices under named rules. graph/packing.py explains prices and slack."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from cpmodel.board.arrays import Ints, positions_in
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.lp_solvers import FINE, PDLP_FROM, ROUGH, LinearProgram, solve_lp
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.graph.line_prices import make_exact, price_lines
from cpmodel.graph.lines import renumber
from cpmodel.graph.local_search import local_search
from cpmodel.graph.packing import Packing, Relaxation, most_bishops
from cpmodel.graph.sifting import Sieve, best_of_each_group
from cpmodel.result import Request
from cpmodel.stopping.imports import load

TOLERANCE = 1e-6  # A square counts as missed if its prices fall short by this share of its value.
# This is enough to price a small board, so it is allowed even after the time limit.
SECONDS_FOR_LAST_PRICES = 0.1
# With more squares than this, prices that cannot close the gap are not worth the wait.
QUICK_TO_PRICE = 1_000


def price_by_counting(problem: Problem, request: Request, best: Incumbent) -> Relaxation:
    """Prices such as "each row takes at best its heaviest square"."""
    packing = problem.packing
    best.build_seconds = request.deadline.elapsed()
    if problem.rules.has_weights:
        best.offer_bound(math.inf, most_bishops(problem.board, problem.rules))
    return _offered(packing, packing.by_counting(), None, best)


def price_the_lines(
    problem: Problem, request: Request, best: Incumbent, relaxation: Relaxation
) -> Relaxation:
    """The best prices if only lines have any, from a flow. Under weights alone, that solves it."""
    return _run_the_flow(problem.packing, relaxation, request, best, may_place=True)


def price_by_the_lp(
    problem: Problem, request: Request, best: Incumbent, relaxation: Relaxation
) -> Relaxation:
    """Nearly the best prices of all."""
    return _run_the_lp(problem.packing, relaxation, request, best, ROUGH, math.inf)


def place_by_the_lp(
    problem: Problem, request: Request, best: Incumbent, relaxation: Relaxation
) -> None:
    """Local search on the squares that the LP prefers."""
    found = local_search(problem.packing, request.deadline, relaxation.support)
    best.offer_placement(problem.packing.placement(found))


def finish_the_prices(
    problem: Problem,
    request: Request,
    best: Incumbent,
    relaxation: Relaxation | None,
    may_place: bool = True,
) -> None:
    """Look for prices that prove the best placement, unless those that it has do so already.

    With `may_place`, a better placement that the flow finds on the way is offered too.
    """
    if best.placement is None or problem.packing.is_proven(best.score, best.prices):
        return
    deadline = request.deadline.ending_in(SECONDS_FOR_LAST_PRICES)
    if best.is_final or best.is_exhausted:
        deadline = request.deadline.at_least(SECONDS_FOR_LAST_PRICES)
    elif relaxation is not None:
        return  # The search was stopped early, and it has prices.
    request, packing = replace(request, deadline=deadline), problem.packing.whole

    # A relaxation's support has positions in its own packing, so another packing starts afresh.
    if relaxation is None or packing is not problem.packing:
        relaxation = _offered(packing, packing.by_counting(), None, best)
        if not packing.is_proven(best.score, best.prices):
            relaxation = _run_the_flow(packing, relaxation, request, best, may_place)
    if packing.needs_the_lp() and not packing.is_proven(best.score, best.prices):
        is_large = len(packing) > QUICK_TO_PRICE
        useless_cost = packing.least_cost_to_beat(best.score) if is_large else math.inf
        _run_the_lp(packing, relaxation, request, best, FINE, useless_cost)


def finish_the_prices_without_placing(problem: Problem, request: Request, best: Incumbent) -> None:
    """The same for a user who wants just the placement that CP-SAT found."""
    finish_the_prices(problem, request, best, None, may_place=False)


def _offered(
    packing: Packing, new: Relaxation, old: Relaxation | None, best: Incumbent
) -> Relaxation:
    """Offer the `new` prices. Later steps start from the better prices, with the new support."""
    cost = packing.cost(new.prices)
    best.offer_bound(packing.bound(cost))
    best.offer_prices(packing.proof(new.prices))
    if old is None or cost <= packing.cost(old.prices):
        return new
    return old._replace(support=new.support)


def _run_the_flow(
    packing: Packing, relaxation: Relaxation, request: Request, best: Incumbent, may_place: bool
) -> Relaxation:
    is_matching = not (packing.images or packing.has_limits)  # Then the flow gives a placement.
    found = None
    for found in price_lines(packing, request.deadline):
        relaxation = _offered(packing, found, relaxation, best)
        if is_matching and may_place:
            best.offer_placement(packing.placement(found.support))

    if found and is_matching and packing.is_rounded:
        proven = make_exact(packing, found, request.deadline)
        if proven:
            placed, prices = proven
            if may_place:
                best.offer_placement(packing.placement(placed))
            best.offer_prices(prices)
    return relaxation


def _run_the_lp(
    packing: Packing,
    relaxation: Relaxation,
    request: Request,
    best: Incumbent,
    accuracy: float,
    useless_cost: float,
) -> Relaxation:
    """This gives up once it expects the best prices to cost `useless_cost` or more."""
    assert best.placement is not None
    first = np.concatenate([relaxation.support, positions_in(packing.squares, best.placement)])
    for found, least_cost in _sift_the_lp(packing, relaxation.prices, first, accuracy, request):
        relaxation = _offered(packing, found, relaxation, best)
        priced_bound = packing.bound(packing.cost(relaxation.prices))
        if packing.bound(least_cost) >= priced_bound or least_cost >= useless_cost or best.is_final:
            break
    return relaxation


def _sift_the_lp(
    packing: Packing, prices: Ints, first: Ints, accuracy: float, request: Request
) -> Iterator[tuple[Relaxation, int]]:
    """Again and again: true prices, and an estimate of the cost that no prices can go below.

    The first round takes the squares `first`, and those with the least slack at `prices`.
    """
    if not len(packing) or request.deadline.has_passed():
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
        program, groups = _linear_program(packing, leaders, scale)
        for shares, duals, optimum in solve_lp(program, accuracy, request):
            prices = np.zeros(len(packing.room), int)
            prices[groups] = np.rint(np.clip(duals, 0, packing.orbit_size) * scale)
            if optimum is not None:
                least_cost = math.ceil(optimum * scale)
            by_share = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 0.001)]
            yield Relaxation(packing.repaired(prices), leaders[by_share]), least_cost
        if request.deadline.has_passed():
            return
        shortfall = -packing.slack(prices)
        missed = np.flatnonzero(shortfall > TOLERANCE * packing.values)
        sieve.add(best_of_each_group(packing.kinds, missed, shortfall[missed], sieve.per_line // 3))


def _linear_program(packing: Packing, leaders: Ints, scale: float) -> tuple[LinearProgram, Ints]:
    """The LP with a variable for each of these orbits, and the group of each of its constraints."""
    csc_matrix = load("scipy.sparse").csc_matrix  # Most solves do not need SciPy.
    squares, variable_of = packing.members_of(leaders)
    group_of = np.concatenate([kind.group_of[squares] for kind in packing.kinds])
    groups = np.flatnonzero(np.bincount(group_of))
    entries = renumber(group_of), np.tile(variable_of, len(packing.kinds))
    matrix = csc_matrix((np.ones(len(group_of)), entries))
    values = np.bincount(variable_of, packing.values[squares] / scale)
    room, unlimited = packing.room[groups].astype(float), np.full(len(values), np.inf)
    no_least = np.full(len(room), -np.inf)
    return LinearProgram(values, matrix, room, no_least, np.zeros(len(values)), unlimited), groups
