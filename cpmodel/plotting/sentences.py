"""What a set of runs shows, in words, for the command and the report alike."""

import math
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cpmodel.experiments.failures import Failure, Trial, may_not_read_input
from cpmodel.experiments.runs import SOLVED
from cpmodel.experiments.summary import BOARD_KEY, by_board, labelled, summarise
from cpmodel.wording import plural

LEVEL = 1.1  # Two times within this factor of each other count as level.
MOST_RIVALS = 3  # The leader is compared with at most this many others.


def conclusions(runs: pd.DataFrame) -> list[str]:
    """Who was faster: of the first two contestants, and of the best against each next best."""
    if runs["rules"].nunique() > 1:  # Those are different problems.
        return []
    boards = by_board(runs)
    # A crash or a wrong answer says nothing about speed.
    boards = boards[np.isfinite(boards["time"]) | (boards["failure"] == "timeout")]
    ranked = summarise(runs).sort_values(["solved", "par2"], ascending=[False, True]).index
    tables = {label: own.set_index(BOARD_KEY) for label, own in boards.groupby("label")}
    labels = [label for label in ranked if label in tables]
    pairs = [(labels[0], rival) for rival in labels[1 : 1 + MOST_RIVALS]]
    first_two = boards["label"].unique()[:2]
    if len(first_two) == 2 and set(first_two) not in map(set, pairs):
        pairs.insert(0, (first_two[0], first_two[1]))

    sentences = []
    for leader, rival in pairs:
        first, second = tables[leader].align(tables[rival], join="inner", axis=0)
        if len(first):
            sentences.append(_conclusion(leader, rival, first, second))
    return sentences


def _conclusion(leader: str, rival: str, first: pd.DataFrame, second: pd.DataFrame) -> str:
    times = {leader: first["time"].clip(lower=1e-6), rival: second["time"].clip(lower=1e-6)}
    factors = {leader: times[rival] / times[leader], rival: times[leader] / times[rival]}
    wins = {label: factor > LEVEL for label, factor in factors.items()}
    if wins[rival].sum() > wins[leader].sum():
        leader, rival = rival, leader

    total = plural(len(first), "board")
    text = f"{leader} was faster than {rival} on {wins[leader].sum()} of {total}"
    text += _by_how_much(factors[leader][wins[leader]], rival)
    if wins[rival].any():
        text += f"; {rival} was faster on {wins[rival].sum()}"
        text += _by_how_much(factors[rival][wins[rival]], leader)
    unfinished = int(factors[leader].isna().sum())
    level = len(first) - wins[leader].sum() - wins[rival].sum() - unfinished
    if level:
        text += f"; they were level on {level}"
    if unfinished:
        text += f"; neither finished {unfinished}"

    # The lead changes at a size if one won every board from there up, and the other won before.
    sides = first["side"][factors[leader].notna()]
    for winner, loser in ((leader, rival), (rival, leader)):
        last_not_won = sides[~wins[winner]].max()
        above = sides[sides > last_not_won]
        if wins[loser].any() and len(above) > 1:
            side = above.min()
            size = f"{side:.0f}×{side:.0f}" if side % 1 == 0 else f"{side**2:.0f} squares"
            all_of_them = "both" if len(above) == 2 else f"all {len(above)}"
            text += f". From {size} up, {winner} won {all_of_them} boards that were solved"
    return text + "."


def _by_how_much(factors: pd.Series, loser: str) -> str:
    """A factor is known only where both finished."""
    known = factors[np.isfinite(factors)]
    if known.empty:
        return f", where {loser} timed out" if len(factors) else ""
    factor = f"{float(f'{known.median():.2g}'):,g}×"
    if len(known) == len(factors):
        return f", by a median of {factor}"
    timeouts = len(factors) - len(known)
    return f" ({loser} timed out on {timeouts}; on the rest, by a median of {factor})"


class FailedProgram(NamedTuple):
    """A program that failed, and the smallest board on which it did."""

    label: str
    instance: str
    failure: Failure
    answer: str  # What it printed there, if that was a number.
    may_not_read_input: bool


def failed_programs(runs: pd.DataFrame) -> list[FailedProgram]:
    """One for each program that was started and that failed on some board."""
    runs = labelled(runs)
    runs = runs[(runs["kind"] == "program") & runs["solve_seconds"].notna()]
    programs = []
    for label, own in runs.groupby("label", sort=False):
        failed = own[~own["status"].isin([*SOLVED, "unproven"])]
        if len(failed):
            run = failed.sort_values(["rows", "usable"], kind="stable").to_dict("records")[0]
            answer = _printed(run)
            programs.append(
                FailedProgram(
                    str(label),
                    run["instance"],
                    Failure.from_note(run["note"]),
                    "" if answer is None else f"{answer:.15g}",
                    may_not_read_input([_as_trial(each) for each in own.to_dict("records")]),
                )
            )
    return programs


def _as_trial(run: dict[Any, Any]) -> Trial:
    failure, printed = Failure.from_note(run["note"]), _printed(run)
    if run["status"] in SOLVED:
        return Trial(False, printed, printed)
    right_answer = float(failure.right_answer) if failure.right_answer else None
    return Trial(failure.ignored_input, printed, right_answer)


def _printed(run: dict[Any, Any]) -> float | None:
    for number in (run["objective"], run["count"]):
        if not pd.isna(number) and math.isfinite(number):
            return float(number)
    return None
