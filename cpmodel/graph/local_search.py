"""A good placement under rules, quickly and without any proof."""

import itertools
import random
from collections import defaultdict

import numpy as np

from cpmodel.board.arrays import Ints, Mask
from cpmodel.graph.packing import Kind, Packing
from cpmodel.graph.sifting import best_of_each_group
from cpmodel.result import DIRECTIONS
from cpmodel.stopping.deadline import Deadline

# However short the time limit is, there must be a placement to show. So the greedy placement may
# reach this many bishops, and moves that improve it may go on until this long after the start.
LEAST_BISHOPS, LEAST_SECONDS = 10_000, 0.2
MOST_BISHOPS = 10_000  # With more, moving them one at a time is too slow to be of use.
# It gives up after this many moves without a gain: so many for each row, and at most so many.
PATIENCE, MOST_PATIENCE = 10, 30_000
# Where each square waits for its neighbour, a round places only one. Shuffling breaks such chains.
ROUNDS_IN_ORDER = 30


def local_search(packing: Packing, deadline: Deadline, first: Ints | None = None) -> Ints:
    """The positions of a legal placement. `first` has squares to try before any others."""
    # On short lines, moves go on gaining a little, and patches gain more.
    for_moves = deadline.share(1 / 10) if packing.has_short_lines() else deadline
    for_moves = for_moves.at_least(LEAST_SECONDS)
    placed = greedy_placement(packing, deadline, first)
    # Without limits, a flow does better.
    if not packing.has_limits or len(placed) > MOST_BISHOPS or for_moves.has_passed():
        return placed
    return _min_conflicts(_Placement(packing, placed), _scarcest(packing), for_moves)


def _scarcest(packing: Packing) -> Kind:
    return min(packing.kinds, key=lambda kind: packing.room[kind.groups].sum())


def greedy_placement(packing: Packing, deadline: Deadline, first: Ints | None = None) -> Ints:
    """Take the best square that still fits, until none does. Only a few of each row are sorted."""
    # Where lines are what there is too little of, a square on short lines rules out fewer others.
    are_scarce = _scarcest(packing).name in DIRECTIONS or packing.has_short_lines()
    priority = packing.promise() if are_scarce else packing.values
    room, is_placed = packing.room.copy(), np.zeros(len(packing), bool)
    is_tried = is_placed.copy()

    def place(positions: Ints) -> bool:
        """Say whether there was time to try them all."""
        for batch in np.array_split(positions, min(100, 1 + len(positions) // 500)):
            if deadline.has_passed() and np.count_nonzero(is_placed) > LEAST_BISHOPS:
                return False
            _place_those_that_fit(packing, batch, room, is_placed)
        return True

    if first is not None:
        place(first)
    # Once the time is up, a sample of the squares is enough if most lines will stay empty anyway.
    step = 1 + len(room) // (20 * LEAST_BISHOPS) if deadline.has_passed() else 1
    untried = np.arange(0, len(packing), step)
    # Where a row has room for many, a few at a time would take as many passes over the board.
    count = int(np.clip(room[packing.kinds[-1].groups].max() // 2, 3, 2**15))
    while len(untried):
        best = best_of_each_group(packing.kinds[-1:], untried, priority.take(untried), count)
        best = np.random.default_rng(0).permutation(best)
        best = best[np.argsort(-priority[best])]
        if not place(best):
            break
        is_tried[best] = True
        for kind in reversed(packing.kinds):
            untried = untried[(room > 0).take(kind.group_of.take(untried))]
        untried = untried[~is_tried[untried]]
    return np.flatnonzero(is_placed)


def _place_those_that_fit(packing: Packing, batch: Ints, room: Ints, is_placed: Mask) -> None:
    """Go through the positions in `batch` in order, and update `room` and `is_placed`.

    Each round places every orbit that would fit even if all those before it were placed too.
    """
    for number in itertools.count():
        for kind in packing.kinds:
            batch = batch[room[kind.group_of[batch]] > 0]
        if not len(batch):
            return
        if number == ROUNDS_IN_ORDER:
            batch = np.random.default_rng(0).permutation(batch)

        # A square claims a place in each of its groups. Sorting puts each group's claims in order.
        squares, orbit_of = packing.members_of(batch)
        groups = np.stack([kind.group_of[squares] for kind in packing.kinds])
        claims = np.sort(groups * len(batch) + orbit_of, axis=None)
        group, orbit = np.divmod(claims, len(batch))
        must_wait, never_fits = np.zeros((2, len(batch)), bool)
        must_wait[orbit[_repeats_before(group) >= room[group]]] = True
        never_fits[orbit[_repeats_before(claims) >= room[group]]] = True

        is_placed[squares[~must_wait[orbit_of]]] = True
        np.subtract.at(room, group[~must_wait[orbit]], 1)
        batch = batch[must_wait & ~never_fits]


def _repeats_before(ordered: Ints) -> Ints:
    """For each number of a sorted array, how many before it are equal to it."""
    return np.arange(len(ordered)) - np.searchsorted(ordered, ordered)


class _Placement:
    """A legal placement that changes, an orbit at a time."""

    def __init__(self, packing: Packing, placed: Ints) -> None:
        self.packing = packing
        self.room = packing.room.copy()
        self.placed: set[int] = set()
        self.bishops_in: dict[int, list[int]] = defaultdict(list)  # By group.
        self.total = 0
        for position in placed.tolist():
            if position not in self.placed:
                self.add(position)

    def add(self, position: int) -> None:
        for at in self.orbit(position):
            self.placed.add(at)
            self.total += self.value(at)
            for group in self.groups_of(at):
                self.room[group] -= 1
                self.bishops_in[group].append(at)

    def remove(self, position: int) -> None:
        for at in self.orbit(position):
            self.placed.remove(at)
            self.total -= self.value(at)
            for group in self.groups_of(at):
                self.room[group] += 1
                self.bishops_in[group].remove(at)

    def force(self, position: int) -> list[int]:
        """Add an orbit, and evict the lightest bishops that are in its way. They are returned."""
        self.add(position)
        orbit, evicted = self.orbit(position), []
        for group in [group for at in orbit for group in self.groups_of(at)]:
            while self.room[group] < 0:
                others = [at for at in self.bishops_in[group] if at not in orbit]
                evicted.append(min(others, key=self.value))
                self.remove(evicted[-1])
        return evicted

    def orbit(self, position: int) -> set[int]:
        return {position, *(image.item(position) for image in self.packing.images)}

    def groups_of(self, position: int) -> list[int]:
        return [kind.group_of.item(position) for kind in self.packing.kinds]

    def value(self, position: int) -> int:
        return self.packing.values.item(position)


def _min_conflicts(placement: _Placement, kind: Kind, deadline: Deadline) -> Ints:
    """Fill a random row that has room, on the square that evicts least, and do so again and again.

    It returns the best placement on the way. A "row" may be any group of the given `kind`.
    """
    packing, chooser = placement.packing, random.Random(0)
    sizes = np.bincount(kind.group_of, minlength=len(packing.room))
    by_group, ends = np.argsort(kind.group_of, kind="stable"), np.cumsum(sizes)
    # A row is as full as it can be once it has no more room than this.
    least_room = np.maximum(0, packing.room - sizes)[kind.groups]
    best, best_total = placement.placed.copy(), placement.total
    just_evicted: list[int] = []
    is_barred = np.zeros(len(packing), bool)
    moves_without_gain = 0

    # What it costs to enter each group: nothing if it has room, or else its lightest bishop.
    entry_cost = np.zeros(len(packing.room), int)

    def update_entry_cost(group: int) -> None:
        bishops = [] if placement.room[group] else placement.bishops_in[group]
        entry_cost[group] = min(map(placement.value, bishops), default=0)

    for group in list(placement.bishops_in):
        update_entry_cost(group)

    patience = min(PATIENCE * len(least_room), MOST_PATIENCE)
    while moves_without_gain < patience and not deadline.has_passed():
        unfilled = np.flatnonzero(placement.room[kind.groups] > least_room)
        if not len(unfilled):
            break
        moves_without_gain += 1
        row = kind.groups.start + unfilled[chooser.randrange(len(unfilled))]
        squares = by_group[ends[row] - sizes[row] : ends[row]]
        barred = just_evicted + placement.bishops_in[row]
        is_barred[barred] = True
        squares = squares[~is_barred[squares]]
        is_barred[barred] = False
        gains = packing.values.take(squares)
        for other in packing.kinds:
            gains -= entry_cost.take(other.group_of.take(squares))
        # A rare move that loses keeps the search from going round in circles.
        if not len(squares) or (gains.max() < 0 and chooser.random() > 0.02):
            continue

        position = int(chooser.choice(squares[gains == gains.max()]))
        just_evicted = placement.force(position)
        for at in set().union(*map(placement.orbit, [position, *just_evicted])):
            for group in placement.groups_of(at):
                update_entry_cost(group)
        if placement.total > best_total:
            best, best_total, moves_without_gain = placement.placed.copy(), placement.total, 0
    return np.array(sorted(best), int)
