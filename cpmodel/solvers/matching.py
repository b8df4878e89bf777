"""The polynomial engine: a maximum matching between lines, proven by a cover or by prices."""

from collections.abc import Iterator
from dataclasses import replace

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.graph.covers import largest_matching
from cpmodel.graph.line_prices import make_exact, price_lines
from cpmodel.graph.local_search import LEAST_BISHOPS, local_search
from cpmodel.graph.packing import Packing, build_packing, most_bishops
from cpmodel.result import Prices, Proposal, Request, propose
from cpmodel.stopping.deadline import Deadline


def match_lines(board: Board, request: Request) -> Proposal:
    """The `matching` engine."""
    if request.rules.has_weights:
        return _match_by_weight(board, request)
    return largest_matching(board, request)


def _match_by_weight(board: Board, request: Request) -> Proposal:
    """A heaviest matching by min-cost flow, with prices as its proof."""
    rules = request.rules
    packing, most = build_packing(board, rules), most_bishops(board, rules)
    build_seconds = request.deadline.elapsed()
    best, best_total = packing.forced, rules.score(packing.forced)
    for placed, prices in _placements_and_prices(packing, request.deadline):
        bishops = packing.placement(placed)
        if (total := rules.score(bishops)) >= best_total:
            best, best_total = bishops, total
        latest = propose(board, rules, best, best_total, prices.total, most)
        latest = replace(latest, build_seconds=build_seconds, prices=prices)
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
