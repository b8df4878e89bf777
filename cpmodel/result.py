"""What an engine is asked, what it proposes, and the result once that has been checked."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

from cpmodel.board import FIXED, Board
from cpmodel.board.arrays import Ints, Mask, Square, as_tuples
from cpmodel.machine import usable_cores
from cpmodel.rules import NO_RULES, Exact, Rules, as_decimal, as_number
from cpmodel.stopping.deadline import Deadline

if TYPE_CHECKING:
    import pandas as pd

Status: TypeAlias = Literal["optimal", "feasible", "infeasible", "unknown"]
Line: TypeAlias = tuple[str, int, int]  # A direction, and the row and column of any square on it.
ANTI_DIAGONAL = "anti-diagonal"
LACK_OF_PRECISION = "the weights differ too much in size for 64-bit precision"
# Each of `Result.statistics`, with its field in CP-SAT's response.
STATISTICS = {
    "conflicts": "num_conflicts",
    "branches": "num_branches",
    "lp_iterations": "num_lp_iterations",
    "deterministic_time": "deterministic_time",
}
DIRECTIONS = ("diagonal", ANTI_DIAGONAL)
PRICE_KINDS = (*DIRECTIONS, "row", "column")
Price: TypeAlias = tuple[str, int, int, float | Decimal]  # A kind, a square on it, and its price.


class Prices(NamedTuple):
    """A list of prices, as arrays."""

    kinds: Ints  # For each price, an index into `PRICE_KINDS`.
    squares: Ints  # A (row, column) on its line, row or column.
    amounts: Ints  # The price in `unit`s. These are Python's integers if 64 bits are too few.
    unit: Fraction
    total: Exact = 0  # What an engine says that they and the fixed bishops add up to.


@dataclass(frozen=True)
class Request:
    """What an engine is given besides the board."""

    deadline: Deadline
    threads: int = field(default_factory=usable_cores)  # The most cores to use.
    rules: Rules = NO_RULES
    parameters: Mapping[str, Any] = field(default_factory=dict)  # For CP-SAT.
    # An engine calls this with its best so far whenever that costs it little, so that Ctrl-C loses
    # nothing. If `is_watched`, it does so at every improvement of the placement or the bound.
    on_progress: Callable[["Proposal"], object] = lambda proposal: None
    is_watched: bool = False
    # The work of all the calls of CP-SAT so far. Every copy of a request shares this one dict.
    statistics: dict[str, float] = field(default_factory=lambda: dict.fromkeys(STATISTICS, 0))

    def with_share_of_time(self, fraction: float) -> "Request":
        """For a step that must leave the rest of the time to later ones."""
        return replace(self, deadline=self.deadline.share(fraction))

    @contextmanager
    def for_other_threads(self) -> Iterator["Request"]:
        """A copy whose time is up once the block is left, as by Ctrl-C, which they never get."""
        request = self.with_share_of_time(1)
        try:
            yield request
        finally:
            request.deadline.end()

    def unwatched(self) -> "Request":
        """For work whose own progress would mean nothing to the user."""
        return replace(self, on_progress=lambda proposal: None, is_watched=False)


@dataclass(frozen=True)
class Proposal:
    """An engine's answer before it is checked. It leaves out the fixed bishops."""

    squares: Ints | None  # None if side constraints left the engine without a placement.
    bound: int  # No placement has more bishops.
    build_seconds: float = 0.0  # How much of the engine's time was spent before solving.
    nodes: int | None = None
    # The proof: for each bishop, whether the cover takes its anti-diagonal or else its diagonal.
    covers_anti: Mask | None = None
    # The engine's word that it is optimal. If this is None, that depends on meeting `bound`.
    is_optimal: bool | None = None
    is_infeasible: bool = False
    objective: float | None = None
    objective_bound: float | None = None
    helper_values: Ints | None = None  # Of the variables that a user added to the model.
    lacks_precision: bool = False
    prices: Prices | None = None  # The proof of a bound under rules.
    statistics: dict[str, float] = field(default_factory=dict)

    @property
    def reached(self) -> float | None:
        """The objective's value, or else the number of bishops placed; None without a placement."""
        if self.squares is None:
            return None
        return len(self.squares) if self.objective is None else self.objective


def propose(
    board: Board, rules: Rules, bishops: Ints, total: Exact, bound: Exact, most: int
) -> Proposal:
    """From all the bishops, their score, a `bound` on any score, and the `most` that fit."""
    squares, fixed = bishops[board.squares[*bishops.T] != FIXED], len(board.fixed_array)
    if not rules.has_weights:
        return Proposal(squares, math.floor(bound) - fixed)
    proposal = Proposal(squares, most - fixed, is_optimal=total == bound)
    return replace(proposal, objective=as_number(total), objective_bound=as_number(bound))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Result:
    """An answer that has passed the checker. It draws itself in a notebook.

    Attributes:
        status: "optimal" if that is proven, and otherwise "feasible". Constraints added to a
            `BishopModel` can also make it "infeasible", or "unknown" if time ran out first.
        count: The number of bishops in the placement, or None if there is no placement.
        bound: No placement has more bishops than this. It is None if the model is infeasible.
        engine: The name of the engine that solved it.
        build_seconds: The time taken to build the model, without imports.
        solve_seconds: The time taken to solve it, without the checker.
        board: The board that was solved.
        nodes: The nodes of a backtracking search, or CP-SAT's branches.
        statistics: CP-SAT's `conflicts`, `branches`, `lp_iterations` and `deterministic_time`,
            summed over its calls. It is empty for the other engines.
        objective: The value of any objective other than the count, such as a total of weights.
        objective_bound: No placement does better than this under that objective.
        rules: The named rules that it was solved under.
        side_constraints: Whether the model was also changed by hand.
        lacks_precision: Whether it is unproven because the objective's numbers differ too much in
            size for CP-SAT's 64 bits. More time would not help.
        helpers: The value of each variable that you added to a `BishopModel`, by its name. A name
            that is empty or is used twice gets the variable's index, as in "hub#57".
    """

    status: Status
    count: int | None
    bound: int | None
    engine: str
    build_seconds: float
    solve_seconds: float
    board: Board
    nodes: int | None = None
    statistics: dict[str, float] = field(default_factory=dict)
    objective: float | None = None
    objective_bound: float | None = None
    rules: Rules = NO_RULES
    side_constraints: bool = False
    lacks_precision: bool = False
    helpers: dict[str, int] = field(default_factory=dict)
    # These stay arrays until they are asked for: on a huge board, tuples take as long as the solve.
    placement_array: Ints
    cover_arrays: tuple[Ints, Mask] | None = None
    price_arrays: Prices | None = None
    solution: Ints | None = None  # The value of every variable of a `BishopModel`.
    lineage: str = ""  # It tells the variables of that model from those of another.

    @cached_property
    def placement(self) -> tuple[Square, ...]:
        """The 0-based (row, column) of every bishop, fixed ones too, in reading order."""
        return as_tuples(self.placement_array)

    @cached_property
    def cover(self) -> tuple[Line, ...] | None:
        """The proof of the maximum, or None: a (direction, row, column) for each placed bishop.

        These lines touch every square that could take a bishop, and a line holds at most one.
        """
        if self.cover_arrays is None:
            return None
        squares, is_anti = self.cover_arrays
        directions = [DIRECTIONS[flag] for flag in is_anti.tolist()]
        return tuple(zip(directions, *squares.T.tolist(), strict=True))

    @cached_property
    def prices(self) -> tuple[Price, ...] | None:
        """The proof of a bound under rules, or None: a (kind, row, column, price) for each price.

        The kind is "diagonal", "anti-diagonal", "row" or "column", and the square lies on it. The
        prices of each usable square add up to at least its weight, so no placement beats their sum,
        with each row and column counted as often as its limit. A price is the decimal that it
        prints as: an int, a float or, if a float has too few digits, a Decimal.
        """
        if self.price_arrays is None:
            return None
        kinds, squares, amounts, unit, _ = self.price_arrays
        names = [PRICE_KINDS[kind] for kind in kinds.tolist()]
        numbers = {amount: as_decimal(amount * unit) for amount in set(amounts.tolist())}
        return tuple(
            zip(names, *squares.T.tolist(), map(numbers.get, amounts.tolist()), strict=True)
        )

    def value(self, expression: Any) -> Any:
        """The value of `expression`: a variable, or a linear expression, of the solved model.

        A list, a dict, an array or a Series of those gives one of their values.
        """
        from cpmodel.cpsat.editable.variables import evaluate

        return evaluate(expression, self.solution, self.lineage)

    def __repr__(self) -> str:
        # The placement is left out: it can hold millions of squares.
        names = ["status", "count", "bound", "engine"]
        if self.objective is not None:
            names = ["status", "objective", "objective_bound", "count", "engine"]
        return f"Result({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    def to_frame(self) -> "pd.DataFrame":
        """A table of the bishops: `row`, `column`, whether it is `fixed`, and any `weight`."""
        import pandas as pd

        rows, columns = self.placement_array.T
        is_fixed = self.board.squares[rows, columns] == FIXED
        frame = pd.DataFrame({"row": rows, "column": columns, "fixed": is_fixed})
        if self.rules.weight_array is not None:
            frame["weight"] = self.rules.weight_array[rows, columns]
        return frame

    def to_json(self) -> str:
        """One line of JSON, as `cpmodel solve --json` prints it."""
        from cpmodel.formats.results import result_json

        return result_json(self)

    def to_svg(self, *, cover: bool = False) -> str:
        """The placement as SVG text, as a notebook shows it. With `cover`, its proof is drawn."""
        from cpmodel.plotting.svg import draw_result

        return draw_result(self, cover)

    _repr_svg_ = to_svg

    def _repr_png_(self) -> bytes | None:
        from cpmodel.plotting.boards import notebook_png

        return notebook_png(self)
