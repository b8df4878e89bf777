"""The polynomial engine: a maximum matching between lines, with a cover as its proof."""

from functools import partial

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask
from cpmodel.graph.lines import Graph, renumber
from cpmodel.graph.sifting import sift
from cpmodel.result import Proposal
from cpmodel.solvers.flow import maximum_matching
from cpmodel.solvers.request import Request

SPLIT_FROM = 5_000  # Squares. From here on, a flow for each colour is quicker than one for both.


def match_lines(board: Board, request: Request) -> Proposal:
    return sift(board, partial(_match, deadline=request.deadline), request.deadline)


def _match(graph: Graph, start: Mask, deadline: float) -> tuple[Mask, Mask | None]:
    """Settle the lines of one square first, as Karp and Sipser do, and the rest by max flow.

    Some best placement has a bishop on such a square, and some least cover has its other line.
    Both lines then leave the board, which leaves more lines with one square.
    """
    placed, covers_anti = np.zeros((2, len(graph)), bool)
    rest, lines = np.arange(len(graph)), [graph.diagonal, graph.anti]
    kind = idle = 0
    while idle < 2 and len(rest):
        own, other = lines[kind], lines[1 - kind]
        sizes = np.bincount(own)
        idle += 1
        if 12 * np.count_nonzero(sizes == 1) > np.count_nonzero(sizes):  # Enough to pay for a pass.
            alone = np.flatnonzero((sizes == 1).take(own))
            bishop_on = np.full(other.max() + 1, -1)
            bishop_on[other[alone]] = rest[alone]
            bishops, kept = bishop_on[bishop_on >= 0], np.flatnonzero((bishop_on < 0).take(other))
            placed[bishops], covers_anti[bishops] = True, kind == 0
            rest, lines, idle = rest.take(kept), [line.take(kept) for line in lines], 0
        kind = 1 - kind
    dark = graph.is_dark().take(rest)
    for part in (~dark, dark) if len(rest) >= SPLIT_FROM else (np.ones(len(rest), bool),):
        if len(at := np.flatnonzero(part)):
            (left, right), core = (renumber(line.take(at)) for line in lines), rest.take(at)
            held = start.take(core) if start.any() else _first_offers(left, right)
            if (found := maximum_matching(left, right, held, deadline)) is None:
                return start, None
            placed[core], covers_anti[core] = found
    return placed, covers_anti[placed]


def _first_offers(left: Ints, right: Ints) -> Mask:
    """A start for the flow: each left line offers one square, and each right line takes one."""
    squares = np.arange(len(left), dtype=np.int32)
    for lines in (left, right):
        picks = np.full(lines.max() + 1, -1, np.int32)
        picks[lines.take(squares)] = squares
        squares = picks[picks >= 0]
    start = np.zeros(len(left), bool)
    start[squares] = True
    return start
