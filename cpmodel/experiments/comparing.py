"""`compare`: every contestant on every board, each run saved as it ends."""

import math
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from cpmodel.board import Board, require_board
from cpmodel.board.generators import family_board
from cpmodel.errors import InputError, naming, require_whole
from cpmodel.experiments.cluster import run_on_cluster
from cpmodel.experiments.contestants import Spec, make_contestants, stored_name
from cpmodel.experiments.judging import check_against_optimum
from cpmodel.experiments.runner import run_locally
from cpmodel.experiments.runs import Job, Run, RunStatus
from cpmodel.experiments.store import open_store
from cpmodel.experiments.table import Answer, as_frame, remarks
from cpmodel.formats import read_all
from cpmodel.formats.folders import board_files, known_answers
from cpmodel.limits import allowed_seconds
from cpmodel.rules import Rules, as_number, rules_for
from cpmodel.solvers.engines import CP_SAT_ENGINES
from cpmodel.solvers.solving import optimum

PROOF_SECONDS = 60  # Under rules, we allow at least this long to prove a user's answer.


class Instance(NamedTuple):
    """A board to be run, under its name in the table."""

    name: str
    board: Board
    file: Path | None = None
    answer: Answer | None = None  # From the .ans or .out file beside it.


Source: TypeAlias = Board | Instance | str | PathLike[str]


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
) -> pd.DataFrame:
    """Time contestants on boards under hard limits, and check every answer.

    docs/comparing.md describes the method and the columns.

    Args:
        boards: A Board, a file or a folder; a list of those; or a dict from names to Boards.
        engines: The contestants, as a list, or as a dict that names them. Each is an engine's
            name; a function from a Board to a count, a placement or a Result; or a program's
            command as a list of words. The default is cpsat and backtracking, or under rules
            cpsat and cpsat-textbook.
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

    Returns:
        A DataFrame with a row for each run. A timeout, a crash or a wrong answer is a row with that
        `status`. Answers that disagree fill the `disagreement` column, and issue a RuntimeWarning.

    Raises:
        ValueError: An argument, a board file or the file `out` cannot be used.
    """
    seconds = allowed_seconds(time_limit)
    if not math.isfinite(seconds):
        raise InputError("a comparison needs a finite time limit")
    require_whole("repeat", repeat, least=1)
    _require_count_or_none("jobs", jobs)
    _require_count_or_none("the memory limit", memory_limit)
    memory_mb = None if memory_limit is None else int(memory_limit)
    out_path = None if out is None else Path(out)

    instances = read_instances(boards, format, blocked, out_path)
    for instance in instances:  # The rules must suit every board.
        with naming(instance.name):
            checked_rules = rules_for(instance.board, rules)
    if engines is None:
        engines = CP_SAT_ENGINES if checked_rules else ("cpsat", "backtracking")
    contestants = make_contestants(engines, checked_rules.names, local=not scheduler)

    # Contestants take turns, so that a slow spell of the machine affects all of them alike.
    plan = [
        Job(instance.name, instance.board, contestant, checked_rules, turn, seconds, memory_mb)
        for turn in range(1, repeat + 1)
        for instance in instances
        for contestant in contestants
    ]
    runs = _run_plan(plan, out_path, jobs, scheduler, progress or (lambda done, total: None))

    known = [(instance.board.digest, instance.answer) for instance in instances if instance.answer]
    frame = as_frame(runs, known)
    disagreements = remarks(frame, "disagreement")
    if disagreements:
        warnings.warn("\n".join(["answers disagree", *disagreements]), RuntimeWarning, stacklevel=2)
    return frame


def _require_count_or_none(what: str, value: int | None) -> None:
    if value is not None:
        require_whole(what, value, least=1)
        if value >= 2**63:
            raise InputError(f"{what} is too large: {value}")


def _run_plan(
    plan: list[Job],
    out: Path | None,
    at_once: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None],
) -> list[Run]:
    """The run of each job. Those that `out` does not hold yet are made, checked and saved."""
    rules = plan[0].rules
    optimum_of = cache(partial(_optimum_between, rules=rules, time_limit=plan[0].time_limit))

    with open_store(out) as (stored, save):
        runs = {run.key: run for run in stored}
        left = [job for job in plan if job.key not in runs]
        done = len(plan) - len(left)
        progress(done, len(plan))
        if not left:
            return [runs[job.key] for job in plan]

        if scheduler:
            finished = run_on_cluster(left, at_once, scheduler)
        else:
            finished = run_locally(left, at_once or 1)
        with closing(finished):
            for job, run in finished:
                # A user's function or program gives no proof, so we solve the board ourselves.
                if run.status is RunStatus.OPTIMAL and run.kind != "engine" and not run.own_model:
                    lower, upper = optimum_of(job.board)
                    run = check_against_optimum(run, lower, upper, by_weight=rules.has_weights)
                # If the contestant's files changed meanwhile, this run must never be reused.
                if job.contestant.identity.has_changed():
                    run = replace(run, engine_hash=run.engine_hash + "-changed")
                run = run.as_stored()
                save(run)
                runs[job.key] = run
                done += 1
                progress(done, len(plan))
    return [runs[job.key] for job in plan]


def _optimum_between(board: Board, rules: Rules, time_limit: float) -> tuple[float, float]:
    """A lower and an upper bound on the optimum. They are equal if we could prove it."""
    try:
        lower, upper = optimum(board, rules, max(PROOF_SECONDS, time_limit) if rules else None)
    except InputError:  # The board is past our own limits, or the rules are impossible.
        return -math.inf, math.inf
    return as_number(lower), as_number(upper)


def read_instances(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    format: str,
    blocked: str | None,
    out: Path | None,
    weights: Path | None = None,
) -> list[Instance]:
    """Read the `boards` of `compare`, and give each a name of its own.

    The files `out` and `weights` may lie in a folder of boards, and are not read as boards.
    """
    instances = list(_instances(boards, format, blocked, leave_out=[out, weights]))
    if weights and not instances:  # One table of zeros and ones is both board and weights.
        instances = list(_instances(boards, format, blocked, leave_out=[out]))
    if not instances:
        raise InputError("there is no board to run")
    return _with_distinct_names(instances)


def board_for_weights(instances: list[Instance]) -> Board:
    """The board against which to read one table of weights for all of `instances`.

    A table may leave a blocked square's cell empty, but not if it serves the boards of many files.
    """
    first = instances[0]
    if all(instance.file == first.file for instance in instances):
        return first.board
    return family_board("full", first.board.shape)


def _instances(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    format: str,
    blocked: str | None,
    leave_out: list[Path | None],
) -> Iterator[Instance]:
    if isinstance(boards, Mapping):
        for name, board in boards.items():
            require_board(board)
            yield Instance(str(name), board)
        return
    if isinstance(boards, str | Instance) or not isinstance(boards, Iterable):
        boards = [boards]

    seen = {os.path.realpath(path) for path in leave_out if path}
    for position, source in enumerate(boards, 1):
        if isinstance(source, Instance):
            yield source
        elif isinstance(source, str | PathLike):
            for path in board_files(Path(source)):
                if os.path.realpath(path) not in seen:
                    seen.add(os.path.realpath(path))
                    yield from _instances_in_file(path, format, blocked)
        else:
            require_board(source)
            yield Instance(source.name or f"board-{position}", source)


def _instances_in_file(path: Path, format: str, blocked: str | None) -> Iterator[Instance]:
    boards = read_all(path, format=format, blocked=blocked)
    answers = [Answer(count, count, source) for count, source in known_answers(path, len(boards))]
    for index, board in enumerate(boards):
        yield Instance(board.name, board, path, answers[index] if answers else None)


def _with_distinct_names(instances: Iterable[Instance]) -> list[Instance]:
    """Three boards named "a" become "a", "a (2)" and "a (3)"."""
    uses: Counter[str] = Counter()
    named = []
    for instance in instances:
        name = base = stored_name(instance.name)
        while uses[name]:
            uses[base] += 1
            name = f"{base} ({uses[base]})"
        uses[name] += 1
        named.append(instance._replace(name=name))
    return named
