"""`compare`: every engine on every board, each run saved as it ends."""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from functools import cache
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from cpmodel.arguments import allowed_seconds, require_board, require_whole
from cpmodel.board import Board
from cpmodel.errors import InputError, printable
from cpmodel.experiments.dispatch import run_locally, run_on_cluster
from cpmodel.experiments.jobs import EngineSpec, Job, Row, contenders
from cpmodel.experiments.runs_csv import complete, run_key
from cpmodel.experiments.store import open_store
from cpmodel.experiments.table import as_frame, disagreements
from cpmodel.formats import read_all
from cpmodel.formats.folders import board_files, known_answers
from cpmodel.solving import solve

Source: TypeAlias = Board | str | PathLike[str]


class Instance(NamedTuple):
    name: str
    board: Board
    answer: int | None = None


def compare(
    boards: Source | Iterable[Source] | Mapping[str, Board],
    engines: Iterable[EngineSpec] | Mapping[str, EngineSpec] = ("cpsat", "backtracking"),
    *,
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

    A board is a Board, a file or a folder. An engine is one of our names, or a function from a
    Board to a count, a placement or a Result; a dict of either gives them names. With `out`, runs
    that the CSV file already holds are not made again. `memory_limit` is in MB. `progress` is
    called with the runs done and their total. Answers that disagree raise a RuntimeWarning, and
    fill the `disagreement` column. docs/comparing.md has the method and the columns.
    """
    if not math.isfinite(limit := allowed_seconds(time_limit)):
        raise InputError("a comparison needs a finite time limit")
    require_whole("repeat", repeat, least=1)
    for what, value in (("jobs", jobs), ("the memory limit", memory_limit)):
        if value is not None:
            require_whole(what, value, least=1)
    out_path = None if out is None else Path(out)
    instances = _with_distinct_names(_instances(boards, format, blocked, out_path))
    if not instances:
        raise InputError("there is no board to run")
    field = contenders(engines)
    # Engines take turns, so that a slow spell of the machine falls on all of them alike.
    plan = [
        Job(instance.name, instance.board, contender, turn, limit, memory_limit)
        for turn in range(1, repeat + 1)
        for instance in instances
        for contender in field
    ]
    rows = _run(plan, out_path, jobs, scheduler, progress or (lambda done, total: None))
    answers = {(name, board.digest): answer for name, board, answer in instances}
    runs = as_frame(rows, answers)
    if lines := disagreements(runs):
        warnings.warn("\n".join(["answers disagree", *lines]), RuntimeWarning, stacklevel=2)
    return runs


def _run(
    plan: list[Job],
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    progress: Callable[[int, int], None],
) -> list[Row]:
    keys = [run_key(job.row()) for job in plan]
    maximum = cache(lambda board: solve(board, "matching").count)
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
                    if row["status"] == "optimal" and not job.contender.builtin:
                        row |= _proof(row["count"], maximum(job.board))
                    rows[run_key(row)] = row = complete(row)
                    save(row)
                    progress(done := done + 1, len(plan))
    return [rows[key] for key in keys]


def _proof(count: int, maximum: int | None) -> Row:
    """A user's function proves nothing, so its answer is held against the matching engine's."""
    if count == maximum:
        return {"bound": maximum}
    return {"status": "wrong", "note": f"it answered {count}, and the maximum is {maximum}"}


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
    seen = {out.resolve()} if out else set()  # The run file may lie among the boards.
    for position, source in enumerate(sources, 1):
        if not isinstance(source, str | PathLike):
            require_board(source)
            yield Instance(source.name or f"board-{position}", source)
            continue
        for path in board_files(Path(source)):
            if path.resolve() in seen:
                continue
            seen.add(path.resolve())
            found = read_all(path, format=format, blocked=blocked)
            answers = known_answers(path, len(found))
            for index, board in enumerate(found):
                yield Instance(board.name, board, answers[index] if answers else None)


def _with_distinct_names(instances: Iterable[Instance]) -> list[Instance]:
    uses: Counter[str] = Counter()
    named = []
    for instance in instances:
        name = base = printable(instance.name).strip()
        while uses[name]:
            uses[base] += 1
            name = f"{base} ({uses[base]})"
        uses[name] += 1
        named.append(instance._replace(name=name))
    return named
