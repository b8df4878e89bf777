"""The plain problem as a maximum matching between lines, with a cover as its proof."""

from functools import partial

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask
from cpmodel.graph.flow import maximum_matching
from cpmodel.graph.lines import Graph, renumber
from cpmodel.graph.sifting import Round, sift
from cpmodel.result import Proposal, Request
from cpmodel.stopping.deadline import Deadline

SPLIT_FROM = 5_000  # From this many squares, a flow for each colour is quicker than one for both.


def largest_matching(board: Board, request: Request) -> Proposal:
    """The most bishops that fit, by sifting and max flow."""
    return sift(board, partial(_match, deadline=request.deadline), request)


def _match(graph: Graph, start: Mask, deadline: Deadline) -> Round:
    """Settle the lines that have one square, and then the rest by max flow."""
    placed, covers_anti = np.zeros((2, len(graph)), bool)
    rest, diagonal, anti = _settle_lone_squares(graph, placed, covers_anti)

    parts = [np.arange(len(rest))]
    if len(rest) >= SPLIT_FROM:
        dark = graph.is_dark().take(rest)
        parts = [np.flatnonzero(~dark), np.flatnonzero(dark)]
    for part in filter(len, parts):
        squares = rest.take(part)
        left, right = renumber(diagonal.take(part)), renumber(anti.take(part))
        initial = start.take(squares) if start.any() else _quick_matching(left, right)
        found = maximum_matching(left, right, initial, deadline)
        if found is None:
            return Round(start, None)
        placed[squares], covers_anti[squares] = found
    return Round(placed, covers_anti[placed])


def _settle_lone_squares(graph: Graph, placed: Mask, covers_anti: Mask) -> tuple[Ints, Ints, Ints]:
    """Place a bishop on each square that is alone on a line, as Karp and Sipser's method does.

    Some maximum placement has a bishop on such a square, and some smallest cover has the square's
    other line. Both lines then leave the board, which may leave further squares alone.

    This fills in `placed` and `covers_anti`. It returns the positions of the squares that are left,
    with their diagonals and their anti-diagonals.
    """
    rest = np.arange(len(graph))
    own, crossing = graph.diagonal, graph.anti
    own_is_diagonal = True
    passes_without_gain = 0
    while passes_without_gain < 2 and len(rest):
        lengths = np.bincount(own)
        passes_without_gain += 1
        # A pass over all the squares is worth its time only if it settles a fair share of lines.
        if 12 * np.count_nonzero(lengths == 1) > np.count_nonzero(lengths):
            alone = np.flatnonzero((lengths == 1).take(own))
            bishop_on = np.full(crossing.max() + 1, -1)
            bishop_on[crossing[alone]] = rest[alone]
            bishops = bishop_on[bishop_on >= 0]
            placed[bishops] = True
            covers_anti[bishops] = own_is_diagonal
            kept = np.flatnonzero((bishop_on < 0).take(crossing))
            rest, own, crossing = rest.take(kept), own.take(kept), crossing.take(kept)
            passes_without_gain = 0
        own, crossing = crossing, own
        own_is_diagonal = not own_is_diagonal
    return (rest, own, crossing) if own_is_diagonal else (rest, crossing, own)


def _quick_matching(left: Ints, right: Ints) -> Mask:
    """A start for the flow: keep one square of each left line, and of those, one a right line."""
    squares = np.arange(len(left), dtype=np.int32)
    for lines in (left, right):
        kept = np.full(lines.max() + 1, -1, np.int32)
        kept[lines.take(squares)] = squares
        squares = kept[kept >= 0]
    matched = np.zeros(len(left), bool)
    matched[squares] = True
    return matched
