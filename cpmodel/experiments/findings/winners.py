"""Who won, in words. No winner is named on noise."""

import math
from functools import cmp_to_key
from itertools import takewhile
from typing import Any, cast

import numpy as np
import pandas as pd

from cpmodel.experiments.findings.summary import BOARD_KEY
from cpmodel.experiments.findings.verdicts import (
    LEVEL,
    LEVEL_FACTOR,
    LOSS,
    MAIN_PAIR,
    WIN,
    cell_verdicts,
    is_timed,
    verdicts,
)
from cpmodel.wording import duration, listed, plural

CLEAR = 2  # A single timing is beyond the noise if it differs by this factor.
MOST_RIVALS = 3  # The leader is compared with at most this many others.


def winners(boards: pd.DataFrame, wrong: list[str]) -> list[str]:
    """Who won overall; then how the `MAIN_PAIR` compare, and the leader with each next best.

    `boards` is a table of `by_board`, and `wrong` has the labels that gave a wrong answer.
    """
    boards = boards[~boards["label"].isin(wrong)]
    given = list(boards["label"].unique())
    groups = _with_one_optimum(boards) if len(given) > 1 else []
    sentences = []
    for ranked in (group for group in groups if len(group) > 1):
        overall, *details = _among(ranked, boards)
        if overall and len(groups) > 1:
            overall = f"Of those whose optima agree ({listed(ranked)}): {overall}"
        sentences += [overall, *details]
    if wrong and len(given) + len(wrong) > 1:
        sentences.append(f"Speed is not judged after a wrong answer, as from {listed(wrong)}.")
    return list(filter(None, sentences))


def _with_one_optimum(boards: pd.DataFrame) -> list[list[str]]:
    """The labels, best first, in groups within which no two have different optima."""
    apart = dict(zip(boards["label"], boards["rivals_apart"], strict=True))
    groups: list[list[str]] = []
    for label in _ranked(boards):
        if any(apart.values()) and not apart[label]:
            continue  # It has no optimum that shows which of the problems it was solving.
        if agreeing := [group for group in groups if apart[label].isdisjoint(group)]:
            agreeing[0].append(label)
        else:
            groups.append([label])
    return groups


def _among(ranked: list[str], boards: pd.DataFrame) -> list[str]:
    pairs = [(ranked[0], rival) for rival in ranked[1 : 1 + MOST_RIVALS]]
    if set(MAIN_PAIR) <= set(ranked):
        first, second = sorted(MAIN_PAIR, key=ranked.index)
        pairs.insert(0, (first, second))
    return [
        _overall(ranked[0], ranked[1], verdicts(boards, ranked[0], ranked[1])),
        *(_board_by_board(*pair, verdicts(boards, *pair)) for pair in dict.fromkeys(pairs)),
    ]


def best_first(boards: pd.DataFrame, wrong: list[str]) -> list[str]:
    """The labels of those that have times to plot, with any that gave a wrong answer last."""
    has_times = is_timed(boards).groupby(boards["label"]).transform("any")
    return sorted(_ranked(boards[has_times]), key=lambda label: label in wrong)


def _ranked(boards: pd.DataFrame) -> list[str]:
    """By boards solved and then by their total time. Each two meet on the boards that both ran."""
    times = boards.pivot_table("time", BOARD_KEY, "label", "first", sort=False)

    def order(first: str, second: str) -> int:
        solved = times[[first, second]].dropna().replace(math.inf, math.nan)
        own, other = solved[first], solved[second]
        return int(np.sign(other.count() - own.count() or own.sum() - other.sum()))

    return sorted(map(str, times), key=cmp_to_key(order))


def _overall(leader: str, rival: str, pair: pd.DataFrame) -> str:
    if pair.empty:
        return ""
    is_solved = pair[["first", "second"]] < math.inf
    solved, rival_solved = is_solved.sum()
    of_all = f"of {plural(len(pair), 'board')}"
    if not solved and not rival_solved:
        return f"There is no winner: neither {leader} nor {rival} solved a board."
    # Solving a board only just within the limit, where the other timed out, may be luck.
    is_clear = (pair["verdict"] == WIN) | ~pair["is_timed"]
    if solved > rival_solved and (is_solved["first"] & ~is_solved["second"] & is_clear).any():
        return f"{leader} won: it solved {solved} {of_all}, and {rival} solved {rival_solved}."
    both = pair[is_solved.all(axis=1)]
    if solved == rival_solved and _is_quicker_in_all(both):
        times = f"{duration(both['first'].sum())} against {duration(both['second'].sum())}"
        return f"{leader} won: it and {rival} each solved {solved} {of_all}, but it took {times}."
    return (
        f"There is no clear winner: {leader} solved {solved} {of_all} and {rival} {rival_solved}, "
        "and their times differ by no more than noise, start-up or a busy machine could explain."
    )


def _is_quicker_in_all(both: pd.DataFrame) -> bool:
    """Whether the first one's total time is lower beyond the noise, which more boards even out."""
    if both.empty:
        return False
    first = both["first"].clip(lower=1e-6)
    second = both["second"].where(both["verdict"] == LOSS, first)
    second = second.where(both["verdict"] != WIN, both["unhindered"])
    boards_that_matter = second.sum() ** 2 / (second**2).sum()
    return bool(
        second.sum() / first.sum() > max(LEVEL_FACTOR, 1 + (CLEAR - 1) / boards_that_matter**0.5)
    )


def _board_by_board(leader: str, rival: str, pair: pd.DataFrame) -> str:
    is_solved = pair[["first", "second"]] < math.inf
    won, lost = pair[pair["verdict"] == WIN], pair[pair["verdict"] == LOSS]
    is_clear = pair["verdict"].isin([WIN, LOSS]) & ~pair["factor"].between(
        1 / CLEAR, CLEAR, "neither"
    )
    if is_clear.sum() <= len(pair) // 10 and not _is_quicker_in_all(pair[is_solved.all(axis=1)]):
        return ""

    text = f"{leader} was faster than {rival} on {len(won)} of {plural(len(pair), 'board')}"
    text += _by_how_much(won["second"] / won["first"].clip(lower=1e-6), rival)
    if len(lost):
        text += f"; {rival} was faster on {len(lost)}"
        text += _by_how_much(lost["first"] / lost["second"].clip(lower=1e-6), leader)
    if level := (pair["verdict"] == LEVEL).sum():
        text += f"; they were level on {level}"
    reasons = pair["reason"][pair["reason"] != ""].value_counts()
    if len(reasons):
        why = ", ".join(f"{reason} on {count}" for reason, count in reasons.items())
        text += f"; it is unclear on {reasons.sum()} ({why})"

    # The size at which the lead changes depends on the share of usable squares.
    by_share = cell_verdicts(pair).groupby("share")
    for share, cells in by_share:
        start = f"At {100 * cast(float, share):g}% usable" if len(by_share) > 1 else ""
        if sentence := _by_size(leader, rival, cells.droplevel("share"), start):
            text += f". {sentence}"
    return text + "."


def _by_size(leader: str, rival: str, cells: pd.Series, start: str) -> str:
    """One row of the map in words. Without a `start`, only a change of the lead is worth saying."""
    decided = cells[cells.isin([WIN, LOSS])]
    if decided.empty:
        return ""
    verdict, last = decided.iloc[-1], decided.index[-1]
    winner = leader if verdict == WIN else rival
    if (cells == verdict).all():
        return start and f"{start}, {winner} won at every size"

    up_to_last = list(cells.loc[:last].items())
    first = [side for side, _ in takewhile(lambda cell: cell[1] == verdict, up_to_last[::-1])][-1]
    if first != last or last == cells.index[-1]:
        end = "up" if last == cells.index[-1] else f"to {_size(last)}"
        opening = f"{start} and from" if start else "From"
        return f"{opening} {_size(first)} {end}, {winner} won at every size"
    won, lost, sizes = (cells == WIN).sum(), (cells == LOSS).sum(), plural(len(cells), "size")
    return start and f"{start}, {leader} won at {won} of {sizes}, and {rival} at {lost}"


def _size(side: Any) -> str:
    return f"{side:.0f}×{side:.0f}" if side % 1 == 0 else f"{side**2:.0f} squares"


def _by_how_much(factors: pd.Series, loser: str) -> str:
    """A factor is known only where both finished."""
    known = factors[np.isfinite(factors)]
    if known.empty:
        return f", where {loser} timed out" if len(factors) else ""
    factor = factor_text(known.median())
    if len(known) == len(factors):
        return f", by a median of {factor}"
    timeouts = len(factors) - len(known)
    return f" ({loser} timed out on {timeouts}; on the other {len(known)}, by a median of {factor})"


def factor_text(factor: float) -> str:
    """With two digits, such as "1.5×" or "1,200×"."""
    return f"{float(f'{factor:.2g}'):,.10g}×"
