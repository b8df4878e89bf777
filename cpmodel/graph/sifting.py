"""Sifting: solving a dense board on a small share of its squares.

Solve on the squares that are likely to matter, test the cover of that placement against the whole
board, add squares that the cover misses, and repeat. A cover that misses none proves the placement
maximum, so the choice of squares affects only the speed. Linear programmers know this as sifting,
or column generation.

A set of squares is held here as their flat indices, row × width + column, in ascending order.
"""

from collections.abc import Callable
from time import perf_counter
from typing import NamedTuple, TypeAlias

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, true_indices, unflatten
from cpmodel.graph.greedy import greedy
from cpmodel.graph.lines import Graph, Lines
from cpmodel.limits import MODEL, Limit
from cpmodel.result import Proposal, Request

DEPTH = 6  # The first round takes this many squares from each end of every row and column.
QUICK_MODEL = 30_000  # Up to this many usable squares, CP-SAT is quick without sifting.


class Round(NamedTuple):
    """What an engine found on the squares that it was given."""

    placed: Mask
    # For each bishop, whether the cover takes its anti-diagonal rather than its diagonal.
    # It is None if time ran out before the placement was proven maximum.
    covers_anti: Mask | None
    nodes: int | None = None
    build_seconds: float = 0.0


# An engine is given the chosen squares, and which of them held a bishop in the round before.
RoundSolver: TypeAlias = Callable[[Graph, Mask], Round]


def sift(
    board: Board, solve: RoundSolver, request: Request, oversample_first_round: bool = False
) -> Proposal:
    """A maximum placement with its cover, or at the deadline the best so far and a true bound.

    `oversample_first_round` suits an engine that starts afresh in each round, since it makes a
    second round unlikely.
    """
    lines = Lines(board)
    free = lines.free_squares()
    missed = free
    chosen = bishops = np.empty(0, int)
    built_at = perf_counter()
    nodes = None
    depth, squares_solved = DEPTH, 0
    while True:
        # Once the rounds have cost about as much as the whole board would, take the whole board.
        takes_all = not _is_worth_sifting(board, max(squares_solved // 2, _likely_size(board)))
        if takes_all:
            chosen = _all_free_squares(board, free)
        else:
            added = [_outline(free, depth)]
            if squares_solved or board.wall_count:
                added.append(_sample(lines, missed, per_line=depth - 1))
            elif oversample_first_round:  # The outline alone is not enough for a disc.
                added.append(_sample(lines, missed, per_line=2))
            chosen = _union(chosen, *added)

        graph = lines.graph(unflatten(chosen, board.shape[1]))
        found = Round(np.zeros(len(chosen), bool), None)
        found.placed[np.searchsorted(chosen, bishops)] = True
        if perf_counter() < request.deadline:
            found = solve(graph, found.placed)
        bishops = chosen[found.placed]
        squares = unflatten(bishops, board.shape[1])
        built_at += found.build_seconds
        if found.nodes is not None:
            nodes = (nodes or 0) + found.nodes

        if found.covers_anti is None:
            if not takes_all:  # The outline alone may leave most lines without a bishop.
                chosen = _union(chosen, _sample(lines, free, per_line=DEPTH))
                graph = lines.graph(unflatten(chosen, board.shape[1]))
            best = max(squares, graph.squares[greedy(graph)], key=len)
            return Proposal(best, lines.line_bound(free), built_at, nodes)

        if not takes_all:
            diagonals, antis = lines.through(squares)
            missed = lines.free_squares(diagonals[~found.covers_anti], antis[found.covers_anti])
        if takes_all or not missed.any():
            return Proposal(squares, len(squares), built_at, nodes, found.covers_anti)
        request.on_progress(
            Proposal(squares, min(lines.count, board.usable_count), built_at, nodes)
        )
        depth += depth // 2
        squares_solved += len(chosen)


def cpsat_sifts(board: Board) -> bool:
    """Whether the `cpsat` engine sifts this board, when there are no rules."""
    return board.usable_count > QUICK_MODEL and _is_worth_sifting(board, _likely_size(board))


def _model_size(board: Board) -> int:
    return _likely_size(board) if cpsat_sifts(board) else board.usable_count


# The limit of the `cpsat` engine is on the variables in its models, and not on the board.
CPSAT_LIMIT = Limit(MODEL.most, "usable squares that sifting cannot leave out", _model_size)


def _likely_size(board: Board) -> int:
    """About how many squares sifting will choose. Each wall adds lines, which need squares too."""
    return 2 * DEPTH * sum(board.shape) + 3 * DEPTH * board.wall_count


def _is_worth_sifting(board: Board, chosen: int) -> bool:
    return 2 * chosen < board.usable_count


def _all_free_squares(board: Board, free: Mask) -> Ints:
    if board.few_usable is None or len(board.fixed_array):
        return true_indices(free)
    return board.few_usable


def _union(*sets: Ints) -> Ints:
    # This beats `np.union1d`, since a stable sort is quick on runs that are already sorted.
    merged = np.sort(np.concatenate(sets), kind="stable")
    return merged[np.diff(merged, prepend=-1) > 0]


def _outline(mask: Mask, depth: int) -> Ints:
    """The `depth` outermost true squares at both ends of each row and each column.

    A short line has few squares to choose from, and meets the long lines near the board's edge. So
    on a dense board, a maximum placement can be found along the outline.
    """
    width = mask.shape[1]
    picks = []
    for view, row_step, column_step in ((mask, width, 1), (mask.T, 1, width)):
        rows, columns = _topmost(view, depth)
        picks.append(rows * row_step + columns * column_step)
        rows, columns = _topmost(view[::-1], depth)
        picks.append((len(view) - 1 - rows) * row_step + columns * column_step)
    return np.concatenate(picks)


def _topmost(mask: Mask, depth: int) -> tuple[Ints, Ints]:
    """The rows and columns of the first `depth` true squares of each column.

    The rows are read in growing blocks, so that most of a dense board is never looked at.
    """
    still_wanted = np.full(mask.shape[1], depth)
    rows, columns = [], []
    top, block_height = 0, 3 * depth
    while top < len(mask) and still_wanted.any():
        block = mask[top : top + block_height]
        open_columns = np.flatnonzero(still_wanted)
        if 8 * len(open_columns) > len(still_wanted):  # With so many, skip the empty ones.
            open_columns = np.flatnonzero(block.any(axis=0) & (still_wanted > 0))
        which, row = np.divmod(np.flatnonzero(block.T[open_columns]), len(block))
        found = np.bincount(which, minlength=len(open_columns))
        rank_in_column = np.arange(len(which)) - (np.cumsum(found) - found)[which]
        keep = rank_in_column < still_wanted[open_columns][which]
        rows.append(top + row[keep])
        columns.append(open_columns[which[keep]])
        still_wanted[open_columns] = np.maximum(0, still_wanted[open_columns] - found)
        top += block_height
        block_height = max(block_height, min(2 * block_height, 128))
    return np.concatenate(rows), np.concatenate(columns)


def _sample(lines: Lines, mask: Mask, per_line: int) -> Ints:
    """About `per_line` true squares on every line, at random but the same on every call."""
    random = np.random.default_rng(0)
    count = int(np.count_nonzero(mask))
    enough = per_line * (2 * lines.count + 6 * lines.board.wall_count)  # Walls make short lines.
    squares: Ints
    if count > 2 * enough and 10 * count > mask.size:
        # On a dense board, drawing random squares is quicker than listing them all.
        drawn = random.integers(mask.size, size=enough * mask.size // count)
        squares = np.sort(drawn[mask.ravel()[drawn]])
    else:
        squares = true_indices(mask)
    diagonal, anti = lines.through(unflatten(squares, mask.shape[1]))
    shorter_line = np.minimum(np.bincount(diagonal)[diagonal], np.bincount(anti)[anti])
    return squares.compress(random.random(len(squares)) * shorter_line < per_line)
