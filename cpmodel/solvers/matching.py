"""The polynomial engine: a maximum matching between lines, proven by a cover or by prices."""

from collections.abc import Iterator

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.graph.covers import largest_matching
from cpmodel.graph.line_prices import make_exact, price_lines
from cpmodel.graph.local_search import LEAST_BISHOPS, local_search
from cpmodel.graph.packing import Packing, build_packing, most_bishops
from cpmodel.result import Prices, Proposal, Request
from cpmodel.rules import Exact, as_number
from cpmodel.stopping.deadline import Deadline


def match_lines(board: Board, request: Request) -> Proposal:
    """The `matching` engine."""
    if request.rules.has_weights:
        return _match_by_weight(board, request)
    return largest_matching(board, request)


def _match_by_weight(board: Board, request: Request) -> Proposal:
    """A heaviest matching by min-cost flow, with prices as its proof."""
    packing = build_packing(board, request.rules)
    bound = most_bishops(board, request.rules) - len(board.fixed_array)
    build_seconds = request.deadline.elapsed()
    best_total: Exact | None = None
    for placed, prices in _placements_and_prices(packing, request.deadline):
        _, total = packing.placement(placed)
        if best_total is None or total >= best_total:
            best_total, squares = total, packing.squares[placed]
        latest = Proposal(
            squares,
            bound,
            build_seconds,
            is_optimal=best_total == prices.total,
            objective=as_number(best_total),
            objective_bound=as_number(prices.total),
            prices=prices,
        )
        request.on_progress(latest)
    return latest


def _placements_and_prices(packing: Packing, deadline: Deadline) -> Iterator[tuple[Ints, Prices]]:
    """At least one placement with true prices, and then better ones for as long as time allows."""

    def greedy() -> tuple[Ints, Prices]:
        return local_search(packing, deadline), packing.proof(packing.by_counting().prices)

    # Where the lines are many, even a greedy placement is too slow to leave until the time is up.
    has_many_lines = len(packing.room) > 2 * LEAST_BISHOPS
    if has_many_lines:
        yield greedy()
    relaxation = None
    for relaxation in price_lines(packing, deadline):
        yield relaxation.support, packing.proof(relaxation.prices)
    if relaxation is None and not has_many_lines:
        yield greedy()
    if relaxation and packing.is_rounded and (proven := make_exact(packing, relaxation, deadline)):
        yield proven
