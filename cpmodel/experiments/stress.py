"""Tries boards, keeps the smallest for each verdict, and shrinks those."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from time import perf_counter

from cpmodel.board.arrays import Mask
from cpmodel.experiments.programs import TIME_LIMIT, VERDICTS, Outcome
from cpmodel.experiments.shrinking import Extent, OutOfTime, shrink
from cpmodel.experiments.stress_boards import size_of
from cpmodel.experiments.trial import Trial


@dataclass(frozen=True)
class Finding:
    mask: Mask
    outcome: Outcome
    first: Mask  # Where this verdict first showed.
    passed_before: int
    extent: Extent = "budget"


class Search:
    """`findings` is always the best so far, in case of an interruption."""

    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.passed: list[tuple[float, Mask]] = []  # With the seconds that each took.
        self._found: dict[str, Finding] = {}
        self._outcomes: dict[bytes, Outcome] = {}

    @property
    def findings(self) -> list[Finding]:
        return [self._found[verdict] for verdict in VERDICTS if verdict in self._found]

    def try_boards(self, masks: list[Mask], on_progress: Callable[[int], None]) -> None:
        """Outcomes are taken in the boards' order, so the number of jobs changes no finding."""
        waiting = ((done, mask) for done, mask in enumerate(masks) if self._is_affordable(mask))
        while batch := list(islice(waiting, self.trial.jobs)):
            on_progress(batch[0][0])
            outcomes = self.trial.run_together([mask for _, mask in batch])
            for (_, mask), outcome in zip(batch, outcomes, strict=True):
                if self._is_affordable(mask):
                    self.note(mask, outcome or self.trial.run(mask))

    def note(self, mask: Mask, outcome: Outcome) -> None:
        self._outcomes[mask.tobytes()] = outcome
        if outcome.verdict is None:
            self.passed.append((outcome.seconds, mask))
        elif (known := self._found.get(outcome.verdict)) is None:
            self._found[outcome.verdict] = Finding(mask, outcome, mask, len(self.passed))
        elif size_of(mask) < size_of(known.mask):
            self._found[outcome.verdict] = replace(known, mask=mask, outcome=outcome)

    def shrink_findings(
        self, least: int, seconds: float, on_step: Callable[[Finding], None]
    ) -> None:
        """Each gets `seconds`. Shrinking one may turn up another verdict, to be shrunk too."""
        done: set[str] = set()
        while verdict := next((v for v in VERDICTS if v in self._found and v not in done), None):
            done.add(verdict)
            extent = self._shrink(verdict, least, perf_counter() + seconds, on_step)
            self._found[verdict] = replace(self._found[verdict], extent=extent)

    def _shrink(
        self, verdict: str, least: int, deadline: float, on_step: Callable[[Finding], None]
    ) -> Extent:
        def fails(mask: Mask) -> bool:
            if mask.tobytes() not in self._outcomes:
                if perf_counter() > deadline:
                    raise OutOfTime
                on_step(self._found[verdict])
                self.note(mask, self.trial.run(mask))
            return self._outcomes[mask.tobytes()].verdict == verdict

        return shrink(self._found[verdict].mask, fails, least)

    def _is_affordable(self, mask: Mask) -> bool:
        """Each time limit costs the whole limit, so after one only smaller boards are tried."""
        return TIME_LIMIT not in self._found or len(mask) < len(self._found[TIME_LIMIT].mask)
