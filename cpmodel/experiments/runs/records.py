"""What a run is: the `Job` that asks for it, and the `Run` that records how it went."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache, lru_cache
from importlib.metadata import version
from platform import python_version
from typing import Any

from cpmodel import __version__
from cpmodel.board import Board
from cpmodel.errors import printable
from cpmodel.experiments.planning.contestants import Contestant
from cpmodel.experiments.planning.fingerprint import digest
from cpmodel.rules import Rules

FORMAT_VERSION = 4
LONGEST_NOTE = 4000
_TIMES = ("build_seconds", "solve_seconds", "cpu_seconds", "floor_seconds")
_STORED_DIGITS = dict.fromkeys(_TIMES, 6) | {"deterministic_time": 9, "peak_memory_mb": 2}
BUSY_SHARE = 0.6  # A run that gets less than this share of a core is held up by something else.


class RunStatus(StrEnum):
    """How a run ended, in `compare` and in `stress` alike."""

    OPTIMAL = "optimal"
    INFEASIBLE = "infeasible"  # The contestant proved that its own model has no solution.
    UNPROVEN = "unproven"  # It gave an answer that we could neither prove nor refute.
    WRONG = "wrong"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    CRASH = "crash"
    SANITIZER = "sanitizer"  # A program's sanitizer reported a fault. `compare` records a crash.
    ERROR = "error"  # It raised an exception, or what it gave back is not an answer.
    REFUSED = "refused"  # The contestant does not take this board or these rules.


SOLVED = (RunStatus.OPTIMAL, RunStatus.INFEASIBLE)

# A judge's words for each way in which a program can fail, the most important first.
VERDICTS = {
    RunStatus.WRONG: "wrong answer",
    RunStatus.SANITIZER: "sanitizer report",
    RunStatus.CRASH: "crash",
    RunStatus.ERROR: "unreadable output",
    RunStatus.MEMORY: "memory limit",
    RunStatus.TIMEOUT: "time limit",
}


@dataclass(frozen=True, kw_only=True)
class Run:
    """One contestant's attempt at one board.

    The fields, in this order, are the columns of the run file. docs/comparing.md describes them.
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
    rows: int
    columns: int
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
    call: int | None = None  # The number of the call of `compare` that made it.
    file: str = ""  # For a program that was given by its path, a hash of where that led.
    format_version: int = FORMAT_VERSION  # It comes last, so a line that has it is complete.

    @property
    def code(self) -> tuple[str, str]:
        """What was run. A run during which a file changed belongs to the code at its start."""
        return code_of(self.kind, self.engine_hash.removesuffix("-changed"), self.versions)

    @property
    def key(self) -> tuple[object, ...]:
        """A stored run may be reused for a job that has the same key."""
        contestant = self.engine, self.engine_hash, self.code
        return self.board_hash, contestant, self.rules, self.repeat, self.memory_limit_mb

    @property
    def interval(self) -> tuple[float | None, float | None]:
        """What it reached, and its upper bound: counts, or else values of the objective."""
        if self.objective is None:
            return self.count, self.bound
        return self.objective, self.objective_bound

    def with_bound(self, bound: float) -> "Run":
        """This run with another upper end to its `interval`."""
        if self.objective is None:
            return replace(self, bound=int(bound))
        return replace(self, objective_bound=bound)

    def under(self, time_limit: float) -> "Run | None":
        """This run as it would be under a time limit, or None if that might change it."""
        if time_limit == self.time_limit:
            return self
        # A function may use its limit, and so give up or guess. A program is not told of it.
        has_ended = self.kind == "program" and self.status in VERDICTS.keys() - {RunStatus.TIMEOUT}
        has_ended |= self.status in (*SOLVED, RunStatus.REFUSED)
        if has_ended and (self.build_seconds or 0) + (self.solve_seconds or 0) <= time_limit:
            return replace(self, time_limit=time_limit)
        return None

    @property
    def never_started(self) -> bool:
        """Whether this is the run of a program whose command could not be started."""
        is_failed_program = self.kind == "program" and self.status is RunStatus.ERROR
        return is_failed_program and self.solve_seconds is None

    def agrees_with(self, other: "Run") -> bool:
        """Whether the two ended in the same way and, unless they timed out, with one answer."""
        if self.status is other.status is RunStatus.TIMEOUT:
            return True
        return all(vars(self)[key] == vars(other)[key] for key in ("status", "count", "objective"))

    def cells(self) -> dict[str, Any]:
        """The value in each column, with the status as a plain string."""
        return vars(self) | {"status": self.status.value}

    def as_stored(self) -> "Run":
        """This run as the run file will give it back: rounded, and with a one-line note."""
        cells = {name: getattr(self, name) for name in _STORED_DIGITS}
        rounded = {name: x and round(x, _STORED_DIGITS[name]) for name, x in cells.items()}
        note = printable(self.note)[:LONGEST_NOTE].strip()
        return replace(self, **rounded, note=note, format_version=FORMAT_VERSION)

    def with_time(self, seconds: float, build_seconds: float = 0.0) -> "Run":
        """This run, having taken `seconds` in all."""
        return replace(self, build_seconds=build_seconds, solve_seconds=seconds - build_seconds)


@dataclass(frozen=True)
class Job:
    """A run that is still to be made."""

    instance: str
    board: Board
    contestant: Contestant
    rules: Rules
    repeat: int
    time_limit: float
    memory_limit: int | None

    @property
    def place(self) -> tuple[str, str, int]:
        """It tells the jobs of one call apart."""
        return self.instance, self.contestant.name, self.repeat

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


def code_of(kind: str, engine_hash: str, versions: str) -> tuple[str, str]:
    """An engine's code changes with the first two of the `versions`: cpmodel's and OR-Tools'."""
    return engine_hash, " / ".join(versions.split(" / ")[:2]) if kind == "engine" else ""


@cache
def versions() -> str:
    """Such as "cpmodel 0.5.0 / ortools 9.15.6755 / numpy 2.4.6 / Python 3.11.7"."""
    packages = [f"{name} {version(name)}" for name in ("ortools", "numpy")]
    return " / ".join([f"cpmodel {__version__}", *packages, f"Python {python_version()}"])


@lru_cache(maxsize=1)  # Hashing a large table of weights is slow.
def rules_text(rules: Rules) -> str:
    """For example, "per_row=1 symmetry=mirror". Run files store this, so it must never change."""
    given: dict[str, object] = dict(rules.given)
    if rules.has_weights:
        given["weights"] = digest(rules.weights)
    return " ".join(f"{name}={value}" for name, value in given.items())
