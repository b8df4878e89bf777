"""The steps for a large model with constraints of the user's own. They treat every model alike."""

from collections import deque
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from cpmodel.board.arrays import positions_in
from cpmodel.cpsat import parameters
from cpmodel.cpsat.building.parts import restrict
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.neighbourhood_search import random_numbers, search_neighbourhoods
from cpmodel.cpsat.search.own_lp import Guide, sift_the_lp
from cpmodel.cpsat.search.quick_steps import keep_the_best_of
from cpmodel.cpsat.search.whole_model import call_once
from cpmodel.graph.symmetry import with_images
from cpmodel.result import Request
from cpmodel.stopping.waiting import wait_for


def offer_the_plain_maximum(problem: Problem, request: Request, best: Incumbent) -> None:
    """Some constraints, such as an exact count, need a placement that is as large as can be."""
    keep_the_best_of(problem.plain_placement, problem, request, best)


def bound_by_the_lp(problem: Problem, request: Request, best: Incumbent) -> Guide | None:
    """Solve the LP relaxation, which gives a bound and says which squares are promising.

    That takes only one core, so the others search neighbourhoods until it ends.
    """
    guides: deque[Guide] = deque(maxlen=1)  # The LP's latest.

    def solve_the_lp() -> None:
        for guide in sift_the_lp(problem, own):
            guides.append(guide)
            if best.placement is not None and guide.proven.bound() <= best.score:
                break

    try:
        with ThreadPoolExecutor(1, "cpmodel-lp") as thread, request.for_other_threads() as own:
            solving = thread.submit(solve_the_lp)
            solving.add_done_callback(lambda _: own.deadline.end())
            if own.threads > 1:
                search_neighbourhoods(problem, replace(own, threads=own.threads - 1), best, None)
            wait_for(solving, unless=lambda: best.should_stop(own))
    finally:  # After Ctrl-C, the bound so far still counts.
        if guides:
            best.offer_bound(guides[0].proven.bound())
    solving.result()
    return guides[0] if guides else None


def round_the_lp(problem: Problem, request: Request, best: Incumbent, guide: Guide) -> None:
    """Place bishops greedily in the order of their shares in the LP, and keep the best of those."""
    taken = guide.lp.greedy(guide.ranking[: 20 * best.most_bishops])
    keep_the_best_of(problem.squares[taken], problem, request, best)


def find_a_first_placement(
    problem: Problem, request: Request, best: Incumbent, guide: Guide
) -> None:
    """If there is none yet, have OR-Tools' own search look for any, on more and more squares."""
    random = random_numbers(request)
    count = 1 + best.most_bishops
    while best.placement is None and not best.should_stop(request):
        if 2 * count > len(guide.ranking):
            break
        # The LP cannot see every kind of constraint, so its favourites get as many others.
        chosen = np.append(guide.ranking[:count], random.choice(guide.ranking, count))
        squares = with_images(problem.squares[chosen], problem.rules.symmetry, problem.board.shape)
        in_order = problem.squares[np.unique(positions_in(problem.squares, squares))]
        part = restrict(problem, in_order, request.deadline)
        call_once(part, request, best, parameters.any_placement(request.threads))
        count *= 2
