"""The figures drawn from a table of runs.

A run that did not solve its board counts as slower than any that did. It is never dropped, and
its time is never averaged in.
"""

import math
from typing import Any

import numpy as np
import pandas as pd

from cpmodel.errors import InputError
from cpmodel.experiments.runs_csv import SOLVED

_VERDICTS = {"wrong": "wrong answer", "timeout": "time limit", "memory": "memory limit"}
_SINCE_2: dict[str, Any] = {
    "kind": "",
    "rules": "",
    "own_model": 0,
    "floor_seconds": np.nan,
    "objective": np.nan,
}


def labelled(runs: pd.DataFrame) -> pd.DataFrame:
    """`runs` with `label`, which keeps apart what must not be pooled, and `time`, or infinity."""
    if runs.empty:
        raise InputError("there are no runs")
    # A table that was kept from format version 1, or joined with one, lacks these.
    runs = runs.assign(
        **{
            name: runs[name].fillna(none) if name in runs else none
            for name, none in _SINCE_2.items()
        }
    )
    label = runs["engine"].astype(str)
    for column, pattern in (
        ("time_limit", " ({:g} s)"),
        ("memory_limit_mb", " ({:g} MB)"),
        ("engine_hash", " ({})"),
        ("rules", " ({})"),
    ):
        among = runs["engine"] if column != "rules" else np.zeros(len(runs))
        varies = runs.groupby(among)[column].transform("nunique", dropna=False) > 1
        suffix = runs[column].astype(object).map(pattern.format, na_action="ignore").fillna("")
        label = label + suffix.astype(str).where(varies & (suffix != " ()"), "")
    seconds = runs["build_seconds"] + runs["solve_seconds"]
    return runs.assign(label=label, time=seconds.where(runs["status"].isin(SOLVED), math.inf))


def by_board(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each board and label, with the median `time` of its repeats."""
    runs = labelled(runs)
    edited = runs.groupby("instance")["board_hash"].transform("nunique") > 1
    # A generated board's name has the share that was asked for, without the luck of the draw.
    asked = pd.to_numeric(
        runs["instance"].str.extract(r"random-\w+-u([01](?:\.\d+)?)-", expand=False)
    )
    area = (runs["rows"] * runs["columns"]).astype(float)
    runs["share"] = asked.fillna((20 * runs["usable"].astype(float) / area).round() / 20)
    runs["instance"] += (" (" + runs["board_hash"] + ")").where(edited, "")
    runs["failure"] = runs["status"].where(np.isinf(runs["time"]))
    runs["side"] = np.sqrt(area)
    runs["nodes"] = runs["nodes"].astype(float).where(np.isfinite(runs["time"]))
    return runs.groupby(["instance", "board_hash", "label"], sort=False, as_index=False).agg(
        time=("time", "median"),
        nodes=("nodes", "median"),
        floor=("floor_seconds", "median"),
        **{name: (name, "first") for name in ("failure", "side", "share", "time_limit")},
    )


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each contestant: how its runs ended, their quartiles in seconds, and PAR-2.

    A quartile that falls among the unsolved runs is infinite. PAR-2 is the mean time with each
    unsolved run charged twice the limit. If there are programs, further columns grade them.
    """
    table = {}
    for label, group in labelled(runs).groupby("label", sort=False):
        times = group["time"].to_numpy()
        solved = np.isfinite(times)
        timeouts = int(group["status"].isin(["timeout", "unproven"]).sum())
        table[label] = {
            "runs": len(group),
            "solved": int(solved.sum()),
            "timeouts": timeouts,
            "failed": int((~solved).sum()) - timeouts,
            "lower_quartile": np.quantile(times, 0.25, method="lower"),
            "median": np.median(times),
            "upper_quartile": np.quantile(times, 0.75, method="higher"),
            "par2": np.where(solved, times, 2 * group["time_limit"]).mean(),
        } | (_grade(group) if (group["kind"] == "program").all() else {})
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("engine")


def _grade(runs: pd.DataFrame) -> dict[str, Any]:
    """A board is passed if every repeat is. One that BOJ form cannot hold does not count."""
    given = runs[runs["status"] != "refused"]
    failed = given[np.isinf(given["time"])]
    boards, missed = (
        len(each.drop_duplicates(["instance", "board_hash"])) for each in (given, failed)
    )
    first, verdict = "", ""
    if missed:
        first, status, note = failed.iloc[0][["instance", "status", "note"]]
        verdict = _VERDICTS.get(status) or note or status
    return {
        "boards": boards,
        "passed": boards - missed,
        "worst": (given["build_seconds"] + given["solve_seconds"]).max(),
        "floor": given["floor_seconds"].dropna().median(),
        "first_failed": first,
        "verdict": verdict,
    }
