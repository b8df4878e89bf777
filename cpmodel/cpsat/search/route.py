"""The route of the `cpsat` engine and of `BishopModel.solve`: which steps run, and in what order.

A step offers placements and bounds to one incumbent, which keeps the best of each. Whatever else a
step makes for a later one, it returns, and the route hands it on.

The problem is in a normal form by now (building/problem.py). So the sign of the objective, an
unused variable, or a constraint such as `x <= 1` makes no difference here. If a user changed only
the squares' coefficients in the objective, those count as named weights.

docs/engines.md explains the steps.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar, TypeVarTuple

from cpmodel.cpsat import parameters
from cpmodel.cpsat.building.parts import Part
from cpmodel.cpsat.building.problem import Problem, without_own_constraints
from cpmodel.cpsat.search import own_steps, plain, pricing, quick_steps, whole_model
from cpmodel.cpsat.search.full_rows import fill_every_row
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.neighbourhood_search import search_neighbourhoods
from cpmodel.cpsat.search.own_lp import Guide
from cpmodel.cpsat.search.side_by_side import search_side_by_side
from cpmodel.cpsat.search.squares_in_play import sift_the_squares_in_play
from cpmodel.errors import OutOfTimeError
from cpmodel.graph.packing import Relaxation
from cpmodel.limits import cpsat_sifts
from cpmodel.machine import usable_cores
from cpmodel.result import Request

SMALL_BOARD = 1_000  # With up to this many usable squares, CP-SAT gets the whole model at once.
QUICK_TO_LOAD = 6_000  # With up to this many, a glance at it costs about a tenth of a second.
MANY_SQUARES = 10_000  # With fewer in play under named rules, it needs no neighbourhoods to start.

Handed = TypeVarTuple("Handed")
Made = TypeVar("Made")


class Search:
    """One solve. It names each of its steps in the log "cpmodel.route", at the level DEBUG."""

    def __init__(self, problem: Problem, request: Request) -> None:
        self.problem, self.request = problem, request
        self.best = Incumbent(problem, request)

    def always(
        self,
        step: Callable[[Problem, Request, Incumbent, *Handed], Made],
        *handed: *Handed,
        share: float = 1,
    ) -> Made | None:
        """Take a step even if the time is up. It gets this `share` of the time that is left."""
        logging.getLogger("cpmodel.route").debug(step.__name__)
        request = self.request if share == 1 else self.request.with_share_of_time(share)
        with suppress(OutOfTimeError):  # Time ran out while the step was building a model.
            return step(self.problem, request, self.best, *handed)
        return None

    def if_open(
        self,
        step: Callable[[Problem, Request, Incumbent, *Handed], Made],
        *handed: *Handed,
        share: float = 1,
    ) -> Made | None:
        """Take a step unless the time is up, the optimum is proven, or the user's gap is met."""
        if self.best.should_stop(self.request):
            return None
        return self.always(step, *handed, share=share)


def find_best(problem: Problem, request: Request) -> Incumbent:
    """Search until the optimum is proven or the time is up."""
    given = dict(request.parameters)
    if "num_workers" in given and not parameters.chooses_the_search(given):
        # It limits the cores of the whole route, and each call of CP-SAT gets only some of them.
        cores = given.pop("num_workers") or usable_cores()
        request = replace(request, threads=cores, parameters=given)
    search = Search(problem, request)
    choose_route(problem, request)(search)
    return search.best


def choose_route(problem: Problem, request: Request) -> Callable[[Search], None]:
    """The one place where a route is chosen."""
    is_plain = not problem.rules and problem.own is None
    # Such parameters are `subsolvers` and `fix_variables_to_their_hinted_value`, among others.
    # They leave the route as it is only when `solve` is given the plain problem.
    is_plain_solve = is_plain and problem.written is None
    if parameters.chooses_the_search(request.parameters) and not is_plain_solve:
        return _one_call_as_asked
    if problem.board.usable_count <= SMALL_BOARD:
        return whole_model_at_once
    if problem.own:
        return _large_with_own_constraints
    return _large_and_plain if is_plain else _large_under_named_rules


def _one_call_as_asked(search: Search) -> None:
    # With the variables fixed to the hint, no other placement may take its place.
    may_place = not search.request.parameters.get("fix_variables_to_their_hinted_value")
    search.always(quick_steps.bound_by_counting)
    if may_place:
        _offer_any_hint(search)
    if part := search.if_open(whole_model.build_the_whole_model):
        search.if_open(whole_model.call_cpsat_as_asked, part)
    if may_place:
        _place_if_cut_short(search)
    if _gets_prices(search.problem):
        search.always(pricing.finish_the_prices_without_placing)


def whole_model_at_once(search: Search) -> None:
    """The route of a small board."""
    problem = search.problem
    search.always(quick_steps.bound_by_counting)
    _offer_any_hint(search)
    part = search.if_open(whole_model.build_the_whole_model)
    if part and problem.own:
        search.if_open(quick_steps.bound_by_the_plain_maximum)
        search.if_open(whole_model.glance_at_the_root_lp, part, share=1 / 8)
        search.if_open(whole_model.find_any_placement, part, share=1 / 2)
        _search_an_own_model(search, part, None)
    elif part and problem.rules:
        _search_under_named_rules(search, part)
    elif part:
        search.if_open(whole_model.solve_the_plain_model, part)
    _place_if_cut_short(search)
    if _gets_prices(problem):
        search.always(pricing.finish_the_prices, None)


def _large_and_plain(search: Search) -> None:
    _offer_any_hint(search)
    # Either step gives a greedy placement if the time is up.
    if cpsat_sifts(search.problem.board):  # It is dense, and has few walls.
        search.always(plain.sift_and_solve_each_colour)
    else:
        search.always(plain.solve_each_colour)


def _large_under_named_rules(search: Search) -> None:
    relaxation = _price_and_place(search)
    if _gets_prices(search.problem):
        search.always(pricing.finish_the_prices, relaxation)


def _price_and_place(search: Search) -> Relaxation:
    packing = search.problem.packing
    relaxation = search.always(pricing.price_by_counting)
    assert relaxation
    _offer_any_hint(search)
    search.always(quick_steps.place_by_local_search)

    # A flow prices only the lines. The LP does better under a limit on rows or columns, and under
    # a symmetry that the walls do not share. Lines are short from about 3% walls on.
    needs_the_lp, has_short_lines = packing.needs_the_lp(), packing.has_short_lines()
    if not (needs_the_lp and has_short_lines):
        relaxation = search.if_open(pricing.price_the_lines, relaxation) or relaxation
    if needs_the_lp:
        relaxation = search.if_open(pricing.price_by_the_lp, relaxation, share=2 / 3) or relaxation
        search.if_open(pricing.place_by_the_lp, relaxation)
        if has_short_lines and len(packing) > MANY_SQUARES:
            search.if_open(search_neighbourhoods, relaxation)

    if part := search.if_open(sift_the_squares_in_play, relaxation):
        _search_under_named_rules(search, part)
    search.if_open(search_neighbourhoods, relaxation)
    return relaxation


def _search_under_named_rules(search: Search, part: Part) -> None:
    if _has_queens(search.problem):
        search.if_open(fill_every_row, part)
    search.if_open(whole_model.try_the_root_lp, part)
    search.if_open(whole_model.search_to_the_end, part)


def _large_with_own_constraints(search: Search) -> None:
    search.always(quick_steps.bound_by_counting)
    _offer_any_hint(search)
    search.if_open(quick_steps.bound_by_the_plain_maximum)
    search.if_open(start_from_the_named_rules, share=1 / 4)
    part = search.if_open(whole_model.build_the_whole_model)
    if part and search.problem.board.usable_count <= QUICK_TO_LOAD:
        search.if_open(whole_model.glance_at_the_root_lp, part, share=1 / 8)
    search.if_open(own_steps.offer_the_plain_maximum, share=1 / 2)
    # The other cores search neighbourhoods meanwhile.
    guide = search.if_open(own_steps.bound_by_the_lp, share=2 / 5)
    if guide:
        search.if_open(own_steps.round_the_lp, guide, share=1 / 4)
        search.if_open(own_steps.find_a_first_placement, guide, share=1 / 2)
    if part:
        _search_an_own_model(search, part, guide)
    _place_if_cut_short(search)


def _search_an_own_model(search: Search, part: Part, guide: Guide | None) -> None:
    search.if_open(search_side_by_side, part, guide)
    search.if_open(search_neighbourhoods, guide)
    # These two were tuned on named rules, so here they get less of the time.
    if _has_queens(search.problem):
        search.if_open(fill_every_row, part, share=1 / 6)
    search.if_open(whole_model.try_the_root_lp, part, share=1 / 6)
    search.if_open(whole_model.search_to_the_end, part)


def start_from_the_named_rules(problem: Problem, request: Request, best: Incumbent) -> None:
    """Leave the user's constraints out, and follow the route under named rules for a while.

    Its bound holds with the constraints too, and CP-SAT keeps what it can of its placement.
    """
    relaxed = without_own_constraints(problem)
    if relaxed is None:  # The objective's numbers are too large to be weights.
        return
    limits = parameters.with_work_limit(request.parameters)
    briefly = replace(request.with_share_of_time(2 / 3).unwatched(), parameters=limits)
    search = Search(relaxed, briefly)
    _price_and_place(search)
    if problem.objective:
        best.offer_bound(search.best.bound + quick_steps.best_score_of_helpers(problem))
    assert search.best.placement is not None
    quick_steps.keep_the_best_of(search.best.placement, problem, request, best)


def _offer_any_hint(search: Search) -> None:
    if search.problem.hint is not None:
        search.always(quick_steps.offer_the_hint)


def _place_if_cut_short(search: Search) -> None:
    """Neither step does anything once the optimum is proven."""
    if search.problem.own:  # Local search knows only the named rules.
        search.always(quick_steps.offer_the_empty_placement)
    else:
        search.always(quick_steps.place_by_local_search)


def _has_queens(problem: Problem) -> bool:
    return problem.rules.per_row == problem.rules.per_column == 1


def _gets_prices(problem: Problem) -> bool:
    """Prices prove a bound under named rules, and know nothing of a user's changes."""
    return bool(problem.rules) and problem.changes is None
