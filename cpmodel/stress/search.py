"""Tries boards until the program fails, shrinks that board, and saves it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from time import perf_counter

from cpmodel.arrays import Mask
from cpmodel.board import Board
from cpmodel.result import Result
from cpmodel.solving import solve
from cpmodel.stress.program import Outcome, Program
from cpmodel.stress.shrinking import Extent, OutOfTime, shrink


@dataclass(frozen=True)
class Finding:
    result: Result  # Ours, on the shrunken board.
    outcome: Outcome
    extent: Extent
    original: Board
    passed_before: int


def find_failure(
    program: Program,
    masks: list[Mask],
    shrink_seconds: float,
    on_board: Callable[[int], None],
    on_failure: Callable[[Finding], None],
) -> Finding | None:
    """The first failure, shrunk. `on_failure` sees each smaller one, in case of an interruption."""
    outcomes: dict[bytes, Outcome] = {}

    def judge(mask: Mask) -> Outcome:
        if mask.tobytes() not in outcomes:
            result = _ours(mask)
            outcomes[mask.tobytes()] = program.run(
                result.board.to_text("boj"), len(result.placement)
            )
        return outcomes[mask.tobytes()]

    for passed, first in enumerate(masks):
        on_board(passed)
        if verdict := judge(first).verdict:
            break
    else:
        return None
    deadline = perf_counter() + shrink_seconds

    def finding(mask: Mask, extent: Extent) -> Finding:
        return Finding(_ours(mask), judge(mask), extent, Board(first), passed)

    def fails(mask: Mask) -> bool:
        if mask.tobytes() not in outcomes and perf_counter() > deadline:
            raise OutOfTime
        if same := judge(mask).verdict == verdict:
            on_failure(finding(mask, "budget"))
        return same

    on_failure(finding(first, "budget"))
    return finding(*shrink(first, fails))


def _ours(mask: Mask) -> Result:
    return solve(Board(mask), "matching")  # The quickest engine, and its answers carry a proof.


def save_case(finding: Finding, folder: Path) -> Path:
    """Write the first NAME.in and NAME.out that are both free, and return the former."""
    texts = {".in": finding.result.board.to_text("boj"), ".out": f"{finding.result.count}\n"}
    folder.mkdir(parents=True, exist_ok=True)
    stem = str(finding.outcome.verdict).replace(" ", "-")
    for number in count(1):
        files = {folder / f"{stem}-{number}{suffix}": text for suffix, text in texts.items()}
        if all(
            path.is_file() and path.read_bytes() == text.encode() for path, text in files.items()
        ):
            break  # An earlier run saved this very case.
        if not any(path.exists() or path.is_symlink() for path in files):
            for path, text in files.items():
                with path.open("xb") as file:
                    file.write(text.encode())
            break
    return next(iter(files))
