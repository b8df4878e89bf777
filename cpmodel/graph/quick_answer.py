"""An answer without any search, for a solve that was interrupted before it had a good one."""

from dataclasses import replace

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.graph.covers import largest_matching
from cpmodel.graph.local_search import LEAST_SECONDS, greedy_placement
from cpmodel.graph.packing import Packing, build_packing, most_bishops
from cpmodel.result import Proposal, Request, propose
from cpmodel.rules import Rules
from cpmodel.stopping.deadline import Deadline


def completed(board: Board, rules: Rules, latest: Proposal | None) -> Proposal:
    """An engine's latest proposal, with a greedy placement and counted bounds where those win."""
    if latest and (latest.is_optimal or latest.covers_anti is not None):
        return latest
    if latest and latest.squares is not None and latest.prices:
        return latest  # It began with this very answer.
    quick = _quick_answer(board, rules)
    if latest is None:
        return quick
    assert quick.reached is not None
    better = latest if latest.reached is not None and latest.reached >= quick.reached else quick
    bounds = [each.objective_bound for each in (quick, latest) if each.objective_bound is not None]
    objective_bound = min(bounds, default=None)
    return replace(
        better,
        bound=min(quick.bound, latest.bound),
        objective_bound=objective_bound,
        is_optimal=None if objective_bound is None else better.is_optimal,
        build_seconds=latest.build_seconds,
        nodes=latest.nodes,
        statistics=latest.statistics,
        prices=quick.prices,
    )


def unaided(board: Board, rules: Rules, latest: Proposal | None) -> Proposal:
    """An engine's latest proposal as it stands, or the fixed bishops if it has placed none."""
    if latest and latest.squares is not None:
        return latest
    packing = build_packing(board, rules).without_misfits()
    return replace(_with_counted_bounds(packing, np.empty(0, int)), prices=None)


def _quick_answer(board: Board, rules: Rules) -> Proposal:
    if not rules:
        return largest_matching(board, Request(Deadline(0)))  # Without time, it is greedy.
    deadline = Deadline(LEAST_SECONDS)
    packing = build_packing(board, rules).without_misfits()
    return _with_counted_bounds(packing, greedy_placement(packing, deadline))


def _with_counted_bounds(packing: Packing, placed: Ints) -> Proposal:
    board, rules, counted = packing.board, packing.rules, packing.by_counting().prices
    bishops, bound = packing.placement(placed), packing.bound(packing.cost(counted))
    most = most_bishops(board, rules) if rules.has_weights else 0  # Otherwise the bound says it.
    proposal = propose(board, rules, bishops, rules.score(bishops), bound, most)
    return replace(proposal, prices=packing.proof(counted))
