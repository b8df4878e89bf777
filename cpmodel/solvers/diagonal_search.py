"""A stronger backtracking search than the baseline, which decides a whole diagonal at a time."""

from collections.abc import Iterator

import numpy as np

from cpmodel.board import Board
from cpmodel.graph.lines import Graph, free_graph, members
from cpmodel.result import Proposal, Request
from cpmodel.solvers.backtracking import split_by_colour
from cpmodel.solvers.timed_search import CLOCK_EVERY, Progress, search_each


def solve_by_diagonals(board: Board, request: Request) -> Proposal:
    """The `backtracking-diagonal` engine."""
    return search_each(split_by_colour(free_graph(board)), _search_diagonals, request)


def _search_diagonals(graph: Graph) -> Iterator[Progress]:
    """Diagonal by diagonal, fewest squares first, with sets of anti-diagonals as bit masks.

    A diagonal with a free square is never skipped: if a best placement left it empty, the
    bishop on that square's anti-diagonal could move there.
    """
    # Low bits are tried first, so they go to the shortest anti-diagonals.
    bit_of = np.argsort(np.argsort(np.bincount(graph.anti), kind="stable"))[graph.anti].tolist()
    diagonals = sorted(members(graph.diagonal), key=len)
    square_at = [{bit_of[square]: square for square in squares} for squares in diagonals]
    crossed = [sum(1 << bit for bit in squares) for squares in square_at]
    ahead = [0] * (len(diagonals) + 1)  # The anti-diagonals crossed from each depth on.
    for depth in reversed(range(len(diagonals))):
        ahead[depth] = ahead[depth + 1] | crossed[depth]

    free = ahead[0]
    placed: list[tuple[int, int]] = []  # (depth, bit)
    best: list[tuple[int, int]] = []
    depth = first_bit = nodes = 0
    while True:
        nodes += 1
        if nodes % CLOCK_EVERY == 0:
            yield Progress([square_at[depth][bit] for depth, bit in best], nodes)
        # At most one more bishop fits on each diagonal ahead, and on each free anti-diagonal.
        room = min(len(diagonals) - depth, (ahead[depth] & free).bit_count())
        if len(placed) + room > len(best):
            if room == 0:
                best = placed.copy()
            elif choices := (crossed[depth] & free) >> first_bit:
                lowest_choice = choices & -choices
                bit = first_bit + lowest_choice.bit_length() - 1
                free ^= 1 << bit
                placed.append((depth, bit))
                depth, first_bit = depth + 1, 0
                continue
            elif first_bit == 0:  # This diagonal has no free square, so it stays empty.
                depth += 1
                continue
        if not placed:
            yield Progress([square_at[depth][bit] for depth, bit in best], nodes, finished=True)
            return
        # Take the last bishop back, and try the next square of its diagonal.
        depth, bit = placed.pop()
        free ^= 1 << bit
        first_bit = bit + 1
