"""The model whose solutions are the placements that tie with a proven optimum.

Prices make that model small and easy, by complementary slackness. All the room costs the optimum
plus a gap, which is 0 without limits or a symmetry. So no optimum uses a square whose slack is more
than the gap, and every optimum fills each line, row and column whose price is more than the gap.
"""

from typing import NamedTuple

import numpy as np

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import protos
from cpmodel.cpsat.building.parts import Part, restrict, whole_model
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.pricing import finish_the_prices_without_placing
from cpmodel.graph.packing import Packing, build_packing
from cpmodel.result import Request
from cpmodel.stopping.deadline import NO_DEADLINE


class Ties(NamedTuple):
    """A model without an objective, and its solution for the optimum that is known."""

    part: Part
    first: Ints
    is_implied: bool  # Whether the prices alone make every solution optimal.


def model_of_ties(problem: Problem, request: Request, best: Incumbent) -> Ties:
    """This may change the problem's written model."""
    assert best.placement is not None
    if problem.own or problem.packing.is_rounded:
        part, is_implied = whole_model(problem, NO_DEADLINE), False
    else:
        part, is_implied = _narrowed_by_prices(problem, request, best)
    first = part.solution_for(best.placement, best.helper_values)
    if part.objective and not is_implied:
        used, tie = np.flatnonzero(part.objective.gains), [part.objective.whole_score(first)] * 2
        protos.add_linear(part.model, "", used.tolist(), part.objective.gains[used].tolist(), tie)
    protos.clear_objective(part.model)
    part.model.proto.clear_solution_hint()
    return Ties(part, first, is_implied)


def _narrowed_by_prices(problem: Problem, request: Request, best: Incumbent) -> tuple[Part, bool]:
    if best.prices is None:  # A plain problem, or a changed objective, gets none from its route.
        finish_the_prices_without_placing(problem, request, best)
    assert best.prices is not None
    packing = build_packing(problem.board, problem.rules, with_zeros=True)
    prices = packing.by_group(best.prices)
    packing = packing.without_misfits()
    gap = packing.cost(prices) - (packing.least_cost_to_beat(best.score) - packing.step)
    packing = packing.subset(packing.slack(prices) <= gap)
    part = restrict(problem, packing.squares, NO_DEADLINE)
    _fill_the_groups(part, packing, np.flatnonzero(prices > gap))
    # Under a symmetry, slack is a rounded mean, so a slack of 0 proves nothing.
    return part, gap == 0 and not packing.images


def _fill_the_groups(part: Part, packing: Packing, groups: Ints) -> None:
    """The part must have just the squares of `packing`, in their order."""
    group_of = np.concatenate([kind.group_of for kind in packing.kinds])
    order = np.argsort(group_of, kind="stable")
    starts, ends = (np.searchsorted(group_of[order], groups, side) for side in ("left", "right"))
    for start, end, room in zip(starts, ends, packing.room[groups].tolist(), strict=True):
        members = (order[start:end] % len(packing)).tolist()
        if room == 1:
            protos.add_exactly_one(part.model, members)
        else:
            protos.add_linear(part.model, "", members, [1] * len(members), [room, room])
