"""The two CP-SAT engines. OR-Tools takes half a second to load, so they import inside the call."""

from cpmodel.board import Board
from cpmodel.engines.request import Request
from cpmodel.result import Proposal


def load() -> None:
    from cpmodel.sat import plain, problem  # noqa: F401


def tuned(board: Board, request: Request) -> Proposal:
    from cpmodel.sat import plain, problem, strategies

    if not request.rules:
        return plain.solve_plain(board, request.deadline, request.threads, request.parameters)
    strategy = strategies.choose(request.parameters, request.threads)
    return problem.Problem.in_bulk(board, request.rules).solve(strategy, request.deadline)


def textbook(board: Board, request: Request) -> Proposal:
    """The model of sat/model.py, whole and with OR-Tools' default parameters."""
    from cpmodel.sat import parameters, problem, strategies

    safeguards = parameters.EXACT if request.rules.weights else {}
    strategy = strategies.once({**safeguards, **request.parameters})
    return problem.Problem.by_the_book(board, request.rules).solve(strategy, request.deadline)
