"""The plain problem, which is the one without rules or other side constraints.

Its LP relaxation always has a whole-number optimum, so one LP solve is all the search that it
needs. A large board is solved a colour at a time, and a very large one is sifted first.
"""

from dataclasses import replace
from functools import partial
from time import perf_counter

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask
from cpmodel.cpsat import parameters
from cpmodel.cpsat.attempts import Attempt, Report, running, with_own_time_limit
from cpmodel.cpsat.bulk import build_in_bulk
from cpmodel.cpsat.objective import most_bishops_from
from cpmodel.cpsat.once import solve_once
from cpmodel.cpsat.problem import SMALL_BOARD, build_problem
from cpmodel.errors import OutOfTimeError
from cpmodel.graph.alternating import cover_of
from cpmodel.graph.greedy import greedy
from cpmodel.graph.lines import Graph, free_graph
from cpmodel.graph.sifting import Round, sift
from cpmodel.limits import CPSAT, cpsat_sifts
from cpmodel.result import Proposal, Request

# Up to this many variables both colours are solved at once, which takes two thirds more memory.
SIDE_BY_SIDE = 200_000


def solve_plain(board: Board, request: Request) -> Proposal:
    """The most bishops on `board`, every one of them placed by CP-SAT."""
    if board.usable_count <= SMALL_BOARD:
        problem = build_problem(board, request.rules)
        return solve_once(problem, request, parameters.PLAIN_PROBLEM).as_proposal()
    request = with_own_time_limit(request)
    if cpsat_sifts(board):
        solve_round = partial(_solve_sifted_squares, board, request)
        return sift(board, solve_round, request, oversample_first_round=True)

    graph = free_graph(board)
    started = perf_counter()
    found, bound = _solve_each_colour(board, request, graph)
    return Proposal(graph.squares[found.placed], bound, started + found.build_seconds, found.nodes)


def _solve_sifted_squares(board: Board, request: Request, graph: Graph, before: Mask) -> Round:
    CPSAT.require("cpsat", board, len(graph))
    found, bound = _solve_each_colour(board, request, graph)
    if found.placed.sum() < bound:
        return found._replace(placed=max(found.placed, before, key=np.count_nonzero))
    return found._replace(covers_anti=cover_of(graph, found.placed))


def _solve_each_colour(board: Board, request: Request, graph: Graph) -> tuple[Round, int]:
    """The best placement found on the squares of `graph`, and an upper bound for them."""
    started = perf_counter()
    colours = _model_each_colour(board, graph) if started < request.deadline else None
    if colours is None:
        placed = np.zeros(len(graph), bool)
        placed[greedy(graph)] = True
        return Round(placed, None, 0), graph.line_bound()
    build_seconds = perf_counter() - started

    placed = np.zeros(len(graph), bool)
    bound = branches = 0
    at_once = min(request.threads, 2) if len(graph) <= SIDE_BY_SIDE else 1
    with running(list(colours), replace(request, is_watched=False), at_once) as reports:
        for report in reports:
            positions, colour = colours[report.attempt]
            chosen, colour_bound = _placement_and_bound(colour, report)
            placed[positions[chosen]] = True
            bound += colour_bound
            branches += report.branches
    return Round(placed, None, branches, build_seconds), bound


def _model_each_colour(board: Board, graph: Graph) -> dict[Attempt, tuple[Ints, Graph]] | None:
    """An attempt for each colour, with its positions and its graph; None if time runs out."""
    crowding = graph.crowding()
    colours = {}
    for positions in graph.colour_positions():
        # With the squares of long lines first, the simplex method needs the fewest steps.
        positions = positions[np.argsort(-crowding[positions], kind="stable")]
        colour = graph.subset(positions)
        try:
            model = build_in_bulk(board, colour)
        except OutOfTimeError:
            return None
        colours[Attempt(model, parameters.PLAIN_PROBLEM)] = positions, colour
    return colours


def _placement_and_bound(colour: Graph, report: Report) -> tuple[Ints, int]:
    """CP-SAT's own, or if it was cut short, a greedy placement and a count of lines if better."""
    if report.solution is None or report.inner_bound is None:
        return greedy(colour), colour.line_bound()
    chosen: Ints = np.flatnonzero(report.solution)
    bound = most_bishops_from(report.inner_bound)
    if len(chosen) == bound:
        return chosen, bound
    return max(chosen, greedy(colour), key=len), min(bound, colour.line_bound())
