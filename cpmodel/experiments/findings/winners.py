"""Who won, in words, for the command and the report alike. No winner is named on noise."""

import math
from functools import cmp_to_key

import numpy as np
import pandas as pd

from cpmodel.experiments.findings.summary import BOARD_KEY, by_board, labelled
from cpmodel.wording import duration, plural

LEVEL = 1.25  # Two times within this factor of each other count as level.
CLEAR = 2  # A single timing is beyond the noise if it differs by this factor.
BEYOND_START_UP = 10  # A program whose time is mostly start-up must lead by this factor.
ASLEEP = 0.05  # A timeout that got less of a core than this was waiting, and not held up.
MOST_RIVALS = 3  # The leader is compared with at most this many others.


def conclusions(runs: pd.DataFrame) -> list[str]:
    """Who won overall; then how the first two compare, and the leader with each next best."""
    if runs["rules"].nunique() > 1:  # Those are different problems.
        return []
    wrong = wrong_contestants(runs)
    boards = by_board(runs)
    boards = boards[~boards["label"].isin(wrong)]
    given = list(boards["label"].unique())
    sentences = []
    if len(given) > 1:
        ranked = _ranked(boards)
        sentences.append(_overall(ranked[0], ranked[1], pair_up(boards, ranked[0], ranked[1])))
        pairs = [(ranked[0], rival) for rival in ranked[1 : 1 + MOST_RIVALS]]
        first, second = sorted(given[:2], key=ranked.index)
        for leader, rival in dict.fromkeys([(first, second), *pairs]):
            sentences.append(_board_by_board(leader, rival, pair_up(boards, leader, rival)))
    if wrong and len(given) + len(wrong) > 1:
        sentences.append(f"Speed is not judged after a wrong answer, as from {', '.join(wrong)}.")
    return list(filter(None, sentences))


def best_first(runs: pd.DataFrame) -> list[str]:
    """The labels of those that have times to plot, with any that gave a wrong answer last."""
    boards, wrong = by_board(runs), wrong_contestants(runs)
    has_times = is_timed(boards).groupby(boards["label"]).transform("any")
    return sorted(_ranked(boards[has_times]), key=lambda label: label in wrong)


def wrong_contestants(runs: pd.DataFrame) -> list[str]:
    """The labels of those that gave a wrong answer on any board."""
    return list(labelled(runs).query("status == 'wrong'")["label"].unique())


def pair_up(boards: pd.DataFrame, first: str, second: str) -> pd.DataFrame:
    """A row for each board that both ran, from a table of `by_board`.

    Besides `side` and `share`, the columns are the times `first` and `second`, and:
        factor: How many times as fast the first was, with a timeout counted as the limit.
        unhindered: The second one's time, less any that a busy machine may have cost it.
        lead: 1 if the first was faster, -1 if the second was, and 0 if that cannot be told.
        is_timed: Whether neither failed other than by a timeout. A crash says nothing of speed.
    """
    own, other = (boards[boards["label"] == each].set_index(BOARD_KEY) for each in (first, second))
    own, other = own.align(other, join="inner", axis=0)
    own_time, other_time = (t["time"].clip(1e-6, t["time_limit"]) for t in (own, other))
    return own[["side", "share"]].assign(
        first=own["time"],
        second=other["time"],
        factor=other_time / own_time,
        unhindered=_unhindered(other),
        lead=_leads(own, other).astype(int) - _leads(other, own).astype(int),
        is_timed=is_timed(own) & is_timed(other),
    )


def is_timed(boards: pd.DataFrame) -> pd.Series:
    """Whether each row of `by_board` says anything of speed, as a crash does not."""
    return boards["time"].lt(math.inf) | (boards["failure"] == "timeout")


def _unhindered(boards: pd.DataFrame) -> pd.Series:
    """On a quiet machine, a run might have taken no longer than its CPU time."""
    wall = boards["time"].clip(1e-6, boards["time_limit"])
    is_asleep = boards["time"].eq(math.inf) & (boards["cpu"] < ASLEEP * wall)
    return wall.where(is_asleep, wall.clip(upper=boards["cpu"]))


def _leads(own: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Nobody loses a board by a time that is mostly start-up, and such a time must win by far.

    But to finish well within the limit always beats timing out.
    """
    is_start_up, other_is_start_up = (t["time"] < 2 * t["startup"] for t in (own, other))
    needed = np.where(is_start_up & other["time"].lt(math.inf), BEYOND_START_UP, LEVEL)
    return (_unhindered(other) / own["time"].clip(lower=1e-6)).gt(needed) & ~other_is_start_up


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
    is_clear = (pair["lead"] > 0) | ~pair["is_timed"]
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
    second = (
        both["second"].where(both["lead"] < 0, first).where(both["lead"] <= 0, both["unhindered"])
    )
    boards_that_matter = second.sum() ** 2 / (second**2).sum()
    return bool(second.sum() / first.sum() > max(LEVEL, 1 + (CLEAR - 1) / boards_that_matter**0.5))


def _board_by_board(leader: str, rival: str, pair: pd.DataFrame) -> str:
    pair = pair[pair["is_timed"]]
    is_solved = pair[["first", "second"]] < math.inf
    is_clear = (pair["lead"] != 0) & ~pair["factor"].between(1 / CLEAR, CLEAR)
    if is_clear.sum() <= len(pair) // 10 and not _is_quicker_in_all(pair[is_solved.all(axis=1)]):
        return ""

    won, lost = pair[pair["lead"] > 0], pair[pair["lead"] < 0]
    text = f"{leader} was faster than {rival} on {len(won)} of {plural(len(pair), 'board')}"
    text += _by_how_much(won["second"] / won["first"].clip(lower=1e-6), rival)
    if len(lost):
        text += f"; {rival} was faster on {len(lost)}"
        text += _by_how_much(lost["first"] / lost["second"].clip(lower=1e-6), leader)
    finished = pair[is_solved.any(axis=1)]
    if level := len(finished) - len(won) - len(lost):
        text += f"; they were level on {level}"
    if unfinished := len(pair) - len(finished):
        text += f"; neither finished {unfinished}"

    # The size at which the lead changes depends on the share of usable squares.
    has_several_shares = finished["share"].nunique() > 1
    for share, own in finished.groupby("share"):
        start = f"At {share:.0%} usable" if has_several_shares else ""
        if sentence := _by_size(leader, rival, own, start):
            text += f". {sentence}"
    return text + "."


def _by_size(leader: str, rival: str, pair: pd.DataFrame, start: str) -> str:
    """Who won at which sizes. Without a `start`, only a change of the lead is worth a sentence."""
    leads = pair.groupby("side")["lead"].median().astype(int)  # As in the map.
    for winner, sign in ((leader, 1), (rival, -1)):
        if (leads == sign).all():
            return start and f"{start}, {winner} won at every size"
        above = pair["side"][pair["side"] > pair["side"][pair["lead"] != sign].max()]
        if len(above) > 1:
            side = above.min()
            size = f"{side:.0f}×{side:.0f}" if side % 1 == 0 else f"{side**2:.0f} squares"
            boards = "both" if len(above) == 2 else f"all {len(above)}"
            opening = f"{start} and from" if start else "From"
            return f"{opening} {size} up, {winner} won {boards} boards that were solved"
    won, lost, sizes = (leads > 0).sum(), (leads < 0).sum(), plural(len(leads), "size")
    return start and f"{start}, {leader} won at {won} of {sizes}, and {rival} at {lost}"


def _by_how_much(factors: pd.Series, loser: str) -> str:
    """A factor is known only where both finished."""
    known = factors[np.isfinite(factors)]
    if known.empty:
        return f", where {loser} timed out" if len(factors) else ""
    factor = factor_text(known.median())
    if len(known) == len(factors):
        return f", by a median of {factor}"
    timeouts = len(factors) - len(known)
    return f" ({loser} timed out on {timeouts}; on the rest, by a median of {factor})"


def factor_text(factor: float) -> str:
    """With two digits, such as "1.5×" or "1,200×"."""
    return f"{float(f'{factor:.2g}'):,.10g}×"
