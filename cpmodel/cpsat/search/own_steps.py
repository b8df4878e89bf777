"""The steps for a large model with constraints of the user's own. They treat every model alike."""

import math

import numpy as np

from cpmodel.board.arrays import Ints, positions_in
from cpmodel.cpsat import parameters
from cpmodel.cpsat.building.parts import restrict
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.model_search import call_once
from cpmodel.cpsat.search.own_lp import Guide, sift_the_lp
from cpmodel.cpsat.search.patches import improve_by_patches
from cpmodel.cpsat.search.quick_steps import keep_the_best_of
from cpmodel.graph.symmetry import with_images
from cpmodel.result import Request

# As a share of the squares. A larger part is as hard as the whole model, and often harder.
LARGEST_PART = 1 / 8
PATIENCE = 3  # The patches end after this many passes in a row that gain nothing.


def offer_the_plain_maximum(problem: Problem, request: Request, best: Incumbent) -> None:
    """Some constraints, such as an exact count, need a placement that is as large as can be."""
    keep_the_best_of(problem.plain_placement, problem, request.with_share_of_time(1 / 8), best)


def bound_by_the_lp(problem: Problem, request: Request, best: Incumbent) -> None:
    """Solve the LP relaxation, which gives a bound and says which squares are promising."""
    for best.guide in sift_the_lp(problem, request.with_share_of_time(1 / 3)):
        best.offer_bound(best.guide.proven.bound())
        if best.is_final:
            break


def round_the_lp(problem: Problem, request: Request, best: Incumbent) -> None:
    """Place bishops greedily in the order of their shares in the LP, and keep the best of those."""
    if best.guide:
        taken = best.guide.lp.greedy(best.guide.ranking[: 20 * best.most_bishops])
        keep_the_best_of(problem.squares[taken], problem, request.with_share_of_time(1 / 8), best)


def find_a_first_placement(problem: Problem, request: Request, best: Incumbent) -> None:
    """If there is none yet, have OR-Tools' own search look for any, on more and more squares."""
    request, random = request.with_share_of_time(1 / 2), np.random.default_rng(0)
    settings = {**parameters.defaults(request.threads), **parameters.FIRST_SOLUTION}
    count = 1 + best.most_bishops
    while best.guide and best.placement is None and not best.should_stop(request):
        if 2 * count > len(best.guide.ranking):
            break
        squares = _as_squares(_promising_and_random(best.guide, count, random), problem, best)
        part = restrict(problem, squares, request.deadline)
        call_once(part, request, best, parameters.with_short_budget(settings))
        count *= 2


def search_the_promising_squares(problem: Problem, request: Request, best: Incumbent) -> None:
    """Solve the squares that the LP likes best by their root LP, and then twice as many each time.

    This ends once a part is too hard for that, or would be larger than `LARGEST_PART`.
    """
    request, count = request.with_share_of_time(1 / 4), 1 + 3 * best.most_bishops // 2
    while best.guide and not best.should_stop(request):
        _, ranking, proven = best.guide
        if count >= LARGEST_PART * len(ranking):
            break
        bound_outside = proven.bound(int(proven.loss[ranking[count:]].min()))
        squares = _as_squares(ranking[:count], problem, best)
        part = restrict(problem, squares, request.deadline, bound_outside=bound_outside)
        if not call_once(part, request, best, parameters.PROMISING_SQUARES):
            break
        count *= 2


def search_promising_patches(problem: Problem, request: Request, best: Incumbent) -> None:
    """Improve the placement a patch at a time, in passes over the board with fresh squares."""
    if not best.guide or best.placement is None:
        return
    request, random = request.with_share_of_time(1 / 2), np.random.default_rng(0)
    passes_without_gain = 0
    while passes_without_gain < PATIENCE and not best.should_stop(request):
        before = best.score
        positions = _promising_and_random(best.guide, 2 * best.most_bishops, random)
        improve_by_patches(_as_squares(positions, problem, best), problem, request, best, math.inf)
        passes_without_gain = 0 if best.score > before else passes_without_gain + 1


def _promising_and_random(guide: Guide, count: int, random: np.random.Generator) -> Ints:
    """The LP's favourites, and as many others, since it cannot see every kind of constraint."""
    return np.concatenate([guide.ranking[:count], random.permutation(guide.ranking)[:count]])


def _as_squares(positions: Ints, problem: Problem, best: Incumbent) -> Ints:
    """These squares and those of the best placement, with their images, in reading order."""
    squares = problem.squares[positions]
    if best.placement is not None:
        squares = np.concatenate([squares, best.placement])
    squares = with_images(squares, problem.rules.symmetry, problem.board.shape)
    return problem.squares[np.unique(positions_in(problem.squares, squares))]
