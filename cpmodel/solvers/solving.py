"""`solve`: choose an engine, time it, and check what it says."""

from time import perf_counter

from cpmodel.board import Board, require_board
from cpmodel.checking import checked_result
from cpmodel.checking.legality import require_possible, score
from cpmodel.errors import require_whole
from cpmodel.limits import allowed_seconds
from cpmodel.result import Result
from cpmodel.rules import Exact, Rules, exact, rules_for
from cpmodel.solvers.engines import find_engine
from cpmodel.solvers.request import Request


def solve(
    board: Board,
    engine: str = "cpsat",
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    threads: int = 2,
) -> Result:
    """The most bishops that fit on `board`, or the best under `rules`, with a checked placement.

    At `time_limit` seconds, which include building the model, the result holds a legal placement
    and a true bound. With `threads=1` the engine keeps to one core. CP-SAT's parameters may follow
    its engine's name, as in "cpsat:num_workers=8,linearization_level=0".
    """
    require_board(board)
    seconds = allowed_seconds(time_limit)
    require_whole("threads", threads, least=1)
    rules = rules_for(board, rules)
    found, parameters = find_engine(engine, bool(rules))
    found.limit.require(engine, board)
    require_possible(board, rules)
    found.load(bool(rules))  # Imports are not timed.

    started = perf_counter()
    proposal = found.run(board, Request(started + seconds, threads, rules, parameters))
    return checked_result(board, rules, proposal, engine, started)


def interval(result: Result) -> tuple[float, float]:
    """What a result of `solve` reached, and its bound: counts, or totals of the weights."""
    found, bound = result.count, result.bound
    assert found is not None and bound is not None
    if result.objective is None or result.objective_bound is None:
        return found, bound
    return result.objective, result.objective_bound


def optimum(board: Board, rules: Rules, time_limit: float | None) -> tuple[Exact, Exact]:
    """An exact `interval`, by the best engine for the job. Its ends meet if it is proven."""
    result = solve(board, "cpsat" if rules else "matching", rules=rules, time_limit=time_limit)
    found = score(rules, result.placement_array)
    return found, found if result.status == "optimal" else exact(interval(result)[1])
