"""What there is to say of failed programs and doubtful times, for the command and the report."""

import math
from typing import Any, NamedTuple

import pandas as pd

from cpmodel.experiments.findings.summary import labelled, most_serious
from cpmodel.experiments.findings.winners import ASLEEP
from cpmodel.experiments.programs.failures import Failure, Trial, likely_cause
from cpmodel.experiments.runs.records import BUSY_SHARE, SOLVED
from cpmodel.wording import listed, plural


def older_runs_note(count: int) -> str:
    """What to say of the runs that a contestant made before its code last changed."""
    return f"The run file also holds {plural(count, 'run')} of older code, left out here."


def cautions(runs: pd.DataFrame) -> list[str]:
    """Reasons to distrust the times."""
    sentences = []
    timed = labelled(runs).dropna(subset=["cpu_seconds", "solve_seconds"])
    timed["wall"] = timed["build_seconds"] + timed["solve_seconds"]
    is_asleep = (timed["status"] == "timeout") & (timed["cpu_seconds"] < ASLEEP * timed["wall"])
    totals = timed[~is_asleep].groupby("label")[["cpu_seconds", "wall"]].sum()
    # Starting a process alone can cost a few milliseconds of waiting.
    waited = (totals["cpu_seconds"] < BUSY_SHARE * totals["wall"]) & (totals["wall"] > 0.1)
    if waited.any():
        share = totals["cpu_seconds"][waited].sum() / totals["wall"][waited].sum()
        names = listed(list(totals.index[waited]))
        sentences.append(
            f"The machine was busy, or the contestants waited: {names} "
            f"got only {share:.0%} of a core. No winner is named where that could explain it."
        )
    machines = runs.loc[runs["host"] != "", ["host", "machine"]].drop_duplicates()
    if len(machines) > 1:
        sentences.append(
            f"The runs were made on {len(machines)} machines ({listed(list(machines['host']))}), "
            "so their times may not be comparable."
        )
    return sentences


class FailedProgram(NamedTuple):
    """A program that failed, and the smallest board with its most serious failure."""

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
    for label, own in runs.groupby("label"):
        failed = own[~own["status"].isin([*SOLVED, "unproven"])]
        if len(failed):
            run = (
                most_serious(failed)
                .sort_values(["rows", "usable"], kind="stable")
                .to_dict("records")[0]
            )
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
