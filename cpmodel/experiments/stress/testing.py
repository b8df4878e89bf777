"""`stress`: finds small boards on which a program fails, or else its slowest board.

A board is a square mask of its usable squares. The others are holes, or for some judges walls.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, islice
from pathlib import Path
from time import perf_counter
from typing import NamedTuple, TypeAlias

from cpmodel.board import Board
from cpmodel.board.arrays import Mask
from cpmodel.errors import InputError, naming
from cpmodel.experiments.processes import Supervisor
from cpmodel.experiments.programs.compiling import Builder, MachineError
from cpmodel.experiments.programs.confinement import Confinement
from cpmodel.experiments.programs.failures import Trial, likely_cause
from cpmodel.experiments.programs.one_run import Limits, Outcome, run_program
from cpmodel.experiments.programs.sources import SourceProgram, is_source, programs_of
from cpmodel.experiments.statuses import VERDICTS, RunStatus
from cpmodel.experiments.stress.shrinking import Extent, OutOfTime, shrink
from cpmodel.experiments.stress.slowest import TimedBoard, climb, is_clearly_slower, slowest_of
from cpmodel.experiments.stress.trial_boards import size_of, trial_boards
from cpmodel.formats.output import write_files
from cpmodel.result import Result
from cpmodel.solvers.solving import solve
from cpmodel.wording import board_in_words, listed

# It is told what is going on, how many steps are done, and their total if that is known.
OnProgress: TypeAlias = Callable[[str, int, int | None], None]


@dataclass(frozen=True)
class Finding:
    """The smallest board so far on which the program fails in one way."""

    verdict: str  # That way, in a judge's words.
    mask: Mask
    outcome: Outcome
    first_mask: Mask  # The board on which this failure first showed.
    passed_before: int  # How many boards had passed by then.
    extent: Extent | None = "interrupted"  # How far it was shrunk, or None if it is new.


class Passed(NamedTuple):
    """What there is to say about a program that never failed."""

    boards: int
    floor: float  # The seconds of its quickest run.
    slowest: TimedBoard
    slower: TimedBoard | None  # What the search for a slower board found, if anything.


class _FailedWhileTimed(Exception):
    """The program failed after all, so its speed no longer matters."""


@dataclass
class StressTest:
    """The test of one program. `on_finding` gets a failure when it is found, and once shrunk."""

    command: Sequence[str]
    on_finding: Callable[[Finding], None]
    # These are the options of `cpmodel stress`, as its --help describes them.
    format: str
    min_size: int
    max_size: int
    boards: int
    seed: int
    time_limit: float
    memory_limit: int | None
    shrink_time: float
    slowest: float | None
    jobs: int
    first: bool
    trust: bool

    def __post_init__(self) -> None:
        self._supervisor = Supervisor(self.jobs)
        wanted = None if self.trust else Confinement.away_from([Path(self.command[0])])
        self._builder = Builder(self._supervisor, wanted)
        self._source: SourceProgram | None = None
        self._did_not_compile = False
        self._threads = ThreadPoolExecutor(self.jobs)
        self._passed: list[TimedBoard] = []
        self._found: dict[RunStatus, Finding] = {}
        self._outcomes: dict[bytes, Outcome] = {}  # For each board that has been tried.
        self._trials: list[Trial] = []
        self._announced: dict[RunStatus, Finding] = {}

    def unannounced(self) -> list[Finding]:
        """The findings that `on_finding` has yet to get, the most important first."""
        return [self._found[failure] for failure in self._unshrunk()]

    def likely_cause(self) -> str:
        """A hint at why the program has failed, or "" if it has not or we have none."""
        return likely_cause(self._trials) if self._found else ""

    def may_have_failed_by_confinement(self) -> bool:
        has_failed = self._did_not_compile or RunStatus.CRASH in self._found
        return has_failed and self._source is not None and self._builder.is_confined

    def run(self, on_progress: OnProgress) -> Passed | None:
        """Try the boards. If all pass, find the slowest. Otherwise shrink, and return None."""
        first, *arguments = self.command
        if is_source(first):
            on_progress("compiling", 0, None)
            programs = programs_of(Path(first), arguments)
            with naming(first):
                if len(programs) != 1:
                    found = f": {listed(list(map(str, programs)))}" if programs else ""
                    raise InputError(f"give one program; this folder holds {len(programs)}{found}")
                [self._source] = programs.values()
                self._build(self._source)
        masks = trial_boards(self.min_size, self.max_size, self.boards, self.seed)
        self._try_boards(masks, on_progress)
        if not self._found:
            with suppress(_FailedWhileTimed):
                on_progress("timing", 0, None)
                slowest = slowest_of(self._passed, self._time_once)
                floor = min(board.seconds for board in self._passed)
                slower = self._search_for_slower(slowest, on_progress)
                return Passed(len(masks), floor, slowest, slower)
        while left := self._unshrunk():  # Shrinking may turn up another kind of failure.
            self._shrink(left[0], on_progress)
        return None

    def _build(self, source: SourceProgram) -> None:
        try:
            self._builder.build(source)
        except InputError as error:
            self._did_not_compile = not isinstance(error, MachineError)
            raise

    def close(self) -> None:
        """Kill whatever is still running."""
        self._supervisor.close()
        self._threads.shutdown(cancel_futures=True)

    def solved(self, mask: Mask) -> Result:
        """The right answer for a board."""
        board = Board.from_array(mask, blocked="hole" if self.format == "boj" else "wall")
        return solve(board, "matching")  # The quickest engine, and its answers carry a proof.

    def save(self, mask: Mask, folder: Path, stem: str) -> Path:
        """Write STEM-N.in and STEM-N.out, for the first N at which both are free."""
        folder.mkdir(parents=True, exist_ok=True)
        texts = case_texts(self.solved(mask), self.format)
        for number in count(1):
            files = {folder / f"{stem}-{number}{suffix}": text for suffix, text in texts.items()}
            if all(path.is_file() and path.read_bytes() == text for path, text in files.items()):
                break  # An earlier run saved this very case.
            if not any(path.exists() or path.is_symlink() for path in files):
                write_files(files, None, force=False)
                break
        return folder / f"{stem}-{number}.in"

    def run_on(self, mask: Mask) -> Outcome:
        """Run the program on one board, and compare what it prints with the right answer."""
        result = self.solved(mask)
        text = result.board.to_text(self.format)
        limits = Limits(self.time_limit, self.memory_limit or self._supervisor.memory_mb)
        if self._source:
            outcome = self._builder.run(self._source, text, limits)
        else:
            outcome = run_program(self._supervisor, self.command, text, limits)
        ending = outcome.ignored_input, outcome.exit_code, outcome.peak_mb, outcome.stderr
        self._trials.append(Trial(outcome.answer, result.count, *ending))
        if outcome.failure is None and outcome.answer != result.count:
            return replace(outcome, failure=RunStatus.WRONG)
        return outcome

    def _try_boards(self, masks: list[Mask], on_progress: OnProgress) -> None:
        """Outcomes are recorded in the boards' order, so the number of jobs changes no finding."""
        waiting = (index for index, mask in enumerate(masks) if self._is_worth_trying(mask))
        while indices := list(islice(waiting, self.jobs)):
            verdicts = ", ".join(finding.verdict for finding in self._found.values())
            label = f"testing; so far: {verdicts}" if verdicts else "testing"
            on_progress(label, indices[0], len(masks))

            batch = [masks[index] for index in indices]
            is_parallel = len(batch) > 1
            if is_parallel:
                outcomes = list(self._threads.map(self.run_on, batch))
            else:
                outcomes = [self.run_on(batch[0])]
            for mask, outcome in zip(batch, outcomes, strict=True):
                if not self._is_worth_trying(mask):
                    continue
                if is_parallel and outcome.failure is RunStatus.TIMEOUT:
                    outcome = self.run_on(mask)  # The other runs may have slowed it down.
                self._record(mask, outcome)
                # Shrinking a timeout is slow, so that waits until the other boards have been tried.
                while new := [each for each in self._unshrunk() if self._is_urgent(each)]:
                    self._shrink(new[0], on_progress)

    def _is_urgent(self, failure: RunStatus) -> bool:
        return failure not in self._announced and failure is not RunStatus.TIMEOUT

    def _unshrunk(self) -> list[RunStatus]:
        """The failures that are new, or that have since shown on a smaller board."""
        if self.first:
            return [] if self._announced else list(self._found)[:1]
        failures = (failure for failure in VERDICTS if failure in self._found)
        return [each for each in failures if self._found[each] is not self._announced.get(each)]

    def _is_worth_trying(self, mask: Mask) -> bool:
        """A timeout costs the whole time limit, so after one only smaller boards are tried."""
        if mask.tobytes() in self._outcomes or (self.first and self._found):
            return False
        timeout = self._found.get(RunStatus.TIMEOUT)
        return timeout is None or len(mask) < len(timeout.mask)

    def _record(self, mask: Mask, outcome: Outcome) -> None:
        self._outcomes[mask.tobytes()] = outcome
        failure = outcome.failure
        if failure is None:
            self._passed.append(TimedBoard(outcome.seconds, mask))
        elif failure not in self._found:
            self._found[failure] = Finding(
                VERDICTS[failure], mask, outcome, first_mask=mask, passed_before=len(self._passed)
            )
            if len(self._found) == 1 or not self.first:
                self.on_finding(replace(self._found[failure], extent=None))
        elif size_of(mask) < size_of(self._found[failure].mask):
            self._found[failure] = replace(
                self._found[failure], mask=mask, outcome=outcome, extent="interrupted"
            )

    def _time_once(self, mask: Mask) -> float:
        outcome = self.run_on(mask)
        if outcome.failure:
            self._record(mask, outcome)
            raise _FailedWhileTimed
        return outcome.seconds

    def _search_for_slower(self, slowest: TimedBoard, on_progress: OnProgress) -> TimedBoard | None:
        if not self.slowest:
            return None
        on_progress("searching for a slower board", 0, None)
        largest = [board for board in self._passed if len(board.mask) == self.max_size]
        start = slowest_of(largest, self._time_once)
        found = climb(start, self._time_once, self.slowest, self.seed)
        if is_clearly_slower(found.seconds, slowest.seconds) and found.mask is not slowest.mask:
            return found
        return None

    def _shrink(self, failure: RunStatus, on_progress: OnProgress) -> None:
        deadline = perf_counter() + self.shrink_time

        def fails_the_same_way(mask: Mask) -> bool:
            if mask.tobytes() not in self._outcomes:
                if perf_counter() > deadline:
                    raise OutOfTime
                on_progress(f"shrinking: {board_in_words(self._found[failure].mask)}", 0, None)
                self._record(mask, self.run_on(mask))
            return self._outcomes[mask.tobytes()].failure is failure

        extent = shrink(self._found[failure].mask, fails_the_same_way, self.min_size)
        self._found[failure] = replace(self._found[failure], extent=extent)
        self._announced[failure] = self._found[failure]
        self.on_finding(self._found[failure])


def case_texts(result: Result, format: str) -> dict[str, bytes]:
    """A board and its answer, as the `.in` and `.out` files that judges' tools expect."""
    return {".in": result.board.to_text(format).encode(), ".out": f"{result.count}\n".encode()}
