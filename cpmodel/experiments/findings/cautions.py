"""Reasons to distrust the times."""

import pandas as pd

from cpmodel.experiments.findings.verdicts import ASLEEP
from cpmodel.experiments.statuses import BUSY_SHARE
from cpmodel.wording import listed


def cautions(runs: pd.DataFrame) -> list[str]:
    """A sentence for each reason, from a table of `labelled`."""
    sentences = []
    timed = runs.dropna(subset=["cpu_seconds", "seconds"])
    is_asleep = (timed["status"] == "timeout") & (timed["cpu_seconds"] < ASLEEP * timed["seconds"])
    totals = timed[~is_asleep].groupby("label")[["cpu_seconds", "seconds"]].sum()
    # Starting a process alone can cost a few milliseconds of waiting.
    waited = (totals["cpu_seconds"] < BUSY_SHARE * totals["seconds"]) & (totals["seconds"] > 0.1)
    if waited.any():
        share = totals["cpu_seconds"][waited].sum() / totals["seconds"][waited].sum()
        names = listed(list(totals.index[waited]))
        sentences.append(
            f"The machine was busy, or the contestants waited: {names} got only {share:.0%} of a "
            "core. That inflates their times, and the factors by which others beat them. A win "
            "counts only if it is too large for that to explain. To measure again, run `compare` "
            "on an idle machine, without --jobs, and with a new file for --out."
        )
    machines = runs.loc[runs["host"] != "", ["host", "machine"]].drop_duplicates()
    if len(machines) > 1:
        sentences.append(
            f"The runs were made on {len(machines)} machines, so their times may not be comparable."
        )
    if runs.groupby("label")["board_hash"].nunique().min() < runs["board_hash"].nunique():
        sentences.append(
            "Not every contestant has run on every board. Each two are compared on the boards that "
            "both ran, and their totals are not comparable."
        )
    if runs["instance"].str.contains(r" \(sha256-\w+\)$").any():
        sentences.append("Some boards share a name but differ, so their hashes tell them apart.")
    return sentences
