"""Exact numbers of placements under rules, by dynamic programming over the squares.

Go through the squares in reading order, and put a bishop on each or leave it empty. All that the
bishops so far mean for later ones is how many there are, and how many stand in each line, row and
column that still has squares to come. That is a *state*, and it is packed into the bits of one
integer. Partial placements with equal states are merged, and only their number is kept.

Under a symmetry, each step takes a square together with its images.
"""

from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import Board
from cpmodel.checking.legality import require_possible
from cpmodel.errors import InputError, TooLargeError
from cpmodel.graph.packing import Packing, build_packing, most_bishops
from cpmodel.limits import (
    RULE_COUNTING_PROOF_SECONDS,
    RULE_COUNTING_SQUARES,
    RULE_COUNTING_STATES,
    RULE_COUNTING_WORK,
)
from cpmodel.rules import Rules
from cpmodel.solvers.solving import solve

NO_WEIGHTS = (
    "counting takes no weights; `cpmodel enumerate` and BishopModel.placements "
    "list the placements with the best total"
)
ONE_SIZE = "asking for one number of bishops, or for the maximum,"
SMALLER = "a smaller board, more holes or tighter rules"

# How many times as slow and as large Python's unbounded integers are as NumPy's.
SLOWER, LARGER = 12, 5

# Some states, and the number of partial placements that have each.
_Table: TypeAlias = tuple[NDArray[Any], NDArray[Any]]


class _Transition(NamedTuple):
    """What one square, with its images, does to a state."""

    must_be_clear: int  # The bits of its groups that have room for only one bishop.
    ceilings: list[tuple[int, int]]  # For each other group, its bits and the most they may hold.
    addition: int  # Adding this places the bishops.
    kept_bits: int  # All but those of the groups that have no squares after this one.
    most_to_come: int  # No more bishops than this fit on the later squares.


def count_under_rules(
    board: Board, rules: Rules, bishops: int | str | None, on_progress: Callable[[int, int], None]
) -> list[int] | int:
    """What `count_placements` returns, when there are rules."""
    if rules.has_weights:
        raise InputError(NO_WEIGHTS)
    require_possible(board, rules)
    if board.usable_count > RULE_COUNTING_SQUARES:
        raise _too_large(f"it has more than {RULE_COUNTING_SQUARES:,} usable squares")
    if bishops is None:
        counts = _count_by_size(board, rules, None, on_progress)
        return [counts.get(size, 0) for size in range(max(counts) + 1)]
    if bishops == "max":
        best = solve(board, rules=rules, time_limit=RULE_COUNTING_PROOF_SECONDS)
        if best.status != "optimal" or best.count is None:
            raise _too_large("its maximum is hard to prove", "giving the number of bishops")
        bishops = best.count
    return _count_by_size(board, rules, int(bishops), on_progress).get(int(bishops), 0)


def _count_by_size(
    board: Board, rules: Rules, bishops: int | None, on_progress: Callable[[int, int], None]
) -> dict[int, int]:
    """The number of placements of each size, or only of `bishops`. Sizes with none are left out."""
    packing = build_packing(board, rules).without_misfits()
    forced = len(packing.forced)
    most_that_fit = min(most_bishops(board, rules) - forced, len(packing))
    most = most_that_fit if bishops is None else bishops - forced
    if not 0 <= most <= most_that_fit:
        return {}
    by_rows = packing.leaders_of(np.arange(len(packing)))
    by_columns = by_rows[np.argsort(packing.squares[by_rows, 1], kind="stable")]
    plans = [_plan(packing, order.tolist(), most) for order in (by_rows, by_columns)]
    steps, bits = min(plans, key=lambda plan: plan[1])

    # The lowest bits of a state count its bishops.
    count_bits = 2 ** most.bit_length() - 1
    fewest = 0 if bishops is None else most
    tables = [(np.zeros(1, np.int64 if bits < 64 else object), np.ones(1, np.int64))]
    merged_size, work = 1, 0.0
    for done, step in enumerate(steps):
        on_progress(done, len(steps))
        tables.append(_with_a_bishop(tables, step))
        for states, _ in tables:
            states &= step.kept_bits
        if done and fewest > step.most_to_come < steps[done - 1].most_to_come:
            tables = [_able_to_reach(t, fewest - step.most_to_come, count_bits) for t in tables]

        size = sum(len(states) for states, _ in tables)
        is_unbounded = any(array.dtype.hasobject for array in tables[0])
        work += size * (SLOWER + bits / 50 if is_unbounded else 1)
        room = size * (LARGER + bits / 100 if is_unbounded else 1)
        if work > RULE_COUNTING_WORK or room > RULE_COUNTING_STATES:
            reason = "its partial placements are too many"
            raise _too_large(reason, ONE_SIZE if bishops is None else SMALLER)
        if size > 2 * merged_size or len(tables) > 8:
            tables = [_merged(tables)]
            merged_size = len(tables[0][0])

    states, ways = _merged(tables)  # Every group has closed, so a state is just a count.
    found = zip(states.tolist(), ways.tolist(), strict=True)
    return {forced + size: count for size, count in found if size >= fewest}


def _too_large(reason: str, remedy: str = SMALLER) -> TooLargeError:
    return TooLargeError(
        f"this board is past the limit for exact counting: {reason}; {remedy} would help"
    )


def _with_a_bishop(tables: list[_Table], step: _Transition) -> _Table:
    """The states that come from placing this step's bishops, wherever they fit."""
    new_states, new_ways = [], []
    for states, ways in tables:
        fitting = np.flatnonzero((states & step.must_be_clear) == 0)
        for bits, most in step.ceilings:
            fitting = fitting[(states[fitting] & bits) <= most]
        new_states.append(states[fitting] + step.addition)
        new_ways.append(ways[fitting])
    return np.concatenate(new_states), np.concatenate(new_ways)


def _able_to_reach(table: _Table, needed_now: int, count_bits: int) -> _Table:
    states, ways = table
    is_able = (states & count_bits) >= needed_now
    return states[is_able], ways[is_able]


def _merged(tables: list[_Table]) -> _Table:
    """One table with each state once. This is the only place where numbers of ways are added."""
    states, ways = (np.concatenate(arrays) for arrays in zip(*tables, strict=True))
    if not ways.dtype.hasobject and ways.sum(dtype=float) > 2**62:
        ways = ways.astype(object)
    if not len(states):
        return states, ways
    order = np.argsort(states, kind="stable")  # This is quick on runs that are already sorted.
    states = states[order]
    starts = np.flatnonzero(np.append(True, states[1:] != states[:-1]))
    return states[starts], np.add.reduceat(ways[order], starts)


def _plan(packing: Packing, leaders: list[int], most: int) -> tuple[list[_Transition], int]:
    """A step for each orbit in this order, and the number of bits that a state needs."""
    orbits = [{at, *(image.item(at) for image in packing.images)} for at in leaders]
    needs = [
        Counter(kind.group_of.item(at) for kind in packing.kinds for at in orbit)
        for orbit in orbits
    ]
    room = packing.room.tolist()
    last_step = _binding_groups(needs, room)

    # A group has its bits from its first square to its last, and then another group may have them.
    bits = most.bit_length()
    shift_of: dict[int, int] = {}
    spare: dict[int, list[int]] = defaultdict(list)  # The shifts that are free, by their width.
    steps = []
    for number, most_to_come in enumerate(_most_to_come(packing, needs)):
        addition = len(orbits[number])
        must_be_clear, closing = 0, []
        ceilings = [(2 ** most.bit_length() - 1, most - addition)]
        for group in needs[number].keys() & last_step.keys():
            need, width = needs[number][group], room[group].bit_length()
            if group not in shift_of:
                if not spare[width]:
                    spare[width].append(bits)
                    bits += width
                shift_of[group] = spare[width].pop()
            shift = shift_of[group]
            field = (2**width - 1) << shift
            addition += need << shift
            if need == room[group]:
                must_be_clear |= field
            else:
                ceilings.append((field, (room[group] - need) << shift))
            if last_step[group] == number:
                closing.append((width, shift, field))
        for width, shift, _ in closing:
            spare[width].append(shift)
        kept_bits = ~sum(field for _, _, field in closing)
        steps.append(_Transition(must_be_clear, ceilings, addition, kept_bits, most_to_come))
    return steps, bits


def _binding_groups(needs: list[Counter[int]], room: list[int]) -> dict[int, int]:
    """The groups that can overflow, each with its last step. Of mirror twins, one is enough."""
    uses = defaultdict(list)
    for number, need in enumerate(needs):
        for group, count in need.items():
            uses[group].append((number, count))
    distinct = {(room[group], *used): group for group, used in uses.items()}
    return {
        group: uses[group][-1][0]
        for group in distinct.values()
        if sum(count for _, count in uses[group]) > room[group]
    }


def _most_to_come(packing: Packing, needs: list[Counter[int]]) -> list[int]:
    """For each step, the room that the later squares have in the scarcest kind of group."""
    kind_of = np.searchsorted(
        [kind.groups.stop for kind in packing.kinds], np.arange(len(packing.room)), side="right"
    ).tolist()
    left, totals = packing.room.tolist(), [0] * len(packing.kinds)
    backwards = []
    for need in reversed(needs):
        backwards.append(min(totals))
        for group, count in need.items():
            taken = min(count, left[group])
            left[group] -= taken
            totals[kind_of[group]] += taken
    return backwards[::-1]
