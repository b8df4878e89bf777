"""`solve`: choose an engine, time it, and check what it says."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from cpmodel.board import Board, require_board
from cpmodel.checking import checked_result
from cpmodel.checking.checked_run import run_checked
from cpmodel.checking.legality import require_possible
from cpmodel.graph.quick_answer import completed, unaided
from cpmodel.limits import (
    RULES,
    allowed_cores,
    allowed_seconds,
    seconds_kept_for_checking,
    start_the_clock,
)
from cpmodel.result import Proposal, Request, Result
from cpmodel.rules import Exact, Rules, exact, rules_for
from cpmodel.solvers.engines import default_engine, engine_named, parameters_in
from cpmodel.stopping.deadline import Deadline
from cpmodel.stopping.imports import load


def solve(
    board: Board,
    engine: str | None = None,
    *,
    rules: Rules | None = None,
    time_limit: float | None = None,
    threads: int | None = None,
    on_solution: Callable[[Result], object] | None = None,
) -> Result:
    """Find the most bishops that fit on a board, or the best placement under rules.

    Args:
        board: The board to solve.
        engine: "cpsat", "cpsat-textbook", "backtracking", "backtracking-unsplit",
            "backtracking-diagonal" or "matching". CP-SAT's parameters may follow the first two,
            as in "cpsat:random_seed=8,linearization_level=0". The default is "cpsat", or
            "matching" for a board of over 30,000 usable squares without rules.
        rules: Side constraints, such as `Rules(per_row=1)`.
        time_limit: The most seconds to take, building the model included. When they run out, the
            result still has a legal placement and a true bound.
        threads: The most cores for "cpsat" to use, which by default uses all. It has no effect on
            the other engines: "cpsat-textbook" uses every core, and the rest use one.
        on_solution: A function to call with a result for each better placement. An engine that has
            nothing to report on the way calls it once. If it raises StopIteration, the solve ends
            and returns its best result.

    Returns:
        A `Result` that has passed the checker.

    Raises:
        KeyboardInterrupt: On Ctrl-C. Its attribute `result` holds the best that was found.
    """
    return solve_watched(board, engine, rules, time_limit, threads, on_solution)


def solve_watched(
    board: Board,
    engine: str | None,
    rules: Rules | None,
    time_limit: float | None,
    threads: int | None = None,
    on_solution: Callable[[Result], object] | None = None,
    on_progress: Callable[[Proposal], object] | None = None,
) -> Result:
    """As `solve`. `on_progress` also hears of each better bound, for a display, and unchecked."""
    require_board(board)
    seconds = allowed_seconds(time_limit)
    cores = allowed_cores(threads)
    rules = rules_for(board, rules)
    if engine is None:
        engine = default_engine(board, rules.names)
    chosen = engine_named(engine, rules.names)
    require_within_limits(board, engine, rules.names)
    require_possible(board, rules)
    has_fractions = rules.weight_array is not None and rules.weight_array.dtype.kind != "i"
    kept_back = seconds_kept_for_checking(board, has_fractions) if rules else 0
    deadline: Deadline | None = None

    def prepare() -> Request:
        """Load the engine's libraries, which must not use up the time, and then start the clock."""
        nonlocal deadline
        parameters = parameters_in(engine)
        for module in chosen.slow_imports:
            load(module)
        if rules and chosen.uses_cp_sat:
            load("scipy.sparse")  # The LP needs it.
        deadline = start_the_clock(seconds, parameters, kept_back)
        request = Request(deadline, cores, rules, parameters)
        if on_progress:
            request = replace(request, on_progress=on_progress, is_watched=True)
        return request

    def check(proposal: Proposal) -> Result:
        if chosen.is_baseline:
            proposal = replace(proposal, prices=None)
        return checked_result(board, rules, proposal, engine, deadline.elapsed() if deadline else 0)

    after_interrupt = partial(unaided if chosen.is_baseline else completed, board, rules)
    return run_checked(prepare, partial(chosen.run, board), check, after_interrupt, on_solution)


def require_within_limits(board: Board, engine: str, rules: Collection[str]) -> None:
    """Raise a TooLargeError if the engine cannot take a board of this size."""
    chosen = engine_named(engine, rules)
    chosen.limit.require(engine, board)
    if rules and chosen.uses_cp_sat:
        RULES.require(f"under rules, {engine}", board)


def interval(result: Result) -> tuple[float, float]:
    """What a result of `solve` reached, and its upper bound: counts, or totals of the weights."""
    if result.objective is not None and result.objective_bound is not None:
        return result.objective, result.objective_bound
    assert result.count is not None and result.bound is not None
    return result.count, result.bound


class Optimum(NamedTuple):
    """The exact ends of the interval that holds the optimum. They meet if it is proven."""

    lower: Exact
    upper: Exact
    result: Result


def optimum(board: Board, rules: Rules, time_limit: float | None) -> Optimum:
    """Solve with the best engine for the job, in order to judge somebody else's answer."""
    result = solve(board, "cpsat" if rules else "matching", rules=rules, time_limit=time_limit)
    reached, (_, bound) = rules.score(result.placement_array), interval(result)
    return Optimum(reached, reached if result.status == "optimal" else exact(bound), result)
