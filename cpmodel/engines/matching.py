"""The polynomial engine: a maximum matching between lines, with a cover as its proof.

Most squares of a dense board are never needed. Match on a few, test the cover against the whole
board, add some of the squares that it misses, and repeat. A cover that misses none proves the
matching maximum, so the choice of squares affects only the speed.
"""

from time import perf_counter

import numpy as np

from cpmodel.arrays import Ints, Mask, row_blocks, true_indices, unflatten
from cpmodel.board import Board
from cpmodel.engines.contract import Proposal, Request
from cpmodel.engines.flow import maximum_matching
from cpmodel.engines.greedy import greedy_sweep
from cpmodel.lines import Lines

FIRST_DEPTH = 6  # Squares taken from either end of each row and column in the first round.


def match_lines(board: Board, request: Request) -> Proposal:
    lines = Lines(board)
    missed = free = lines.free_squares()
    depth = FIRST_DEPTH
    chosen, matched = np.empty(0, int), np.empty(0, bool)
    built_at = perf_counter()
    bishops = np.empty((0, 2), int)
    while perf_counter() < request.deadline:
        # The quota doubles with the depth, so the rounds that fail cost little beside the last.
        quota = 2 * depth * lines.count
        everything = 6 * quota >= board.usable_count
        added = [true_indices(free) if everything else _outline(free, depth)]
        if len(chosen) and not everything:
            added.append(_sample(missed, quota // 2))
        chosen, matched = _merge(chosen, matched, added)
        graph = lines.graph(unflatten(chosen, board.shape[1]))

        found = maximum_matching(graph.diagonal, graph.anti, matched, request.deadline)
        if found is None:
            break
        matched, reached = found
        bishops, covers_anti = graph.squares.compress(matched, axis=0), reached[matched]
        if not everything:
            diagonals, antis = lines.through(bishops)
            missed = lines.free_squares(diagonals[~covers_anti], antis[covers_anti])
        if everything or not missed.any():
            return Proposal(bishops, len(bishops), built_at, covers_anti=covers_anti)
        depth *= 2
    swept, bound = greedy_sweep(lines, free)
    return Proposal(max(bishops, swept, key=len), bound, built_at)


def _merge(chosen: Ints, matched: Mask, added: list[Ints]) -> tuple[Ints, Mask]:
    """All the squares once each, in reading order, and which of them are matched."""
    merged = np.sort(np.concatenate([chosen, *added]), kind="stable")  # Quick on sorted runs.
    merged = merged[np.diff(merged, prepend=-1) > 0]
    still_matched = np.zeros(len(merged), bool)
    still_matched[np.searchsorted(merged, chosen[matched])] = True
    return merged, still_matched


def _outline(mask: Mask, depth: int) -> Ints:
    """The `depth` outermost squares at both ends of each row and column, as flat indices.

    Short lines have little choice and must pair with long ones, which they meet along the outline.
    """
    width = mask.shape[1]
    picks = []
    for view, down, across in ((mask, width, 1), (mask.T, 1, width)):
        rows, columns = _topmost(view, depth)
        picks.append(rows * down + columns * across)
        rows, columns = _topmost(view[::-1], depth)
        picks.append((len(view) - 1 - rows) * down + columns * across)
    return np.concatenate(picks)


def _topmost(mask: Mask, depth: int) -> tuple[Ints, Ints]:
    """The rows and columns of the first `depth` true squares of each column."""
    wanted = np.full(mask.shape[1], depth)
    rows, columns = [], []
    top, step = 0, 3 * depth
    while top < len(mask) and wanted.any():
        block = mask[top : top + step]
        lanes = np.flatnonzero(wanted)
        if 8 * len(lanes) > len(wanted):
            lanes = np.flatnonzero(block.any(axis=0) & (wanted > 0))
        lane, row = np.divmod(np.flatnonzero(block.T[lanes]), len(block))
        found = np.bincount(lane, minlength=len(lanes))
        rank = np.arange(len(lane)) - (np.cumsum(found) - found)[lane]
        keep = rank < wanted[lanes][lane]
        rows.append(top + row[keep])
        columns.append(lanes[lane[keep]])
        wanted[lanes] = np.maximum(0, wanted[lanes] - found)
        top, step = top + step, max(step, min(2 * step, 128))
    return np.concatenate(rows), np.concatenate(columns)


def _sample(mask: Mask, quota: int) -> Ints:
    """About `quota` of the squares of `mask`, always the same ones, as flat indices."""
    share = quota / max(1, int(np.count_nonzero(mask)))
    if share >= 1:
        return true_indices(mask)
    random = np.random.default_rng(0)
    picks = []
    for block in row_blocks(mask.shape):
        squares = np.flatnonzero(mask[block])
        some = random.choice(squares, int(np.ceil(share * len(squares))))
        picks.append(some + block.start * mask.shape[1])
    return np.concatenate(picks)
