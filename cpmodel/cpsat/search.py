"""The search for the best placement under side constraints, from top to bottom.

The search is a list of phases, from cheap and specialised to expensive and general. Each phase
takes the best placement and bound so far and returns them, improved if it could. The search ends as
soon as the two meet.

A large board under named rules starts with the phases that narrow it down to the squares that
matter. A small board, or a model that the user has changed, goes straight to CP-SAT's phases.
"""

import math
from dataclasses import replace
from time import perf_counter

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import positions_in
from cpmodel.cpsat import lp, once, parameters, protos
from cpmodel.cpsat.attempts import Attempt, running, with_own_time_limit
from cpmodel.cpsat.best import Best
from cpmodel.cpsat.once import announced, learn_from, run_one, should_stop
from cpmodel.cpsat.parameters import with_short_budget
from cpmodel.cpsat.problem import (
    SMALL_BOARD,
    Problem,
    build_part,
    build_problem,
    with_exact_count,
    with_objective,
)
from cpmodel.graph.line_prices import make_exact, price_lines
from cpmodel.graph.local_search import local_search
from cpmodel.graph.packing import Packing, build_packing, most_bishops
from cpmodel.graph.sifting import Sieve, best_of_each_group
from cpmodel.limits import MODEL, QUICK_MODEL, has_time_for_a_model
from cpmodel.result import Proposal, Request
from cpmodel.rules import as_number

# With more empty rows than this, asking for an exact count is slower than maximising.
MOST_EMPTY_ROWS = 2
# This is enough to price a small board, so it is allowed even after the time limit.
SECONDS_FOR_LAST_PRICES = 0.1


def solve_under_rules(board: Board, request: Request) -> Proposal:
    """The `cpsat` engine, when there are rules."""
    if board.usable_count <= SMALL_BOARD or parameters.chooses_the_search(request.parameters):
        return find_best(build_problem(board, request.rules), request)

    request = with_own_time_limit(request)
    packing = build_packing(board, request.rules).without_misfits()
    best = _start_from_counting_and_local_search(packing, request)
    for phase in (_price_the_lines, _price_by_the_lp, _round_the_lp, _search_the_squares_in_play):
        if not should_stop(best, request):
            best = phase(packing, request, best)
    return _finish_the_prices(packing, request, best).as_proposal()


def find_best(problem: Problem, request: Request) -> Proposal:
    """Search the whole model with CP-SAT. Under named rules alone, then add the prices."""
    request = with_own_time_limit(request)
    best = search_the_model(problem, request)
    if problem.rules and not problem.is_changed_by_hand and best.placement is not None:
        best = _finish_the_prices(build_packing(problem.board, problem.rules), request, best)
        assert best.placement is not None
        best = replace(best, solution=problem.solution_for(best.placement))  # It may be new.
    return best.as_proposal()


def search_the_model(problem: Problem, request: Request) -> Best:
    """Search `problem` with CP-SAT until its optimum is proven or the time is up."""
    if not problem.allows_tuning:
        return once.solve_once(problem, request, parameters.defaults(request.threads))
    if parameters.chooses_the_search(request.parameters):
        return once.solve_once(problem, request, parameters.portfolio(request.threads))
    problem = with_objective(problem, request.deadline)
    best = _run_cpsat_phases(problem, request, once.bound_by_counting(problem, request))
    return once.fall_back_on_local_search(problem, request, best)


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
    """Nearly the best prices of all, where rows and columns need some too."""
    halfway = (perf_counter() + request.deadline) / 2  # This leaves time to use the prices.
    return _run_the_lp(packing, replace(request, deadline=halfway), best, lp.ROUGH, math.inf)


def _run_the_lp(
    packing: Packing, request: Request, best: Best, accuracy: float, useless_cost: float
) -> Best:
    """This gives up once it expects the best prices to cost `useless_cost` or more."""
    assert best.relaxation is not None and best.placement is not None
    if not packing.needs_the_lp():
        return best
    prices, support = best.relaxation
    first = np.concatenate([support, positions_in(packing.squares, best.placement)])
    for found, least_cost in lp.price_by_lp(packing, prices, first, accuracy, request.deadline):
        best = announced(best.with_relaxation(packing, found), request)
        assert best.relaxation is not None
        can_improve = packing.bound(least_cost) < packing.bound(
            packing.cost(best.relaxation.prices)
        )
        if not can_improve or least_cost >= useless_cost:
            break
    return best


def _round_the_lp(packing: Packing, request: Request, best: Best) -> Best:
    """Local search again, starting from the squares that the LP prefers."""
    assert best.relaxation is not None
    if not packing.needs_the_lp():
        return best
    found = local_search(packing, request.deadline, first=best.relaxation.support)
    return announced(best.with_placement(*packing.placement(found)), request)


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
            return _run_cpsat_phases(part, request, best)
        best = replace(_try_the_root_lp(part, request, best), is_exhausted=False)
        if should_stop(best, request):
            break

        if len(left_out) <= min(max(QUICK_MODEL, sieve.squares_solved), MODEL.most // 2):
            sieve.add(left_out)
        else:
            lines, per_line = packing.kinds[:2], sieve.per_line // 3
            sieve.add(best_of_each_group(lines, left_out, -slack[left_out], per_line))
    return best


# CP-SAT's phases. No one set of its parameters wins on every model.


def _run_cpsat_phases(problem: Problem, request: Request, best: Best) -> Best:
    if problem.objective and problem.objective.outgrows_doubles():  # Then an LP proves nothing.
        settings = parameters.defaults(request.threads)
        return run_one(Attempt(problem.model, settings), problem, request, best)
    for phase in (_fill_every_row, _try_the_root_lp, _run_the_portfolio):
        if not should_stop(best, request):
            best = phase(problem, request, best)
    return best


def _fill_every_row(problem: Problem, request: Request, best: Best) -> Best:
    """For one bishop a row and one a column, which is the n-queens problem with blocked squares.

    The optimum is nearly always the bound or just below it, and "can exactly n bishops be placed?"
    is a pure satisfiability question, which CP-SAT answers far sooner than it maximises. So ask
    for the bound, and lower the bound by one each time that the answer is no.
    """
    counts_bishops = best.as_number is None and best.bound is not None
    if not (counts_bishops and problem.rules.per_row == problem.rules.per_column == 1):
        return best
    best = best.with_bound(problem.for_whole_board(problem.most_bishops))
    fewest = max(1, problem.most_bishops - MOST_EMPTY_ROWS)
    for bishops in range(problem.most_bishops, fewest - 1, -1):
        if best.bound == bishops and not should_stop(best, request):
            best = _ask_for_exactly(bishops, problem, request, best)
    return best


def _ask_for_exactly(bishops: int, problem: Problem, request: Request, best: Best) -> Best:
    question = with_exact_count(problem, bishops)
    # Two attempts run at a time, in this order. A quick try answers most such questions. Beside it
    # the root LP finds a placement to show at a time limit, and on a board where far fewer bishops
    # fit, its bound saves asking any further. Then two long tries race each other.
    quick_try = Attempt(question, with_short_budget(parameters.SATISFY))
    root_lp = Attempt(
        problem.model, with_short_budget(parameters.ROOT_LP_AFTER_PRESOLVE, len(problem.graph))
    )
    long_tries = [Attempt(question, variant) for variant in parameters.SATISFY_VARIANTS]
    attempts = [quick_try, root_lp, *long_tries]
    with running(attempts, request, at_once=min(request.threads, 2)) as reports:
        for report in reports:
            best = learn_from(report, problem, request, best)
            if report.attempt.model is question and report.is_infeasible:
                best = best.with_bound(problem.for_whole_board(bishops - 1))
                request.on_progress(best.as_proposal())
            if best.is_settled(request.parameters) or best.bound != bishops:
                break
    return best


def _try_the_root_lp(problem: Problem, request: Request, best: Best) -> Best:
    """Solve the LP relaxation with little else, which settles most models within a second.

    Core-based search runs beside it on a second thread, and wins where limits on the rows make the
    LP slow.
    """
    if protos.constraint_count(problem.model) == problem.board_constraint_count:
        # With the lines alone, the LP has a whole-number optimum under any objective.
        return run_one(Attempt(problem.model, parameters.ROOT_LP_ONLY), problem, request, best)

    variables = protos.variable_count(problem.model)
    root_lp = Attempt(
        problem.model, with_short_budget(parameters.ROOT_LP_AFTER_PRESOLVE, variables)
    )
    if request.threads == 1:
        return run_one(root_lp, problem, request, best)

    cores = Attempt(problem.model, with_short_budget(parameters.CORES, variables))
    with running([root_lp, cores], request, at_once=2) as reports:
        for report in reports:
            best = learn_from(report, problem, request, best)
            # Without an LP, CP-SAT uses up its budget slowly, so the cores stop when the LP does.
            if best.is_settled(request.parameters) or (
                report.attempt is root_lp and report.is_last
            ):
                break
    return best


def _run_the_portfolio(problem: Problem, request: Request, best: Best) -> Best:
    """CP-SAT's full search, with presolve and all its subsolvers, from the best solution so far."""
    model = problem.model
    if best.solution is not None and not protos.has_hint(model):
        model = model.clone()
        protos.set_hint(model, best.solution)
    return run_one(Attempt(model, parameters.portfolio(request.threads)), problem, request, best)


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
