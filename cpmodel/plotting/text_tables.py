"""The tables that `compare` prints and the report shows, as rows of text."""

import math
from collections import defaultdict
from typing import TypeAlias

import pandas as pd

from cpmodel.experiments.findings.grades import Grade
from cpmodel.experiments.findings.summary import BOARD_KEY, by_board, labelled, summarise
from cpmodel.wording import duration, gap

Table: TypeAlias = list[list[str]]  # The first row holds the headings.

NO_FAILURE = "none"
SUMMARY_NOTE = """\
An unsolved run ranks as slower than any solved one. The middle half lies between the quartiles.
PAR-2 is the mean time, with each unsolved run charged twice the limit."""
# Printed text calls a program's start-up time its "floor".
FLOOR_NOTE = """A program's time includes starting a process, and an engine's does not.
The floor is its time on the 1×1 board. Its longest run may be one that it did not solve."""


def rules_heading(rules: str) -> str:
    return f"Under the rules {rules}" if rules else "Without rules"


def summary_table(runs: pd.DataFrame) -> Table:
    """A row for each contestant: how its runs ended, and how long they took."""
    worst_times = labelled(runs).groupby("label")["time"].max().to_dict()
    table = [["engine", "solved", "timeouts", "failed", "median", "worst", "middle half", "PAR-2"]]
    for label, row in summarise(runs).iterrows():
        table.append(
            [
                str(label),
                f"{row['solved']:.0f} of {row['runs']:.0f}",
                f"{row['timeouts']:.0f}",
                f"{row['failed']:.0f}",
                _time_text(row["median"]),
                _time_text(worst_times[label]),
                f"{_time_text(row['lower_quartile'])} to {_time_text(row['upper_quartile'])}",
                _time_text(row["par2"], otherwise="too long"),
            ]
        )
    return table


def grade_table(grades: list[Grade]) -> Table:
    """A row for each program: the boards that it passed, and where it failed."""
    table = [["program", "boards passed", "longest run", "floor", "first failure"]]
    for name, passed, boards, longest, floor, fault, _ in grades:
        times = _time_text(longest, otherwise="none"), _time_text(floor, otherwise="unknown")
        table.append([name, f"{passed} of {boards}", *times, fault or NO_FAILURE])
    return table


def how_many_passed(grades: list[Grade]) -> str:
    """Such as "5 of 8 passed"."""
    return f"{sum(not grade.fault for grade in grades)} of {len(grades)} passed"


def board_table(runs: pd.DataFrame) -> Table:
    """A row for each board: its optimum, and each contestant's median time."""
    # A contestant with a model of its own may have solved a different problem.
    proven = runs[(runs["status"] == "optimal") & (runs["own_model"].fillna(0) == 0)]
    answers = proven["objective"].fillna(proven["count"].astype(float)).map("{:.15g}".format)
    optima = answers.groupby(proven["board_hash"]).unique()  # Several mean that answers disagree.

    boards = by_board(runs)
    times: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for row in boards.to_dict("records"):
        time = _time_text(row["time"], otherwise=row["failure"])
        times[row["instance"], row["board_hash"]][row["label"]] = time

    labels = list(boards["label"].unique())
    has_weights = proven["objective"].notna().any()
    table = [["instance", "best" if has_weights else "bishops", *labels]]
    for (instance, board_hash), time_of in times.items():
        optimum = ", ".join(optima.get(board_hash, ["?"]))
        table.append([instance, optimum, *(time_of.get(label, "not run") for label in labels)])
    return table


def gap_table(runs: pd.DataFrame) -> Table:
    """A row for each run that timed out with a placement. Of repeats, the first is shown."""
    timeouts = labelled(runs).query("status == 'timeout'").drop_duplicates([*BOARD_KEY, "label"])
    table = [["timed out on", "engine", "reached", "bound", "gap"]]
    for run in timeouts.to_dict("records"):
        ends = run["objective"], run["objective_bound"]
        if pd.isna(ends[0]):
            ends = run["count"], run["bound"]
        if not any(map(pd.isna, ends)):
            table.append([run["instance"], run["label"], *map("{:.15g}".format, ends), gap(*ends)])
    return table


def _time_text(seconds: float, otherwise: str = "unsolved") -> str:
    """Such as "1.5 s", or `otherwise` for a time that is infinite or missing."""
    return duration(seconds) if math.isfinite(seconds) else otherwise
