"""The route of the `cpsat` engine and of `BishopModel.solve`: which steps run, and in what order.

A step offers placements and bounds to one incumbent, which keeps the best of each. A route has
three lists of steps. `first` and `last` always run, even if the time is up. Each step of `main`
runs only if the search is still open: the time is not up, no optimum is proven, and no gap among
the user's parameters is met.

The problem is in a normal form by now (building/problem.py). So the sign of the objective, an
unused variable, or a constraint such as `x <= 1` makes no difference here. If a user changed only
the squares' coefficients in the objective, those count as named weights.

- `problem.rules` has the named rules, weights included.
- `problem.own` has whatever else a user added to a `BishopModel`, and is None if that is nothing.
- `problem.written` is a `BishopModel`'s own model. It is None in a call of `solve`.
- `problem.is_changed` says that the user changed that model. A hint is no change.

A number beside a step is its share of the time that is left. docs/engines.md explains the steps.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from cpmodel.cpsat import parameters
from cpmodel.cpsat.building.problem import Problem, without_own_constraints
from cpmodel.cpsat.search import own_steps, plain, pricing, quick_steps, whole_model
from cpmodel.cpsat.search.full_rows import fill_every_row
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.neighbourhood_search import search_neighbourhoods
from cpmodel.cpsat.search.squares_in_play import sift_the_squares_in_play
from cpmodel.errors import OutOfTimeError
from cpmodel.limits import cpsat_sifts
from cpmodel.machine import usable_cores
from cpmodel.result import Request

SMALL_BOARD = 1_000  # With up to this many usable squares, CP-SAT gets the whole model at once.
QUICK_TO_LOAD = 6_000  # With up to this many, it gets a short turn on the whole model early.
MANY_SQUARES = 10_000  # With fewer in play under named rules, it needs no neighbourhoods to start.

Action: TypeAlias = Callable[[Problem, Request, Incumbent], None]
Step: TypeAlias = Action | tuple[Action, float]


class Route(NamedTuple):
    """The steps of one solve."""

    first: list[Step]
    main: list[Step]
    last: list[Step]


def find_best(problem: Problem, request: Request) -> Incumbent:
    """Search until the optimum is proven or the time is up."""
    given = dict(request.parameters)
    if "num_workers" in given and not parameters.chooses_the_search(given):
        # It limits the cores of the whole route, and each call of CP-SAT gets only some of them.
        cores = given.pop("num_workers") or usable_cores()
        request = replace(request, threads=cores, parameters=given)
    return follow(choose_route(problem, request), problem, request)


def choose_route(problem: Problem, request: Request) -> Route:
    """The one place where a route is chosen."""
    is_plain = not problem.rules and problem.own is None
    is_small = problem.board.usable_count <= SMALL_BOARD
    # Such parameters are `subsolvers` and `fix_variables_to_their_hinted_value`, among others.
    # They leave the route as it is only when `solve` is given the plain problem.
    is_plain_solve = is_plain and problem.written is None
    if parameters.chooses_the_search(request.parameters) and not is_plain_solve:
        return _one_call_as_asked(problem, request)
    if is_small:
        return whole_model_at_once(problem)
    if problem.own:
        return _large_with_own_constraints(problem)
    if is_plain:
        return _large_and_plain(problem)
    return _large_under_named_rules(problem)


def _one_call_as_asked(problem: Problem, request: Request) -> Route:
    first: list[Step] = [quick_steps.bound_by_counting]
    last: list[Step] = []
    # With the variables fixed to the hint, no other placement may take its place.
    if not request.parameters.get("fix_variables_to_their_hinted_value"):
        first += _the_hint(problem)
        last += _a_placement_if_cut_short(problem)
    if _gets_prices(problem):
        last.append(pricing.finish_the_prices_without_placing)
    return Route(first, [whole_model.build_the_whole_model, whole_model.call_cpsat_as_asked], last)


def whole_model_at_once(problem: Problem) -> Route:
    """The route of a small board, which `BishopModel.conflict` takes at any size."""
    main: list[Step] = [whole_model.build_the_whole_model]
    if problem.own:
        main += [
            quick_steps.bound_by_the_plain_maximum,
            (whole_model.glance_at_the_root_lp, 1 / 8),
            (whole_model.find_any_placement, 1 / 2),
            *_search_the_model(problem),
        ]
    elif problem.rules:
        main += _search_the_model(problem)
    else:
        main.append(whole_model.solve_the_plain_model)
    last = _a_placement_if_cut_short(problem)
    if _gets_prices(problem):
        last.append(pricing.finish_the_prices)
    return Route([quick_steps.bound_by_counting, *_the_hint(problem)], main, last)


def _large_and_plain(problem: Problem) -> Route:
    solve = plain.solve_each_colour
    if cpsat_sifts(problem.board):  # It is dense, and has few walls.
        solve = plain.sift_and_solve_each_colour
    # Either step gives a greedy placement if the time is up, so it always runs.
    return Route([*_the_hint(problem), solve], [], [])


def _large_under_named_rules(problem: Problem) -> Route:
    # A flow prices only the lines. The LP does better under a limit on rows or columns, and under
    # a symmetry that the walls do not share.
    needs_the_lp = problem.packing.needs_the_lp()
    the_lp: list[Step] = [(pricing.price_by_the_lp, 2 / 3), pricing.place_by_the_lp]
    main: list[Step]
    if not needs_the_lp:
        main = [pricing.price_the_lines]
    elif problem.packing.has_short_lines():  # From about 3% walls on.
        main = [*the_lp, search_neighbourhoods] if len(problem.packing) > MANY_SQUARES else the_lp
    else:
        main = [pricing.price_the_lines, *the_lp]
    main += [sift_the_squares_in_play, *_search_the_model(problem), search_neighbourhoods]
    first = [pricing.price_by_counting, *_the_hint(problem), quick_steps.place_by_local_search]
    return Route(first, main, [pricing.finish_the_prices] if _gets_prices(problem) else [])


def _large_with_own_constraints(problem: Problem) -> Route:
    first: list[Step] = [quick_steps.bound_by_counting, *_the_hint(problem)]
    main: list[Step] = [
        quick_steps.bound_by_the_plain_maximum,
        (start_from_the_named_rules, 1 / 4),
        whole_model.build_the_whole_model,
    ]
    if problem.board.usable_count <= QUICK_TO_LOAD:
        main += [(whole_model.try_the_root_lp, 1 / 8), (whole_model.search_briefly, 1 / 4)]
    main += [
        (own_steps.offer_the_plain_maximum, 1 / 2),
        (own_steps.bound_by_the_lp, 2 / 5),  # The other cores search neighbourhoods meanwhile.
        (own_steps.round_the_lp, 1 / 4),
        (own_steps.find_a_first_placement, 1 / 2),  # It does nothing if there is one.
        search_neighbourhoods,
        *_search_the_model(problem),
    ]
    return Route(first, main, _a_placement_if_cut_short(problem))


def start_from_the_named_rules(problem: Problem, request: Request, best: Incumbent) -> None:
    """Leave the user's constraints out, and follow the route under named rules for a while.

    Its bound holds with the constraints too, and CP-SAT keeps what it can of its placement.
    """
    relaxed = without_own_constraints(problem)
    if relaxed is None:  # The objective's numbers are too large to be weights.
        return
    limits = parameters.with_work_limit(request.parameters)
    briefly = replace(request.with_share_of_time(2 / 3).unwatched(), parameters=limits)
    found = follow(_large_under_named_rules(relaxed)._replace(last=[]), relaxed, briefly)
    if problem.objective:
        best.offer_bound(found.bound + quick_steps.best_score_of_helpers(problem))
    assert found.placement is not None
    quick_steps.keep_the_best_of(found.placement, problem, request, best)


def _search_the_model(problem: Problem) -> list[Step]:
    """The quick searches were tuned on named rules, so a user's own model gives them less time."""
    share = 1 / 6 if problem.own else 1
    steps: list[Step] = [(whole_model.try_the_root_lp, share), whole_model.search_to_the_end]
    if problem.rules.per_row == problem.rules.per_column == 1:
        steps.insert(0, (fill_every_row, share))
    return steps


def _the_hint(problem: Problem) -> list[Step]:
    return [] if problem.hint is None else [quick_steps.offer_the_hint]


def _a_placement_if_cut_short(problem: Problem) -> list[Step]:
    """Neither step does anything once the optimum is proven."""
    if problem.own:  # Local search knows only the named rules.
        return [quick_steps.offer_the_empty_placement]
    return [quick_steps.place_by_local_search]


def _gets_prices(problem: Problem) -> bool:
    """Prices prove a bound under named rules, and know nothing of a user's changes."""
    return bool(problem.rules) and not problem.is_changed


def follow(route: Route, problem: Problem, request: Request) -> Incumbent:
    """Take the steps of a route. Each is named in the log "cpmodel.route", at the level DEBUG."""
    best = Incumbent(problem, request)

    def take(step: Step) -> None:
        action, share = step if isinstance(step, tuple) else (step, 1)
        logging.getLogger("cpmodel.route").debug(action.__name__)
        with suppress(OutOfTimeError):  # Time ran out while the step was building a model.
            action(problem, request if share == 1 else request.with_share_of_time(share), best)

    for step in route.first:
        take(step)
    for step in route.main:
        if not best.should_stop(request):
            take(step)
    for step in route.last:
        take(step)
    return best
