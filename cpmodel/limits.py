"""The size limits on work with a board, each with its reason. They are tested before it starts."""

from collections.abc import Callable
from typing import NamedTuple

from cpmodel.board import Board
from cpmodel.errors import TooLargeError
from cpmodel.sifting import likely_work, pays


def _usable_squares(board: Board) -> int:
    return board.usable_count


def _lines(board: Board) -> int:
    """At least as many as the lines that hold a usable square."""
    return 2 * min(sum(board.shape) - 1 + board.wall_count, board.usable_count)


def _sifted_squares(board: Board) -> int:
    """About the number of variables in the models that `cpsat` builds."""
    sifts = board.usable_count > WHOLE_MODEL and pays(board, likely_work(board))
    return likely_work(board) if sifts else board.usable_count


class Limit(NamedTuple):
    most: int
    unit: str = "usable squares"
    size: Callable[[Board], int] = _usable_squares

    def admits(self, board: Board) -> bool:
        return self.size(board) <= self.most

    def require(self, who: str, board: Board, size: int | None = None) -> None:
        if (size := self.size(board) if size is None else size) > self.most:
            advice = "no engine takes it"
            if MATCHING.admits(board):
                advice = "for the plain problem, use --engine matching"
            raise TooLargeError(
                f"{who} takes up to {self.most:,} {self.unit}, "
                f"and this board has {size:,}; {advice}"
            )


WHOLE_MODEL = 30_000  # Usable squares. Up to here `cpsat` needs no sifting to be quick.
SLOW_MODEL = 100_000  # Variables. From here on CP-SAT takes seconds.
SIDE_BY_SIDE = 200_000  # Variables. Both colours at once take two thirds more memory.

MODEL = Limit(2_000_000)  # About 2 GB. CP-SAT ignores its own `max_memory_in_mb`.
SIFTED_MODEL = Limit(MODEL.most, "usable squares that sifting cannot leave out", _sifted_squares)
SEARCH = Limit(100_000)  # Backtracking's memory. Its time runs out long before.
MATCHING = Limit(12_000_000, "lines", _lines)  # About 4 GB.

OPTIMAL_SQUARES = Limit(30_000_000)  # About 4 GB, as it holds every square's lines.

TEXT_BYTES = 500_000_000  # Of a placement or weights: more than the largest result takes.

COUNTED_SQUARES = 1_000_000  # Planning the count takes seconds for these.
COUNTED_BISHOPS = 2_000  # The terms of a polynomial, whose products take time by their square.
COUNTING_WORK = 400_000_000  # Additions; under a minute and about 2 GB.
