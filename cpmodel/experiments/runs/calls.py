"""What each call of `compare` was asked. The run file holds that beside the runs."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cpmodel.experiments.runs.records import Run


class AskedBoard(NamedTuple):
    """A board of a call. The fields are columns of the run file."""

    instance: str
    board_hash: str
    objective: int | None = None  # What its answer file says.
    bound: int | None = None  # The maximum that we proved, if it has an answer file.
    note: str = ""  # Such as "the .ans file".


class AskedContestant(NamedTuple):
    """A contestant of a call."""

    engine: str
    note: str  # Its kind.
    engine_hash: str
    file: str = ""


class AskedFolder(NamedTuple):
    """A folder of submissions that a call opened. It has a further one for each entry left out."""

    file: str
    note: str = ""  # Which entry was not graded, and why.


@dataclass
class Call:
    """One call of `compare`."""

    rules: str
    time_limit: float
    memory_limit_mb: int | None
    versions: str
    call: int = 0  # Its number in the file.
    boards: list[AskedBoard] = field(default_factory=list)
    contestants: list[AskedContestant] = field(default_factory=list)
    folders: list[AskedFolder] = field(default_factory=list)


class History(NamedTuple):
    """All that a run file holds, oldest first."""

    calls: list[Call]
    runs: list[Run]

    def every_call(self) -> list[Call]:
        """The calls, after those that runs of format versions 1 to 3 imply."""
        unrecorded: dict[tuple[object, ...], list[Run]] = {}
        for run in self.runs:
            if run.call is None:
                setting = run.engine, run.code, run.rules, run.time_limit, run.memory_limit_mb
                unrecorded[setting] = unrecorded.pop(setting, [])  # The latest run comes last.
                unrecorded[setting].append(run)
        # Nothing says which boards a program was given, so it owes all that any program ran.
        graded = [run for runs in unrecorded.values() for run in runs if run.kind == "program"]
        owed = {(run.rules, run.instance): run.board_hash for run in graded}
        implied = []
        for runs in unrecorded.values():
            last = runs[-1]
            boards = [AskedBoard(run.instance, run.board_hash) for run in runs]
            if last.kind == "program":
                boards += [AskedBoard(key[1], owed[key]) for key in owed if key[0] == last.rules]
            contestants = [AskedContestant(last.engine, last.kind, last.code[0])]
            limits = last.time_limit, last.memory_limit_mb
            implied.append(Call(last.rules, *limits, last.versions, 0, boards, contestants))
        return implied + self.calls
