"""`assess`: the one function that turns runs into findings. Everything else only prints them."""

from dataclasses import dataclass
from os import PathLike

import pandas as pd

from cpmodel.experiments.findings.cautions import cautions
from cpmodel.experiments.findings.grades import Grade, grade_of
from cpmodel.experiments.findings.summary import by_board, labelled
from cpmodel.experiments.findings.verdicts import verdicts
from cpmodel.experiments.findings.winners import best_first, winners
from cpmodel.experiments.programs.confinement import RAN_CONFINED
from cpmodel.experiments.runs.records import NOT_GRADED, Run
from cpmodel.experiments.runs.table import as_frame, as_runs, disagreements, not_graded, remarks
from cpmodel.experiments.statuses import RunStatus
from cpmodel.solvers.engines import ENGINES
from cpmodel.wording import natural_order, plural


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    """What the runs under one set of rules show. `str(findings)` gives its sentences.

    Attributes:
        rules: The rules as text, or "" for the plain problem.
        runs: The runs that have ended, as a table for the plots and for `summarise`.
        winners: Sentences that say who won, and by how much.
        cautions: Sentences that give a reason to distrust the times.
        ranking: The contestants that have times, best first, and any that were wrong last.
        wrong: The contestants that gave a wrong answer.
        disagreements: A line for each wrong answer or answer file.
        differences: A line for each board on which a user's own model had another optimum.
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


def assess(runs: pd.DataFrame | str | PathLike[str]) -> list[Findings]:
    """Work out what the runs show, as `cpmodel compare` and `cpmodel report` print it.

    Args:
        runs: A run file, or a table from `compare` or `read_runs`. The order of the rows does not
            matter.

    Returns:
        The `Findings` under each set of rules.
    """
    return findings_of(as_runs(runs))


def findings_of(rows: list[Run]) -> list[Findings]:
    """`assess`, for rows that have been read."""
    counted = sorted((row for row in rows if not row.replaced), key=_order)
    return [
        _findings([row for row in counted if row.rules == rules])
        for rules in sorted({row.rules for row in counted}, key=natural_order)
    ]


def _order(run: Run) -> tuple[object, ...]:
    """The smallest boards come first, and on each board our engines, in their usual order."""
    area = (run.rows or 0) * (run.columns or 0)
    board = area, natural_order(run.instance), run.board_hash, run.board_file
    engine = list(ENGINES).index(run.engine) if run.engine in ENGINES else len(ENGINES)
    return *board, engine, natural_order(run.engine.casefold()), run.engine, run.repeat


def _findings(rows: list[Run]) -> Findings:
    entered = [row for row in rows if row.kind != NOT_GRADED]
    finished = as_frame([row for row in entered if row.status is not RunStatus.PENDING])
    everything = labelled(as_frame(entered)) if entered else finished
    programs = everything[everything["kind"] == "program"].groupby("engine")
    grades = [grade_of(str(name), own) for name, own in programs]

    sentences, notes, ranking, wrong = [], [], [], []
    if not finished.empty:
        runs, boards = labelled(finished), by_board(finished)
        wrong = list(runs["label"][runs["status"] == "wrong"].unique())
        sentences, ranking = winners(boards, wrong), best_first(boards, wrong)
        notes = cautions(runs)
    if differences := remarks(finished, "difference"):
        notes.insert(
            0,
            f"The optima differ on {plural(len(differences), 'board')}, as on {differences[0]}. "
            "So these contestants solved different problems, and no winner is named between them. "
            "If they were meant to agree, look for a constraint that one of them lacks.",
        )
    if any(row.may_have_failed_by_confinement for row in rows):
        notes.append(RAN_CONFINED)
    if owed := int((everything["status"] == RunStatus.PENDING).sum()):
        notes.append(
            f"The table is incomplete, with {plural(owed, 'run')} still pending. "
            "To finish it, give `compare` those boards and contestants again."
        )
    return Findings(
        rules=rows[0].rules,
        runs=finished,
        winners=sentences,
        cautions=notes,
        ranking=ranking,
        wrong=wrong,
        disagreements=disagreements(entered),
        differences=differences,
        grades=sorted(grades, key=lambda grade: natural_order(grade.name.casefold())),
        not_graded=not_graded(rows),
    )
