"""Exact numbers of placements, by dynamic programming in Python's unbounded integers.

Groups of squares that share no line are counted apart, and their counts multiplied as polynomials
whose k-th coefficient is the number of placements of k bishops.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise

import numpy as np

from cpmodel.arguments import require_board
from cpmodel.board import Board
from cpmodel.errors import TooLargeError
from cpmodel.limits import COUNTED_BISHOPS, COUNTED_SQUARES, COUNTING_WORK
from cpmodel.lines import Graph, free_graph, members

Crossings = list[list[int]]  # For each line of one kind, the lines of the other kind that it meets.


def count_placements(board: Board) -> list[int]:
    """Item k is the number of legal placements of k bishops, the fixed ones among them.

    The list ends at the maximum. A board past the limit is refused before any counting.
    """
    require_board(board)
    if board.usable_count > COUNTED_SQUARES:
        raise _too_large(f"it has more than {COUNTED_SQUARES:,} usable squares")
    graph = free_graph(board)
    if graph.line_bound() > COUNTED_BISHOPS:
        raise _too_large(f"it has lines for more than {COUNTED_BISHOPS:,} bishops")
    plans = [_plan(group, board.shape) for group in _groups(graph)]
    if sum(work for work, _ in plans) > COUNTING_WORK:
        raise _too_large(
            "too many of its lines cross at once (any board up to 22×22 with holes fits)"
        )
    counts = np.array([1], object)
    for _, count in plans:
        counts = np.convolve(counts, np.array(count(), object))
    return [0] * len(board.fixed_array) + [int(ways) for ways in counts]


def _too_large(reason: str) -> TooLargeError:
    return TooLargeError(f"this board is past the limit for exact counting: {reason}")


def _groups(graph: Graph) -> Iterator[Graph]:
    """The sets of squares that are joined by their lines."""
    diagonal, anti = graph.diagonal.tolist(), graph.anti.tolist()
    diagonals, antis = (
        dict(enumerate(members(graph.diagonal))),
        dict(enumerate(members(graph.anti))),
    )
    while diagonals:
        _, group = diagonals.popitem()
        for square in group:  # The list grows as the loop reaches further lines.
            for neighbour in antis.pop(anti[square], ()):
                group += diagonals.pop(diagonal[neighbour], ())
        yield graph.subset(np.array(group))


def _plan(group: Graph, shape: tuple[int, int]) -> tuple[float, Callable[[], list[int]]]:
    """The cheapest way found to count one group, and its cost in additions."""
    rows, columns = group.squares.T
    orders = []
    for lines, crossing, offsets in (
        (group.diagonal, group.anti, 2 * (rows - columns) - (shape[0] - shape[1])),
        (group.anti, group.diagonal, 2 * (rows + columns) - (sum(shape) - 2)),
    ):
        placed = [(int(offsets[line[0]]), crossing[line].tolist()) for line in members(lines)]
        shortest_first = sorted((met for _, met in placed), key=len)
        if all(set(short) <= set(long) for short, long in pairwise(shortest_first)):
            return 0, partial(_count_nested, shortest_first)
        across = sorted(placed)
        corners_inward = sorted(placed, key=lambda line: -abs(line[0]))
        orders += [
            shortest_first,
            *([met for _, met in order] for order in (across, corners_inward)),
        ]
    work, order = min((_work(order), order) for order in orders)
    return work, partial(_count_by_subsets, order)


def _count_nested(order: Crossings) -> list[int]:
    """When each line meets all that the shorter ones meet, as on an empty square board.

    Then k bishops placed so far rule out exactly k squares of the next line, wherever they stand.
    """
    counts = [1]
    for met in order:
        added = [ways * (len(met) - placed) for placed, ways in enumerate(counts)]
        counts = [skip + place for skip, place in zip([*counts, 0], [0, *added], strict=True)]
        if not counts[-1]:
            counts.pop()
    return counts


def _count_by_subsets(order: Crossings) -> list[int]:
    """Line by line, keeping the number of ways for each set of open crossing lines that is taken.

    A crossing line is open from the first line that meets it to the last. One that closes taken
    shifts the number by a digit, so a single integer carries a whole polynomial.
    """
    digit = _digit_bits(order)
    ways = np.array([1], object)
    bits: list[int] = []  # The open line that each bit of an index into `ways` stands for.
    for met, closing in zip(order, _closing(order), strict=True):
        bits += [line for line in met if line not in bits]
        before = np.concatenate([ways, np.zeros(2 ** len(bits) - len(ways), object)])
        ways = before.copy()
        for line in met:
            halves = (-1, 2, 2 ** bits.index(line))
            ways.reshape(halves)[:, 1] += before.reshape(halves)[:, 0]
        for line in closing:
            free, taken = ways.reshape(-1, 2, 2 ** bits.index(line)).swapaxes(0, 1)
            ways = (free + (taken << digit)).ravel()
            bits.remove(line)
    packed: int = ways[0]
    return [packed >> shift & (2**digit - 1) for shift in range(0, packed.bit_length(), digit)]


def _work(order: Crossings) -> float:
    digit = _digit_bits(order)
    work, closed = 0.0, 0
    opened: set[int] = set()
    for met, closing in zip(order, _closing(order), strict=True):
        opened.update(met)
        if (width := len(opened) - closed) > 30:
            return math.inf
        work += (len(met) + 4) * 2 ** (width - 1) * (1 + closed * digit / 1000)
        closed += len(closing)
    return work


def _closing(order: Crossings) -> Crossings:
    """For each line, the crossing lines that no later line meets."""
    last_step = {line: step for step, met in enumerate(order) for line in met}
    closing = defaultdict(list)
    for line, step in last_step.items():
        closing[step].append(line)
    return [closing[step] for step in range(len(order))]


def _digit_bits(order: Crossings) -> int:
    """Room for any count: each line holds a bishop on one of its squares, or none."""
    return math.prod(len(met) + 1 for met in order).bit_length()
