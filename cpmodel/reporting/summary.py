"""The figures drawn from a table of runs.

A run that did not solve its board counts as slower than any that did. It is never dropped, and
its time is never averaged in.
"""

import math
from collections import defaultdict

import numpy as np
import pandas as pd

from cpmodel.errors import InputError


def labelled(runs: pd.DataFrame) -> pd.DataFrame:
    """`runs` with `label`, which keeps apart what must not be pooled, and `time`, or infinity."""
    if runs.empty:
        raise InputError("there are no runs")
    label = runs["engine"].astype(str)
    for column, pattern in (
        ("time_limit", " ({:g} s)"),
        ("memory_limit_mb", " ({:g} MB)"),
        ("engine_hash", " ({})"),
    ):
        varies = runs.groupby("engine")[column].transform("nunique", dropna=False) > 1
        suffix = runs[column].astype(object).map(pattern.format, na_action="ignore").fillna("")
        label = label + suffix.astype(str).where(varies, "")
    seconds = runs["build_seconds"] + runs["solve_seconds"]
    return runs.assign(label=label, time=seconds.where(runs["status"] == "optimal", math.inf))


def by_board(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each board and label, with the median `time` of its repeats."""
    runs = labelled(runs)
    edited = runs.groupby("instance")["board_hash"].transform("nunique") > 1
    runs["instance"] += (" (" + runs["board_hash"] + ")").where(edited, "")
    runs["failure"] = runs["status"].where(runs["status"] != "optimal")
    runs["side"] = np.sqrt((runs["rows"] * runs["columns"]).astype(float))
    return runs.groupby(["instance", "board_hash", "label"], sort=False, as_index=False).agg(
        time=("time", "median"),
        failure=("failure", "first"),
        side=("side", "first"),
        time_limit=("time_limit", "first"),
    )


def summarise(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each engine: how its runs ended, their quartiles in seconds, and PAR-2.

    A quartile that falls among the unsolved runs is infinite. PAR-2 is the mean time with each
    unsolved run charged twice the limit.
    """
    table = {}
    for label, group in labelled(runs).groupby("label", sort=False):
        times = group["time"].to_numpy()
        solved, timeouts = np.isfinite(times), int((group["status"] == "timeout").sum())
        table[label] = {
            "runs": len(group),
            "solved": int(solved.sum()),
            "timeouts": timeouts,
            "failed": int((~solved).sum()) - timeouts,
            "lower_quartile": np.quantile(times, 0.25, method="lower"),
            "median": np.median(times),
            "upper_quartile": np.quantile(times, 0.75, method="higher"),
            "par2": np.where(solved, times, 2 * group["time_limit"]).mean(),
        }
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("engine")


def duration(seconds: float, otherwise: str = "unsolved") -> str:
    if math.isinf(seconds):
        return otherwise
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:.0f} s"


def summary_table(runs: pd.DataFrame) -> list[list[str]]:
    """`summarise` as text, under a row of headings."""
    return [["engine", "solved", "timeouts", "failed", "median", "middle half", "PAR-2"]] + [
        [
            str(engine),
            f"{row['solved']:.0f} of {row['runs']:.0f}",
            f"{row['timeouts']:.0f}",
            f"{row['failed']:.0f}",
            duration(row["median"]),
            f"{duration(row['lower_quartile'])} to {duration(row['upper_quartile'])}",
            duration(row["par2"]),
        ]
        for engine, row in summarise(runs).iterrows()
    ]


def board_table(runs: pd.DataFrame) -> list[list[str]]:
    """Each board's optimum and each engine's median time as text, under a row of headings."""
    boards = by_board(runs)
    labels = list(boards["label"].unique())
    solved = runs[runs["status"] == "optimal"]
    optimum = dict(zip(solved["board_hash"], solved["count"], strict=True))
    cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for row in boards.to_dict("records"):
        shown = duration(row["time"], row["failure"])
        cells[row["instance"], row["board_hash"]][row["label"]] = shown
    return [["instance", "bishops", *labels]] + [
        [
            instance,
            str(optimum.get(digest, "?")),
            *(times.get(label, "not run") for label in labels),
        ]
        for (instance, digest), times in cells.items()
    ]
