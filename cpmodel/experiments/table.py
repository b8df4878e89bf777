"""Runs as a DataFrame, with the answers that disagree."""

from collections import defaultdict
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import pandas as pd

from cpmodel.board.wording import plural
from cpmodel.errors import InputError, naming
from cpmodel.experiments.jobs import Row
from cpmodel.experiments.runs_csv import COLUMNS, SOLVED, parse_runs

Answers = Iterable[tuple[str, int, str]]  # A board's hash, its known optimum, and who says so.


def read_runs(path: str | PathLike[str]) -> pd.DataFrame:
    """The runs in a CSV file from `compare`, even one that a spreadsheet has saved again."""
    with naming(str(path)), Path(path).open("rb") as stream:
        if not (rows := parse_runs(stream)):
            raise InputError("it holds no runs yet")
    return as_frame(rows, [])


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
        else ""
        if row["own_model"]
        else conflicts.get(_problem(row), "")
        for row in rows
    ]
    differences = _differences(rows)
    runs["difference"] = [
        differences.get(_problem(row), "") if row["own_model"] else "" for row in rows
    ]
    return runs


def _problem(row: Row) -> tuple[str, str]:
    return row["board_hash"], row["rules"]


def _conflicts(rows: list[Row], answers: Answers) -> dict[tuple[str, str], str]:
    """The boards on which one source finds more than another allows, under the same rules."""
    claims: dict[tuple[str, str], list[tuple[float, float, str]]] = defaultdict(list)
    for digest, answer, source in answers:
        claims[digest, ""].append((answer, answer, source))
    for row in rows:
        by_weight = row["objective"] is not None
        found, bound = (
            (row["objective"], row["objective_bound"])
            if by_weight
            else (row["count"], row["bound"])
        )
        if None not in (found, bound) and not row["own_model"]:
            claims[_problem(row)].append((found, bound, row["engine"]))
    conflicts = {}
    for problem, said in claims.items():
        highest, lowest = max(said), min(said, key=lambda claim: claim[1])
        if highest[0] > lowest[1]:
            conflicts[problem] = " but ".join(
                f"{source} says {low if low == high else f'{low} to {high}'}"
                for low, high, source in (highest, lowest)
            )
    return conflicts


def _differences(rows: list[Row]) -> dict[tuple[str, str], str]:
    """Models of the users' own may well be of different problems, so none of them is wrong."""
    answers: dict[tuple[str, str], dict[tuple[str, str], None]] = defaultdict(dict)
    for row in rows:
        if row["own_model"] and row["status"] in SOLVED:
            answer = "infeasible" if row["count"] is None else plural(row["count"], "bishop")
            answer = answer if row["objective"] is None else f"objective {row['objective']}"
            answers[_problem(row)][row["engine"], answer] = None
    return {
        problem: ", ".join(f"{name} gives {answer}" for name, answer in given)
        for problem, given in answers.items()
        if len({answer for _, answer in given}) > 1
    }


def remarks(runs: pd.DataFrame, column: str) -> list[str]:
    """Each "disagreement" or "difference" once. Of a wrong program, only the first."""
    flagged = runs[runs[column] != ""].drop_duplicates(["instance", column])
    wrong = (flagged["kind"] == "program") & (flagged["status"] == "wrong")
    flagged = flagged[~(wrong & flagged.duplicated(["engine", "engine_hash", "status"]))]
    return [
        f"{instance}: {text}"
        for instance, text in zip(flagged["instance"], flagged[column], strict=True)
    ]
