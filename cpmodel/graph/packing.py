"""A board under named rules as a packing problem, and the prices that bound it.

Each square has a value, and lies in up to four groups: its diagonal, its anti-diagonal, its row
and its column. Each group has room for so many bishops. Under a symmetry, a square and its images
form an orbit, which is taken as a whole or not at all.

Give each group a price, so that the prices of every square add up to at least its value. Then no
placement is worth more than all the room costs. What a square's prices have over its value is its
slack, or reduced cost: any placement with that square falls short of the bound by at least so much.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, locate, positions_in
from cpmodel.graph.lines import Lines, free_graph
from cpmodel.graph.symmetry import all_images, with_images
from cpmodel.limits import is_worth_sifting, sifted_size
from cpmodel.result import PRICE_KINDS, Prices
from cpmodel.rules import Exact, Rules, decimal_places

# Values are whole numbers, with this many digits to spare for the fractions in prices.
SPARE_DIGITS = 6


class Kind(NamedTuple):
    """The diagonals, the anti-diagonals, the rows or the columns."""

    name: str
    group_of: Ints  # For each square, the number of its group of this kind.
    groups: slice  # All the numbers of this kind. No two kinds share a number.


class Relaxation(NamedTuple):
    """What is known of the LP relaxation: true prices, and the squares of its best solution."""

    prices: Ints  # For each group.
    support: Ints  # Positions of squares, those with the largest share of a bishop first.


@dataclass(frozen=True)
class Packing:
    """The squares that are worth a bishop, in reading order. A "position" is an index into them."""

    board: Board
    rules: Rules
    forced: Ints  # The fixed bishops and their images, which are not among `squares`.
    squares: Ints
    kinds: list[Kind]  # The two kinds of line come first.
    room: Ints  # For each group, what the forced bishops leave.
    images: list[Ints]  # For each square, the positions of its images: none, one or three.
    values: Ints  # In `unit`s, averaged over the orbit, and rounded up if need be.
    unit: Fraction
    step: int  # Every true total is a multiple of this many units. It is 0 if weights were rounded.
    # A misfit is an orbit that cannot be placed even alone, as when its squares attack each other.
    # The search leaves misfits out, but the user's prices must cover them, so this keeps them.
    with_misfits: "Packing | None" = None

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_limits(self) -> bool:
        """Whether rows or columns are limited."""
        return len(self.kinds) > 2

    @property
    def is_rounded(self) -> bool:
        """Whether the weights have too many digits for `values`."""
        return not self.step

    @property
    def whole(self) -> "Packing":
        """This packing with any misfits put back."""
        return self if self.with_misfits is None else self.with_misfits

    def needs_the_lp(self) -> bool:
        """Whether the LP relaxation can have better prices than a matching of the lines has."""
        if self.has_limits or not (self.rules.symmetry and self.board.wall_count):
            return self.has_limits
        walls = locate(self.board.walls)
        return len(with_images(walls, self.rules.symmetry, self.board.shape)) > len(walls)

    def has_short_lines(self) -> bool:
        """Whether walls make the lines so short that sifting would leave little out."""
        board = self.board
        has_many_walls = board.wall_count > sum(board.shape)
        return has_many_walls and not is_worth_sifting(board, sifted_size(board))

    def leaders_of(self, positions: Ints) -> Ints:
        """For each orbit that `positions` touch, its first square, in ascending order."""
        leaders = np.min([positions, *(image[positions] for image in self.images)], axis=0)
        return np.flatnonzero(np.bincount(leaders))

    def orbits_of(self, positions: Ints) -> Ints:
        """`positions` together with their images, in ascending order."""
        return np.unique(np.concatenate([positions, *(image[positions] for image in self.images)]))

    def members_of(self, positions: Ints) -> tuple[Ints, Ints]:
        """The squares of the orbit of each of `positions`, and for each, the index of its orbit."""
        members, orbits = [positions], [np.arange(len(positions))]
        for image in self.images:
            orbits.append(np.flatnonzero(image[positions] != positions))
            members.append(image[positions][orbits[-1]])
        return np.concatenate(members), np.concatenate(orbits)

    def slack(self, prices: Ints) -> Ints:
        """For each square, its prices less its value. Under a symmetry, the mean for its orbit."""
        slack: Ints = -self.values
        for kind in self.kinds:
            slack += prices.take(kind.group_of)
        if self.images:
            slack = (slack + sum(slack.take(image) for image in self.images)) // self.orbit_size
        return slack

    @property
    def orbit_size(self) -> int:
        """The squares in an orbit, unless it is a single square on the axis or at the centre."""
        return 1 + len(self.images)

    def promise(self) -> Ints:
        """For each square, its value less a guess at its lines' prices.

        A long line has more squares to choose from, so its price tends to grow with its length.
        """
        promise = self.values.copy()
        for kind in self.kinds[:2]:
            lengths = np.bincount(kind.group_of, minlength=1)
            guesses = lengths / max(1, lengths.max()) * self.values.max(initial=0)
            promise -= guesses.astype(int).take(kind.group_of)
        return promise

    def by_counting(self) -> Relaxation:
        """Prices such as "each row takes at best its heaviest square"."""
        return Relaxation(self.repaired(np.zeros(len(self.room), int)), np.empty(0, int))

    def repaired(self, prices: Ints) -> Ints:
        """`prices` made true, by raising those of whichever kind costs least."""
        shortfall = -self.slack(prices) if prices.any() else self.values
        short: Any = shortfall > 0
        if short.all():
            short = slice(None)  # This saves copying.
        raises = []
        for kind in self.kinds:
            raises.append(np.zeros_like(prices))
            np.maximum.at(raises[-1], kind.group_of[short], shortfall[short])
        raised: Ints = prices + min(raises, key=self.cost)
        return raised

    def cost(self, prices: Ints) -> int:
        """What all the room costs at these prices."""
        # The sum could overflow 64 bits, so each half of the prices' bits is added up by itself.
        return (int((prices >> 26) @ self.room) << 26) + int((prices & 2**26 - 1) @ self.room)

    def bound(self, cost: int) -> Exact:
        """The best total that is possible, in the user's terms, if the room costs this much."""
        if self.step:
            cost -= cost % self.step
        return self._forced_total + cost * self.unit

    def least_cost_to_beat(self, value: Exact) -> int:
        """If the room costs less than this, no placement has a larger total than `value`."""
        return math.floor((value - self._forced_total) / self.unit) + max(1, self.step)

    def is_proven(self, value: Exact, prices: Prices | None) -> bool:
        """Whether `prices` leave no room for a larger total than `value`."""
        if prices is None:
            return False
        return prices.total == value or prices.total < value + self.step * self.unit

    def placement(self, positions: Ints) -> Ints:
        """These squares, with the forced ones."""
        return np.concatenate([self.forced, self.squares[positions]])

    def proof(self, prices: Ints) -> Prices:
        """`prices` in the form that the user gets, which covers the misfits too."""
        if self.with_misfits is not None:
            prices = self.with_misfits.repaired(prices)
        return self.whole.price_list(prices, self.unit)

    def price_list(self, prices: NDArray[Any], unit: Fraction) -> Prices:
        """The prices that are not 0, each with a square that names its group."""
        prices = np.where((prices > 0) & (self._a_square_of >= 0), prices, 0)
        groups = np.flatnonzero(prices)
        kinds = np.array([PRICE_KINDS.index(kind.name) for kind in self.kinds])
        kind_of = np.searchsorted([kind.groups.stop for kind in self.kinds], groups, side="right")
        squares = self.squares[self._a_square_of[groups]]
        total = self._forced_total + self.cost(prices) * unit
        return Prices(kinds[kind_of], squares, prices[groups], unit, total)

    def by_group(self, listed: Prices) -> Ints:
        """The reverse of `price_list`, for prices in this packing's `unit`."""
        prices = np.zeros(len(self.room), int)
        positions = positions_in(self.squares, listed.squares)
        for kind in self.kinds:
            is_its = listed.kinds == PRICE_KINDS.index(kind.name)
            prices[kind.group_of[positions[is_its]]] = listed.amounts[is_its]
        return prices

    def without_misfits(self) -> "Packing":
        """This packing without the orbits that cannot be placed even alone."""
        if not self.images and self.room[self.kinds[1].groups.stop :].all():
            return self
        fits = np.ones(len(self), bool)
        moves = [image != np.arange(len(self)) for image in self.images]
        for kind in self.kinds:
            needed = np.ones(len(self), np.int8)
            for image, is_other in zip(self.images, moves, strict=True):
                needed += is_other & (kind.group_of.take(image) == kind.group_of)
            fits &= needed <= self.room.take(kind.group_of)
        for image in self.images:
            fits &= fits.take(image)
        return self if fits.all() else replace(self.subset(fits), with_misfits=self)

    def subset(self, keep: Mask) -> "Packing":
        """With only some of the orbits. The groups keep their numbers."""
        kept, new_position = np.flatnonzero(keep), np.cumsum(keep, dtype=np.int32) - 1
        return replace(
            self,
            squares=self.squares.T.take(kept, axis=1).T,
            kinds=[kind._replace(group_of=kind.group_of.take(kept)) for kind in self.kinds],
            images=[new_position.take(image.take(kept)) for image in self.images],
            values=self.values.take(kept),
        )

    @cached_property
    def _forced_total(self) -> Exact:
        return self.rules.score(self.forced)

    @cached_property
    def _a_square_of(self) -> Ints:
        """For each group, the position of one of its squares, or -1 if it has none."""
        positions, found = np.arange(len(self)), np.full(len(self.room), -1)
        for kind in self.kinds:
            found[kind.group_of] = positions
        return found


def build_packing(board: Board, rules: Rules, with_zeros: bool = False) -> Packing:
    """The packing problem of a board. The fixed bishops must keep the rules.

    Some optimum needs no square that is worth 0, so those are left out unless `with_zeros`.
    """
    is_worth_it = np.greater_equal if with_zeros else np.greater
    lines = Lines(board)
    forced = with_images(board.fixed_array, rules.symmetry, board.shape)
    free = lines.free_squares(*lines.through(forced)) if len(forced) else board.usable
    if rules.symmetry:
        rows, columns = np.indices(board.shape, sparse=True)
        for image in all_images(rows, columns, rules.symmetry, board.shape):
            free = free & free[image]
    elif rules.weight_array is not None:
        free = free & is_worth_it(rules.weight_array, 0)
    squares = locate(free)
    kinds, room = _groups(lines, rules, squares, forced)

    images: list[Ints] = []
    if rules.symmetry:
        position_at = np.cumsum(free, dtype=np.int32).reshape(board.shape) - 1
        rows, columns = squares.T
        images = [position_at[at] for at in all_images(rows, columns, rules.symmetry, board.shape)]

    if rules.weight_array is None:
        step = 10**SPARE_DIGITS
        values = np.full(len(squares), step)
        return Packing(
            board, rules, forced, squares, kinds, room, images, values, Fraction(1, step), step
        )

    weights = rules.weight_array[squares[:, 0], squares[:, 1]]
    values, unit, step = _in_whole_units(weights, line_count=2 * lines.count)
    if images:
        values = -(-(values + sum(values.take(image) for image in images)) // (1 + len(images)))
    packing = Packing(board, rules, forced, squares, kinds, room, images, values, unit, step)
    is_kept = is_worth_it(values, 0)
    return packing if is_kept.all() else packing.subset(is_kept)


def most_bishops(board: Board, rules: Rules) -> int:
    """An upper bound on the number of bishops, from counting lines, rows and columns."""
    bounds = [free_graph(board).line_bound() + len(board.fixed_array)]
    for axis, most in ((1, rules.per_row), (0, rules.per_column)):
        if most is not None:
            sizes = np.count_nonzero(board.open_squares, axis=axis)
            bounds.append(int(sizes.clip(max=min(most, board.shape[axis])).sum()))
    return min(bounds)


def largest_value(line_count: int) -> int:
    """A double has 15 exact digits, and the flow multiplies each value by the number of lines."""
    return min(10**15, 2**58 // line_count)


def _groups(lines: Lines, rules: Rules, squares: Ints, forced: Ints) -> tuple[list[Kind], Ints]:
    """The kinds of group that the rules limit, and the room in each group."""
    height, width = lines.board.shape
    numbers = [*lines.through(squares), *squares.T]
    rooms = {"diagonal": np.ones(lines.count, int), "anti-diagonal": np.ones(lines.count, int)}
    if rules.per_row is not None and rules.per_row < width:
        rooms["row"] = rules.per_row - np.bincount(forced[:, 0], minlength=height)
    if rules.per_column is not None and rules.per_column < height:
        rooms["column"] = rules.per_column - np.bincount(forced[:, 1], minlength=width)

    kinds, first = [], 0
    for name, room in rooms.items():
        group_of = np.add(numbers[PRICE_KINDS.index(name)], first, dtype=np.intp)
        kinds.append(Kind(name, group_of, slice(first, first + len(room))))
        first += len(room)
    return kinds, np.concatenate(list(rooms.values()))


def _in_whole_units(weights: NDArray[Any], line_count: int) -> tuple[Ints, Fraction, int]:
    """The weights as whole numbers that are no smaller, with their `unit` and their `step`."""
    heaviest = weights.max(initial=0)
    if not heaviest:
        return np.zeros(len(weights), int), Fraction(1), 1
    if weights.min() < -4 * heaviest:  # Such an orbit is a loss anyway, and would use up digits.
        weights = np.maximum(weights, -4 * heaviest)
    largest = largest_value(line_count)
    digits = min(300, math.floor(math.log10(largest) - math.log10(abs(weights).max())))

    places = decimal_places(weights)
    if places is None or places > digits:
        values = np.floor(weights.astype(float) * 10.0**digits).astype(int) + 2
        return values, Fraction(10) ** -digits, 0
    step = 10 ** min(SPARE_DIGITS, digits - places)
    if weights.dtype.kind != "i":
        weights = np.rint(weights.astype(float) * 10.0**places).astype(int)
    return weights * step, Fraction(1, step * 10**places), step
