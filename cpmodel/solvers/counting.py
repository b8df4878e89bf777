"""Exact numbers of placements, by dynamic programming in Python's unbounded integers.

Groups of squares that share no line are counted apart, and their counts multiplied as polynomials
whose k-th coefficient is the number of placements of k bishops.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Literal, TypeAlias, overload

import numpy as np

from cpmodel.board import Board, require_board
from cpmodel.board.arrays import locate
from cpmodel.errors import TooLargeError, require_whole
from cpmodel.graph.alternating import groups
from cpmodel.graph.lines import Graph, Lines, free_graph, members
from cpmodel.limits import COUNTED_BISHOPS, COUNTED_SQUARES, COUNTING_WORK
from cpmodel.solvers.optima import optimal_squares

Crossings: TypeAlias = list[list[int]]  # For each line of one kind, the other lines that it meets.
Terms: TypeAlias = int | None  # How many coefficients to carry; None for that of the maximum alone.


@overload
def count_placements(board: Board, *, bishops: None = None) -> list[int]: ...
@overload
def count_placements(board: Board, *, bishops: int | Literal["max"]) -> int: ...
def count_placements(board: Board, *, bishops: int | str | None = None) -> list[int] | int:
    """The number of legal placements of so many `bishops`, or of "max", fixed ones among them.

    Without `bishops`, a list whose item k is that number for k; it ends at the maximum. A board
    past the limit is refused before any counting.
    """
    require_board(board)
    if bishops is not None and bishops != "max":
        require_whole('bishops, if not "max",', bishops, least=0)
    if board.usable_count > COUNTED_SQUARES:
        raise _too_large(f"it has more than {COUNTED_SQUARES:,} usable squares")
    if isinstance(bishops, str):
        # A bishop that is always there shares its lines with no square that is ever used.
        return _count(Lines(board).graph(locate(optimal_squares(board).sometimes)), board, None)[0]
    graph, fixed = free_graph(board), len(board.fixed_array)
    most = graph.line_bound() if bishops is None else int(bishops) - fixed
    if not 0 <= most <= graph.line_bound():
        return 0
    if bishops is not None and most <= 2:  # Any squares will do, bar two on one line.
        clashes = sum(math.comb(len(line), 2) for line in graph.lines()) if most == 2 else 0
        return math.comb(len(graph), most) - clashes
    if most > COUNTED_BISHOPS:
        raise _too_large(f"that takes the counts of more than {COUNTED_BISHOPS:,} bishops")
    counts = _count(graph, board, most + 1)
    return [0] * fixed + counts if bishops is None else sum(counts[most:])


def _count(graph: Graph, board: Board, terms: Terms) -> list[int]:
    plans = [_plan(kinds, terms) for kinds in _groups(graph, board.shape)]
    if sum(work for work, _ in plans) > COUNTING_WORK:
        raise _too_large(
            "too many of its lines cross at once (any board up to 22×22 with holes fits)"
        )
    counts = np.array([1], object)
    for _, count in plans:
        counts = np.convolve(counts, np.array(count(), object))[:terms]
    return [int(ways) for ways in counts]


def _too_large(reason: str) -> TooLargeError:
    return TooLargeError(f"this board is past the limit for exact counting: {reason}")


def _groups(graph: Graph, shape: tuple[int, int]) -> Iterator[list[list[tuple[int, list[int]]]]]:
    """For each group, its lines of either kind: how far from the centre, and what each meets."""
    group, (rows, columns) = groups(graph).tolist(), graph.squares.T
    found: dict[int, list[list[tuple[int, list[int]]]]] = defaultdict(lambda: [[], []])
    for kind, (lines, crossing, offsets) in enumerate(
        (
            (graph.diagonal, graph.anti, 2 * (rows - columns) - (shape[0] - shape[1])),
            (graph.anti, graph.diagonal, 2 * (rows + columns) - (sum(shape) - 2)),
        )
    ):
        offset, other = offsets.tolist(), crossing.tolist()
        for line in members(lines):
            found[group[line[0]]][kind].append((offset[line[0]], [other[at] for at in line]))
    return iter(found.values())


def _plan(
    kinds: list[list[tuple[int, list[int]]]], terms: Terms
) -> tuple[float, Callable[[], list[int]]]:
    """The cheapest way found to count one group, and its cost in additions."""
    orders = []
    for lines in kinds:
        shortest_first = sorted((met for _, met in lines), key=len)
        if all(set(short) <= set(long) for short, long in pairwise(shortest_first)):
            return 0, partial(_count_nested, shortest_first, terms)
        corners_inward = sorted(lines, key=lambda line: -abs(line[0]))
        orders += [
            shortest_first,
            *([met for _, met in order] for order in (sorted(lines), corners_inward)),
        ]
    work, order = min((_work(order, terms), order) for order in orders)
    return work, partial(_count_by_subsets, order, terms)


def _count_nested(order: Crossings, terms: Terms) -> list[int]:
    """When each line meets all that the shorter ones meet, as on an empty square board.

    Then k bishops placed so far rule out exactly k squares of the next line, wherever they stand.
    """
    counts = [1]
    for met in order:
        added = [ways * (len(met) - placed) for placed, ways in enumerate(counts)]
        counts = [skip + place for skip, place in zip([*counts, 0], [0, *added], strict=True)][
            :terms
        ]
        if not counts[-1]:
            counts.pop()
    return counts if terms else counts[-1:]


def _count_by_subsets(order: Crossings, terms: Terms) -> list[int]:
    """Line by line, keeping the number of ways for each set of open crossing lines that is taken.

    A crossing line is open from the first line that meets it to the last. One that closes taken
    shifts the number by a digit, so a single integer carries a whole polynomial.

    The maximum needs no polynomial. Without the squares that it never uses, it has a bishop on
    every line of the kind that a group has fewer of.
    """
    digit, closings = _digit_bits(order, terms), _closing(order)
    fewer = len(order) <= sum(map(len, closings))
    may_skip, may_stay_free = (True, True) if terms else (not fewer, fewer)
    is_cut, wanted = terms and terms <= len(order), 2 ** (digit * (terms or 0)) - 1
    ways = np.array([1], object)
    bits: list[int] = []  # The open line that each bit of an index into `ways` stands for.
    for met, closing in zip(order, closings, strict=True):
        bits += [line for line in met if line not in bits]
        before = np.concatenate([ways, np.zeros(2 ** len(bits) - len(ways), object)])
        ways = before.copy() if may_skip else np.zeros_like(before)
        for line in met:
            halves = (-1, 2, 2 ** bits.index(line))
            ways.reshape(halves)[:, 1] += before.reshape(halves)[:, 0]
        for line in closing:
            free, taken = ways.reshape(-1, 2, 2 ** bits.index(line)).swapaxes(0, 1)
            shifted = (taken << digit) & wanted if is_cut else taken << digit
            ways = (free + shifted if may_stay_free else shifted).ravel()
            bits.remove(line)
    packed: int = ways[0]
    if not terms:
        return [packed]
    return [packed >> shift & (2**digit - 1) for shift in range(0, packed.bit_length(), digit)][
        :terms
    ]


def _work(order: Crossings, terms: Terms) -> float:
    digit = _digit_bits(order, terms)
    work, closed = 0.0, 0
    opened: set[int] = set()
    for met, closing in zip(order, _closing(order), strict=True):
        opened.update(met)
        if (width := len(opened) - closed) > 30:
            return math.inf
        size = min(closed, terms) * digit if terms else closed  # In bits, roughly.
        work += (len(met) + 4) * 2 ** (width - 1) * (1 + size / 1000)
        closed += len(closing)
    return work


def _closing(order: Crossings) -> Crossings:
    """For each line, the crossing lines that no later line meets."""
    last_step = {line: step for step, met in enumerate(order) for line in met}
    closing = defaultdict(list)
    for line, step in last_step.items():
        closing[step].append(line)
    return [closing[step] for step in range(len(order))]


def _digit_bits(order: Crossings, terms: Terms) -> int:
    """Room for any count: each line holds a bishop or none, and so does each of `terms` turns."""
    if not terms:
        return 0
    by_lines = sum(math.log2(len(met) + 1) for met in order)
    return 2 + int(min(by_lines, terms * math.log2(sum(map(len, order)))))
