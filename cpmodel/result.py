"""What an engine proposes, and what a solve returns once that is checked."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, Square, as_tuples
from cpmodel.rules import NO_RULES, Rules

Status: TypeAlias = Literal["optimal", "feasible", "infeasible", "unknown"]
Line: TypeAlias = tuple[str, int, int]  # A direction, and the row and column of any square on it.
ANTI_DIAGONAL = "anti-diagonal"
DIRECTIONS = ("diagonal", ANTI_DIAGONAL)


@dataclass(frozen=True)
class Proposal:
    """What an engine says, without the fixed bishops. The checker makes a `Result` of it."""

    squares: Ints | None  # None if side constraints left it without a placement.
    bound: int
    built_at: float  # When building ended and solving began, on `time.perf_counter`.
    nodes: int | None = None
    covers_anti: Mask | None = None  # For each square, which of its two lines is in the cover.
    proven: bool | None = None  # Optimal, or infeasible. If left out, a met bound is the proof.
    objective: float | None = None
    objective_bound: float | None = None
    solution: Ints | None = None


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """A checked answer. docs/library.md describes each field.

    Only side constraints can make it infeasible or unknown. Then there is no placement and
    `count` is None; an infeasible result has no `bound` either.
    """

    status: Status
    count: int | None
    bound: int | None
    engine: str
    build_seconds: float
    solve_seconds: float
    board: Board
    nodes: int | None = None
    objective: float | None = None
    objective_bound: float | None = None
    rules: Rules = NO_RULES
    side_constraints: bool = False  # Whether the model was changed by hand, beyond `rules`.
    # Kept as arrays: on a huge board, making the tuples takes as long as solving.
    placement_array: Ints
    cover_arrays: tuple[Ints, Mask] | None = None
    solution: Ints | None = None  # The value of every variable of a `BishopModel`.

    @cached_property
    def placement(self) -> tuple[Square, ...]:
        """The 0-based (row, column) of every bishop, fixed ones too, in reading order."""
        return as_tuples(self.placement_array)

    @cached_property
    def cover(self) -> tuple[Line, ...] | None:
        """The matching engine's proof: one line for each bishop that is not fixed."""
        if self.cover_arrays is None:
            return None
        squares, is_anti = self.cover_arrays
        directions = [DIRECTIONS[flag] for flag in is_anti.tolist()]
        return tuple(zip(directions, *squares.T.tolist(), strict=True))

    def value(self, expression: Any) -> float:
        """The value of a variable or a linear expression of the `BishopModel` that was solved."""
        from cpmodel.cpsat.variables import evaluate

        return evaluate(expression, self.solution)

    def __repr__(self) -> str:
        # The placement is left out: it can hold millions of squares.
        names = ["status", "count", "bound", "engine"]
        if self.objective is not None:
            names += ["objective", "objective_bound"]
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def to_json(self) -> str:
        """One line of JSON, as `cpmodel solve --json` prints it."""
        from cpmodel.formats.results import result_json

        return result_json(self)

    def to_svg(self, *, cover: bool = False) -> str:
        """A picture of the placement, as a notebook shows it; with `cover`, of its proof too."""
        from cpmodel.plotting.svg import draw_result

        return draw_result(self, cover)

    def _repr_svg_(self) -> str:
        return self.to_svg()
