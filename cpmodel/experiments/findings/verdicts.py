"""The verdict on each board between two contestants. Sentences, maps and legends all count it."""

import math

import numpy as np
import pandas as pd

from cpmodel.experiments.findings.summary import BOARD_KEY

WIN, LOSS, LEVEL, UNCLEAR = "win", "loss", "level", "unclear"
MAIN_PAIR = ("cpsat", "backtracking")  # These two are compared whenever both ran.
LEVEL_FACTOR = 1.25  # Two times within this factor of each other count as level.
BEYOND_START_UP = 10  # A program whose time is mostly start-up must lead by this factor.
ASLEEP = 0.05  # A timeout that got less of a core than this was waiting, and not held up.


def verdicts(boards: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """A row for each board that both ran, from a table of `by_board`.

    Besides `side` and `share`, the columns are the times `first` and `second`, and:
        verdict: "win" or "loss" for the first, "level" or "unclear".
        reason: Why it is unclear, or "" if it is not.
        factor: How many times as fast the first was, with a timeout counted as the limit.
        unhindered: The second one's time, less any that a busy machine may have cost it.
        is_timed: Whether neither failed other than by a timeout. A crash says nothing of speed.
    """
    own, other = (boards[boards["label"] == each].set_index(BOARD_KEY) for each in (first, second))
    own, other = own.align(other, join="inner", axis=0)
    factor, are_timed = _wall(other) / _wall(own), is_timed(own) & is_timed(other)
    solved = np.isfinite(own["time"]).astype(int) + np.isfinite(other["time"])
    is_near = factor.between(1 / LEVEL_FACTOR, LEVEL_FACTOR)
    cases = [  # The first case that holds decides.
        (
            own["rivals_apart"].map(lambda labels: second in labels).astype(bool),
            UNCLEAR,
            "their optima differ",
        ),
        (~are_timed, UNCLEAR, "one of them failed"),
        (solved == 0, UNCLEAR, "neither finished"),
        (_leads(own, other), WIN, ""),
        (_leads(other, own), LOSS, ""),
        (is_near & (solved == 2), LEVEL, ""),
        (_is_start_up(own) | _is_start_up(other), UNCLEAR, "a time was mostly start-up"),
        (is_near | (own["time_limit"] != other["time_limit"]), UNCLEAR, "one ended near a limit"),
    ]
    holds, results, reasons = zip(*cases, strict=True)
    return own[["side", "share"]].assign(
        first=own["time"],
        second=other["time"],
        verdict=np.select(holds, results, UNCLEAR),
        reason=np.select(holds, reasons, "the machine was busy"),
        factor=factor,
        unhindered=_unhindered(other),
        is_timed=are_timed,
    )


def cell_verdicts(pair: pd.DataFrame) -> pd.Series:
    """The verdict on each `share` and `side`, in a table of `verdicts`.

    It is that of most of its boards, or else unclear. The map and the sentences both show these.
    """

    def of_most(verdicts: pd.Series) -> str:
        counts = verdicts.value_counts()
        return str(counts.idxmax()) if 2 * counts.max() > len(verdicts) else UNCLEAR

    return pair.groupby(["share", "side"])["verdict"].agg(of_most)


def is_timed(boards: pd.DataFrame) -> pd.Series:
    """Whether each row of `by_board` says anything of speed, as a crash does not."""
    return boards["time"].lt(math.inf) | (boards["failure"] == "timeout")


def _wall(boards: pd.DataFrame) -> pd.Series:
    return boards["time"].clip(1e-6, boards["time_limit"])


def _unhindered(boards: pd.DataFrame) -> pd.Series:
    """On a quiet machine, a run might have taken no longer than its CPU time."""
    wall = _wall(boards)
    is_asleep = boards["time"].eq(math.inf) & (boards["cpu"] < ASLEEP * wall)
    return wall.where(is_asleep, wall.clip(upper=boards["cpu"]))


def _is_start_up(boards: pd.DataFrame) -> pd.Series:
    return boards["time"] < 2 * boards["startup"]


def _leads(own: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Nobody loses a board by a time that is mostly start-up, and such a time must win by far.

    But a solve within half the limit always beats a timeout.
    """
    has_timed_out = other["time"].eq(math.inf)
    needed = np.where(_is_start_up(own) & ~has_timed_out, BEYOND_START_UP, LEVEL_FACTOR)
    is_quicker = (_unhindered(other) / own["time"].clip(lower=1e-6)).gt(needed)
    is_well_within = has_timed_out & (own["time"] <= other["time_limit"] / 2)
    return is_well_within | (is_quicker & ~_is_start_up(other))
