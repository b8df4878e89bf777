"""The hand-written searches. They keep their own stacks, so no board is too deep for them."""

from collections.abc import Callable, Iterator
from time import perf_counter
from typing import NamedTuple

import numpy as np

from cpmodel.board import Board
from cpmodel.graph.greedy import greedy
from cpmodel.graph.lines import Graph, free_graph, members
from cpmodel.result import Proposal, Request

CLOCK_EVERY = 1024  # The clock is read once in this many nodes.


class _Progress(NamedTuple):
    """How far a search has got. A search yields this every so many nodes, and at its end."""

    best: list[int]  # The best placement, as positions in the graph.
    nodes: int
    finished: bool = False


def squares_by_colour(board: Board, request: Request) -> Proposal:
    """`backtracking`: the usual contest solution, which searches each colour on its own."""
    return _search_parts(free_graph(board).colours(), _search_squares, request)


def squares_unsplit(board: Board, request: Request) -> Proposal:
    """`backtracking-unsplit`: the same search, of the whole board at once."""
    return _search_parts([free_graph(board)], _search_squares, request)


def diagonals_by_colour(board: Board, request: Request) -> Proposal:
    """`backtracking-diagonal`: a stronger search, which takes a diagonal at a time."""
    return _search_parts(free_graph(board).colours(), _search_diagonals, request)


def _search_parts(
    parts: list[Graph], search: Callable[[Graph], Iterator[_Progress]], request: Request
) -> Proposal:
    built_at = perf_counter()
    found = [_Progress([], 0)] * len(parts)
    try:
        for number, part in enumerate(parts):
            steps = search(part)
            while not found[number].finished and perf_counter() < request.deadline:
                before, found[number] = found[number], next(steps)
                if request.is_watched and len(found[number].best) > len(before.best):
                    request.on_progress(_combined(parts, found, built_at))
    except KeyboardInterrupt:
        request.on_progress(_combined(parts, found, built_at))
        raise
    return _combined(parts, found, built_at)


def _combined(parts: list[Graph], found: list[_Progress], built_at: float) -> Proposal:
    """Where a search is unfinished, a greedy placement may be better, and lines give the bound."""
    squares = [np.empty((0, 2), int)]
    bound = 0
    for part, (best, _, finished) in zip(parts, found, strict=True):
        if not finished:
            best = max(best, greedy(part).tolist(), key=len)
        squares.append(part.squares[best])
        bound += len(best) if finished else part.line_bound()
    return Proposal(np.concatenate(squares), bound, built_at, sum(each.nodes for each in found))


def _search_squares(graph: Graph) -> Iterator[_Progress]:
    """Square by square in reading order: first try a bishop there, and then try none.

    A branch is dropped once a bishop on every remaining square could not beat the best placement.
    """
    diagonal, anti = graph.diagonal.tolist(), graph.anti.tolist()
    total = len(graph)
    diagonal_taken, anti_taken = [False] * total, [False] * total
    placed: list[int] = []
    best: list[int] = []
    square = nodes = 0
    lead = total  # By how much a bishop on every remaining square would beat the best.
    while True:
        for step in range(CLOCK_EVERY):
            if lead > 0 and square < total:
                if diagonal_taken[diagonal[square]] or anti_taken[anti[square]]:
                    lead -= 1
                else:
                    diagonal_taken[diagonal[square]] = anti_taken[anti[square]] = True
                    placed.append(square)
                square += 1
                continue
            if lead > 0:
                best = placed.copy()
            if not placed:
                yield _Progress(best, nodes + step + 1, finished=True)
                return
            # Take the last bishop back, and leave its square empty instead.
            square = placed.pop()
            diagonal_taken[diagonal[square]] = anti_taken[anti[square]] = False
            square += 1
            lead = len(placed) + (total - square) - len(best)
        nodes += CLOCK_EVERY
        yield _Progress(best, nodes)


def _search_diagonals(graph: Graph) -> Iterator[_Progress]:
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
            yield _Progress([square_at[depth][bit] for depth, bit in best], nodes)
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
            yield _Progress([square_at[depth][bit] for depth, bit in best], nodes, finished=True)
            return
        # Take the last bishop back, and try the next square of its diagonal.
        depth, bit = placed.pop()
        free ^= 1 << bit
        first_bit = bit + 1
