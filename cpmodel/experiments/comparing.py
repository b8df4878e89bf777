"""`compare`: every contestant on every board, each run saved as it ends."""

import math
import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from cpmodel.board import Board, require_board
from cpmodel.errors import InputError, naming, require_whole
from cpmodel.experiments.cluster import run_on_cluster
from cpmodel.experiments.contestants import Spec, contestants, stored_name
from cpmodel.experiments.dispatch import run_locally
from cpmodel.experiments.jobs import Job, Row
from cpmodel.experiments.judging import held_against
from cpmodel.experiments.runs_csv import complete, run_key
from cpmodel.experiments.store import open_store
from cpmodel.experiments.table import as_frame, remarks
from cpmodel.formats import read_all
from cpmodel.formats.folders import board_files, known_answers
from cpmodel.limits import allowed_seconds
from cpmodel.rules import Rules, as_number, rules_for
from cpmodel.solvers.engines import CP_SAT_ENGINES
from cpmodel.solvers.solving import optimum

Source: TypeAlias = Board | str | PathLike[str]
PROOF_SECONDS = 60  # The least time that we take to prove a user's answer under rules.


class Instance(NamedTuple):
    name: str
    board: Board
    answer: tuple[int, str] | None = None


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
    """Time `engines` on `boards` under hard limits, and return a row for each run.

    A board is a Board, a file or a folder. A contestant is an engine's name; a function from a
    Board to a count, a placement or a Result; or a program's command as a list of words. A dict
    of either gives them names. By default cpsat meets backtracking, or under rules cpsat-textbook.

    With `out`, runs that the CSV file already holds are not made again. `memory_limit` is in MB.
    `progress` is called with the runs done and their total. Answers that disagree raise a
    RuntimeWarning, and fill the `disagreement` column. docs/comparing.md has the method.
    """
    if not math.isfinite(limit := allowed_seconds(time_limit)):
        raise InputError("a comparison needs a finite time limit")
    require_whole("repeat", repeat, least=1)
    for what, value in (("jobs", jobs), ("the memory limit", memory_limit)):
        if value is not None:
            require_whole(what, value, least=1)
            if value >= 2**63:
                raise InputError(f"{what} is too large: {value}")
    out_path = None if out is None else Path(out)
    instances = _with_distinct_names(_instances(boards, format, blocked, out_path))
    if not instances:
        raise InputError("there is no board to run")
    for instance in instances:
        with naming(instance.name):
            chosen = rules_for(instance.board, rules)
    if engines is None:
        engines = CP_SAT_ENGINES if chosen else ("cpsat", "backtracking")
    field = contestants(engines, bool(chosen), local=not scheduler)
    # Contestants take turns, so that a slow spell of the machine falls on all of them alike.
    plan = [
        Job(
            instance.name,
            instance.board,
            contestant,
            chosen,
            turn,
            limit,
            memory_limit and int(memory_limit),
        )
        for turn in range(1, repeat + 1)
        for instance in instances
        for contestant in field
    ]
    rows = _run(plan, out_path, jobs, scheduler, progress or (lambda done, total: None))
    runs = as_frame(rows, [(board.digest, *answer) for _, board, answer in instances if answer])
    if lines := remarks(runs, "disagreement"):
        warnings.warn("\n".join(["answers disagree", *lines]), RuntimeWarning, stacklevel=2)
    return runs


def _run(
    plan: list[Job],
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None],
) -> list[Row]:
    keys, rules = [run_key(job.row()) for job in plan], plan[0].rules

    @cache
    def interval(board: Board) -> tuple[float, float]:
        try:
            found, bound = optimum(
                board, rules, max(PROOF_SECONDS, plan[0].time_limit) if rules else None
            )
            return as_number(found), as_number(bound)
        except InputError:  # The board is past our own limits, or the rules are impossible.
            return -math.inf, math.inf

    with open_store(out) as (stored, save):
        rows = {run_key(row): row for row in stored}
        left = [job for job, key in zip(plan, keys, strict=True) if key not in rows]
        done = len(plan) - len(left)
        progress(done, len(plan))
        if left:
            runs = (
                run_on_cluster(left, jobs, scheduler) if scheduler else run_locally(left, jobs or 1)
            )
            with closing(runs):
                for job, row in runs:
                    # A user's function or program proves nothing, so we do.
                    if (
                        row["status"] == "optimal"
                        and row["kind"] != "engine"
                        and not row.get("own_model")
                    ):
                        row |= held_against(row, *interval(job.board), bool(rules.weights))
                    key = run_key(row)
                    if job.contestant.identity.has_changed():  # Then no resuming may reuse the run.
                        row["engine_hash"] += "-changed"
                    rows[key] = row = complete(row)
                    save(row)
                    progress(done := done + 1, len(plan))
    return [rows[key] for key in keys]


def _instances(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    format: str,
    blocked: str | None,
    out: Path | None,
) -> Iterator[Instance]:
    if isinstance(boards, Mapping):
        for name, board in boards.items():
            require_board(board)
            yield Instance(str(name), board)
        return
    sources = boards if isinstance(boards, Iterable) and not isinstance(boards, str) else [boards]
    seen = {os.path.realpath(out)} if out else set()  # The run file may lie among the boards.
    for position, source in enumerate(sources, 1):
        if not isinstance(source, str | PathLike):
            require_board(source)
            yield Instance(source.name or f"board-{position}", source)
            continue
        for path in board_files(Path(source)):
            if os.path.realpath(path) in seen:
                continue
            seen.add(os.path.realpath(path))
            found = read_all(path, format=format, blocked=blocked)
            answers = known_answers(path, len(found))
            for index, board in enumerate(found):
                yield Instance(board.name, board, answers[index] if answers else None)


def _with_distinct_names(instances: Iterable[Instance]) -> list[Instance]:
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
