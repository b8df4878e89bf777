"""Runs one program on boards in a judge's form, and holds what it prints against the proof."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from cpmodel.board import Board
from cpmodel.board.arrays import Mask
from cpmodel.experiments.processes import Family
from cpmodel.experiments.programs import TIME_LIMIT, WRONG_ANSWER, Outcome, run_program
from cpmodel.result import Result
from cpmodel.solvers.solving import solve


class Trial:
    """A board is a mask of its usable squares. The others are holes, or for some judges walls."""

    def __init__(self, command: Sequence[str], format: str, time_limit: float, jobs: int) -> None:
        self.command, self.format, self.time_limit, self.jobs = command, format, time_limit, jobs
        self._family, self._threads = Family(), ThreadPoolExecutor(jobs)

    def close(self) -> None:
        self._family.close()
        self._threads.shutdown(cancel_futures=True)

    def ours(self, mask: Mask) -> Result:
        board = Board.from_array(mask, blocked="hole" if self.format == "boj" else "wall")
        return solve(board, "matching")  # The quickest engine, and its answers carry a proof.

    def run(self, mask: Mask) -> Outcome:
        result = self.ours(mask)
        text = result.board.to_text(self.format)
        outcome = run_program(self._family, self.command, text, self.time_limit)
        is_wrong = outcome.verdict is None and outcome.answer != result.count
        return replace(outcome, verdict=WRONG_ANSWER) if is_wrong else outcome

    def run_together(self, masks: Sequence[Mask]) -> list[Outcome | None]:
        """None for a time limit that may be owed to the company; `run` settles that."""
        if len(masks) == 1:
            return [self.run(masks[0])]
        outcomes = self._threads.map(self.run, masks)
        return [None if outcome.verdict == TIME_LIMIT else outcome for outcome in outcomes]
