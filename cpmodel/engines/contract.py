"""What an engine is given besides the board, and what it gives back."""

from dataclasses import dataclass

from cpmodel.arrays import Ints, Mask


@dataclass(frozen=True)
class Request:
    deadline: float  # On `time.perf_counter`; infinite without a limit.
    threads: int


@dataclass(frozen=True)
class Proposal:
    """An unchecked answer. `solve` adds the fixed bishops to the squares and to the bound."""

    squares: Ints
    bound: int
    built_at: float  # When building ended and solving began, on `time.perf_counter`.
    nodes: int | None = None
    covers_anti: Mask | None = None  # For each square, which of its two lines is in the cover.
