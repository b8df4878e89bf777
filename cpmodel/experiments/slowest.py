"""Finds the board on which a right program is slowest.

Noise only ever adds time. So a board's time is the least of several runs, made alone.
"""

import math
from time import perf_counter
from typing import NamedTuple

import numpy as np

from cpmodel.board.arrays import Mask
from cpmodel.experiments.stress import Search

RUNNERS_UP = 5  # The slowest boards by a single run, which are timed again.
RUNS = 3


class Timed(NamedTuple):
    seconds: float
    mask: Mask


def slowest_passed(search: Search, size: int | None = None) -> Timed:
    """Of the boards that passed, or those of them that have this size."""
    passed = [Timed(*each) for each in search.passed if size in (None, len(each[1]))]
    best = None
    for first, mask in sorted(passed, key=lambda timed: -timed.seconds)[:RUNNERS_UP]:
        to_beat = best.seconds if best else 0
        if (
            first > to_beat
            and (seconds := min(first, _time(search, mask, to_beat, _runs(first)))) > to_beat
        ):
            best = Timed(seconds, mask)
    assert best
    return best


def climb(search: Search, start: Timed, seconds: float, seed: int) -> Timed:
    """Change a few squares at a time, and keep what is slower. It stops at any finding."""
    random, best, deadline = np.random.default_rng(seed), start, perf_counter() + seconds
    while perf_counter() < deadline and not search.findings:
        mask = best.mask.copy()
        # As likely to open a square as to close one, however few there are of either.
        chances = 1 / np.bincount(mask.ravel())[mask.ravel().astype(int)]
        squares = np.argsort(random.exponential(size=mask.size) / chances)[: random.integers(1, 5)]
        mask.flat[squares] = ~mask.flat[squares]
        if (time := _time(search, mask, best.seconds, _runs(best.seconds))) > best.seconds:
            # The machine may have slowed down, so a short time is held against a fresh one too.
            before = _time(search, best.mask, 0, 1) if _runs(best.seconds) > 1 else 0
            best = Timed(time, mask) if time > before else best
        elif random.random() < 0.1:  # A time that noise has raised would bar every step.
            best = Timed(min(best.seconds, _time(search, best.mask, 0, 1)), best.mask)
    if search.findings:
        return start
    # The climb favours lucky times, so the figures that count are fresh ones, taken in turns.
    turns = [
        [_time(search, timed.mask, 0, 1) for timed in (start, best)]
        for _ in range(max(2, _runs(best.seconds)))
    ]
    before, after = np.min(turns, axis=0).tolist()
    return Timed(after, best.mask) if after > before else start


def _runs(seconds: float) -> int:
    return 1 if seconds > 0.5 else RUNS  # A long run is steady enough, and dear to repeat.


def _time(search: Search, mask: Mask, to_beat: float, runs: int) -> float:
    """The least of `runs`; fewer once it is no more than `to_beat`."""
    least = math.inf
    for _ in range(runs):
        if (outcome := search.trial.run(mask)).verdict:
            search.note(mask, outcome)
            return outcome.seconds
        if (least := min(least, outcome.seconds)) <= to_beat:
            break
    return least
