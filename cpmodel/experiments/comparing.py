"""`compare`: every contestant on every board, each run saved as it ends."""

import math
import warnings
from collections.abc import Callable, Container, Generator, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from itertools import product
from os import PathLike
from pathlib import Path

import pandas as pd

from cpmodel.board import Board
from cpmodel.errors import InputError, naming, require_whole
from cpmodel.experiments.locations import Locations
from cpmodel.experiments.planning.contestants import Spec, make_contestants
from cpmodel.experiments.planning.instances import Boards, Instance, Source, read_instances
from cpmodel.experiments.planning.submissions import Submissions
from cpmodel.experiments.programs import confinement
from cpmodel.experiments.running.cluster import run_on_cluster
from cpmodel.experiments.running.judging import check_against_optimum
from cpmodel.experiments.running.runner import run_locally
from cpmodel.experiments.runs.records import NOT_GRADED, Job, Run
from cpmodel.experiments.runs.store import Store, open_store
from cpmodel.experiments.runs.table import as_frame, disagreements, not_graded
from cpmodel.experiments.runs.updating import Given, Table, bring_up_to_date
from cpmodel.experiments.statuses import SOLVED, RunStatus
from cpmodel.limits import allowed_seconds
from cpmodel.rules import Rules, as_number, rules_for
from cpmodel.solvers.engines import CP_SAT_ENGINES
from cpmodel.solvers.solving import optimum

CHECKED_BOARDS = 3
PROOF_SECONDS = 60  # Under rules, we allow at least this long to prove a user's answer.


def compare(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    engines: Iterable[Spec] | Mapping[str, Spec] | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float = 10,
    memory_limit: int | None = None,
    repeat: int = 1,
    jobs: int | None = None,
    out: str | PathLike[str] | None = None,
    scheduler: str | None = None,
    format: str = "auto",
    blocked: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    trust: bool = False,
) -> pd.DataFrame:
    """Time contestants on boards under hard limits, and check every answer.

    Args:
        boards: A Board, a file or a folder; a list of those; or a dict from names to Boards.
        engines: The contestants, as a list, or as a dict that names them. Each is an engine's
            name; a function from a Board to a count, a placement, a dict or a Result; a program's
            command as a list of words; or the `Path` of a source file, or of a folder of them.
            The default is cpsat and backtracking, or under rules cpsat and cpsat-textbook.
        rules: Side constraints, the same for every board.
        time_limit: The seconds allowed for each run.
        memory_limit: The MB allowed for each run. By default the jobs share 80% of what is free.
        repeat: How many times each contestant is run on each board.
        jobs: How many runs are made at a time. The default is one, or on a cluster one for each
            worker thread.
        out: A CSV file to which each run is added as it ends. Runs that it already holds are not
            made again. Any that no longer count move to a file beside it.
        scheduler: The address of a Dask scheduler, to make the runs on its cluster.
        format: How to read board files, as for `read`.
        blocked: What the blocked squares in board files are, as for `read`.
        progress: Called with the number of runs done and their total.
        trust: Whether to run source files unconfined, so that they can do all that you can.

    Returns:
        A DataFrame with a row for each run. A timeout, a crash or a wrong answer is a row with that
        `status`. Answers that disagree fill the `disagreement` column, and issue a RuntimeWarning.
        So does a program that cannot be started, while the other contestants run, and so does
        an entry of a folder that holds no program.

    Raises:
        ValueError: An argument, a board file or the file `out` cannot be used.
        KeyboardInterrupt: On Ctrl-C. Its attribute `result` holds the runs so far, and a row with
            the status `pending` for each of the others.
    """
    out_path = None if out is None else Path(out)
    instances = read_instances(boards, format, blocked, out_path)
    comparison = Comparison(
        instances, engines, rules, out_path, time_limit, memory_limit, repeat, scheduler, trust
    )
    for message in [*not_graded(comparison.rows()), *comparison.missing_protections()]:
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    try:
        comparison.run(jobs, progress or (lambda done, total: None))
    except KeyboardInterrupt as interrupt:
        interrupt.result = as_frame(comparison.rows())  # type: ignore[attr-defined]
        raise

    if lines := disagreements(comparison.rows()):
        warnings.warn("\n".join(["answers disagree", *lines]), RuntimeWarning, stacklevel=2)
    for message in comparison.start_failures():
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    if any(run.may_have_failed_by_confinement for run in comparison.rows()):
        warnings.warn(confinement.RAN_CONFINED, RuntimeWarning, stacklevel=2)
    return as_frame(comparison.rows())


class Comparison:
    """The jobs of one comparison, and the runs that it has so far. `compare` has the arguments."""

    def __init__(
        self,
        boards: Boards,
        engines: Iterable[Spec] | Mapping[str, Spec] | None,
        rules: Rules | None,
        out: Path | None,
        time_limit: float,
        memory_limit: int | None,
        repeat: int,
        scheduler: str | None,
        trust: bool,
    ) -> None:
        seconds = allowed_seconds(time_limit)
        if not math.isfinite(seconds):
            raise InputError("a comparison needs a finite time limit")
        require_whole("repeat", repeat, least=1)
        _require_count_or_none("the memory limit", memory_limit)
        memory_mb = None if memory_limit is None else int(memory_limit)
        for instance in boards.instances:  # The rules must suit every board.
            with naming(instance.name):
                rules = rules_for(instance.board, rules)
        assert rules is not None
        if engines is None:
            engines = CP_SAT_ENGINES if rules else ("cpsat", "backtracking")

        locations = Locations(out)
        stored_programs = _stored_programs(out)
        submissions = Submissions(stored_programs, locations)
        self._is_first_grading = not stored_programs
        self.instances = boards.instances
        work = None if trust else [*boards.given, locations.folder]
        self.contestants = make_contestants(
            engines, submissions, rules.names, not scheduler, out is not None, work
        )
        self.reused: list[Run] = []  # The runs that came from the run file.
        self.replaced = 0  # How many of its runs no longer counted.
        self._out = out
        self._scheduler = scheduler
        self._optimum_of = cache(partial(_optimum_between, rules=rules, time_limit=seconds))

        self.plan: dict[Job, Run] = {}  # Each job, with the row that stands for it until it ends.
        # Contestants take turns, so that a slow spell of the machine affects all of them alike.
        for turn, instance, contestant in product(
            range(1, repeat + 1), self.instances, self.contestants
        ):
            job = Job(instance.name, instance.board, contestant, rules, turn, seconds, memory_mb)
            self.plan[job] = self._pending_row(job, instance)
        self._wanted = [*self.plan.values(), *self._rows_left_out(submissions)]
        self._given = Given(self._wanted, submissions.folders, boards.paths, locations)
        self.table: Table = {row.slot: row for row in self._wanted}  # With earlier calls' rows.

    def run(
        self,
        at_once: int | None,
        progress: Callable[[int, int], None],
        on_run: Callable[[Run], None] = lambda run: None,
    ) -> None:
        """Make, check and save the runs that `out` does not hold yet. `on_run` hears of all."""
        _require_count_or_none("jobs", at_once)
        with open_store(self._out) as store:
            self._update(store, store.read())
            if changed := self._changed_unseen(at_once):
                self._update(store, self.table.values(), changed)
            self.reused = self.finished()
            for run in self.reused:
                on_run(run)
            progress(len(self.reused), len(self.plan))

            left = [job for job, row in self.plan.items() if self._is_owed(row)]
            try:
                with closing(self._make(left, at_once)) as finished:
                    for done, run in enumerate(finished, len(self.reused) + 1):
                        self.table[run.slot] = run
                        if run.status is not RunStatus.PENDING:
                            store.append(run, self.table.values())
                        on_run(run)
                        progress(done, len(self.plan))
            finally:
                store.write(self.table.values())

    def rows(self) -> list[Run]:
        """The rows of this call, in the order of the plan, as `compare` returns them."""
        return [self.table[row.slot] for row in self._wanted]

    def finished(self) -> list[Run]:
        """The runs of the plan that have ended."""
        return [self.table[row.slot] for row in self.plan.values() if not self._is_owed(row)]

    def start_failures(self) -> list[str]:
        """A message for each language, and for each program, that could not be started."""
        languages = {row.note for row in self.rows() if row.status is RunStatus.PENDING} - {""}
        notes = {run.engine: run.note for run in self.finished() if run.never_started}
        return sorted(languages) + [f"{name}: {note}" for name, note in notes.items()]

    def missing_protections(self) -> list[str]:
        """At a class's first grading, a message for what this system cannot keep programs from."""
        has_a_class = any(c.confinement and c.confinement.is_required for c in self.contestants)
        if not (has_a_class and self._is_first_grading) or self._scheduler:
            return []
        return [
            f"here a confined program can still {each}"
            for each in confinement.missing_protections()
        ]

    def _is_owed(self, row: Run) -> bool:
        return self.table[row.slot].status is RunStatus.PENDING

    def _pending_row(self, job: Job, instance: Instance) -> Run:
        is_checked = instance.answer is not None and not job.rules
        return replace(
            job.record(RunStatus.PENDING),
            confined=1 if job.contestant.confinement else None,
            board_file=instance.file,
            answer_file=instance.answer_file,
            answer=instance.answer,
            maximum=self._maximum_of(job.board) if is_checked else None,
        )

    def _rows_left_out(self, submissions: Submissions) -> list[Run]:
        """An entry that is not graded gets rows like those of a program that could not start."""
        boards = {row.instance: row for row in self.plan.values() if row.repeat == 1}.values()
        failed = [
            replace(row, kind=NOT_GRADED, status=RunStatus.ERROR, confined=None) for row in boards
        ]
        return [
            replace(row, engine=name, engine_hash="", file=file, note=reason).as_stored()
            for file, (name, reason) in submissions.not_graded().items()
            for row in failed
        ]

    def _maximum_of(self, board: Board) -> float | None:
        lower, upper = self._optimum_of(board)
        return lower if lower == upper else None

    def _update(self, store: Store, stored: Iterable[Run], changed: Container[str] = ()) -> None:
        table, replaced = bring_up_to_date(stored, self._wanted, self._given, changed)
        store.write(table.values(), replaced)
        self.table = table
        self.replaced += len(replaced)

    def _make(self, jobs: list[Job], at_once: int | None) -> Generator[Run, None, None]:
        if not jobs:
            return
        if self._scheduler:
            finished = run_on_cluster(jobs, at_once, self._scheduler)
        else:
            finished = run_locally(jobs, at_once or 1)
        with closing(finished):
            for job, run in finished:
                yield self._checked(job, run).as_stored()

    def _changed_unseen(self, at_once: int | None) -> set[str]:
        """The commands and functions that have changed, though their hashes have not.

        Each is tried on its quickest stored boards, to see whether it still gives those answers.
        """
        checks = []
        for contestant in self.contestants:
            if contestant.kind != "engine" and not contestant.source:
                times = {
                    job: seconds
                    for job, row in self.plan.items()
                    if job.contestant is contestant and job.repeat == 1
                    if (seconds := self.table[row.slot].solve_seconds)
                }
                checks += sorted(times, key=times.__getitem__)[:CHECKED_BOARDS]
        with closing(self._make(checks, at_once)) as finished:
            return {run.engine for run in finished if not run.agrees_with(self.table[run.slot])}

    def _checked(self, job: Job, run: Run) -> Run:
        run = run.on_board(self.plan[job])
        # A user's function or program gives no proof, so we solve the board ourselves.
        is_users = run.kind != "engine" and not run.own_model
        has_answer = run.interval[0] is not None
        if is_users and has_answer and run.status in (RunStatus.OPTIMAL, RunStatus.TIMEOUT):
            run = check_against_optimum(run, *self._optimum_of(job.board))

        if run.status in SOLVED:
            run = replace(run, exit_code=None, ignored_input=None, stdin="", stderr="")
        elif run.stdin:  # The report shows a program's failure from the run file alone.
            run = replace(run, maximum=self._maximum_of(job.board))

        # A run is also repeated if one of its files changes while `compare` is running.
        if job.contestant.identity.has_changed():
            run = replace(run, code_changed=1)
        return run


def _stored_programs(out: Path | None) -> dict[str, str]:
    """The name of each program in a run file, by its location. `run` reports any fault in it."""
    with suppress(InputError):
        runs = Store(out).read() if out and out.is_file() else []
        return {run.file: run.engine for run in runs if run.file and run.kind == "program"}
    return {}


def _require_count_or_none(what: str, value: int | None) -> None:
    if value is not None:
        require_whole(what, value, least=1)
        if value >= 2**63:
            raise InputError(f"{what} is too large: {value}")


def _optimum_between(board: Board, rules: Rules, time_limit: float) -> tuple[float, float]:
    """A lower and an upper bound on the optimum. They are equal if we could prove it."""
    try:
        lower, upper, _ = optimum(board, rules, max(PROOF_SECONDS, time_limit) if rules else None)
    except InputError:  # The board is past our own limits, or the rules are impossible.
        return -math.inf, math.inf
    return as_number(lower), as_number(upper)
