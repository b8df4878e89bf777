"""Runs as a DataFrame, with the answers that disagree."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from cpmodel.errors import InputError
from cpmodel.experiments.planning.contestants import usual_name
from cpmodel.experiments.programs.failures import Failure
from cpmodel.experiments.runs.calls import Call, History
from cpmodel.experiments.runs.csv_file import COLUMNS, parse_history
from cpmodel.experiments.runs.records import SOLVED, Run, RunStatus
from cpmodel.formats.decoding import open_text
from cpmodel.wording import plural

_ProblemKey: TypeAlias = tuple[str, str]  # A board's hash, and the rules as text.


def read_runs(path: str | PathLike[str]) -> pd.DataFrame:
    """Read the runs that `compare` saved.

    Args:
        path: A CSV file from any release of `compare`, even if a spreadsheet has saved it again.

    Returns:
        A DataFrame like that of `compare`, with a row for each run in the order of the file.

    Raises:
        ValueError: The file cannot be read, is damaged, or holds no runs.
    """
    history = read_history(path)
    return as_frame(history.runs, history.calls)


def read_history(path: str | PathLike[str]) -> History:
    with open_text(path) as file:
        history = parse_history(file)
        if not history.runs:
            raise InputError("it holds no runs yet")
    return history._replace(runs=[replace(r, engine=usual_name(r.engine)) for r in history.runs])


def _wrong_keys(calls: Iterable[Call]) -> dict[str, str]:
    """By the board's hash, what is wrong with each answer file, as it was when it was last read."""
    boards = (board for call in calls for board in call.boards)
    by_name = {board.instance: (turn, board) for turn, board in enumerate(boards) if board.note}
    latest = {board.board_hash: board for _, board in sorted(by_name.values())}
    return {
        board_hash: f"{source} is wrong: it says {answer}, and the maximum is {maximum}"
        for _, board_hash, answer, maximum, source in latest.values()
        if maximum not in (None, answer)
    }


def as_frame(runs: list[Run], calls: Iterable[Call] = ()) -> pd.DataFrame:
    """The runs, with three more columns: `seconds`, `disagreement` and `difference`."""
    frame = pd.DataFrame([run.cells() for run in runs], columns=list(COLUMNS))
    for name, cell_type in COLUMNS.items():
        if cell_type is not str:
            frame[name] = frame[name].astype("Int64" if cell_type is int else "float64")
    frame["seconds"] = frame["build_seconds"] + frame["solve_seconds"]

    # An answer file is about the board without rules.
    conflicts = {(board, ""): text for board, text in _wrong_keys(calls).items()} | _conflicts(runs)
    frame["disagreement"] = [_disagreement(run, conflicts) for run in runs]
    differences = _differences(runs)
    frame["difference"] = [
        differences.get(_problem(run), "") if run.own_model else "" for run in runs
    ]
    return frame


def as_runs(frame: pd.DataFrame) -> list[Run]:
    """The reverse of `as_frame`, except that no run then belongs to a recorded call."""
    columns = frame[list(COLUMNS)].astype(object)
    records: list[dict[Any, Any]] = columns.where(columns.notna(), None).to_dict("records")
    return [replace(Run(**each), status=RunStatus(each["status"]), call=None) for each in records]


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


def _conflicts(runs: list[Run]) -> dict[_ProblemKey, str]:
    """Describe each problem on which one contestant finds more than another's bound allows."""
    answers: dict[_ProblemKey, list[tuple[float, float, str]]] = defaultdict(list)
    for run in runs:
        lower, upper = run.interval
        if lower is not None and upper is not None and not run.own_model:
            says = f"{run.engine} says {lower}" + ("" if lower == upper else f" to {upper}")
            answers[_problem(run)].append((lower, upper, says))

    conflicts = {}
    for problem, given in answers.items():
        reached, _, highest = max(given)
        _, bound, lowest = min(given, key=lambda answer: answer[1])
        if reached > bound:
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
