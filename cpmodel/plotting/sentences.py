"""What there is to say of programs that failed or changed, for the command and the report alike."""

import math
from typing import Any, NamedTuple

import pandas as pd

from cpmodel.experiments.failures import Failure, Trial, likely_cause
from cpmodel.experiments.runs import SOLVED
from cpmodel.experiments.summary import labelled
from cpmodel.wording import plural


def older_runs_note(count: int) -> str:
    """What to say of the runs that a contestant made before its code last changed."""
    return f"The run file also holds {plural(count, 'run')} of older code, left out here."


class FailedProgram(NamedTuple):
    """A program that failed, and the smallest board on which it did."""

    label: str
    instance: str
    failure: Failure
    answer: str  # What it printed there, if that was a number.
    likely_cause: str


def failed_programs(runs: pd.DataFrame) -> list[FailedProgram]:
    """One for each program that was started and that failed on some board."""
    runs = labelled(runs)
    runs = runs[(runs["kind"] == "program") & runs["solve_seconds"].notna()]
    programs = []
    for label, own in runs.groupby("label", sort=False):
        failed = own[~own["status"].isin([*SOLVED, "unproven"])]
        if len(failed):
            run = failed.sort_values(["rows", "usable"], kind="stable").to_dict("records")[0]
            answer = _printed(run)
            programs.append(
                FailedProgram(
                    str(label),
                    run["instance"],
                    Failure.from_note(run["note"]),
                    "" if answer is None else f"{answer:.15g}",
                    likely_cause([_as_trial(each) for each in own.to_dict("records")]),
                )
            )
    return programs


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
