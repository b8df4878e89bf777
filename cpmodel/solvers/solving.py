"""`solve`: choose an engine, time it, and check what it says."""

from enum import Enum, auto
from importlib import import_module
from time import perf_counter

from cpmodel.board import Board, require_board
from cpmodel.checking import checked_result
from cpmodel.checking.legality import require_possible, score
from cpmodel.errors import require_whole
from cpmodel.graph.sifting import CPSAT_LIMIT
from cpmodel.limits import MODEL, allowed_seconds
from cpmodel.result import Request, Result
from cpmodel.rules import Exact, Rules, exact, rules_for
from cpmodel.solvers.engines import find_engine

SLOW_MODEL = 100_000  # From this many variables on, CP-SAT takes seconds.


def solve(
    board: Board,
    engine: str = "cpsat",
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    threads: int = 2,
) -> Result:
    """Find the most bishops that fit on a board, or the best placement under rules.

    Args:
        board: The board to solve.
        engine: "cpsat", "cpsat-textbook", "backtracking", "backtracking-unsplit",
            "backtracking-diagonal" or "matching". CP-SAT's parameters may follow the first two,
            as in "cpsat:num_workers=8,linearization_level=0".
        rules: Side constraints, such as `Rules(per_row=1)`.
        time_limit: The most seconds to take, building the model included. When they run out, the
            result still has a legal placement and a true bound.
        threads: With 1, "cpsat" uses one core, unless it is given `num_workers`. It has no effect
            on the other engines: "cpsat-textbook" uses every core, and the rest use one.

    Returns:
        A `Result` that has passed the checker.
    """
    require_board(board)
    seconds = allowed_seconds(time_limit)
    require_whole("threads", threads, least=1)
    rules = rules_for(board, rules)
    chosen, parameters = find_engine(engine, bool(rules))
    require_within_limits(board, engine, bool(rules))
    require_possible(board, rules)
    if chosen.slow_import:
        import_module(chosen.slow_import)

    started = perf_counter()
    proposal = chosen.run(board, Request(started + seconds, threads, rules, parameters))
    return checked_result(board, rules, proposal, engine, started)


def require_within_limits(board: Board, engine: str, with_rules: bool) -> None:
    """Raise a TooLargeError if the engine cannot take a board of this size."""
    chosen, _ = find_engine(engine, with_rules)
    chosen.limit.require(engine, board)
    if with_rules:
        MODEL.require("the whole model", board)


def interval(result: Result) -> tuple[float, float]:
    """What a result of `solve` reached, and its upper bound: counts, or totals of the weights."""
    if result.objective is not None and result.objective_bound is not None:
        return result.objective, result.objective_bound
    assert result.count is not None and result.bound is not None
    return result.count, result.bound


def optimum(board: Board, rules: Rules, time_limit: float | None) -> tuple[Exact, Exact]:
    """An exact `interval`, from the best engine for the job. Its ends meet if it is proven."""
    engine = "cpsat" if rules else "matching"
    result = solve(board, engine, rules=rules, time_limit=time_limit)
    reached = score(rules, result.placement_array)
    if result.status == "optimal":
        return reached, reached
    _, bound = interval(result)
    return reached, exact(bound)


class Agreement(Enum):
    """What a second engine's result says about the first."""

    CONFIRMED = auto()
    CONTRADICTED = auto()
    UNDECIDED = auto()  # The second engine ran out of time.


def cross_check(result: Result, second: Result) -> Agreement:
    """Two results contradict each other if either reaches more than the other's bound allows."""
    reached, bounds = zip(interval(result), interval(second), strict=True)
    if max(reached) > min(bounds):
        return Agreement.CONTRADICTED
    if second.status != "optimal":
        return Agreement.UNDECIDED
    return Agreement.CONFIRMED


def is_slow_for_cpsat(board: Board) -> bool:
    """Whether the default engine takes the board, but will need seconds or more for it."""
    return SLOW_MODEL < CPSAT_LIMIT.size(board) <= CPSAT_LIMIT.most
