"""Sifting: most squares of a dense board are never needed.

Solve on the squares that are likely to matter, test the cover of that placement against the whole
board, add squares that it misses, and repeat. A cover that misses none proves the placement
maximum, so the choice of squares affects only the speed. The engine places every bishop.
"""

from collections.abc import Callable
from time import perf_counter
from typing import TypeAlias

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, true_indices, unflatten
from cpmodel.graph.lines import Graph, Lines, greedy
from cpmodel.limits import MODEL, Limit
from cpmodel.result import Proposal

DEPTH = 6  # Squares taken from either end of each row and column in the first round.

# From a graph and its squares that hold a bishop so far, to those that hold one now. If these are
# a maximum, also whether the cover takes each bishop's anti-diagonal and not its diagonal.
Solver: TypeAlias = Callable[[Graph, Mask], tuple[Mask, Mask | None]]


def likely_work(board: Board) -> int:
    """About the squares that sifting works on. Lines that end at walls take a few rounds."""
    return 2 * DEPTH * sum(board.shape) + 3 * DEPTH * board.wall_count


def pays(board: Board, work: int) -> bool:
    return 2 * work < board.usable_count


def _sifted_squares(board: Board) -> int:
    """About the number of variables in the models that `cpsat` builds."""
    sifts = board.usable_count > 30_000 and pays(board, likely_work(board))
    return likely_work(board) if sifts else board.usable_count


SIFTED_MODEL = Limit(MODEL.most, "usable squares that sifting cannot leave out", _sifted_squares)


def sift(board: Board, solve: Solver, deadline: float, dear_rounds: bool = False) -> Proposal:
    """With `dear_rounds`, the first round takes more squares, to make a second unlikely."""
    lines = Lines(board)
    missed = free = lines.free_squares()
    chosen, placed = np.empty(0, int), np.empty(0, bool)
    built_at, depth, work = perf_counter(), DEPTH, 0
    while True:
        if whole := not pays(board, max(work // 2, likely_work(board))):
            few = board.few_usable
            wider = true_indices(free) if few is None or len(board.fixed_array) else few
        else:
            added = [_outline(free, depth)]
            if work or board.wall_count:
                added.append(_sample(lines, missed, depth - 1))
            elif dear_rounds:  # The outline alone does not serve a shape such as a disc.
                added.append(_sample(lines, missed, 2))
            # A stable sort is quick on sorted runs.
            wider = np.sort(np.concatenate([chosen, *added]), kind="stable")
            wider = wider[np.diff(wider, prepend=-1) > 0]
        held, chosen, placed = chosen[placed], wider, np.zeros(len(wider), bool)
        placed[np.searchsorted(chosen, held)] = True
        graph = lines.graph(unflatten(chosen, board.shape[1]))

        placed, covers_anti = solve(graph, placed) if perf_counter() < deadline else (placed, None)
        bishops = graph.squares.T.compress(placed, axis=1).T
        if covers_anti is None:  # Time is up. The outline alone may be far from enough.
            if not whole:
                wider = np.union1d(chosen, _sample(lines, free, DEPTH))
                graph = lines.graph(unflatten(wider, board.shape[1]))
            best = max(bishops, graph.squares[greedy(graph)], key=len)
            return Proposal(best, lines.line_bound(free), built_at)
        if not whole:
            diagonals, antis = lines.through(bishops)
            missed = lines.free_squares(diagonals[~covers_anti], antis[covers_anti])
        if whole or not missed.any():
            return Proposal(bishops, len(bishops), built_at, covers_anti=covers_anti)
        depth, work = depth + depth // 2, work + len(chosen)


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


def _sample(lines: Lines, mask: Mask, each: int) -> Ints:
    """About `each` squares of `mask` on every line, always the same ones, as flat indices."""
    random = np.random.default_rng(0)
    count = int(np.count_nonzero(mask))
    enough = each * (2 * lines.count + 6 * lines.board.wall_count)  # Walls make short lines.
    squares: Ints
    if count > 2 * enough and 10 * count > mask.size:  # Darts are quicker than listing them all.
        darts = random.integers(mask.size, size=enough * mask.size // count)
        squares = np.sort(darts[mask.ravel()[darts]])
    else:
        squares = true_indices(mask)
    sizes = (np.bincount(line)[line] for line in lines.through(unflatten(squares, mask.shape[1])))
    return squares.compress(random.random(len(squares)) * np.minimum(*sizes) < each)
