"""The polynomial engine: a maximum matching between lines, proven by a cover or by prices."""

import math
from dataclasses import replace
from time import perf_counter

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.graph.covers import largest_matching
from cpmodel.graph.line_prices import make_exact, price_lines
from cpmodel.graph.local_search import LEAST_BISHOPS, local_search
from cpmodel.graph.packing import build_packing, most_bishops
from cpmodel.result import Prices, Proposal, Request
from cpmodel.rules import as_number


def match_lines(board: Board, request: Request) -> Proposal:
    """The `matching` engine."""
    if request.rules.has_weights:
        return _match_by_weight(board, request)
    return largest_matching(board, request)


def _match_by_weight(board: Board, request: Request) -> Proposal:
    """A heaviest matching by min-cost flow, with prices as its proof."""
    packing = build_packing(board, request.rules)
    start = Proposal(None, most_bishops(board, request.rules) - len(packing.forced), perf_counter())

    def propose(placed: Ints, prices: Prices) -> Proposal:
        _, total = packing.placement(placed)
        return replace(
            start,
            squares=packing.squares[placed],
            is_optimal=total == prices.total,
            objective=as_number(total),
            objective_bound=as_number(prices.total),
            prices=prices,
        )

    # Where the lines are many, even a greedy placement is too slow to leave until the time is up.
    quick = None
    if len(packing.room) > LEAST_BISHOPS and math.isfinite(request.deadline):
        quick = local_search(packing, request.deadline)

    relaxation = None
    for relaxation in price_lines(packing, request.deadline):
        latest = propose(relaxation.support, packing.proof(relaxation.prices))
        request.on_progress(latest)
    if relaxation is None:
        placed = local_search(packing, 0) if quick is None else quick
        return propose(placed, packing.proof(packing.by_counting().prices))

    proven = make_exact(packing, relaxation, request.deadline) if packing.is_rounded else None
    return propose(*proven) if proven else latest
