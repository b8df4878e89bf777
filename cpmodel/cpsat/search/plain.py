"""The step that solves a large board without rules or other side constraints.

Its LP relaxation always has a whole-number optimum, so one LP solve is all the search that it
needs. The board is solved a colour at a time, and a very large one is sifted first.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from cpmodel.board.arrays import Ints, Mask
from cpmodel.cpsat import parameters
from cpmodel.cpsat.building.parts import restrict
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.attempts import Attempt, Report, running
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.errors import OutOfTimeError
from cpmodel.graph.flow import cover_of
from cpmodel.graph.greedy import greedy
from cpmodel.graph.lines import Graph, free_graph
from cpmodel.graph.sifting import Round, sift
from cpmodel.limits import CPSAT
from cpmodel.result import Proposal, Request

# Up to this many variables both colours are solved at once, which takes two thirds more memory.
SIDE_BY_SIDE = 200_000


def solve_each_colour(problem: Problem, request: Request, best: Incumbent) -> None:
    """CP-SAT places every bishop, with one model for each colour."""
    graph = free_graph(problem.board)
    before = request.deadline.elapsed()
    found, bound = _solve_the_colours(problem, request, graph)
    squares = graph.squares[found.placed]
    best.offer_proposal(Proposal(squares, bound, before + found.build_seconds))


def sift_and_solve_each_colour(problem: Problem, request: Request, best: Incumbent) -> None:
    """The same on a few of the squares, until a cover proves the placement for the whole board."""
    solve_round = partial(_solve_sifted_squares, problem, request)
    watched = replace(request, on_progress=best.offer_proposal)
    best.offer_proposal(sift(problem.board, solve_round, watched, oversample_first_round=True))


def _solve_sifted_squares(problem: Problem, request: Request, graph: Graph, before: Mask) -> Round:
    CPSAT.require("cpsat", problem.board, len(graph))
    found, bound = _solve_the_colours(problem, request, graph)
    if found.placed.sum() < bound:
        return found._replace(placed=max(found.placed, before, key=np.count_nonzero))
    return found._replace(covers_anti=cover_of(graph, found.placed))


def _solve_the_colours(problem: Problem, request: Request, graph: Graph) -> tuple[Round, int]:
    """The best placement found on the squares of `graph`, and an upper bound for them."""
    placed = np.zeros(len(graph), bool)
    before = request.deadline.elapsed()
    try:
        colours = _model_each_colour(problem, request, graph)
    except OutOfTimeError:
        placed[greedy(graph)] = True
        return Round(placed, None), graph.line_bound()
    build_seconds = request.deadline.elapsed() - before

    bound = 0
    at_once = min(request.threads, 2) if len(graph) <= SIDE_BY_SIDE else 1
    with running(list(colours), request.unwatched(), at_once) as reports:
        for report in reports:
            positions, colour = colours[report.attempt]
            chosen, colour_bound = _placement_and_bound(colour, report)
            placed[positions[chosen]] = True
            bound += colour_bound
    return Round(placed, None, build_seconds), bound


def _model_each_colour(
    problem: Problem, request: Request, graph: Graph
) -> dict[Attempt, tuple[Ints, Graph]]:
    """An attempt for each colour, with its positions and its graph."""
    crowding = graph.crowding()
    colours = {}
    for positions in graph.colour_positions():
        # With the squares of long lines first, the simplex method needs the fewest steps.
        positions = positions[np.argsort(-crowding[positions], kind="stable")]
        part = restrict(problem, graph.squares[positions], request.deadline)
        colours[part.attempt(parameters.PLAIN_PROBLEM)] = positions, part.graph
    return colours


def _placement_and_bound(colour: Graph, report: Report) -> tuple[Ints, int]:
    """CP-SAT's own, or if it was cut short, a greedy placement and a count of lines if better."""
    if report.solution is None or report.inner_bound is None:
        return greedy(colour), colour.line_bound()
    chosen: Ints = np.flatnonzero(report.solution)
    bound = -report.inner_bound
    if len(chosen) == bound:
        return chosen, bound
    return max(chosen, greedy(colour), key=len), min(bound, colour.line_bound())
