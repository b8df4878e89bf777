"""Exact numbers of placements, by dynamic programming in Python's unbounded integers.

A list of counts, whose item k is the number of placements of k bishops, is read as a polynomial.
The empty 2×2 board has the counts [1, 4, 4], or 1 + 4x + 4x². Counting takes three steps:

1. Split the squares into groups that share no line. The groups are independent, so the board's
   polynomial is the product of theirs. For 2×2 they are the two colours: (1 + 2x)(1 + 2x).
2. Plan each group (`_plan`). Its lines of one direction are visited in turn, and each gets one
   bishop or none. The lines of the other direction are the *crossing lines*; a bishop *takes* the
   one through its square. The order of the visits decides the cost, so a few are tried.
3. Count each group, by `_count_nested` if its shape allows that, or else by `_count_by_subsets`.
"""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias, overload

import numpy as np

from cpmodel.board import Board, require_board
from cpmodel.board.arrays import locate
from cpmodel.errors import TooLargeError, require_whole
from cpmodel.graph.alternating import groups
from cpmodel.graph.lines import Graph, Lines, free_graph, members
from cpmodel.limits import COUNTED_BISHOPS, COUNTED_SQUARES, COUNTING_WORK
from cpmodel.rules import Rules, rules_for
from cpmodel.solvers.optima import optimal_squares
from cpmodel.solvers.rule_counting import count_under_rules

Counts: TypeAlias = list[int]  # Item k is the number of placements of k bishops.
Crossings: TypeAlias = list[int]  # One line, as the number of the crossing line at each square.
Order: TypeAlias = list[Crossings]  # The lines of one direction, in the order of their visits.
# How many of the counts are wanted, from that of 0 bishops up. None asks for a list of one item,
# the number of maximum placements.
Terms: TypeAlias = int | None

MOST_OPEN_LINES = 30  # The table for more would not fit in memory.


class _GroupLine(NamedTuple):
    offset: int  # From the board's centre, in half squares; negative on one side of it.
    crossings: Crossings


_Group: TypeAlias = tuple[list[_GroupLine], list[_GroupLine]]  # Diagonals and anti-diagonals.


class _Plan(NamedTuple):
    additions: float  # An estimate of what `run` will cost.
    run: Callable[[], Counts]


@overload
def count_placements(
    board: Board, *, bishops: None = None, rules: Rules | None = None
) -> list[int]: ...
@overload
def count_placements(
    board: Board, *, bishops: int | Literal["max"], rules: Rules | None = None
) -> int: ...
def count_placements(
    board: Board, *, bishops: int | str | None = None, rules: Rules | None = None
) -> list[int] | int:
    """Count the legal placements on a board exactly.

    Args:
        board: The board. Its fixed bishops are part of every placement and of its size.
        bishops: Count only the placements of this many bishops, or with "max" only the maximum
            placements. One count is often possible on a board that is too large for all.
        rules: Count only the placements that keep these rules. They may not have weights.

    Returns:
        With `bishops`, that one count. Without, a list whose item k is the number of placements
        of k bishops. It ends at the maximum: [1, 4, 4] for the empty 2×2 board.

    Raises:
        TooLargeError: If it would take too long. Without rules, that is known before any counting
            starts, and under rules within half a minute.
    """
    return count_watched(board, bishops, rules, lambda done, total: None)


def count_watched(
    board: Board,
    bishops: int | str | None,
    rules: Rules | None,
    on_progress: Callable[[int, int], None],
) -> Counts | int:
    """As `count_placements`. Under rules, `on_progress` hears how many of the steps are done."""
    require_board(board)
    if bishops is not None and bishops != "max":
        require_whole('bishops, if not "max",', bishops, least=0)
    rules = rules_for(board, rules)
    if rules:
        return count_under_rules(board, rules, bishops, on_progress)
    fixed = len(board.fixed_array)
    if bishops is not None and bishops != "max" and int(bishops) - fixed <= 2:
        return _count_up_to_two(board, int(bishops) - fixed)
    if board.usable_count > COUNTED_SQUARES:
        raise _too_large(f"it has more than {COUNTED_SQUARES:,} usable squares")

    if isinstance(bishops, str):
        # A square that is in every maximum placement, or in none, offers no choice.
        undecided = Lines(board).graph(locate(optimal_squares(board).sometimes))
        return _count_graph(undecided, board.shape, terms=None)[0]
    graph = free_graph(board)
    if bishops is None:
        return [0] * fixed + _count_graph(graph, board.shape, terms=graph.line_bound() + 1)
    return _count_exactly(graph, board.shape, int(bishops) - fixed)


def _count_up_to_two(board: Board, bishops: int) -> int:
    """Any one free square will do, and any two that share no line. This suits any size of board."""
    if bishops < 0:
        return 0
    lines = Lines(board)
    free = lines.free_squares()
    choices = math.comb(int(np.count_nonzero(free)), bishops)
    if bishops < 2:
        return choices
    lengths = lines.lengths(free)
    return choices - int((lengths * (lengths - 1) // 2).sum())


def _count_exactly(graph: Graph, shape: tuple[int, int], bishops: int) -> int:
    """The number of placements of exactly this many bishops on the squares of `graph`."""
    if bishops > graph.line_bound():
        return 0
    counts = _count_graph(graph, shape, terms=bishops + 1)
    return counts[bishops] if bishops < len(counts) else 0


def _count_graph(graph: Graph, shape: tuple[int, int], terms: Terms) -> Counts:
    """Plan every group, refuse if that is too much work, and multiply the groups' polynomials."""
    if terms is not None and terms - 1 > COUNTED_BISHOPS:
        raise _too_large(f"that takes the counts of more than {COUNTED_BISHOPS:,} bishops")
    plans = [_plan(group, terms) for group in _split_into_groups(graph, shape)]
    if sum(plan.additions for plan in plans) > COUNTING_WORK:
        raise _too_large(
            "too many of its lines cross at once (any board up to 22×22 with holes fits)"
        )
    product = np.array([1], object)  # As objects, the numbers are Python's and cannot overflow.
    for plan in plans:
        product = np.convolve(product, np.array(plan.run(), object))[:terms]
    return [int(ways) for ways in product]


def _too_large(reason: str) -> TooLargeError:
    return TooLargeError(f"this board is past the limit for exact counting: {reason}")


def _split_into_groups(graph: Graph, shape: tuple[int, int]) -> list[_Group]:
    height, width = shape
    rows, columns = graph.squares.T
    directions = [
        (graph.diagonal, graph.anti, 2 * (rows - columns) - (height - width)),
        (graph.anti, graph.diagonal, 2 * (rows + columns) - (height + width - 2)),
    ]
    group_of = groups(graph).tolist()
    found: dict[int, _Group] = defaultdict(lambda: ([], []))
    for direction, (own_lines, crossing_lines, offsets) in enumerate(directions):
        crossing_of = crossing_lines.tolist()
        offset_of = offsets.tolist()
        for squares in members(own_lines):
            first = squares[0]
            line = _GroupLine(offset_of[first], [crossing_of[square] for square in squares])
            found[group_of[first]][direction].append(line)
    return list(found.values())


def _plan(group: _Group, terms: Terms) -> _Plan:
    """Choose the method, the direction and the order that count this group most cheaply."""
    orders = []
    for lines in group:
        shortest_first = sorted((line.crossings for line in lines), key=len)
        if all(set(shorter) <= set(longer) for shorter, longer in pairwise(shortest_first)):
            return _Plan(0, partial(_count_nested, shortest_first, terms))
        corner_to_corner = sorted(lines)
        corners_to_centre = sorted(lines, key=lambda line: -abs(line.offset))
        orders.append(shortest_first)
        orders.append([line.crossings for line in corner_to_corner])
        orders.append([line.crossings for line in corners_to_centre])
    additions, cheapest = min((_estimate_additions(order, terms), order) for order in orders)
    return _Plan(additions, partial(_count_by_subsets, cheapest, terms))


def _count_nested(order: Order, terms: Terms) -> Counts:
    """Count lines that each meet every crossing line that the earlier ones meet.

    An empty square board is like that, with its shortest lines first. Then k bishops on the
    earlier lines rule out exactly k squares of the next one, wherever they stand.
    """
    counts = [1]
    for crossings in order:
        if_empty = [*counts, 0]
        if_placed = [0] + [ways * (len(crossings) - k) for k, ways in enumerate(counts)]
        counts = [empty + placed for empty, placed in zip(if_empty, if_placed, strict=True)]
        counts = counts[:terms]
        if counts[-1] == 0:
            counts.pop()
    return counts[-1:] if terms is None else counts


def _count_by_subsets(order: Order, terms: Terms) -> Counts:
    """Count any group, in a time that doubles with each crossing line that is open at once.

    A polynomial is packed into one integer, with a digit for each coefficient: in base 1000,
    1 + 4x + 4x² would be 4,004,001. Adding two is then one addition, and multiplying by x a shift.
    """
    if terms is None:
        # The group has only squares that some maximum placement uses. Its maximum placements are
        # then just those that fill every line of the direction that has fewer lines.
        crossing_lines = {line for crossings in order for line in crossings}
        if len(order) <= len(crossing_lines):
            return [_visit_lines(order, fill_visited=True)]
        return [_visit_lines(order, fill_crossing=True)]

    digit_bits = _bits_for_a_count(order, terms)
    wanted_digits = None
    if terms <= len(order):  # More bishops might fit than we were asked about.
        wanted_digits = 2 ** (digit_bits * terms) - 1
    packed = _visit_lines(order, digit_bits, wanted_digits)
    shifts = range(0, packed.bit_length(), digit_bits)
    return [(packed >> shift) & (2**digit_bits - 1) for shift in shifts[:terms]]


def _visit_lines(
    order: Order,
    digit_bits: int = 0,
    wanted_digits: int | None = None,
    *,
    fill_visited: bool = False,
    fill_crossing: bool = False,
) -> int:
    """Run the dynamic programme, and return its packed polynomial.

    A crossing line is *open* from the first visited line that meets it to the last. All that the
    bishops so far mean for later ones is which open lines they have taken. So the table `ways` has
    an entry for each subset of the open lines: bit i of its index says that `open_lines[i]` is
    taken. Each bishop is counted, by a shift of one digit, when the line that it took closes.

    Args:
        order: The lines to visit.
        digit_bits: The width of a digit. With 0, placements of all sizes add up to one number.
        wanted_digits: A bit mask that drops the counts of too many bishops, to save time.
        fill_visited: Count only the placements with a bishop on every visited line.
        fill_crossing: Count only the placements with a bishop on every crossing line.
    """
    ways = np.array([1], object)
    open_lines: list[int] = []
    for crossings, closing in zip(order, _closing_lines(order), strict=True):
        # Open the lines that are met for the first time. No placement has taken them yet.
        open_lines += [line for line in crossings if line not in open_lines]
        before = np.concatenate([ways, np.zeros(2 ** len(open_lines) - len(ways), object)])

        # Leave the visited line empty, or put a bishop where it meets a line that is free.
        ways = np.zeros_like(before) if fill_visited else before.copy()
        for line in crossings:
            by_bit = (-1, 2, 2 ** open_lines.index(line))  # The middle axis is that line's bit.
            ways.reshape(by_bit)[:, 1] += before.reshape(by_bit)[:, 0]

        # Close the lines that are met for the last time. Each halves the table.
        for line in closing:
            by_bit = (-1, 2, 2 ** open_lines.index(line))
            free, taken = ways.reshape(by_bit).swapaxes(0, 1)
            merged = taken << digit_bits
            if wanted_digits is not None:
                merged &= wanted_digits
            if not fill_crossing:
                merged += free
            ways = merged.ravel()
            open_lines.remove(line)
    return int(ways[0])


def _estimate_additions(order: Order, terms: Terms) -> float:
    """What `_count_by_subsets` would cost in this order, in additions of small numbers."""
    digit_bits = 0 if terms is None else _bits_for_a_count(order, terms)
    additions = 0.0
    seen: set[int] = set()
    closed = 0
    for crossings, closing in zip(order, _closing_lines(order), strict=True):
        seen.update(crossings)
        open_count = len(seen) - closed
        if open_count > MOST_OPEN_LINES:
            return math.inf
        # Each square adds one half of the table to the other; copying and closing cost about four
        # more such passes. Every 1,000 bits in an entry cost as much as one more addition.
        passes = len(crossings) + 4
        entry_bits = closed if terms is None else min(closed, terms) * digit_bits
        additions += passes * 2 ** (open_count - 1) * (1 + entry_bits / 1000)
        closed += len(closing)
    return additions


def _closing_lines(order: Order) -> list[Crossings]:
    """For each visited line, the crossing lines that it is the last to meet."""
    last_visit = {line: visit for visit, crossings in enumerate(order) for line in crossings}
    closing: list[Crossings] = [[] for _ in order]
    for line, visit in last_visit.items():
        closing[visit].append(line)
    return closing


def _bits_for_a_count(order: Order, terms: int) -> int:
    """Enough bits for any wanted count, from the smaller of two upper bounds on it."""
    # A line of n squares offers n + 1 choices, and each bishop at most a choice of any square.
    by_lines = sum(math.log2(len(crossings) + 1) for crossings in order)
    by_bishops = terms * math.log2(sum(map(len, order)))
    return 2 + int(min(by_lines, by_bishops))
