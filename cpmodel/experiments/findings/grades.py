"""The grade of each program, and what its author needs in order to mend it."""

import math
from typing import Any, NamedTuple

import pandas as pd

from cpmodel.experiments.findings.summary import grade, most_serious
from cpmodel.experiments.programs.failures import Trial, likely_cause
from cpmodel.experiments.runs.records import LINE_BREAK
from cpmodel.experiments.statuses import SOLVED
from cpmodel.wording import listed, plural


class Counterexample(NamedTuple):
    """The smallest board with a program's most serious failure."""

    instance: str
    cause: str
    stdin: str  # The board as the program got it, unless it is large.
    stderr: str
    right_answer: str
    answer: str  # What it printed there, if that was a number.
    likely_cause: str


class Grade(NamedTuple):
    """How a program did on the boards that it was given."""

    name: str
    passed: int
    boards: int
    longest_run: float
    floor: float
    fault: str  # It is "" for a program that passed.
    counterexample: Counterexample | None


def grade_of(name: str, runs: pd.DataFrame) -> Grade:
    """The grade from a program's `labelled` runs."""
    marks, faults = grade(runs), []
    if not_run := list(runs["instance"][runs["status"] == "pending"].unique()):
        faults.append(f"incomplete: {plural(len(not_run), 'board')} not run ({listed(not_run, 1)})")
    if marks["first_failed"] and math.isfinite(marks["worst"]):
        faults.append(f"{marks['first_failed']}: {marks['verdict']}")
    elif marks["verdict"] not in ("", "incomplete"):  # It failed before it saw any board.
        faults.append(marks["verdict"])
    if not marks["boards"]:
        faults.append(f"it was given no board: {runs['note'].iloc[0]}")
    counts = marks["passed"], marks["boards"]
    times = marks["worst"], marks["floor"]
    return Grade(name, *counts, *times, "; ".join(faults), _counterexample(runs))


def _counterexample(runs: pd.DataFrame) -> Counterexample | None:
    runs = runs[runs["solve_seconds"].notna()]
    failed = runs[~runs["status"].isin([*SOLVED, "unproven"])]
    if failed.empty:
        return None
    run = most_serious(failed).sort_values(["rows", "usable"], kind="stable").to_dict("records")[0]
    return Counterexample(
        instance=run["instance"],
        cause=run["note"],
        stdin=run["stdin"].replace(LINE_BREAK, "\n"),
        stderr=run["stderr"].replace(LINE_BREAK, "\n"),
        right_answer=_number_text(_first_number(run["maximum"])),
        answer=_number_text(_first_number(run["objective"], run["count"])),
        likely_cause=likely_cause([_as_trial(each) for each in runs.to_dict("records")]),
    )


def _as_trial(run: dict[Any, Any]) -> Trial:
    printed = _first_number(run["objective"], run["count"])
    if run["status"] in SOLVED:
        return Trial(printed, right_answer=printed)
    return Trial(
        printed,
        right_answer=_first_number(run["maximum"]),
        ignored_input=bool(_first_number(run["ignored_input"])),
        exit_code=_first_number(run["exit_code"]),
        peak_mb=_first_number(run["peak_memory_mb"]) or 0,
        stderr=run["stderr"],
    )


def _first_number(*cells: Any) -> float | None:
    for cell in cells:
        if not pd.isna(cell) and math.isfinite(cell):
            return float(cell)
    return None


def _number_text(number: float | None) -> str:
    return "" if number is None else f"{number:.15g}"
