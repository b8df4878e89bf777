"""The steps that give CP-SAT the whole model, or all the squares that are still in play.

One step builds that model and the others search it. No one set of parameters wins
on every model.
"""

from collections.abc import Mapping
from typing import Any

from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import Part, whole_model
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.attempts import running
from cpmodel.cpsat.parameters import with_short_budget
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.result import Request


def build_the_whole_model(problem: Problem, request: Request, best: Incumbent) -> Part:
    part = whole_model(problem, request.deadline)
    best.build_seconds = best.build_seconds or request.deadline.elapsed()
    return part


def solve_the_plain_model(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """The plain problem's LP relaxation has a whole-number optimum, so one LP solve is enough."""
    call_once(part, request, best, parameters.PLAIN_PROBLEM)


def call_cpsat_as_asked(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """One call, in which the user's parameters choose the search."""
    choose = parameters.portfolio if part.allows_tuning else parameters.defaults
    call_once(part, request, best, choose(request.threads))


def glance_at_the_root_lp(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """This settles an easy model in less time than CP-SAT's own search takes to start."""
    if part.suits_an_lp:
        _race_the_lp_and_the_cores(part, request, best, parameters.GLANCE)


def find_any_placement(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """If there is none yet, CP-SAT's own search is the quickest to find one."""
    if best.placement is None:
        call_once(part, request, best, parameters.any_placement(request.threads))


def try_the_root_lp(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """Solve the LP relaxation with little else, which settles most models within a second."""
    if not part.suits_an_lp:
        return
    if problem.own is None and set(problem.rules.names) <= {"weights"}:
        # With the lines alone, the LP has a whole-number optimum under any objective.
        call_once(part, request, best, parameters.ROOT_LP_ONLY)
    else:
        budget = with_short_budget({}, protos.variable_count(part.model))
        _race_the_lp_and_the_cores(part, request, best, budget)


def _race_the_lp_and_the_cores(
    part: Part, request: Request, best: Incumbent, budget: Mapping[str, Any]
) -> None:
    """Core-based search gets a second thread. It wins where limits on the rows make the LP slow."""
    root_lp = part.attempt({**parameters.ROOT_LP_AFTER_PRESOLVE, **budget})
    cores = part.attempt({**parameters.CORES, **budget})
    attempts = [root_lp, cores][: request.threads]
    with running(attempts, request, at_once=len(attempts)) as reports:
        for report in reports:
            best.offer_report(part, report)
            # Without an LP, CP-SAT uses up its budget slowly, so the cores stop when the LP does.
            if best.is_final or (report.attempt is root_lp and report.is_last):
                break
            if report.attempt is cores and report.is_complete:
                break


def search_briefly(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """CP-SAT's own search, for about a second of work. A hint would only slow it down."""
    settings = with_short_budget(parameters.defaults(request.threads), len(part.graph))
    call_once(part, request, best, settings)


def search_to_the_end(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """CP-SAT's own search, with presolve and its subsolvers, until the time is up."""
    if problem.own:
        choose = parameters.with_a_full_lp
    else:
        choose = parameters.portfolio if part.suits_an_lp else parameters.defaults
    hint_at_the_incumbent(part, best)
    call_once(part, request, best, choose(request.threads))


def hint_at_the_incumbent(part: Part, best: Incumbent) -> None:
    if best.placement is not None:
        protos.set_hint(part.model, part.solution_for(best.placement, best.helper_values))


def call_once(part: Part, request: Request, best: Incumbent, settings: Mapping[str, Any]) -> None:
    """Call CP-SAT with these parameters, under the user's own."""
    with running([part.attempt(settings)], request) as reports:
        for report in reports:
            best.offer_report(part, report)
