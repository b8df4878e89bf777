"""The two CP-SAT engines. OR-Tools takes half a second to load, so they import inside the call."""

from cpmodel.board import Board
from cpmodel.result import Proposal
from cpmodel.solvers.request import Request


def load(whole_model: bool) -> None:
    if whole_model:
        from cpmodel.cpsat import search  # noqa: F401
    else:
        from cpmodel.cpsat import by_colour  # noqa: F401


def tuned(board: Board, request: Request) -> Proposal:
    if not request.rules:
        from cpmodel.cpsat.by_colour import solve_plain

        return solve_plain(board, request.deadline, request.threads, request.parameters)
    from cpmodel.cpsat import problem
    from cpmodel.cpsat import search as strategies

    strategy = strategies.choose(request.parameters, request.threads)
    return problem.Problem.in_bulk(board, request.rules).solve(strategy, request.deadline)


def textbook(board: Board, request: Request) -> Proposal:
    """The model of sat/model.py, whole and with OR-Tools' default parameters."""
    from cpmodel.cpsat import parameters, problem
    from cpmodel.cpsat import search as strategies

    safeguards = parameters.EXACT if request.rules.weights else {}
    strategy = strategies.once({**safeguards, **request.parameters})
    return problem.Problem.by_the_book(board, request.rules).solve(strategy, request.deadline)
