"""Finds the board on which a right program is slowest.

Noise only ever adds time, so a board's time is the least of several runs.
"""

import math
from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple, TypeAlias

import numpy as np

from cpmodel.board.arrays import Mask

MOST_TIMED_AGAIN = 5  # Of the boards whose single run was slowest.
REPEATS = 3
STEADY_SECONDS = 0.5  # A longer run varies little and is costly, so it is not repeated.

Stopwatch: TypeAlias = Callable[[Mask], float]  # Runs the program once, and gives its seconds.


class TimedBoard(NamedTuple):
    """A board, and the time that the program takes on it."""

    seconds: float
    mask: Mask


def is_clearly_slower(seconds: float, other: float) -> bool:
    """Whether the difference is more than noise, which is about a fifth plus half a millisecond."""
    return seconds > 1.2 * other + 0.0005


def stands_clear(seconds: float, floor: float) -> bool:
    """Whether a time says more about the board than about starting a process."""
    return seconds > 2 * floor + 0.005


def slowest_of(boards: list[TimedBoard], time_once: Stopwatch) -> TimedBoard:
    """The slowest of boards that were timed once each. The likeliest few are timed again."""
    candidates = sorted(boards, key=lambda board: -board.seconds)[:MOST_TIMED_AGAIN]
    slowest = TimedBoard(0, candidates[0].mask)
    for first_seconds, mask in candidates:
        if first_seconds <= slowest.seconds:
            break
        again = _least_time(time_once, mask, _repeats(first_seconds), to_beat=slowest.seconds)
        seconds = min(first_seconds, again)
        if seconds > slowest.seconds:
            slowest = TimedBoard(seconds, mask)
    return slowest


def climb(start: TimedBoard, time_once: Stopwatch, budget: float, seed: int) -> TimedBoard:
    """Hill climbing for `budget` seconds: change a few squares, and keep the board if slower."""
    random = np.random.default_rng(seed)
    deadline = perf_counter() + budget
    best = start
    while perf_counter() < deadline:
        mask = _flip_a_few_squares(best.mask, random)
        repeats = _repeats(best.seconds)
        seconds = _least_time(time_once, mask, repeats, to_beat=best.seconds)
        if seconds > best.seconds:
            # The machine may have slowed down, so a short run must also beat a fresh one.
            if repeats == 1 or seconds > time_once(best.mask):
                best = TimedBoard(seconds, mask)
        elif random.random() < 0.1:
            # If noise has inflated the best time, no board could beat it. So measure it again.
            best = TimedBoard(min(best.seconds, time_once(best.mask)), best.mask)

    # The climb favours boards whose times noise has inflated, so the final times are fresh ones.
    before = after = math.inf
    for _ in range(max(2, _repeats(best.seconds))):
        before = min(before, time_once(start.mask))
        after = min(after, time_once(best.mask))
    return TimedBoard(after, best.mask) if after > before else start


def _flip_a_few_squares(mask: Mask, random: np.random.Generator) -> Mask:
    """A copy with one to four squares changed.

    A usable square is as likely to be picked as a blocked one, however few there are of either.
    """
    is_usable = mask.ravel().astype(int)
    weights = 1 / np.bincount(is_usable)[is_usable]
    # Sorting by exponential draws over weights is weighted sampling without replacement.
    order = np.argsort(random.exponential(size=mask.size) / weights)
    squares = order[: random.integers(1, 5)]
    flipped = mask.copy()
    flipped.flat[squares] = ~flipped.flat[squares]
    return flipped


def _repeats(seconds: float) -> int:
    return 1 if seconds > STEADY_SECONDS else REPEATS


def _least_time(time_once: Stopwatch, mask: Mask, repeats: int, to_beat: float) -> float:
    """The least of `repeats` times. It stops early once the board is no slower than `to_beat`."""
    least = math.inf
    for _ in range(repeats):
        least = min(least, time_once(mask))
        if least <= to_beat:
            break
    return least
