"""The best prices on the lines alone, from a heaviest matching between them.

Without limits on rows or columns these are the best prices of all, since the LP relaxation of a
matching has a whole-number optimum. OR-Tools' min-cost flow finds the matching but gives no dual
values, so Bellman and Ford's method then reads the prices off it.
"""

from collections.abc import Iterator
from decimal import localcontext
from fractions import Fraction

import numpy as np

from cpmodel.board import with_only
from cpmodel.board.arrays import Ints, Mask, positions_in
from cpmodel.graph.covers import largest_matching
from cpmodel.graph.flow import heaviest_matching
from cpmodel.graph.lines import renumber
from cpmodel.graph.packing import Packing, Relaxation, largest_value
from cpmodel.graph.sifting import Sieve, best_of_each_group
from cpmodel.limits import SECONDS_FOR_AN_EXACT_WEIGHT, SIFTING_DEPTH
from cpmodel.result import Prices, Request
from cpmodel.rules import UNROUNDED, exact_decimals
from cpmodel.stopping.deadline import Deadline


def price_lines(packing: Packing, deadline: Deadline) -> Iterator[Relaxation]:
    """True prices and a matching for each round of sifting. The last are the best there are."""
    if not len(packing) or deadline.has_passed():
        return
    if packing.values.min() == packing.values.max():
        yield from _price_by_a_cover(packing, deadline)
    else:
        yield from _price_by_min_cost_flow(packing, deadline)


def _price_by_a_cover(packing: Packing, deadline: Deadline) -> Iterator[Relaxation]:
    """Where all squares have the same value, that is the price of each line of a cover."""
    board = with_only(packing.board, packing.squares)
    found = largest_matching(board, Request(deadline))
    if found.squares is not None and found.covers_anti is not None:
        placed = positions_in(packing.squares, found.squares)
        diagonal, anti = (kind.group_of[placed] for kind in packing.kinds[:2])
        prices = np.zeros(len(packing.room), int)
        prices[np.where(found.covers_anti, anti, diagonal)] = packing.values[0]
        yield Relaxation(prices, placed)


def _price_by_min_cost_flow(packing: Packing, deadline: Deadline) -> Iterator[Relaxation]:
    lines, values = packing.kinds[:2], packing.values
    line_count = len(packing.room)
    # Random squares keep the first round from crowding where the weights are highest.
    at_random = np.sort(np.random.default_rng(0).integers(len(values), size=2 * line_count))
    promising = best_of_each_group(lines, np.arange(len(values)), packing.promise(), SIFTING_DEPTH)
    sieve = Sieve(promising, at_random)
    if 3 * len(sieve.chosen) > len(values):  # Then a few rounds would cost more than one on all.
        sieve.add(np.arange(len(values)))
    for chosen in sieve:
        solved = _match_and_price(packing, chosen, values[chosen], deadline)
        if solved is None:
            return
        matched, prices = solved
        shortfall = values - prices.take(lines[0].group_of) - prices.take(lines[1].group_of)
        missed = np.flatnonzero(shortfall > 0)
        if len(missed):
            # Squares that are nearly missed would be missed in the next round, so take some now.
            sample = np.sort(shortfall[::16])[::-1]
            near = np.flatnonzero(shortfall >= min(0, sample[: 1 + line_count // 4][-1]))
            sieve.add(best_of_each_group(lines, near, shortfall[near], SIFTING_DEPTH - 1))
            raises = np.zeros_like(prices)  # These make the prices true until the next round.
            np.maximum.at(raises, lines[0].group_of[missed], shortfall[missed])
            prices += raises
        yield Relaxation(prices, chosen[matched])


def make_exact(
    packing: Packing, rounded: Relaxation, deadline: Deadline
) -> tuple[Ints, Prices] | None:
    """The best placement and prices under weights that have too many digits for the flow.

    Exact prices lie within a margin of the best prices for the `rounded` weights. So each line can
    be given its rounded price less that margin. What that leaves of the weights is small, and is
    solved in the same way, until no digits are left. The result is None if time runs out first.
    """
    line_count = len(packing.room)
    margin = 8 * len(rounded.support) + 8  # Rounding errors add up along an alternating path.
    settled = np.maximum(0, rounded.prices - margin)
    positions = np.flatnonzero(packing.slack(settled) < 0)
    deadline = deadline.ending_in(
        deadline.remaining() - len(positions) * SECONDS_FOR_AN_EXACT_WEIGHT
    )
    if deadline.has_passed():
        return None

    assert packing.rules.weight_array is not None
    weights = exact_decimals(packing.rules.weight_array[*packing.squares[positions].T])
    with localcontext(UNROUNDED):  # A sum has as many decimal places as its longest term has.
        unit = min(packing.unit, Fraction(10) ** min(0, weights.sum().as_tuple().exponent))
        whole = np.array([int(weight * unit.denominator) for weight in weights], object)
    settled = settled.astype(object) * int(packing.unit / unit)

    diagonal, anti = (kind.group_of.take(positions) for kind in packing.kinds)
    while not deadline.has_passed():
        left_over = whole - settled[diagonal] - settled[anti]
        keep = np.flatnonzero(left_over > 0)
        scale = 1 + left_over.max() // largest_value(line_count)
        rounded_up = (-(-left_over[keep] // scale)).astype(int)
        solved = _match_and_price(packing, positions[keep], rounded_up, deadline)
        if solved is None:
            break
        matched, prices = solved
        if scale == 1:
            return positions[keep[matched]], packing.price_list(settled + prices, unit)
        settled += np.maximum(0, prices - margin).astype(object) * scale
    return None


def _match_and_price(
    packing: Packing, positions: Ints, values: Ints, deadline: Deadline
) -> tuple[Mask, Ints] | None:
    """A heaviest matching of these squares, and prices that prove it; None if time runs out."""
    line_count = len(packing.room)
    diagonal, anti = (kind.group_of.take(positions) for kind in packing.kinds[:2])
    step = np.gcd.reduce(values)  # The flow is quicker with smaller numbers.
    weights = values // step

    # Where many weights tie, a flow for each colour takes half the time of one for both.
    colours = packing.squares[positions].sum(axis=1) % 2
    matched = np.zeros(len(positions), bool)
    for colour in np.unique(colours):
        own = colours == colour
        found = heaviest_matching(
            renumber(diagonal[own]), renumber(anti[own]), weights[own], deadline
        )
        if found is None:
            return None
        matched[own] = found

    # Either kind of line can have the lowest prices. The mean of the two leaves most squares some
    # slack, so that sifting ends sooner, and fewer squares stay in play.
    sides = [(diagonal, anti), (anti, diagonal)] if step % 2 == 0 else [(diagonal, anti)]
    prices = np.zeros(line_count, int)
    for left, right in sides:
        extreme = _lowest_prices(left, right, weights, matched, line_count, deadline)
        if extreme is None:
            return None
        prices += extreme * (step // len(sides))
    return matched, prices


def _lowest_prices(
    left: Ints, right: Ints, weights: Ints, matched: Mask, line_count: int, deadline: Deadline
) -> Ints | None:
    """The prices that prove a heaviest matching with the `left` lines as cheap as they can be.

    A bishop's two lines must cost just its weight, and an empty line nothing. So start by giving
    each bishop's weight to its `right` line. While some square is priced below its weight, raise
    its left line, and lower that line's partner to match. The result is None if time runs out.
    """
    prices = np.zeros(line_count, int)
    prices[right[matched]] = weights[matched]
    partner = np.full(len(prices), -1)
    partner[left[matched]] = right[matched]

    by_right, sizes = np.argsort(right, kind="stable"), np.bincount(right, minlength=len(prices))
    ends = np.cumsum(sizes)
    to_test, last_listed = by_right, np.empty(len(prices), int)
    while not deadline.has_passed():
        needed = weights[to_test] - prices[right[to_test]]
        is_short = needed > prices[left[to_test]]
        if not is_short.any():
            return prices
        short_lines = left[to_test[is_short]]
        order = np.arange(len(short_lines))
        last_listed[short_lines] = order
        raised = short_lines[last_listed[short_lines] == order]  # Each once, without sorting.
        lowered = partner[raised]
        prices[lowered] += prices[raised]
        np.maximum.at(prices, short_lines, needed[is_short])
        prices[lowered] -= prices[raised]
        # Only the squares of the lowered lines can have become short.
        counts = sizes[lowered]
        offsets = np.repeat(ends[lowered] - np.cumsum(counts), counts)
        to_test = by_right[offsets + np.arange(len(offsets))]
    return None
