"""Runs as a DataFrame, with the answers that disagree."""

from collections import defaultdict
from collections.abc import Mapping
from os import PathLike
from pathlib import Path

import pandas as pd

from cpmodel.errors import InputError
from cpmodel.experiments.jobs import Row
from cpmodel.experiments.runs_csv import COLUMNS, parse_runs
from cpmodel.formats.decoding import naming

Answers = Mapping[tuple[str, str], int | None]  # By instance and board hash.


def read_runs(path: str | PathLike[str]) -> pd.DataFrame:
    """The runs in a CSV file from `compare`, even one that a spreadsheet has saved again."""
    with naming(str(path)), Path(path).open("rb") as stream:
        if not (rows := parse_runs(stream)):
            raise InputError("it holds no runs yet")
    return as_frame(rows, {})


def as_frame(rows: list[Row], answers: Answers) -> pd.DataFrame:
    runs = pd.DataFrame(rows, columns=list(COLUMNS))
    for name, kind in COLUMNS.items():
        if kind is not str:
            runs[name] = runs[name].astype("Int64" if kind is int else "float64")
    runs["seconds"] = runs["build_seconds"] + runs["solve_seconds"]
    conflicts = _conflicts(rows, answers)
    runs["disagreement"] = [
        f"{row['engine']} is wrong: {row['note']}"
        if row["status"] == "wrong"
        else conflicts.get(row["board_hash"], "")
        for row in rows
    ]
    return runs


def _conflicts(rows: list[Row], answers: Answers) -> dict[str, str]:
    """The boards on which one source finds more bishops than another allows."""
    claims: dict[str, list[tuple[float, float, str]]] = defaultdict(list)
    for (_, digest), answer in answers.items():
        if answer is not None:
            claims[digest].append((answer, answer, "the .ans file"))
    for row in rows:
        if row["count"] is not None and row["bound"] is not None:
            claims[row["board_hash"]].append((row["count"], row["bound"], row["engine"]))
    conflicts = {}
    for digest, found in claims.items():
        highest, lowest = max(found), min(found, key=lambda claim: claim[1])
        if highest[0] > lowest[1]:
            conflicts[digest] = " but ".join(
                f"{source} says {low if low == high else f'{low} to {high}'}"
                for low, high, source in (highest, lowest)
            )
    return conflicts


def disagreements(runs: pd.DataFrame) -> list[str]:
    flagged = runs.loc[runs["disagreement"] != "", ["instance", "disagreement"]].drop_duplicates()
    return [f"{instance}: {text}" for instance, text in flagged.itertuples(index=False)]
