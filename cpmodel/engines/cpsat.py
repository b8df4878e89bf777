"""The two CP-SAT engines. OR-Tools takes half a second to load, so they import inside the call."""

from cpmodel.board import Board
from cpmodel.engines.request import Request
from cpmodel.result import Proposal


def load(whole_model: bool) -> None:
    if whole_model:
        from cpmodel.sat import strategies  # noqa: F401
    else:
        from cpmodel.sat import plain  # noqa: F401


def tuned(board: Board, request: Request) -> Proposal:
    if not request.rules:
        from cpmodel.sat.plain import solve_plain

        return solve_plain(board, request.deadline, request.threads, request.parameters)
    from cpmodel.sat import problem, strategies

    strategy = strategies.choose(request.parameters, request.threads)
    return problem.Problem.in_bulk(board, request.rules).solve(strategy, request.deadline)


def textbook(board: Board, request: Request) -> Proposal:
    """The model of sat/model.py, whole and with OR-Tools' default parameters."""
    from cpmodel.sat import parameters, problem, strategies

    safeguards = parameters.EXACT if request.rules.weights else {}
    strategy = strategies.once({**safeguards, **request.parameters})
    return problem.Problem.by_the_book(board, request.rules).solve(strategy, request.deadline)
