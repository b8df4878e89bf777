"""The size limits on work with a board, each with its reason. They are tested before it starts."""

from collections.abc import Callable
from typing import NamedTuple

from cpmodel.board import Board
from cpmodel.errors import TooLargeError


def _usable_squares(board: Board) -> int:
    return board.usable_count


def _lines(board: Board) -> int:
    """At least as many as the lines that hold a usable square."""
    return 2 * min(sum(board.shape) - 1 + board.wall_count, board.usable_count)


class Limit(NamedTuple):
    most: int
    unit: str = "usable squares"
    size: Callable[[Board], int] = _usable_squares

    def admits(self, board: Board) -> bool:
        return self.size(board) <= self.most

    def require(self, who: str, board: Board) -> None:
        if not self.admits(board):
            advice = "use --engine matching" if MATCHING.admits(board) else "no engine takes it"
            raise TooLargeError(
                f"{who} takes up to {self.most:,} {self.unit}, "
                f"and this board has {self.size(board):,}; {advice}"
            )


MODEL = Limit(2_000_000)  # About 2 GB. CP-SAT ignores its own `max_memory_in_mb`.
SEARCH = Limit(100_000)  # Backtracking's memory. Its time runs out long before.
MATCHING = Limit(12_000_000, "lines", _lines)  # About 4 GB.

COUNTED_SQUARES = 100_000
COUNTED_BISHOPS = 2_000
COUNTING_WORK = 400_000_000  # Additions; under a minute and about 2 GB.
