"""The search for the best placement under side constraints, from top to bottom.

The search is a list of phases, from cheap and specialised to expensive and general. Each phase
takes the best placement and bound so far and returns them, improved if it could. The search ends as
soon as the two meet.

A large board under named rules starts with the phases that narrow it down to the squares that
matter. A large model that the user has changed starts with open_sifting.py. Anything else goes
straight to CP-SAT's phases, in phases.py.
"""

import math
from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import positions_in
from cpmodel.cpsat import lp, once, parameters, phases
from cpmodel.cpsat.attempts import with_own_time_limit
from cpmodel.cpsat.best import Best
from cpmodel.cpsat.neighbourhoods import improve_by_patches
from cpmodel.cpsat.once import announced, should_stop
from cpmodel.cpsat.problem import (
    SMALL_BOARD,
    Problem,
    build_part,
    build_problem,
    with_objective,
)
from cpmodel.graph.line_prices import make_exact, price_lines
from cpmodel.graph.local_search import local_search
from cpmodel.graph.packing import Packing, build_packing, most_bishops
from cpmodel.graph.sifting import Sieve, best_of_each_group
from cpmodel.importing import load
from cpmodel.limits import MODEL, QUICK_MODEL, has_time_for_a_model
from cpmodel.result import Proposal, Request
from cpmodel.rules import as_number

# This is enough to price a small board, so it is allowed even after the time limit.
SECONDS_FOR_LAST_PRICES = 0.1


def solve_under_rules(board: Board, request: Request) -> Proposal:
    """The `cpsat` engine, when there are rules."""
    if board.usable_count <= SMALL_BOARD or parameters.chooses_the_search(request.parameters):
        return find_best(build_problem(board, request.rules), request)

    request = with_own_time_limit(request)
    packing = build_packing(board, request.rules).without_misfits()
    best = _start_from_counting_and_local_search(packing, request)
    steps = [_price_the_lines, _price_by_the_lp, _search_the_squares_in_play]
    if packing.has_short_lines() and packing.needs_the_lp():
        small_patches = partial(_search_patches, largest=min(QUICK_MODEL, len(packing) // 16))
        steps = [_price_by_the_lp, small_patches, _search_the_squares_in_play]
    for phase in [*steps, _search_patches]:
        if not should_stop(best, request):
            best = phase(packing, request, best)
    return _finish_the_prices(packing, request, best).as_proposal()


def find_best(problem: Problem, request: Request, may_sift: bool = False) -> Proposal:
    """Search the whole model with CP-SAT. Under named rules alone, then add the prices."""
    request = with_own_time_limit(request)
    best = search_the_model(problem, request, may_sift)
    if problem.rules and not problem.is_changed_by_hand and best.placement is not None:
        best = _finish_the_prices(build_packing(problem.board, problem.rules), request, best)
        assert best.placement is not None
        best = replace(best, solution=problem.solution_for(best.placement))  # It may be new.
    return best.as_proposal()


def search_the_model(problem: Problem, request: Request, may_sift: bool = False) -> Best:
    """Search `problem` with CP-SAT until its optimum is proven or the time is up."""
    if parameters.chooses_the_search(request.parameters):
        choose = parameters.portfolio if problem.allows_tuning else parameters.defaults
        return once.solve_once(problem, request, choose(request.threads))
    problem = with_objective(problem, request.deadline)
    best = once.bound_by_counting(problem, request)
    share = _share_for_sifting(problem, request) if may_sift else 0
    if share and not should_stop(best, request):
        load("scipy.sparse")  # The next import needs SciPy, and most solves do not.
        from cpmodel.cpsat.open_sifting import sift_open_model

        best = sift_open_model(problem, phases.with_share_of_time(request, share), best)
    best = phases.search_to_the_end(problem, request, best)
    return once.fall_back_on_local_search(problem, request, best)


def _share_for_sifting(problem: Problem, request: Request) -> float:
    """How much of the time limit sifting may take from the search of the whole model."""
    squares = len(problem.graph)
    if squares <= (QUICK_MODEL if problem.is_packing else QUICK_MODEL // 5):
        return 0
    has_time_for_all = has_time_for_a_model(4 * squares, request.deadline)
    if problem.is_packing or not has_time_for_all or math.isinf(request.deadline):
        return 1
    return 0 if problem.has_helpers else 1 / 2  # Its choice of squares knows nothing of helpers.


# The phases that narrow a large board down. packing.py explains prices and slack.


def _start_from_counting_and_local_search(packing: Packing, request: Request) -> Best:
    """A bound such as "each row takes at best its heaviest square", and a good placement."""
    board, counted = packing.board, packing.by_counting()
    best = Best(board, perf_counter(), 0, bound=packing.bound(packing.cost(counted.prices)))
    if packing.rules.has_weights:
        best = replace(best, most_bishops=most_bishops(board, packing.rules), as_number=as_number)
    best = best.with_relaxation(packing, counted)
    placement, value = packing.placement(local_search(packing, request.deadline))
    return announced(best.with_placement(placement, value), request)


def _price_the_lines(packing: Packing, request: Request, best: Best) -> Best:
    """The best prices if only lines have any, from a min-cost flow."""
    is_matching = not (packing.images or packing.has_limits)  # Then the flow gives a placement.
    relaxation = None
    for relaxation in price_lines(packing, request.deadline):
        if is_matching:
            best = best.with_placement(*packing.placement(relaxation.support))
        best = announced(best.with_relaxation(packing, relaxation), request)

    if relaxation and is_matching and packing.is_rounded:
        proven = make_exact(packing, relaxation, request.deadline)
        if proven:
            placed, prices = proven
            best = best.with_placement(*packing.placement(placed)).with_prices(prices)
    return best


def _price_by_the_lp(packing: Packing, request: Request, best: Best) -> Best:
    """Nearly the best prices of all, and a placement on the squares that the LP prefers."""
    if not packing.needs_the_lp():
        return best
    halfway = phases.with_share_of_time(request, 1 / 2)  # This leaves time to use the prices.
    best = _run_the_lp(packing, halfway, best, lp.ROUGH, math.inf)
    if perf_counter() >= request.deadline:
        return best
    assert best.relaxation is not None
    found = local_search(packing, request.deadline, best.relaxation.support)
    return announced(best.with_placement(*packing.placement(found)), request)


def _run_the_lp(
    packing: Packing, request: Request, best: Best, accuracy: float, useless_cost: float
) -> Best:
    """This gives up once it expects the best prices to cost `useless_cost` or more."""
    assert best.relaxation is not None and best.placement is not None
    if not packing.needs_the_lp():
        return best
    prices, support = best.relaxation
    first = np.concatenate([support, positions_in(packing.squares, best.placement)])
    for found, least_cost in lp.price_by_lp(packing, prices, first, accuracy, request):
        best = announced(best.with_relaxation(packing, found), request)
        assert best.relaxation is not None
        can_improve = packing.bound(least_cost) < packing.bound(
            packing.cost(best.relaxation.prices)
        )
        if not can_improve or least_cost >= useless_cost or best.is_optimal:
            break
    return best


def _search_patches(
    packing: Packing, request: Request, best: Best, largest: float = math.inf
) -> Best:
    """Improve the placement a patch at a time, on the squares with the least slack."""
    assert best.relaxation is not None and best.placement is not None
    prices, support = best.relaxation
    placed = positions_in(packing.squares, best.placement)
    candidates = np.append(support, np.argsort(packing.slack(prices))[: 3 * len(placed)])
    quiet = replace(request, is_watched=False)  # A patch's own solutions mean nothing to the user.
    for found in improve_by_patches(packing, placed, candidates, quiet, largest):
        best = announced(best.with_placement(*packing.placement(found)), request)
        if should_stop(best, request):
            break
    return best


def _search_the_squares_in_play(packing: Packing, request: Request, best: Best) -> Best:
    """Give CP-SAT the squares of the relaxation, and then more of those with the least slack.

    A square is in play if its slack leaves room for a better placement than the best so far. What
    CP-SAT proves holds for the whole board only as far as the squares that it lacks allow.
    """
    assert best.relaxation is not None and best.placement is not None
    prices, support = best.relaxation
    slack, cost = packing.slack(prices), packing.cost(prices)
    sieve = Sieve(support, positions_in(packing.squares, best.placement))
    for chosen in sieve:
        assert best.placement is not None
        is_in_play = slack <= cost - packing.least_cost_to_beat(best.value)
        chosen = packing.orbits_of(chosen[is_in_play[chosen]])
        is_in_play[chosen] = False
        left_out = np.flatnonzero(is_in_play)
        if not has_time_for_a_model(len(chosen), request.deadline):
            break

        bound_outside = best.value
        if len(left_out):
            bound_outside = packing.bound(cost - int(slack[left_out].min()))
        squares = np.concatenate([best.placement, packing.squares[chosen]])
        part = build_part(packing.board, packing.rules, squares, bound_outside)
        part = with_objective(part, request.deadline)
        best = replace(best, solution=part.solution_for(best.placement))
        if not len(left_out) or 2 * len(chosen) > MODEL.most:
            return phases.search_to_the_end(part, request, best)
        best = replace(phases.try_briefly(part, request, best), is_exhausted=False)
        if should_stop(best, request):
            break

        if len(left_out) <= min(max(QUICK_MODEL, sieve.squares_solved), MODEL.most // 2):
            sieve.add(left_out)
        else:
            lines, per_line = packing.kinds[:2], sieve.per_line // 3
            sieve.add(best_of_each_group(lines, left_out, -slack[left_out], per_line))
    return best


# The last phase, which also runs once the time is up.


def _finish_the_prices(packing: Packing, request: Request, best: Best) -> Best:
    """Look for prices that prove the best placement, unless those that it has do so already."""
    assert best.placement is not None
    value = best.value
    if packing.is_proven(value, best.prices):
        return best
    deadline = perf_counter() + SECONDS_FOR_LAST_PRICES
    if best.is_optimal or best.is_exhausted:
        deadline = max(deadline, request.deadline)
    elif best.relaxation is not None:
        return best  # The search was stopped early, and it has prices.
    request = replace(request, deadline=deadline)

    if best.relaxation is None or packing is not packing.whole:
        packing = packing.whole
        best = replace(best, relaxation=None).with_relaxation(packing, packing.by_counting())
        if not packing.is_proven(value, best.prices):
            best = _price_the_lines(packing, request, best)
    if not packing.is_proven(value, best.prices):
        # On a large board, prices that cannot close the gap are not worth the wait.
        useless_cost = packing.least_cost_to_beat(value) if len(packing) > SMALL_BOARD else math.inf
        best = _run_the_lp(packing, request, best, lp.FINE, useless_cost)
    return best
