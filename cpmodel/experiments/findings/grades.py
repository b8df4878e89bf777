"""The grade of each program, and what its author needs in order to mend it."""

import math
from typing import Any, NamedTuple

import pandas as pd

from cpmodel.experiments.findings.summary import grade, most_serious
from cpmodel.experiments.programs.failures import Failure, Trial, likely_cause
from cpmodel.experiments.runs.records import SOLVED
from cpmodel.wording import plural


class Counterexample(NamedTuple):
    """The smallest board with a program's most serious failure."""

    instance: str
    failure: Failure
    answer: str  # What it printed there, if that was a number.
    likely_cause: str


class Grade(NamedTuple):
    """How a program did on the boards of its latest call."""

    name: str
    passed: int
    boards: int
    longest_run: float
    floor: float
    fault: str  # It is "" for a program that passed.
    counterexample: Counterexample | None


def grade_of(name: str, runs: pd.DataFrame, asked: int) -> Grade:
    """The grade from a program's `labelled` runs on the boards it was `asked` to solve."""
    marks, not_run = grade(runs), asked - runs["board_hash"].nunique()
    faults = [f"incomplete: {plural(not_run, 'board')} not run"] if not_run else []
    if marks["verdict"]:
        has_run = math.isfinite(marks["worst"])  # If not, it failed before any board.
        faults.append(f"{marks['first_failed']}: " * has_run + marks["verdict"])
    if not (marks["boards"] or not_run):
        faults.append(f"it was given no board: {runs['note'].iloc[0]}")
    counts = marks["passed"], marks["boards"] + not_run
    times = marks["worst"], marks["floor"]
    return Grade(name, *counts, *times, "; ".join(faults), _counterexample(runs))


def _counterexample(runs: pd.DataFrame) -> Counterexample | None:
    runs = runs[runs["solve_seconds"].notna()]
    failed = runs[~runs["status"].isin([*SOLVED, "unproven"])]
    if failed.empty:
        return None
    run = most_serious(failed).sort_values(["rows", "usable"], kind="stable").to_dict("records")[0]
    answer = _printed(run)
    return Counterexample(
        run["instance"],
        Failure.from_note(run["note"]),
        "" if answer is None else f"{answer:.15g}",
        likely_cause([_as_trial(each) for each in runs.to_dict("records")]),
    )


def _as_trial(run: dict[Any, Any]) -> Trial:
    failure, printed = Failure.from_note(run["note"]), _printed(run)
    if run["status"] in SOLVED:
        return Trial(False, printed, printed)
    right_answer = float(failure.right_answer) if failure.right_answer else None
    return Trial(failure.ignored_input, printed, right_answer, failure.cause)


def _printed(run: dict[Any, Any]) -> float | None:
    for number in (run["objective"], run["count"]):
        if not pd.isna(number) and math.isfinite(number):
            return float(number)
    return None
