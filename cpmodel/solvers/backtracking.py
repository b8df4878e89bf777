"""The baseline: the backtracking search that contest programmers write, with the colour split.

`free_graph` lists the usable squares in reading order, less any that a fixed bishop attacks. For
each it has the (row, column), and the numbers of its diagonal and its anti-diagonal, which count
from 0 without gaps. In the search, a square goes by its place in that list.
"""

from collections.abc import Iterator

from cpmodel.board import Board
from cpmodel.graph.lines import Graph, free_graph
from cpmodel.result import Proposal, Request
from cpmodel.solvers.timed_search import CLOCK_EVERY, Progress, search_each


def split_by_colour(graph: Graph) -> list[Graph]:
    """A bishop never leaves its colour, so the light and the dark squares are separate problems."""
    row, column = graph.squares.T
    is_light = (row + column) % 2 == 0
    return [graph.subset(colour) for colour in (is_light, ~is_light) if colour.any()]


def search(graph: Graph) -> Iterator[Progress]:
    """Go square by square: first try a bishop there, and then try none."""
    # This is the usual recursion, written as a loop because that is 1.7 times as fast:
    #
    #     def visit(square):
    #         if len(placed) + (total - square) <= len(best): return
    #         if square == total: keep `placed` as the best, and return
    #         if both of its lines are free: place a bishop, visit(square + 1), take it back
    #         visit(square + 1)
    #
    # Each step of the loop is one call of `visit`, or one node. Only a call that placed a bishop
    # has work left after a return, so the list `placed` serves as the call stack.
    diagonal, anti = graph.diagonal.tolist(), graph.anti.tolist()
    total = len(graph)
    diagonal_taken, anti_taken = [False] * total, [False] * total
    placed: list[int] = []
    best: list[int] = []
    square = nodes = 0
    lead = total  # This is always len(placed) + (total - square) - len(best), as in the test above.
    while True:
        for step in range(CLOCK_EVERY):
            if lead > 0 and square < total:  # Go on to the next square, with a bishop if it fits.
                if diagonal_taken[diagonal[square]] or anti_taken[anti[square]]:
                    lead -= 1
                else:
                    diagonal_taken[diagonal[square]] = anti_taken[anti[square]] = True
                    placed.append(square)
                square += 1
                continue
            if lead > 0:  # No square is left, and this placement beats the best.
                best = placed.copy()
            if not placed:
                yield Progress(best, nodes + step + 1, finished=True)
                return
            # Take the last bishop back, and leave its square empty instead.
            square = placed.pop()
            diagonal_taken[diagonal[square]] = anti_taken[anti[square]] = False
            square += 1
            lead = len(placed) + (total - square) - len(best)
        nodes += CLOCK_EVERY
        yield Progress(best, nodes)  # Pause, so that the caller can stop at a time limit.


def solve_by_colour(board: Board, request: Request) -> Proposal:
    """The `backtracking` engine: search each colour, and add the two placements together."""
    return search_each(split_by_colour(free_graph(board)), search, request)


def solve_unsplit(board: Board, request: Request) -> Proposal:
    """The `backtracking-unsplit` engine, which shows what the colour split saves."""
    return search_each([free_graph(board)], search, request)
