"""The steps that take little time, and so may run even when the time is up."""

import math
from dataclasses import replace

import numpy as np

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import restrict
from cpmodel.cpsat.building.problem import Problem, solution_for
from cpmodel.cpsat.calling.attempts import run_alone
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.graph.local_search import local_search
from cpmodel.graph.packing import most_bishops
from cpmodel.result import Request
from cpmodel.rules import Exact
from cpmodel.stopping.deadline import NO_DEADLINE

# With more constraints than these, a quick choice among some bishops must cut corners.
TOO_MANY_TO_OPTIMISE, TOO_MANY_FOR_THE_LP = 3_000, 20_000


def bound_by_counting(problem: Problem, request: Request, best: Incumbent) -> None:
    """A bound such as "one bishop for each row", or "each diagonal takes its heaviest square"."""
    most = most_bishops(problem.board, problem.rules)
    bound: Exact = 0
    if problem.scores_the_count:
        bound = most
    elif problem.own is None:
        packing = problem.packing
        bound = packing.bound(packing.cost(packing.by_counting().prices))
    elif problem.objective and problem.written:
        heaviest = np.zeros(len(problem.squares), int)
        np.maximum.at(
            heaviest, problem.written.graph.diagonal, problem.objective.gains[: len(heaviest)]
        )
        bound = sum(heaviest.tolist()) + best_score_of_helpers(problem)
    best.offer_bound(bound, most)


def bound_by_the_plain_maximum(problem: Problem, request: Request, best: Incumbent) -> None:
    """No constraint makes room for more bishops than a flow places on the plain board."""
    best.offer_bound(math.inf, len(problem.plain_placement))


def best_score_of_helpers(problem: Problem) -> Exact:
    """The most that the helpers, and any rounding, can add to the gains of the squares."""
    assert problem.own and problem.objective
    helpers = problem.own.helpers
    ends = problem.objective.gains[helpers] * [
        problem.own.lower[helpers],
        problem.own.upper[helpers],
    ]
    return int(ends.max(axis=0).sum()) + problem.objective.slack


def place_by_local_search(problem: Problem, request: Request, best: Incumbent) -> None:
    """A good placement under the named rules, without any proof."""
    if not (best.is_final or best.is_exhausted):
        placed = local_search(problem.packing, request.deadline)
        best.offer_placement(problem.packing.placement(placed))


def offer_the_hint(problem: Problem, request: Request, best: Incumbent) -> None:
    """CP-SAT keeps as much of the hint as is legal, whatever the user's limits are."""
    assert problem.hint is not None
    unlimited = replace(request, deadline=NO_DEADLINE, parameters={})
    keep_the_best_of(problem.hint, problem, unlimited, best, tries_all_first=True)


def offer_the_empty_placement(problem: Problem, request: Request, best: Incumbent) -> None:
    """If nothing was found, try the fixed bishops alone, whatever the user's limits are."""
    if best.placement is None and not best.is_final:
        seconds = 1 + problem.board.usable_count / 250_000  # CP-SAT may have to load them all.
        brief = replace(request, deadline=request.deadline.at_least(seconds), parameters={})
        keep_the_best_of(problem.forced, problem, brief, best)


def keep_the_best_of(
    squares: Ints,
    problem: Problem,
    request: Request,
    best: Incumbent,
    tries_all_first: bool = False,
) -> None:
    """Have CP-SAT choose among the bishops of a placement, which settles the helpers too."""
    in_reading_order = squares[np.lexsort(squares.T[::-1])]
    part = restrict(problem, in_reading_order, request.deadline)
    if tries_all_first:
        protos.set_hint(part.model, solution_for(part.graph.squares, squares))
    own_constraints = protos.constraint_count(part.model) - part.built_constraint_count
    # A model that was not read keeps every square, so its LP would take seconds to build too.
    has_a_slow_lp = own_constraints > TOO_MANY_FOR_THE_LP or (
        problem.own and not problem.own.is_read
    )
    settings = parameters.SATISFY if has_a_slow_lp else parameters.ROOT_LP_ONLY
    if own_constraints > TOO_MANY_TO_OPTIMISE + len(squares) and not tries_all_first:
        settings = {**settings, **parameters.FIRST_SOLUTION}
    settings = parameters.with_short_budget(settings, len(squares))
    best.offer_report(part, run_alone(part.attempt(settings), request.unwatched()))
