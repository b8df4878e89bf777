"""Sifting for a model that was changed by hand: CP-SAT solves it on more and more of the squares.

A solution on some squares is a solution of the whole model, with the other squares empty. But no
bound or infeasibility that CP-SAT proves there holds for the whole. So the only bounds that count
are those of open_bound.py.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import phases, protos
from cpmodel.cpsat.best import Best
from cpmodel.cpsat.once import announced, should_stop
from cpmodel.cpsat.open_bound import LinearPart, Relaxed, read_linear_part
from cpmodel.cpsat.problem import Problem
from cpmodel.graph.packing import Kind
from cpmodel.graph.sifting import best_of_each_group
from cpmodel.graph.symmetry import with_images
from cpmodel.limits import has_time_for_a_model
from cpmodel.result import Request

MOST_LP_ROUNDS = 4


def sift_open_model(problem: Problem, request: Request, best: Best) -> Best:
    """Solve part after part, until the best solution meets a true bound or the parts run out."""
    linear = read_linear_part(problem, request.deadline)
    if linear is None:
        return best
    # Only the whole model can be proven infeasible, so it gets its turn if no part has a solution.
    until_a_solution = request
    if problem.is_packing and has_time_for_a_model(2 * len(problem.graph), request.deadline):
        until_a_solution = phases.with_share_of_time(request, 1 / 3)
    for step in _parts_and_bounds(linear, request):
        allowed = until_a_solution if best.placement is None else request
        if should_stop(best, allowed):
            break
        if isinstance(step, Relaxed):
            best = _with_bound(step, problem, request, best)
        else:
            best = _solve_part(step, problem, allowed, best)
        if should_stop(best, request):
            break
    return best


class _Part(NamedTuple):
    squares: Ints
    # A placement is a part that CP-SAT solves at once, since it need only choose what to keep.
    # Any other part takes in the best placement so far too, and starts from that.
    is_placement: bool = False


def _parts_and_bounds(linear: LinearPart, request: Request) -> Iterator[_Part | Relaxed]:
    """The parts to solve, from small to large, and between them each new bound."""
    problem = linear.problem
    multipliers = np.zeros(len(linear.limits))
    relaxed = linear.relax(multipliers, request.deadline)
    yield relaxed
    plain = linear.counting_bishops().relax(multipliers, request.deadline).placed
    hinted = protos.hinted_true(problem.model, len(problem.graph))
    chosen = np.unique(np.concatenate([plain, hinted, relaxed.placed]))
    yield _Part(chosen)
    if not len(plain):  # Every square is banned.
        return

    # A board has many optima, and another may well keep the rows that this one breaks.
    nudged = linear.multipliers_against(relaxed.placed)
    if nudged.any():
        other = linear.relax(nudged, request.deadline).placed
        chosen = np.union1d(chosen, other)
        yield _Part(other, is_placement=True)

    # Failing that, let the LP choose. Each round gives it the squares that its prices favour.
    if len(linear.limits):
        for number in range(MOST_LP_ROUNDS):
            more = _least_slack(relaxed, problem, per_line=2**number)
            chosen = np.unique(np.concatenate([chosen, relaxed.placed, more]))
            shares, multipliers = linear.solve_lp(chosen, request)
            relaxed = linear.relax(multipliers, request.deadline)
            yield relaxed
            if relaxed.bound - shares @ linear.values[chosen] < 0.01 * abs(relaxed.bound):
                break
        by_share = chosen[np.argsort(-shares)]
        yield _Part(linear.rounded(by_share), is_placement=True)
        yield _Part(by_share[: 2 * len(plain)])

    for per_line in (2**power for power in range(1, 15)):
        chosen = np.union1d(chosen, _least_slack(relaxed, problem, per_line))
        if 2 * len(chosen) > np.count_nonzero(np.isfinite(relaxed.slack)):
            return
        yield _Part(chosen)


def _with_bound(relaxed: Relaxed, problem: Problem, request: Request, best: Best) -> Best:
    if problem.objective is None:
        return best
    helpers = problem.objective.least_cost_of_helpers(problem.model, len(problem.graph))
    return announced(best.with_bound(problem.objective.bound(helpers - relaxed.bound)), request)


def _least_slack(relaxed: Relaxed, problem: Problem, per_line: int) -> Ints:
    """About `per_line` of the most promising squares on each line."""
    graph = problem.graph
    kinds = [Kind("", lines, slice(lines.max() + 1)) for lines in (graph.diagonal, graph.anti)]
    free = np.flatnonzero(np.isfinite(relaxed.slack))
    return best_of_each_group(kinds, free, -relaxed.slack[free], per_line)


def _solve_part(part: _Part, problem: Problem, request: Request, best: Best) -> Best:
    """Search the model with all the other squares held empty."""
    board, squares = problem.board, problem.graph.squares
    is_kept = np.zeros(board.shape, bool)
    is_kept[*with_images(squares[part.squares], problem.rules.symmetry, board.shape).T] = True
    is_kept[*board.fixed_array.T] = True
    model = problem.model.clone()
    if best.solution is not None and best.placement is not None and not part.is_placement:
        is_kept[*best.placement.T] = True
        protos.set_hint(model, best.solution)
    left_out = np.flatnonzero(~is_kept[*squares.T])
    protos.require_false(model, left_out)

    narrowed = replace(problem, model=model, left_out=len(left_out))
    # CP-SAT needs far longer to search a hard part than to load it.
    if part.is_placement or has_time_for_a_model(20 * len(part.squares), request.deadline):
        best = phases.try_briefly(narrowed, request, best)
    else:  # There will be no time for a larger part, so this one gets all that is left.
        best = phases.search_to_the_end(narrowed, request, best)
    return replace(best, is_exhausted=False)
