"""The plain problem: a model for each colour, of the whole board or of the squares sifted out."""

from collections.abc import Mapping
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask
from cpmodel.cpsat.attempts import Attempt, run
from cpmodel.cpsat.bulk import write_model
from cpmodel.cpsat.parameters import PLAIN
from cpmodel.graph.alternating import cover_of
from cpmodel.graph.lines import Graph, free_graph, greedy
from cpmodel.graph.sifting import SIFTED_MODEL, sift
from cpmodel.result import Proposal

SIDE_BY_SIDE = 200_000


class _Round(NamedTuple):
    placed: Mask
    bound: int
    build_seconds: float
    branches: int


def solve_plain(
    board: Board, deadline: float, threads: int, parameters: Mapping[str, Any]
) -> Proposal:
    parameters = {**PLAIN, **parameters}
    if SIFTED_MODEL.size(board) == board.usable_count:
        graph = free_graph(board)
        started = perf_counter()
        placed, bound, build_seconds, branches = _by_colour(graph, deadline, threads, parameters)
        return Proposal(graph.squares[placed], bound, started + build_seconds, branches)

    rounds: list[_Round] = []

    def solve_round(graph: Graph, before: Mask) -> tuple[Mask, Mask | None]:
        SIFTED_MODEL.require("cpsat", board, len(graph))
        rounds.append(latest := _by_colour(graph, deadline, threads, parameters))
        if latest.placed.sum() < latest.bound:
            return max(latest.placed, before, key=np.count_nonzero), None
        return latest.placed, cover_of(graph, latest.placed)

    proposal = sift(board, solve_round, deadline, dear_rounds=True)
    built_at = proposal.built_at + sum(each.build_seconds for each in rounds)
    return replace(proposal, built_at=built_at, nodes=sum(each.branches for each in rounds))


def _by_colour(
    graph: Graph, deadline: float, threads: int, parameters: Mapping[str, Any]
) -> _Round:
    started = perf_counter()
    # Squares on long lines first: in that order the simplex method needs the fewest steps.
    crowd = graph.crowding()
    colours = [at[np.argsort(-crowd[at], kind="stable")] for at in graph.colour_positions()]
    parts = [graph.subset(positions) for positions in colours]
    attempts = [Attempt(cp_model.CpModel(), parameters) for _ in parts]
    for part, attempt in zip(parts, attempts, strict=True):
        if perf_counter() < deadline:  # Otherwise the attempt is not begun.
            write_model(attempt.model, part)
    build_seconds = perf_counter() - started

    placed, bound, branches = np.zeros(len(graph), bool), 0, 0
    for report in list(run(attempts, deadline, threads if len(graph) <= SIDE_BY_SIDE else 1)):
        part = parts[report.attempt]
        chosen: Ints = np.flatnonzero([] if report.solution is None else report.solution)
        most = len(part) if report.floor is None else -report.floor
        if len(chosen) < most:
            chosen, most = max(chosen, greedy(part), key=len), min(most, part.line_bound())
        placed[colours[report.attempt][chosen]] = True
        bound, branches = bound + most, branches + report.branches
    return _Round(placed, bound, build_seconds, branches)
