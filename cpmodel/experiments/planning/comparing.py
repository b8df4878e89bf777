"""`compare`: every contestant on every board, each run saved as it ends."""

import math
import warnings
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path

import pandas as pd

from cpmodel.board import Board
from cpmodel.errors import InputError, naming, require_whole
from cpmodel.experiments.planning.contestants import Spec, make_contestants, usual_name
from cpmodel.experiments.planning.instances import Instance, Source, read_instances
from cpmodel.experiments.planning.submissions import Submissions
from cpmodel.experiments.programs.failures import LARGEST_KEPT, Failure
from cpmodel.experiments.running.cluster import run_on_cluster
from cpmodel.experiments.running.judging import check_against_optimum
from cpmodel.experiments.running.runner import run_locally
from cpmodel.experiments.runs.calls import AskedBoard, AskedContestant, AskedFolder, Call, History
from cpmodel.experiments.runs.csv_file import csv_line, csv_lines
from cpmodel.experiments.runs.records import SOLVED, Job, Run, RunStatus, rules_text, versions
from cpmodel.experiments.runs.store import open_store
from cpmodel.experiments.runs.table import as_frame, read_history, remarks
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
            made again.
        scheduler: The address of a Dask scheduler, to make the runs on its cluster.
        format: How to read board files, as for `read`.
        blocked: What the blocked squares in board files are, as for `read`.
        progress: Called with the number of runs done and their total.
        trust: Whether to run a folder of programs even on a system that cannot confine them.

    Returns:
        A DataFrame with a row for each run. A timeout, a crash or a wrong answer is a row with that
        `status`. Answers that disagree fill the `disagreement` column, and issue a RuntimeWarning.
        So does a program that cannot be started, while the other contestants run, and so does
        an entry of a folder that holds no program.

    Raises:
        ValueError: An argument, a board file or the file `out` cannot be used.
        KeyboardInterrupt: On Ctrl-C. Its attribute `result` holds the runs so far.
    """
    out_path = None if out is None else Path(out)
    instances = read_instances(boards, format, blocked, out_path)
    comparison = Comparison(
        instances, engines, rules, out_path, time_limit, memory_limit, repeat, scheduler, trust
    )
    for message in comparison.not_graded():
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    try:
        comparison.run(jobs, progress or (lambda done, total: None))
    except KeyboardInterrupt as interrupt:
        interrupt.result = comparison.frame()  # type: ignore[attr-defined]
        raise

    frame = comparison.frame()
    disagreements = remarks(frame, "disagreement")
    if disagreements:
        warnings.warn("\n".join(["answers disagree", *disagreements]), RuntimeWarning, stacklevel=2)
    for message in comparison.start_failures():
        warnings.warn(message, RuntimeWarning, stacklevel=2)
    return frame


class Comparison:
    """The jobs of one comparison, and the runs that it has so far. `compare` has the arguments."""

    def __init__(
        self,
        instances: list[Instance],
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
        for instance in instances:  # The rules must suit every board.
            with naming(instance.name):
                rules = rules_for(instance.board, rules)
        assert rules is not None
        if engines is None:
            engines = CP_SAT_ENGINES if rules else ("cpsat", "backtracking")

        self.instances = instances
        self._submissions = Submissions(_stored_programs(out), trust)
        self.contestants = make_contestants(
            engines, self._submissions, rules.names, not scheduler, out is not None
        )
        # Contestants take turns, so that a slow spell of the machine affects all of them alike.
        self.plan = [
            Job(instance.name, instance.board, contestant, rules, turn, seconds, memory_mb)
            for turn in range(1, repeat + 1)
            for instance in instances
            for contestant in self.contestants
        ]
        self.reused: list[Run] = []  # The runs that came from the run file.
        self.history = History([], [])  # What the run file holds, this call included.
        self._out = out
        self._scheduler = scheduler
        self._run_of: dict[tuple[str, str, int], Run] = {}  # By the place of its job.
        self._optimum_of = cache(partial(_optimum_between, rules=rules, time_limit=seconds))

    def run(
        self,
        at_once: int | None,
        progress: Callable[[int, int], None],
        on_run: Callable[[Run], None] = lambda run: None,
    ) -> None:
        """Make, check and save the runs that `out` does not hold yet. `on_run` hears of all."""
        _require_count_or_none("jobs", at_once)
        with open_store(self._out) as (history, save):
            stored = [replace(run, engine=usual_name(run.engine)) for run in history.runs]
            self.history = history._replace(runs=stored)
            self._notice_hidden_changes(stored, at_once)
            self._run_of = self._reusable(stored)
            self.reused = self.runs()

            call = self._as_call()
            call.call = history.calls[-1].call if history.calls else 0
            if [call] != history.calls[-1:]:  # Resuming a call adds nothing to its record.
                call.call += 1
                save(csv_lines(call))
                history.calls.append(call)

            for run in self.reused:
                on_run(run)
            progress(len(self.reused), len(self.plan))
            left = [job for job in self.plan if job.place not in self._run_of]
            with closing(self._make(left, at_once)) as finished:
                for done, (job, run) in enumerate(finished, len(self.reused) + 1):
                    run = self._run_of[job.place] = replace(run, call=call.call)
                    save(csv_line(run))
                    stored.append(run)
                    on_run(run)
                    progress(done, len(self.plan))

    def runs(self) -> list[Run]:
        """The runs so far, in the order of the plan."""
        return list(filter(None, (self._run_of.get(job.place) for job in self.plan)))

    def frame(self) -> pd.DataFrame:
        """The runs so far, as `compare` returns them."""
        return as_frame(self.runs(), self.history.calls[-1:])

    def not_graded(self) -> list[str]:
        """A message for each entry of a folder that holds no program."""
        return [note for notes in self._submissions.not_graded.values() for note in notes]

    def start_failures(self) -> list[str]:
        """A message for each program that could not be started."""
        notes = {run.engine: run.note for run in self.runs() if run.never_started}
        return [f"{name}: {note}" for name, note in notes.items()]

    def _as_call(self) -> Call:
        job = self.plan[0]
        call = Call(rules_text(job.rules), job.time_limit, job.memory_limit, versions())
        for name, board, _, answer in self.instances:
            asked = AskedBoard(name, board.digest)
            if answer and not job.rules:
                lower, upper = self._optimum_of(board)
                maximum = int(lower) if lower == upper else None
                asked = asked._replace(objective=answer[0], bound=maximum, note=answer[1])
            call.boards.append(asked)
        for each in (job.contestant for job in self.plan[: len(self.contestants)]):
            asked_for = AskedContestant(each.name, each.kind, each.identity.hash, each.file)
            call.contestants.append(asked_for)
        for folder, notes in self._submissions.not_graded.items():
            call.folders += [AskedFolder(folder, note) for note in ["", *notes]]
        return call

    def _reusable(self, stored: list[Run]) -> dict[tuple[str, str, int], Run]:
        """A stored run for each job that has one. Two copies of a board each get their own."""
        runs_by_key: dict[object, deque[Run]] = defaultdict(deque)
        for run in stored:
            # A program that never started gets another try, since its compiler may be mended.
            if not run.never_started and (fitting := run.under(self.plan[0].time_limit)):
                runs_by_key[run.key].append(fitting)
        return {
            job.place: replace(runs.popleft(), instance=job.instance)
            for job in self.plan
            if (runs := runs_by_key[job.record(RunStatus.UNPROVEN).key])
        }

    def _make(self, jobs: list[Job], at_once: int | None) -> Generator[tuple[Job, Run], None, None]:
        if not jobs:
            return
        if self._scheduler:
            finished = run_on_cluster(jobs, at_once, self._scheduler)
        else:
            finished = run_locally(jobs, at_once or 1)
        with closing(finished):
            for job, run in finished:
                yield job, self._checked(job, run).as_stored()

    def _notice_hidden_changes(self, stored: list[Run], at_once: int | None) -> None:
        """Try each command and function on its quickest stored boards, before any run is reused.

        One whose answers differ has changed, though its hash has not. Its hash then gets one more
        "+", so that its runs from before and after the change stay apart in the file.
        """
        names = [
            each.name for each in self.contestants if each.kind != "engine" and not each.source
        ]
        for contestant in filter(lambda each: each.name in names, self.contestants):
            hashes = {run.engine_hash for run in stored if run.engine == contestant.name}
            own = [each for each in hashes if each.rstrip("+") == contestant.identity.hash]
            self._set_hash(contestant.name, max(own, default=contestant.identity.hash))
        run_of, checks = self._reusable(stored), []
        for name in names:
            jobs = [job for job in self.plan if job.contestant.name == name and job.repeat == 1]
            runs = {job: run_of.get(job.place) for job in jobs}
            times = {
                job: run.solve_seconds for job, run in runs.items() if run and run.solve_seconds
            }
            checks += sorted(times, key=times.__getitem__)[:CHECKED_BOARDS]

        with closing(self._make(checks, at_once)) as finished:
            changed = {
                job.contestant for job, run in finished if not run.agrees_with(run_of[job.place])
            }
        for contestant in changed:
            self._set_hash(contestant.name, contestant.identity.hash + "+")

    def _set_hash(self, name: str, new_hash: str) -> None:
        old = next(job.contestant for job in self.plan if job.contestant.name == name)
        new = replace(old, identity=old.identity._replace(hash=new_hash))
        self.plan = [
            replace(job, contestant=new) if job.contestant is old else job for job in self.plan
        ]

    def _checked(self, job: Job, run: Run) -> Run:
        failure = Failure.from_note(run.note)
        # A user's function or program gives no proof, so we solve the board ourselves.
        is_users = run.kind != "engine" and not run.own_model
        has_answer = run.interval[0] is not None
        if is_users and has_answer and run.status in (RunStatus.OPTIMAL, RunStatus.TIMEOUT):
            run = replace(run, note=failure.cause)
            run = check_against_optimum(run, *self._optimum_of(job.board))
            failure = failure._replace(cause=run.note)

        # The report shows a program's failure from the run file alone.
        if run.kind == "program" and run.status not in SOLVED and run.solve_seconds is not None:
            if job.board.squares.size <= LARGEST_KEPT:
                lower, upper = self._optimum_of(job.board)
                board = "/".join("".join(map(str, row)) for row in job.board.squares.tolist())
                right_answer = str(lower) if lower == upper else ""
                failure = failure._replace(board=board, right_answer=right_answer)
            run = replace(run, note=failure.as_note())

        # A run is also repeated if one of its files changes while `compare` is running.
        if job.contestant.identity.has_changed():
            run = replace(run, engine_hash=run.engine_hash + "-changed")
        return run


def _stored_programs(out: Path | None) -> list[tuple[str, str]]:
    """The name and the file of each program in a run file. `run` reports any fault in the file."""
    with suppress(InputError):
        calls = read_history(out).every_call() if out and out.is_file() else []
        asked = [(call, each) for call in calls for each in call.contestants]
        return [(each.engine, each.file) for call, each in asked if each.file or not call.call]
    return []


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
