"""The test set: a few BOJ boards to grade with, chosen to break the programs that people write.

Edge cases catch special cases, overruns and slow searches, and random boards catch wrong geometry.
A good greedy algorithm passes both, so the set also has traps for those.
"""

from pathlib import Path
from typing import TypeAlias

from cpmodel.board import Board
from cpmodel.board.arrays import Mask
from cpmodel.errors import InputError
from cpmodel.experiments.stress import trial_boards
from cpmodel.experiments.stress.testing import case_texts
from cpmodel.experiments.stress.trial_boards import TRAP_SIDE, edge_cases, random_mask, size_of
from cpmodel.formats.output import write_files
from cpmodel.solvers.solving import solve

MOST_BOARDS = 60
# The edge cases of the set, each with the smallest side at which it is of any interest.
SMALLEST_SIDE = {
    "full": 1,
    "none": 1,
    "light": 2,
    "dark": 2,
    "rim": 3,
    "corners": 3,
    "no-last-row": 3,
}

Candidate: TypeAlias = tuple[str, Mask]  # A word for the kind of board, and its usable squares.


def save_test_set(size: int, seed: int, folder: Path, force: bool) -> int:
    """Write boards with sides up to `size` as NAME.in, with answers in NAME.out; and count them.

    Saving the same set again is harmless. Nothing is written if that would mix this set with the
    boards of another or, without `force`, replace a different file.
    """
    chosen = _candidates(size, seed)[:MOST_BOARDS]
    # Going backwards, a board that is listed twice ends up with the first of its names.
    distinct = {mask.tobytes(): (kind, mask) for kind, mask in reversed(chosen)}
    ordered = sorted(distinct.values(), key=lambda candidate: size_of(candidate[1]))
    files = {
        folder / f"{number:02}-{kind}-{len(mask)}{suffix}": contents
        for number, (kind, mask) in enumerate(ordered, 1)
        for suffix, contents in case_texts(solve(Board(mask), "matching"), "boj").items()
    }
    for path in folder.glob("[0-9][0-9]-*.in"):
        if path not in files:
            raise InputError(f"{path} is of another test set; give another folder")
    folder.mkdir(parents=True, exist_ok=True)
    write_files(files, None, force)
    return len(ordered)


def _candidates(size: int, seed: int) -> list[Candidate]:
    """More boards than the set has room for, the most important first."""
    trap_size = min(size, TRAP_SIDE)
    random_sides = sorted({*range(3, trap_size + 1), size - 1, size} - {0})
    return [
        *_edge_cases(size),
        *(("random", random_mask(side, 0, seed)) for side in random_sides),
        *(("trap", mask) for mask in trial_boards.traps(trap_size)),
        # Small boards have few traps. More random boards fill the room that this leaves.
        *(("random", random_mask(size, turn, seed)) for turn in range(1, MOST_BOARDS)),
    ]


def _edge_cases(largest: int) -> list[Candidate]:
    """Regular patterns at the two smallest and the two largest sizes."""
    cases: list[Candidate] = []
    sizes = [size for size in range(1, largest + 1) if size <= 2 or size >= largest - 1]
    for size in sizes:
        patterns = edge_cases(size)
        # Fewer than 2N − 2 bishops fit here, so a search cannot stop early at that bound.
        patterns["no-last-row"] = ~patterns["last-row"]
        cases += [(name, patterns[name]) for name, least in SMALLEST_SIDE.items() if size >= least]
    return cases
