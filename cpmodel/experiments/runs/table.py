"""Runs as a DataFrame, with the answers that disagree."""

from collections import defaultdict
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from cpmodel.errors import InputError, naming
from cpmodel.experiments.locations import Locations
from cpmodel.experiments.runs.csv_file import COLUMNS, READ_COLUMNS, parse_runs
from cpmodel.experiments.runs.records import NOT_GRADED, Run
from cpmodel.experiments.statuses import SOLVED, RunStatus
from cpmodel.formats.decoding import TextFile, open_text

_ProblemKey: TypeAlias = tuple[str, str]  # A board's hash, and the rules as text.


def read_runs(path: str | PathLike[str]) -> pd.DataFrame:
    """Read the runs that `compare` saved.

    Args:
        path: A CSV file from any release of `compare`, even if a spreadsheet has saved it again.

    Returns:
        A DataFrame like that of `compare`, with the rows in the order of the file. A file from
        before 0.6.0 may hold runs that no longer count. They have a 1 in a column `replaced`.

    Raises:
        ValueError: The file cannot be read, is damaged, or holds no runs.
    """
    return as_frame(as_runs(path))


def as_runs(source: pd.DataFrame | str | PathLike[str]) -> list[Run]:
    """The rows of a run file, or of any DataFrame of one. Both go through the same reader."""
    if isinstance(source, pd.DataFrame):
        text = source[[name for name in source if name in READ_COLUMNS]].to_csv(index=False)
        with naming("the table of runs"):
            return parse_runs(TextFile(BytesIO(text.encode())), Locations(None))
    with open_text(source) as file:
        runs = parse_runs(file, Locations(Path(source)))
        if not runs:
            raise InputError("it holds no runs yet")
    return runs


def as_frame(runs: list[Run]) -> pd.DataFrame:
    """The columns of the run file, and two more: `disagreement` and `difference`."""
    columns = COLUMNS | ({"replaced": int} if any(run.replaced for run in runs) else {})
    frame = pd.DataFrame([run.cells() for run in runs], columns=list(columns))
    for name, cell_type in columns.items():
        if cell_type is not str:
            frame[name] = frame[name].astype("Int64" if cell_type is int else "float64")

    counted = [run for run in runs if not run.replaced]
    conflicts, differences = _conflicts(counted), _differences(counted)
    frame["disagreement"] = [_disagreement(run, conflicts) for run in runs]
    frame["difference"] = [differences.get(_problem(run), "") for run in runs]
    return frame


def disagreements(runs: list[Run]) -> list[str]:
    """A line for each wrong answer file, each wrong contestant, and each other conflict."""
    answer_files = [f"{run.instance}: {fault}" for run in runs if (fault := _answer_fault(run))]
    return list(dict.fromkeys(answer_files + remarks(as_frame(runs), "disagreement")))


def not_graded(runs: list[Run]) -> list[str]:
    """A sentence for each entry of a class's folder that was left out."""
    reasons = {run.engine: run.note for run in runs if run.kind == NOT_GRADED}
    return [f"{name} is not graded, since {reason}" for name, reason in reasons.items()]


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


def _answer_fault(run: Run) -> str:
    """An answer file is about the board without rules."""
    if run.rules or run.answer is None or run.maximum in (None, run.answer):
        return ""
    says = f"it says {run.answer}, and the maximum is {run.maximum}"
    return f"the {run.answer_file} file is wrong: {says}"


def _disagreement(run: Run, conflicts: dict[_ProblemKey, str]) -> str:
    if run.status is RunStatus.WRONG:
        return f"{run.engine} is wrong: {run.note}"
    if run.own_model:
        return ""
    return conflicts.get(_problem(run)) or _answer_fault(run)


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
    """Describe each problem on which a model of a user's own has another optimum than some rival.

    They may well model different things, so none of them is called wrong.
    """
    answered: dict[_ProblemKey, list[Run]] = defaultdict(list)
    for run in runs:
        if run.optimum_between:
            answered[_problem(run)].append(run)

    differences = {}
    for problem, given in answered.items():
        own = [run for run in given if run.own_model]
        if any(run.differs_from(other) for run in own for other in given):
            said = (f"{run.engine} gives {_answer_in_words(run)}" for run in given)
            differences[problem] = ", ".join(dict.fromkeys(said))
    return differences


def _answer_in_words(run: Run) -> str:
    if run.status is RunStatus.INFEASIBLE:
        return "infeasible"
    reached, bound = run.interval
    answer = str(reached) if run.status in SOLVED else f"{reached} to {bound}"
    return f"{answer} bishops" if run.objective is None else f"objective {answer}"
