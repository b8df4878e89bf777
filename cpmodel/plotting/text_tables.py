"""Tables of text for the terminal and the page, each under a row of headings."""

import math
from collections import defaultdict

import pandas as pd

from cpmodel.experiments.summary import by_board, labelled, summarise
from cpmodel.formats.writing import duration

FLOOR_NOTE = """A program's time includes starting a process, and an engine's does not.
The floor is its time on the 1×1 board."""


def time_text(seconds: float, otherwise: str = "unsolved") -> str:
    return duration(seconds) if math.isfinite(seconds) else otherwise


def summary_table(runs: pd.DataFrame) -> list[list[str]]:
    worst = labelled(runs).groupby("label")["time"].max().to_dict()
    headings = ["engine", "solved", "timeouts", "failed", "median", "worst", "middle half", "PAR-2"]
    return [headings] + [
        [
            str(label),
            f"{row['solved']:.0f} of {row['runs']:.0f}",
            f"{row['timeouts']:.0f}",
            f"{row['failed']:.0f}",
            time_text(row["median"]),
            time_text(worst[label]),
            f"{time_text(row['lower_quartile'])} to {time_text(row['upper_quartile'])}",
            time_text(row["par2"], "too long"),
        ]
        for label, row in summarise(runs).iterrows()
    ]


def grade_table(runs: pd.DataFrame) -> list[list[str]]:
    summary = summarise(runs)
    return [["program", "boards passed", "worst", "floor", "first failure"]] + [
        [
            str(label),
            f"{row['passed']:.0f} of {row['boards']:.0f}",
            time_text(row["worst"], "none"),
            time_text(row["floor"], "unknown"),
            f"{row['first_failed']}: {row['verdict']}" if row["verdict"] else "none",
        ]
        for label, row in summary.iterrows()
        if pd.notna(row.get("boards"))
    ]


def board_table(runs: pd.DataFrame) -> list[list[str]]:
    """Each board's optimum, and each contestant's median time."""
    boards, solved = by_board(runs), labelled(runs).query("status == 'optimal' and own_model == 0")
    optima: dict[str, dict[str, None]] = defaultdict(dict)  # More than one if the rules vary.
    for digest, count, total in zip(
        solved["board_hash"], solved["count"], solved["objective"], strict=True
    ):
        optima[digest][str(count) if math.isnan(total) else f"{total:.15g}"] = None
    cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for row in boards.to_dict("records"):
        cells[row["instance"], row["board_hash"]][row["label"]] = time_text(
            row["time"], row["failure"]
        )
    labels = list(boards["label"].unique())
    return [["instance", "best" if solved["objective"].notna().any() else "bishops", *labels]] + [
        [
            instance,
            ", ".join(optima[digest]) or "?",
            *(times.get(label, "not run") for label in labels),
        ]
        for (instance, digest), times in cells.items()
    ]
