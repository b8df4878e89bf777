"""Statistics from a table of runs.

A run that did not solve its board counts as slower than any that did. It is never dropped, and
its time is never averaged in.
"""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import permutations
from typing import Any

import numpy as np
import pandas as pd

from cpmodel.errors import InputError
from cpmodel.experiments.runs.records import NOT_GRADED
from cpmodel.experiments.runs.table import as_frame, as_runs
from cpmodel.experiments.statuses import SOLVED, VERDICTS

BOARD_KEY = ["instance", "board_hash"]  # Once `labelled`, a board has one name.


def labelled(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs, and those that are still owed, with two more columns.

    `label` names the contestant, as `_labels` explains. `time` is the seconds to build and to
    solve, or infinity if the run did not solve its board.
    """
    if runs.empty:
        raise InputError("there are no runs")
    is_complete = {"share", "difference"} <= set(runs)
    if not is_complete or runs["note"].isna().any() or runs["difference"].isna().any():
        runs = as_frame(as_runs(runs))  # It was read by pandas, or comes from an older release.
    if "replaced" in runs:
        runs = runs[runs["replaced"].isna()]
    # A run on one copy of a board settles what is owed on another.
    is_pending = runs["status"] == "pending"
    by_task = is_pending.groupby(
        [runs[name] for name in ("engine", "rules", "board_hash", "repeat")]
    )
    is_settled = is_pending & ~by_task.transform("all")
    runs = runs[(runs["kind"] != NOT_GRADED) & ~is_settled].copy()

    seconds = runs["build_seconds"] + runs["solve_seconds"]
    is_solved = runs["status"].isin(SOLVED)
    # A board is known by its contents. So two copies are one board, and one name may have two.
    names = runs.groupby("board_hash")["instance"].transform("first")
    is_shared = runs.groupby(names)["board_hash"].transform("nunique") > 1
    runs["instance"] = names + (" (" + runs["board_hash"] + ")").where(is_shared, "")
    return runs.assign(label=_labels(runs), time=seconds.where(is_solved, math.inf))


def _labels(runs: pd.DataFrame) -> pd.Series[str]:
    """Each run's contestant, with any setting that keeps its runs from being pooled.

    If "mine" ran one board under two time limits, its labels are "mine (10 s)" and "mine (60 s)".
    """
    by_contestant, by_board = runs.groupby("engine"), runs.groupby(["engine", "board_hash"])
    all_together = runs.groupby(np.zeros(len(runs)))
    labels = runs["engine"].astype(str)
    for column, pattern, compared_runs in (
        ("time_limit", " ({:g} s)", by_board),
        ("memory_limit_mb", " ({:g} MB)", by_board),
        ("engine_hash", " ({})", by_contestant),
        ("rules", " ({})", all_together),
    ):
        varies = compared_runs[column].transform("nunique", dropna=False) > 1
        varies = varies.groupby(runs["engine"]).transform("any")
        suffixes = runs[column].astype(object).map(pattern.format, na_action="ignore").fillna("")
        is_blank = suffixes == " ()"
        labels = labels + suffixes.astype(str).where(varies & ~is_blank, "")
    return labels


def by_board(runs: pd.DataFrame) -> pd.DataFrame:
    """Merge the repeats: a row for each `instance`, `board_hash` and `label`.

    The other columns are:
        time: The median seconds, which is infinite unless most repeats solved the board.
        cpu: The median CPU time, where that was recorded.
        nodes: The median number of search nodes, among the repeats that solved it.
        startup: The median start-up time, if the contestant is a program.
        failure: The status of the first repeat that did not solve it, if there is one.
        side: The side of a square board of the same area.
        share: The share of its squares that are usable.
        rivals_apart: The labels whose optimum differs from this contestant's, on any board.
        time_limit, rules: What it was run under.
    """
    runs = labelled(runs).query("status != 'pending'").copy()
    if runs.empty:
        raise InputError("no run has ended yet")
    is_solved = np.isfinite(runs["time"])
    runs["side"] = np.sqrt((runs["rows"] * runs["columns"]).astype(float))
    runs["failure"] = runs["status"].where(np.isinf(runs["time"]))
    runs["nodes"] = runs["nodes"].astype(float).where(is_solved)
    apart = _labels_apart(runs)
    boards = runs.groupby([*BOARD_KEY, "label"], sort=False, as_index=False).agg(
        time=("time", "median"),
        cpu=("cpu_seconds", "median"),
        nodes=("nodes", "median"),
        startup=("floor_seconds", "median"),
        failure=("failure", "first"),
        side=("side", "first"),
        share=("share", "first"),
        time_limit=("time_limit", "first"),
        rules=("rules", "first"),
    )
    return boards.assign(rivals_apart=boards["label"].map(apart))


def _labels_apart(runs: pd.DataFrame) -> dict[str, set[str]]:
    apart: dict[str, set[str]] = defaultdict(set)
    differing = runs[runs["difference"] != ""]
    if not differing.empty:
        by_problem = defaultdict(list)
        for label, run in zip(differing["label"], as_runs(differing), strict=True):
            by_problem[run.board_hash, run.rules].append((label, run))
        for entries in by_problem.values():
            for (label, run), (other_label, other) in permutations(entries, 2):
                if run.differs_from(other):
                    apart[label].add(other_label)
    return apart


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """Sum up how each contestant did.

    Args:
        runs: A table from `compare` or `read_runs`, or a run file as pandas reads it.

    Returns:
        A row for each contestant, indexed by its name. One that ran under different limits or
        rules has a row for each. Times are in seconds. The columns are:

        - `runs`, `solved`, `timeouts`, `failed`: how many runs there were, and how they ended.
          Pending runs are left out.
        - `lower_quartile`, `median`, `upper_quartile`: of the runs' times. One that falls among
          the unsolved runs is infinite.
        - `par2`: the mean time, with each unsolved run charged twice the time limit.

        If some contestants are programs, more columns grade them:

        - `boards`, `passed`: the boards that it was given, and those that it always solved.
        - `worst`: its longest run, solved or not.
        - `floor`: its start-up time, which is its time on the 1×1 board.
        - `first_failed`, `verdict`: the first board with its most serious kind of failure, and
          that failure; or empty strings. A wrong answer outranks a timeout. With no failure but
          with pending runs, the verdict is "incomplete".
    """
    table = {}
    for label, own_runs in labelled(runs).groupby("label", sort=False):
        table[label] = _outcomes_and_times(own_runs[own_runs["status"] != "pending"])
        if (own_runs["kind"] == "program").all():
            table[label] |= grade(own_runs)
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("engine")


def _outcomes_and_times(runs: pd.DataFrame) -> dict[str, Any]:
    times = runs["time"].to_numpy()
    is_solved = np.isfinite(times)
    solved = int(is_solved.sum())
    timeouts = int(runs["status"].isin(["timeout", "unproven"]).sum())
    failed = len(runs) - solved - timeouts
    counts = {"runs": len(runs), "solved": solved, "timeouts": timeouts, "failed": failed}
    if runs.empty:
        return counts | dict.fromkeys(
            ["lower_quartile", "median", "upper_quartile", "par2"], np.nan
        )
    return counts | {
        # Each quartile is the time of a real run, since infinity cannot be interpolated.
        "lower_quartile": np.quantile(times, 0.25, method="lower"),
        "median": np.median(times),
        "upper_quartile": np.quantile(times, 0.75, method="higher"),
        "par2": np.where(is_solved, times, 2 * runs["time_limit"]).mean(),
    }


def most_serious(failed: pd.DataFrame) -> pd.DataFrame:
    """Those of some failed runs whose status comes first among a judge's verdicts."""
    rank = failed["status"].map({status.value: rank for rank, status in enumerate(VERDICTS)})
    rank = rank.fillna(len(VERDICTS))
    return failed[rank == rank.min()]


def grade(runs: pd.DataFrame) -> dict[str, Any]:
    """Grade one program. It passes a board only if it solves it in every repeat."""
    # A board that a BOJ table cannot hold is "refused": the program never saw it.
    attempted = runs[runs["status"] != "refused"]
    not_passed = attempted[np.isinf(attempted["time"])]
    failed = not_passed[not_passed["status"] != "pending"]
    boards = len(attempted.drop_duplicates(BOARD_KEY))
    first_failed = ""
    verdict = "" if not_passed.empty else "incomplete"
    if not failed.empty:
        first_failed, status, note = most_serious(failed).iloc[0][["instance", "status", "note"]]
        verdict = note or status
        if status in ("wrong", "timeout", "memory"):  # Their notes add nothing to a grade.
            verdict = VERDICTS[status]
    return {
        "boards": boards,
        "passed": boards - len(not_passed.drop_duplicates(BOARD_KEY)),
        "worst": attempted["seconds"].max(),
        "floor": attempted["floor_seconds"].dropna().median(),
        "first_failed": first_failed,
        "verdict": verdict,
    }
