"""Runs as a DataFrame, with the answers that disagree."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import NamedTuple, TypeAlias

import pandas as pd

from cpmodel.errors import InputError
from cpmodel.experiments.planning.contestants import usual_name
from cpmodel.experiments.programs.failures import Failure
from cpmodel.experiments.runs.csv_file import COLUMNS, parse_runs
from cpmodel.experiments.runs.records import SOLVED, Run, RunStatus
from cpmodel.formats.decoding import open_text
from cpmodel.wording import plural

_ProblemKey: TypeAlias = tuple[str, str]  # A board's hash, and the rules as text.


class Answer(NamedTuple):
    """What a contestant or an answer file says about an optimum: it lies between these two."""

    lower: float
    upper: float
    source: str

    def __str__(self) -> str:
        if self.lower == self.upper:
            return f"{self.source} says {self.lower}"
        return f"{self.source} says {self.lower} to {self.upper}"


def read_runs(path: str | PathLike[str]) -> pd.DataFrame:
    """Read the runs that `compare` saved.

    Args:
        path: A CSV file from any release of `compare`, even if a spreadsheet has saved it again.

    Returns:
        A DataFrame like that of `compare`, with a row for each run in the order of the file.
        Its `disagreement` column compares the runs with each other, but not with `.ans` files.

    Raises:
        ValueError: The file cannot be read, is damaged, or holds no runs.
    """
    return as_frame(_stored_runs(path))


class LatestRuns(NamedTuple):
    """The runs of each contestant's latest code."""

    runs: pd.DataFrame
    older: int  # How many runs of older code the file has too.
    board_count: int  # How many boards it names, in any run.


def read_latest_runs(path: str | PathLike[str]) -> LatestRuns:
    # A run during which the code changed belongs to the code that it started with.
    runs = [
        replace(
            run,
            engine=usual_name(run.engine),
            engine_hash=run.engine_hash.removesuffix("-changed"),
        )
        for run in _stored_runs(path)
    ]
    latest = {run.engine: run.engine_hash for run in runs}
    last_try = {run.key: run for run in runs}
    distinct = dict.fromkeys(
        run for run in runs if not run.never_started or last_try[run.key] is run
    )
    kept = [run for run in distinct if run.engine_hash == latest[run.engine]]
    return LatestRuns(
        as_frame(kept), len(distinct) - len(kept), len({run.instance for run in runs})
    )


def _stored_runs(path: str | PathLike[str]) -> list[Run]:
    with open_text(path) as file:
        runs = parse_runs(file)
        if not runs:
            raise InputError("it holds no runs yet")
    return runs


def as_frame(runs: list[Run], known: Iterable[tuple[str, Answer]] = ()) -> pd.DataFrame:
    """The runs, with three more columns: `seconds`, `disagreement` and `difference`.

    `known` pairs a board's hash with an answer for it from outside the runs.
    """
    frame = pd.DataFrame([run.cells() for run in runs], columns=list(COLUMNS))
    for name, cell_type in COLUMNS.items():
        if cell_type is not str:
            frame[name] = frame[name].astype("Int64" if cell_type is int else "float64")
    frame["seconds"] = frame["build_seconds"] + frame["solve_seconds"]

    conflicts = _conflicts(runs, known)
    frame["disagreement"] = [_disagreement(run, conflicts) for run in runs]
    differences = _differences(runs)
    frame["difference"] = [
        differences.get(_problem(run), "") if run.own_model else "" for run in runs
    ]
    return frame


def remarks(runs: pd.DataFrame, column: str) -> list[str]:
    """A line for each distinct text in the "disagreement" or the "difference" column.

    A program that is wrong on many boards is reported only for the first of them.
    """
    flagged = runs[runs[column] != ""].drop_duplicates(["instance", column])
    is_wrong_program = (flagged["kind"] == "program") & (flagged["status"] == RunStatus.WRONG)
    is_repeat = flagged.duplicated(["engine", "engine_hash", "status"])
    flagged = flagged[~(is_wrong_program & is_repeat)]
    return [
        f"{instance}: {text}"
        for instance, text in zip(flagged["instance"], flagged[column], strict=True)
    ]


def _problem(run: Run) -> _ProblemKey:
    return run.board_hash, run.rules


def _disagreement(run: Run, conflicts: dict[_ProblemKey, str]) -> str:
    if run.status is RunStatus.WRONG:
        return f"{run.engine} is wrong: {Failure.from_note(run.note).cause}"
    if run.own_model:
        return ""
    return conflicts.get(_problem(run), "")


def _conflicts(runs: list[Run], known: Iterable[tuple[str, Answer]]) -> dict[_ProblemKey, str]:
    """Describe each problem on which one source finds more than another's upper bound allows."""
    answers: dict[_ProblemKey, list[Answer]] = defaultdict(list)
    for board_hash, answer in known:
        answers[board_hash, ""].append(answer)  # An answer file is about the board without rules.
    for run in runs:
        lower, upper = run.objective, run.objective_bound
        if lower is None:
            lower, upper = run.count, run.bound
        if lower is not None and upper is not None and not run.own_model:
            answers[_problem(run)].append(Answer(lower, upper, run.engine))

    conflicts = {}
    for problem, given in answers.items():
        highest = max(given)
        lowest = min(given, key=lambda answer: answer.upper)
        if highest.lower > lowest.upper:
            conflicts[problem] = f"{highest} but {lowest}"
    return conflicts


def _differences(runs: list[Run]) -> dict[_ProblemKey, str]:
    """Describe each problem on which users' own models give different answers.

    They may well model different things, so none of them is called wrong.
    """
    answers: dict[_ProblemKey, list[tuple[str, str]]] = defaultdict(list)
    for run in runs:
        if run.own_model and run.status in SOLVED:
            answers[_problem(run)].append((run.engine, _answer_in_words(run)))

    differences = {}
    for problem, given in answers.items():
        if len({answer for _, answer in given}) > 1:
            distinct = dict.fromkeys(given)
            differences[problem] = ", ".join(f"{name} gives {answer}" for name, answer in distinct)
    return differences


def _answer_in_words(run: Run) -> str:
    if run.objective is not None:
        return f"objective {run.objective}"
    if run.count is None:
        return "infeasible"
    return plural(run.count, "bishop")
