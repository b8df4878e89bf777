"""The best prices on the lines alone, from a heaviest matching between them.

Without limits on rows or columns these are the best prices of all, since the LP relaxation of a
matching has a whole-number optimum. OR-Tools' min-cost flow finds the matching but gives no dual
values, so Bellman and Ford's method then reads the prices off it.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import with_only
from cpmodel.board.arrays import Ints, Mask, positions_in
from cpmodel.graph.covers import largest_matching
from cpmodel.graph.flow import heaviest_matching
from cpmodel.graph.lines import renumber
from cpmodel.graph.packing import Packing, Relaxation
from cpmodel.graph.sifting import DEPTH, Sieve, best_of_each_group
from cpmodel.result import Prices, Request
from cpmodel.rules import exact


def price_lines(packing: Packing, deadline: float) -> Iterator[Relaxation]:
    """True prices and a matching for each round of sifting. The last are the best there are."""
    if not len(packing) or perf_counter() >= deadline:
        return
    if packing.values.min() == packing.values.max():
        yield from _price_by_a_cover(packing, deadline)
    else:
        yield from _price_by_min_cost_flow(packing, deadline)


def _price_by_a_cover(packing: Packing, deadline: float) -> Iterator[Relaxation]:
    """Where all squares have the same value, that is the price of each line of a cover."""
    board = with_only(packing.board, packing.squares)
    found = largest_matching(board, Request(deadline))
    if found.squares is not None and found.covers_anti is not None:
        placed = positions_in(packing.squares, found.squares)
        diagonal, anti = (kind.group_of[placed] for kind in packing.kinds[:2])
        prices = np.zeros(len(packing.room), int)
        prices[np.where(found.covers_anti, anti, diagonal)] = packing.values[0]
        yield Relaxation(prices, placed)


def _price_by_min_cost_flow(packing: Packing, deadline: float) -> Iterator[Relaxation]:
    lines, values = packing.kinds[:2], packing.values
    line_count = lines[1].groups.stop
    # Random squares keep the first round from crowding where the weights are highest.
    at_random = np.random.default_rng(0).integers(len(values), size=2 * line_count)
    promising = best_of_each_group(lines, np.arange(len(values)), packing.promise(), DEPTH)
    sieve = Sieve(promising, at_random)
    if 3 * len(sieve.chosen) > len(values):  # Then a few rounds would cost more than one on all.
        sieve.add(np.arange(len(values)))
    for chosen in sieve:
        diagonal, anti = (kind.group_of.take(chosen) for kind in lines)
        step = np.gcd.reduce(values[chosen])  # The flow is quicker with smaller numbers.
        weights = values[chosen] // step
        matched = heaviest_matching(renumber(diagonal), renumber(anti), weights, deadline)
        if matched is None:
            return

        # Either kind of line can have the lowest prices. The mean of the two leaves most squares
        # some slack, so that sifting ends sooner, and fewer squares stay in play.
        sides = [(diagonal, anti), (anti, diagonal)] if step % 2 == 0 else [(diagonal, anti)]
        prices = np.zeros(len(packing.room), int)
        for left, right in sides:
            extreme = _lowest_prices(left, right, weights, matched, np.zeros_like(prices), deadline)
            if extreme is None:
                return
            prices += extreme * (step // len(sides))

        shortfall = values - prices.take(lines[0].group_of) - prices.take(lines[1].group_of)
        missed = np.flatnonzero(shortfall > 0)
        if len(missed):
            # Squares that are nearly missed would be missed in the next round, so take some now.
            sample = np.sort(shortfall[::16])[::-1]
            near = np.flatnonzero(shortfall > min(0, sample[: 1 + line_count // 4][-1]))
            sieve.add(best_of_each_group(lines, near, shortfall[near], DEPTH - 1))
            raises = np.zeros_like(prices)  # These make the prices true until the next round.
            np.maximum.at(raises, lines[0].group_of[missed], shortfall[missed])
            prices += raises
        yield Relaxation(prices, chosen[matched])


def exact_line_prices(
    packing: Packing, rounded: Ints, placed: Ints, deadline: float
) -> Prices | None:
    """For weights with too many digits for the flow: prices that prove the squares `placed` best.

    `rounded` has the best prices for the rounded weights. Exact ones lie close to those, so only
    squares with little slack need exact arithmetic. The result is None if there are none.
    """
    margin = 3 * len(placed) + 3  # Rounding added at most three units to each value.
    slack = packing.slack(rounded)
    close = np.union1d(np.flatnonzero(slack <= 4 * margin), placed)
    weights = [exact(weight) for weight in packing.rules.weights_at(packing.squares[close])]
    unit = packing.unit
    for denominator in {weight.denominator for weight in weights}:
        while (unit * denominator).numerator > 1:
            unit /= 10
    finer = math.floor(packing.unit / unit)
    whole = np.array([int(weight / Fraction(unit)) for weight in weights], object)

    diagonal, anti = (kind.group_of.take(close) for kind in packing.kinds)
    start = np.maximum(0, rounded - margin).astype(object) * finer
    prices = _lowest_prices(diagonal, anti, whole, np.isin(close, placed), start, deadline)
    if prices is None or (prices // finer < rounded - 2 * margin).any():
        return None
    return packing.price_list(prices, unit)


def _lowest_prices(
    left: Ints,
    right: Ints,
    weights: NDArray[Any],
    matched: Mask,
    start: NDArray[Any],
    deadline: float,
) -> NDArray[Any] | None:
    """Prices for the lines of these squares that add up to the weight of the `matched` ones.

    A bishop's two lines must cost just its weight, and an empty line nothing. So start the `left`
    lines low, at `start`, and give the rest of each bishop's weight to its `right` line. While
    some square is priced below its weight, raise its left line, which lowers another right line.

    The result is None if time runs out, or if the matching is not the heaviest.
    """
    prices = np.zeros_like(start)
    prices[left[matched]] = start[left[matched]]
    prices[right[matched]] = weights[matched] - prices[left[matched]]
    partner = np.full(len(prices), -1)
    partner[left[matched]] = right[matched]

    by_right, sizes = np.argsort(right, kind="stable"), np.bincount(right, minlength=len(prices))
    ends = np.cumsum(sizes)
    to_test, last_listed = by_right, np.empty(len(prices), int)
    for _ in range(np.count_nonzero(matched) + 2):
        needed = weights[to_test] - prices[right[to_test]]
        is_short = needed > prices[left[to_test]]
        if not is_short.any():
            return prices if (prices >= 0).all() else None
        short_lines = left[to_test[is_short]]
        order = np.arange(len(short_lines))
        last_listed[short_lines] = order
        raised = short_lines[last_listed[short_lines] == order]  # Each once, without sorting.
        lowered = partner[raised]
        if lowered.min() < 0 or perf_counter() >= deadline:
            return None
        prices[lowered] += prices[raised]
        np.maximum.at(prices, short_lines, needed[is_short])
        prices[lowered] -= prices[raised]
        # Only the squares of the lowered lines can have become short.
        counts = sizes[lowered]
        offsets = np.repeat(ends[lowered] - np.cumsum(counts), counts)
        to_test = by_right[offsets + np.arange(len(offsets))]
    return None
