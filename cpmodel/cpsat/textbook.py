"""The `cpsat-textbook` engine: the model of model.py, solved once with OR-Tools' defaults."""

from dataclasses import replace

from cpmodel.board import Board
from cpmodel.cpsat.building.board_model import build_as_in_a_textbook
from cpmodel.cpsat.building.parts import whole_model
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.parameters import SAFEGUARDS
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.cpsat.search.quick_steps import bound_by_counting
from cpmodel.cpsat.search.whole_model import call_once
from cpmodel.result import Proposal, Request
from cpmodel.stopping.deadline import NO_DEADLINE


def solve_as_in_a_textbook(board: Board, request: Request) -> Proposal:
    """Building is never cut short, and the result is optimal only if CP-SAT proved it."""
    problem = Problem(board, request.rules)
    part = whole_model(problem, NO_DEADLINE, build_as_in_a_textbook(board, request.rules))
    best = Incumbent(problem, request)
    best.build_seconds = request.deadline.elapsed()
    bound_by_counting(problem, request, best)
    call_once(part, request, best, SAFEGUARDS if request.rules.has_weights else {})
    if best.is_exhausted:
        return best.as_proposal()
    best.offer_placement(problem.forced)  # CP-SAT was cut short, and may have found nothing.
    return replace(best.as_proposal(), is_optimal=False)
