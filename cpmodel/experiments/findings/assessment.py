"""`assess`: the one function that turns runs into findings. Everything else only prints them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from os import PathLike

import pandas as pd

from cpmodel.experiments.findings.cautions import cautions
from cpmodel.experiments.findings.grades import Grade, grade_of
from cpmodel.experiments.findings.privacy import public_names, without_paths
from cpmodel.experiments.findings.summary import by_board, labelled
from cpmodel.experiments.findings.verdicts import verdicts
from cpmodel.experiments.findings.winners import best_first, winners
from cpmodel.experiments.runs.calls import Call, History
from cpmodel.experiments.runs.records import SOLVED, Run, RunStatus, code_of
from cpmodel.experiments.runs.table import as_frame, as_runs, read_history, remarks
from cpmodel.wording import plural


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What the runs under one set of rules show. `str(findings)` gives its sentences.

    Attributes:
        rules: The rules as text, or "" for the plain problem.
        runs: The runs that count, as a table for the plots and for `summarise`.
        winners: Sentences that say who won, and by how much.
        cautions: Sentences that give a reason to distrust the times.
        ranking: The contestants that have times, best first, and any that were wrong last.
        wrong: The contestants that gave a wrong answer.
        disagreements: A line for each wrong answer or answer file.
        differences: A line for each board on which users' own models gave different answers.
        grades: The grade of each program, by name.
        not_graded: A sentence for each entry of a class's folder that was left out.
    """

    rules: str
    runs: pd.DataFrame
    winners: list[str]
    cautions: list[str]
    ranking: list[str]
    wrong: list[str]
    disagreements: list[str]
    differences: list[str]
    grades: list[Grade]
    not_graded: list[str]

    def verdicts(self, first: str, second: str) -> pd.DataFrame:
        """For each board, the `verdict` on `first`: win, loss, level, or unclear for a `reason`."""
        return verdicts(by_board(self.runs), first, second)[
            ["first", "second", "verdict", "reason"]
        ]

    def __repr__(self) -> str:
        return "\n".join([*self.disagreements, *self.cautions, *self.winners])


def assess(runs: pd.DataFrame | str | PathLike[str] | History) -> list[Findings]:
    """Work out what the runs show, as `cpmodel compare` and `cpmodel report` print it.

    Args:
        runs: A run file, or a table from `compare`.

    Returns:
        The `Findings` under each set of rules. Only each contestant's latest code counts.
    """
    if isinstance(runs, pd.DataFrame):
        runs = History([], as_runs(runs))
    history = runs if isinstance(runs, History) else read_history(runs)
    calls = history.every_call()
    found = (
        _findings(
            [c for c in calls if c.rules == rules], [r for r in history.runs if r.rules == rules]
        )
        for rules in dict.fromkeys(call.rules for call in calls)
    )
    return list(filter(None, found))


def _findings(calls: list[Call], stored: list[Run]) -> Findings | None:
    # A program is graded on the boards of its latest call.
    graded_on = {
        each.engine: {board.board_hash for board in call.boards}
        for call in calls
        for each in call.contestants
        if each.note == "program"
    }
    # A program that did not start is tried again in each call, and only the last try counts.
    last_try = {run.key: run for run in stored}
    stored = list(dict.fromkeys(r for r in stored if not r.never_started or last_try[r.key] is r))
    current = list(_current(calls, stored, graded_on))
    if not current:
        return None
    board_names = {
        board.board_hash: board.instance for call in calls for board in call.boards[::-1]
    }
    shown = public_names(board_names.values())
    names = public_names(each.engine for call in calls for each in call.contestants)
    public_runs = [
        replace(
            run,
            instance=shown[board_names[run.board_hash]],
            engine=names[run.engine],
            engine_hash=run.code[0],
            note=without_paths(run.note),
        )
        for run in current
    ]
    frame = as_frame(public_runs, calls)
    runs, boards = labelled(frame), by_board(frame)
    wrong = list(runs["label"][runs["status"] == "wrong"].unique())

    grades = []
    for name in sorted(graded_on, key=str.casefold):
        own = runs[(runs["engine"] == names[name]) & runs["board_hash"].isin(graded_on[name])]
        grades.append(grade_of(names[name], own, len(graded_on[name])))
    notes = cautions(runs)
    if left_out := len(stored) - len(current):
        older = plural(left_out, "run")
        notes.append(
            f"The run file also holds {older} of earlier code, limits or boards, left out here."
        )
    last_opening = {folder.file: call for call in calls for folder in call.folders}
    not_graded = [
        without_paths(folder.note)
        for call in calls
        for folder in call.folders
        if folder.note and last_opening[folder.file] is call
    ]
    return Findings(
        calls[0].rules,
        frame,
        winners(boards, wrong),
        notes,
        best_first(boards, wrong),
        wrong,
        remarks(frame, "disagreement"),
        remarks(frame, "difference"),
        grades,
        not_graded,
    )


def _current(calls: list[Call], stored: list[Run], graded_on: dict[str, set[str]]) -> Iterator[Run]:
    """The runs of each contestant's latest code, under the limits last asked for each board."""
    code = {}
    call_for: dict[tuple[str, str], Call] = {}
    for call in calls:
        for each in call.contestants:
            code[each.engine] = code_of(each.note, each.engine_hash, call.versions)
            call_for |= {(each.engine, board.board_hash): call for board in call.boards}
    for run in stored:
        asked = call_for.get((run.engine, run.board_hash))
        if not asked or run.code != code[run.engine]:
            continue
        # Where a program is no longer graded, its time counts and its failure does not.
        is_graded = run.engine not in graded_on or run.board_hash in graded_on[run.engine]
        is_timing = run.status in (*SOLVED, RunStatus.TIMEOUT)
        fitting = run.under(asked.time_limit)
        if fitting and run.memory_limit_mb == asked.memory_limit_mb and (is_graded or is_timing):
            yield fitting
