"""The limits on the time and the size of a job. A size is tested before the work starts."""

import math
from collections.abc import Callable, Mapping
from numbers import Real
from operator import attrgetter
from typing import Any, NamedTuple

from cpmodel.board import Board
from cpmodel.errors import InputError, TooLargeError, require_whole
from cpmodel.machine import usable_cores
from cpmodel.stopping.deadline import Deadline

MATCHING_FROM = 30_000  # With more usable squares, a plain board goes to `matching` by default.
SIFTING_FROM = 1_000  # On the plain problem, CP-SAT is quick on this many squares all at once.
SECONDS_FOR_A_VARIABLE = 25e-6  # To build a model and load it. Solving it takes longer still.
SECONDS_FOR_AN_EXACT_WEIGHT = 10e-6  # To test the prices of a square on all its weight's digits.
SIFTING_DEPTH = 6  # Sifting starts with this many squares from each end of every row and column.


def allowed_seconds(time_limit: object) -> float:
    """A `time_limit=` argument as a number of seconds, which is infinite for None."""
    if time_limit is None:
        return math.inf
    if not isinstance(time_limit, Real) or not float(time_limit) > 0:
        raise InputError(f"the time limit must be a positive number of seconds, not {time_limit!r}")
    return float(time_limit)


def start_the_clock(
    seconds: float, parameters: Mapping[str, Any], kept_back: float = 0
) -> Deadline:
    """The deadline of a solve. CP-SAT's own `max_time_in_seconds` limits all of it too."""
    return Deadline(min(seconds, parameters.get("max_time_in_seconds", math.inf)) - kept_back)


def has_time_for_a_model(variables: int, deadline: Deadline) -> bool:
    """Whether a model is likely to be built and loaded into CP-SAT with time to spare."""
    return variables * SECONDS_FOR_A_VARIABLE < deadline.remaining()


def allowed_cores(threads: int | None) -> int:
    """The number of cores that a user's `threads` allows."""
    if threads is None:
        return usable_cores()
    require_whole("threads", threads, least=1)
    return threads


def _most_lines(board: Board) -> int:
    """An upper bound on the number of lines that hold a usable square."""
    return 2 * min(sum(board.shape) - 1 + board.wall_count, board.usable_count)


def seconds_kept_for_checking(board: Board, has_fractions: bool) -> float:
    """The part of a time limit to keep back, if totals and their check take over half a second."""
    return max(0, (4e-6 if has_fractions else 1.2e-6) * _most_lines(board) - 0.5)


def sifted_size(board: Board) -> int:
    """About how many squares sifting will choose. Each wall adds lines, which need squares too."""
    return SIFTING_DEPTH * (2 * sum(board.shape) + 3 * board.wall_count)


def is_worth_sifting(board: Board, chosen: int) -> bool:
    """Whether choosing so many squares leaves most of the board out."""
    return 2 * chosen < board.usable_count


def cpsat_sifts(board: Board) -> bool:
    """Whether the `cpsat` engine sifts this board, when there are no rules."""
    return board.usable_count > SIFTING_FROM and is_worth_sifting(board, sifted_size(board))


def _model_size(board: Board) -> int:
    return sifted_size(board) if cpsat_sifts(board) else board.usable_count


class Limit(NamedTuple):
    """The largest board that a job takes: `size(board)` may be up to `most`."""

    most: int
    unit: str = "usable squares"
    size: Callable[[Board], int] = attrgetter("usable_count")

    def admits(self, board: Board) -> bool:
        """Whether `board` is within the limit."""
        return self.size(board) <= self.most

    def require(self, job: str, board: Board, size: int | None = None) -> None:
        """Raise a TooLargeError if `board`, or a `size` that is already known, is past it."""
        if size is None:
            size = self.size(board)
        if size > self.most:
            advice = "no engine takes it"
            if MATCHING.admits(board):
                advice = "for the plain problem, use --engine matching"
            raise TooLargeError(
                f"{job} takes up to {self.most:,} {self.unit}, "
                f"and this board has {size:,}; {advice}"
            )


# A model of this size takes about 2 GB, and CP-SAT ignores its own `max_memory_in_mb`.
MODEL = Limit(2_000_000)

# The limit of the `cpsat` engine is on the variables in its models, and not on the board.
CPSAT = Limit(MODEL.most, "usable squares that sifting cannot leave out", _model_size)

# Under rules, `cpsat` lists every usable square, though it gives few to CP-SAT. This takes 4 GB.
RULES = Limit(30_000_000)

# This limits the memory of backtracking. Its time runs out long before.
BACKTRACKING = Limit(100_000)

# Each of these takes about 4 GB.
MATCHING = Limit(12_000_000, "lines", _most_lines)
OPTIMAL_SQUARES = Limit(30_000_000)

# The largest text file. It is more than the largest board or result takes.
TEXT_BYTES = 500_000_000
TEXT_LINES = 10_000_000  # These take about 2 GB.

# A workbook is read a cell at a time, which takes some seconds at these sizes. The bytes are those
# of the unpacked file, and the cells include empty ones above and left of a filled one.
WORKBOOK_BYTES = 50_000_000
WORKBOOK_CELLS = 4_000_000

# Exact counting has three limits.
COUNTED_SQUARES = 1_000_000  # Planning the count takes seconds for this many.
COUNTED_BISHOPS = 2_000  # Multiplying two polynomials takes the square of this many steps.
COUNTING_WORK = 400_000_000  # This many additions take under a minute and about 2 GB.

# Under rules, the work is known only as it is done. These keep it under half a minute and 4 GB.
RULE_COUNTING_SQUARES = 20_000
RULE_COUNTING_STATES = 30_000_000  # At one time.
RULE_COUNTING_WORK = 700_000_000  # The states of all the steps together.
RULE_COUNTING_PROOF_SECONDS = 8  # To find the maximum, if that is the size to count.
