"""What a run is: the `Job` that asks for it, and the `Run` that records how it went."""

import math
import re
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from importlib.metadata import version
from platform import python_version
from typing import Any, TypeAlias

from cpmodel import __version__
from cpmodel.board import Board
from cpmodel.errors import printable
from cpmodel.experiments.planning.contestants import Contestant
from cpmodel.experiments.planning.fingerprint import digest
from cpmodel.experiments.statuses import SOLVED, RunStatus
from cpmodel.rules import Rules

FORMAT_VERSION = 5
LONGEST_NOTE = 4000
LINE_BREAK = " ¶ "  # It stands for one in a cell, so that each run takes one line of the file.
NOT_GRADED = "not graded"  # The kind of a folder's entry that holds no program.
_TIMES = ("build_seconds", "solve_seconds", "cpu_seconds", "floor_seconds")
_STORED_DIGITS = dict.fromkeys(_TIMES, 6) | {"deterministic_time": 9, "peak_memory_mb": 2}

Slot: TypeAlias = tuple[object, ...]
_OF_A_CONTESTANT = ("engine", "kind", "engine_hash", "file")
_OF_A_BOARD = (
    *("instance", "rows", "columns", "usable", "walls"),
    *("board_hash", "board_file", "answer_file", "answer"),
)
_SHARE_IN_A_NAME = re.compile(r"random-\w+-u([01](?:\.\d+)?)-")


@dataclass(frozen=True, kw_only=True)
class Run:
    """One contestant's attempt at one board.

    The fields are the columns of the run file, which docs/run-file.md describes.
    """

    instance: str
    engine: str  # The contestant's name, whatever its kind.
    repeat: int
    status: RunStatus
    count: int | None = None
    bound: int | None = None
    build_seconds: float | None = None
    solve_seconds: float | None = None
    cpu_seconds: float | None = None
    nodes: int | None = None
    peak_memory_mb: float | None = None
    rows: int | None
    columns: int | None
    usable: int | None
    walls: int | None
    board_hash: str
    engine_hash: str
    time_limit: float
    memory_limit_mb: int | None
    note: str = ""
    versions: str = ""
    host: str = ""
    machine: str = ""
    kind: str
    rules: str
    own_model: int | None = None  # 1 if the contestant solved a problem of its own making.
    objective: int | float | None = None  # A whole total stays an int, so that it stays exact.
    objective_bound: int | float | None = None
    floor_seconds: float | None = None  # A program's start-up time.
    conflicts: int | None = None
    lp_iterations: int | None = None
    deterministic_time: float | None = None
    maximum: int | float | None = None  # The optimum, if we proved it to check an answer.
    answer_file: str = ""  # The suffix of the file beside the board, such as ".ans".
    answer: int | None = None  # What that file says.
    exit_code: int | None = None  # This and the next three are kept if a program failed.
    ignored_input: int | None = None
    stdin: str = ""
    stderr: str = ""
    confined: int | None = None  # 1 if the program ran confined.
    code_changed: int | None = None  # 1 if one of the contestant's files changed meanwhile.
    file: str = ""  # The location of a program that was given by its path.
    board_file: str = ""  # The location of the board's file.
    replaced: int | None = None  # 1 if it no longer counts. Only older formats hold such runs.
    format_version: int = FORMAT_VERSION  # It comes last, so a line that has it is complete.

    @property
    def slot(self) -> Slot:
        """The table has one row for each slot."""
        return self.instance, self.board_hash, self.board_file, self.engine, self.rules, self.repeat

    @property
    def seconds(self) -> float | None:
        if self.build_seconds is None or self.solve_seconds is None:
            return None
        return round(self.build_seconds + self.solve_seconds, _STORED_DIGITS["solve_seconds"])

    @property
    def share(self) -> float | None:
        """The board's share of usable squares, made coarse so that similar boards have the same."""
        # A generated board's name, such as "random-8-u0.7-s1", has the share that was asked for.
        if asked_for := _SHARE_IN_A_NAME.search(self.instance):
            return float(asked_for[1])
        if self.usable is None or not self.rows or not self.columns:
            return None
        return round(20 * self.usable / (self.rows * self.columns)) / 20

    @property
    def interval(self) -> tuple[float | None, float | None]:
        """What it reached, and its upper bound: counts, or else values of the objective."""
        if self.objective is None:
            return self.count, self.bound
        return self.objective, self.objective_bound

    @property
    def optimum_between(self) -> tuple[float, float] | None:
        """Where this run puts the optimum, if anywhere. An infeasible model's is at −∞."""
        reached, bound = self.interval
        if self.status is RunStatus.INFEASIBLE:
            return -math.inf, -math.inf
        if self.status is RunStatus.OPTIMAL and reached is not None:
            return reached, reached
        if self.status is RunStatus.TIMEOUT and reached is not None and bound is not None:
            return min(reached, bound), max(reached, bound)  # It may have been minimising.
        return None

    def differs_from(self, other: "Run") -> bool:
        """Whether the two cannot have solved the same problem."""
        if not (self.optimum_between and other.optimum_between):
            return False
        (_, end_of_first), (start_of_second, _) = sorted(
            [self.optimum_between, other.optimum_between]
        )
        are_whole = end_of_first % 1 == start_of_second % 1 == 0
        are_close = math.isclose(end_of_first, start_of_second, rel_tol=1e-6)
        may_be_rounding = are_close and not are_whole
        return end_of_first < start_of_second and not may_be_rounding

    def with_bound(self, bound: float) -> "Run":
        """This run with another upper end to its `interval`."""
        if self.objective is None:
            return replace(self, bound=int(bound))
        return replace(self, objective_bound=bound)

    def under(self, time_limit: float, memory_limit_mb: int | None) -> "Run | None":
        """This run as it would be under other limits, or None if they might change it."""
        if memory_limit_mb != self.memory_limit_mb:
            has_more = self.memory_limit_mb and (memory_limit_mb or 0) > self.memory_limit_mb
            if not has_more or self.status is RunStatus.MEMORY:
                return None
        if time_limit != self.time_limit:
            # A function may use its limit, and so give up or guess. A program is not told of it.
            has_failed = self.kind == "program" and self.status is not RunStatus.TIMEOUT
            has_ended = has_failed or self.status in (*SOLVED, RunStatus.REFUSED)
            if not has_ended or (self.seconds or 0) > time_limit:
                return None
        return replace(self, time_limit=time_limit, memory_limit_mb=memory_limit_mb)

    def for_contestant(self, other: "Run") -> "Run":
        """This row, with the contestant of `other`."""
        return replace(self, **_values(other, _OF_A_CONTESTANT))

    def on_board(self, other: "Run") -> "Run":
        """This row, with the board of `other`."""
        maximum = other.maximum if other.rules == self.rules else None
        if maximum is None and other.board_hash == self.board_hash:
            maximum = self.maximum
        return replace(self, maximum=maximum, **_values(other, _OF_A_BOARD))

    def as_pending(self) -> "Run":
        """The row which says that this contestant owes a run on this board."""
        setting = ("maximum", "rules", "time_limit", "memory_limit_mb")
        values = _values(self, _OF_A_CONTESTANT + _OF_A_BOARD + setting)
        return Run(status=RunStatus.PENDING, repeat=1, **values)

    @property
    def never_started(self) -> bool:
        """Whether this is the row of a program that could not be started, or was not graded."""
        is_program = self.kind in ("program", NOT_GRADED)
        return is_program and self.status is RunStatus.ERROR and self.solve_seconds is None

    @property
    def may_have_failed_by_confinement(self) -> bool:
        return bool(self.confined) and (self.never_started or self.status is RunStatus.CRASH)

    def agrees_with(self, other: "Run") -> bool:
        """Whether the two ended in the same way and, unless they timed out, with one answer."""
        if self.status is other.status is RunStatus.TIMEOUT:
            return True
        return all(vars(self)[key] == vars(other)[key] for key in ("status", "count", "objective"))

    def cells(self) -> dict[str, Any]:
        """The value in each column, with the status as a plain string."""
        derived = {"status": self.status.value, "seconds": self.seconds, "share": self.share}
        return vars(self) | derived

    def as_stored(self) -> "Run":
        """This run as the run file will give it back: rounded, and with each text on one line."""
        values: dict[str, Any] = {}
        for name, digits in _STORED_DIGITS.items():
            if value := getattr(self, name):
                values[name] = round(value, digits)
        for name in ("objective", "objective_bound", "maximum"):
            values[name] = plain_number(getattr(self, name))
        for name in ("stdin", "stderr"):
            values[name] = LINE_BREAK.join(getattr(self, name).strip().splitlines())
        return replace(self, **values, note=printable(self.note)[:LONGEST_NOTE].strip())

    def with_time(self, seconds: float, build_seconds: float = 0.0) -> "Run":
        """This run, having taken `seconds` in all."""
        return replace(self, build_seconds=build_seconds, solve_seconds=seconds - build_seconds)


@dataclass(frozen=True, eq=False)
class Job:
    """A run that is still to be made."""

    instance: str
    board: Board
    contestant: Contestant
    rules: Rules
    repeat: int
    time_limit: float
    memory_limit: int | None

    def record(self, status: RunStatus, note: str = "") -> Run:
        """The run of this job that ended with `status`, as yet without answer or measurements."""
        return Run(
            instance=self.instance,
            engine=self.contestant.name,
            kind=self.contestant.kind,
            repeat=self.repeat,
            status=status,
            note=note,
            rows=self.board.shape[0],
            columns=self.board.shape[1],
            usable=self.board.usable_count,
            walls=self.board.wall_count,
            board_hash=self.board.digest,
            engine_hash=self.contestant.identity.hash,
            rules=rules_text(self.rules),
            versions=versions(),
            file=self.contestant.file,
            time_limit=self.time_limit,
            memory_limit_mb=self.memory_limit,
        )


def _values(run: Run, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(run, name) for name in names}


def plain_number(number: float | None) -> float | None:
    """6.0 becomes 6, so that a total reads alike from a file and from a DataFrame's floats."""
    if isinstance(number, float) and number.is_integer() and abs(number) < 2**53:
        return int(number)
    return number


@cache
def versions() -> str:
    """Such as "cpmodel 0.6.0 / ortools 9.15.6755 / numpy 2.4.6 / Python 3.11.7"."""
    packages = [f"{name} {version(name)}" for name in ("ortools", "numpy")]
    return " / ".join([f"cpmodel {__version__}", *packages, f"Python {python_version()}"])


@lru_cache(maxsize=1)  # Hashing a large table of weights is slow.
def rules_text(rules: Rules) -> str:
    """For example, "per_row=1 symmetry=mirror". Run files store this, so it must never change."""
    given: dict[str, object] = dict(rules.given)
    if rules.has_weights:
        given["weights"] = digest(rules.weights)
    return " ".join(f"{name}={value}" for name, value in given.items())
