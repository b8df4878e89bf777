"""The step that gives CP-SAT more and more of the squares that could still be of use."""

import numpy as np

from cpmodel.board.arrays import positions_in
from cpmodel.cpsat.building.parts import Part, restrict
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.whole_model import search_briefly, try_the_root_lp
from cpmodel.graph.packing import Relaxation
from cpmodel.graph.sifting import Sieve, best_of_each_group
from cpmodel.limits import MODEL, has_time_for_a_model
from cpmodel.result import Request

FEW_LEFT_OUT = 30_000  # So many squares are added in one round, since more rounds would cost more.


def sift_the_squares_in_play(
    problem: Problem, request: Request, best: Incumbent, relaxation: Relaxation
) -> Part | None:
    """Give CP-SAT the squares of the LP's solution, and then more of those with the least slack.

    A square is in play if its slack leaves room for a better placement than the best so far. CP-SAT
    sees only some of those. So the bound is the larger of its own, and the best that any left-out
    square could reach. The last model, which has every square in play, is returned for later steps.
    """
    assert best.placement is not None
    packing, (prices, support), part = problem.packing, relaxation, None
    slack, cost = packing.slack(prices), packing.cost(prices)
    sieve = Sieve(support, positions_in(packing.squares, best.placement))
    for chosen in sieve:
        is_in_play = slack <= cost - packing.least_cost_to_beat(best.score)
        chosen = packing.orbits_of(chosen[is_in_play[chosen]])
        is_in_play[chosen] = False
        left_out = np.flatnonzero(is_in_play)
        if not has_time_for_a_model(len(chosen), request.deadline):
            return None

        bound_outside = best.score
        if len(left_out):
            bound_outside = packing.bound(cost - int(slack[left_out].min()))
        squares = packing.squares[np.union1d(chosen, positions_in(packing.squares, best.placement))]
        part = restrict(problem, squares, request.deadline, bound_outside=bound_outside)
        if not len(left_out) or 2 * len(chosen) > MODEL.most:
            break
        search = try_the_root_lp if part.suits_an_lp else search_briefly
        search(problem, request, best, part)
        if best.should_stop(request):
            break

        if len(left_out) <= min(max(FEW_LEFT_OUT, sieve.squares_solved), MODEL.most // 2):
            sieve.add(left_out)
        else:
            lines, per_line = packing.kinds[:2], sieve.per_line // 3
            sieve.add(best_of_each_group(lines, left_out, -slack[left_out], per_line))
    return part
