"""The steps that give CP-SAT the model of every square."""

from cpmodel.cpsat import parameters
from cpmodel.cpsat.building.parts import Part, whole_model
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.model_search import call_once, search_to_the_end
from cpmodel.result import Request


def solve_the_plain_model(problem: Problem, request: Request, best: Incumbent) -> None:
    """The plain problem's LP relaxation has a whole-number optimum, so one LP solve is enough."""
    call_once(_built(problem, request, best), request, best, parameters.PLAIN_PROBLEM)


def search_the_whole_model(problem: Problem, request: Request, best: Incumbent) -> None:
    """Our tuned searches, and then CP-SAT's full one."""
    search_to_the_end(_built(problem, request, best), request, best)


def call_cpsat_as_asked(problem: Problem, request: Request, best: Incumbent) -> None:
    """One call, in which the user's parameters choose the search."""
    part = _built(problem, request, best)
    choose = parameters.portfolio if part.allows_tuning else parameters.defaults
    call_once(part, request, best, choose(request.threads))


def _built(problem: Problem, request: Request, best: Incumbent) -> Part:
    part = whole_model(problem, request.deadline)
    best.build_seconds = request.deadline.elapsed()
    return part
