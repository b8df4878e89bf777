"""The two CP-SAT engines. OR-Tools takes half a second to load, so they import inside the call."""

from time import perf_counter

import numpy as np

from cpmodel.board import Board
from cpmodel.engines.contract import Proposal, Request
from cpmodel.lines import free_graph, greedy


def load() -> None:
    import cpmodel.engines.by_colour  # noqa: F401


def tuned(board: Board, request: Request) -> Proposal:
    from cpmodel.engines.by_colour import solve_by_colour

    return solve_by_colour(board, request)


def textbook(board: Board, request: Request) -> Proposal:
    from functools import partial

    from cpmodel.sat.model import build_model
    from cpmodel.sat.runner import has_solution, interruptibly, new_solver, solve_until

    model, has_bishop = build_model(board)
    built_at, solver, free = perf_counter(), new_solver({}), free_graph(board)
    [status] = interruptibly([partial(solve_until, solver, model, request.deadline)], [solver])
    squares, bound = free.squares[greedy(free)], free.line_bound()
    if has_solution(status):
        found = [at for at, x in has_bishop.items() if solver.value(x) and board.usable[at]]
        squares = max(np.array(found, int).reshape(-1, 2), squares, key=len)
        bound = min(bound, round(solver.best_objective_bound) - len(board.fixed))
    return Proposal(squares, bound, built_at, solver.num_branches)
