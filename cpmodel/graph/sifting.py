"""Sifting: solving a dense board on a small share of its squares.

Solve on the squares that are likely to matter, test the proof of that solution against the whole
board, add squares that the proof misses, and repeat. A proof that misses none holds for the whole
board, so the choice of squares affects only the speed. Linear programmers know this as sifting, or
column generation.

`Sieve` is that loop. On the plain problem the proof is a cover, and `sift` runs it. Under rules the
proof is a set of prices, and `best_of_each_group` chooses among the squares that they miss.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, unflatten
from cpmodel.graph.greedy import greedy
from cpmodel.graph.lines import Graph, Lines
from cpmodel.graph.packing import Kind
from cpmodel.limits import SIFTING_DEPTH, is_worth_sifting, sifted_size
from cpmodel.result import Proposal, Request


class Sieve:
    """The squares that have been chosen, as ascending numbers. Each turn of a loop is a round.

    The loop ends after a round that adds no new square.
    """

    def __init__(self, *first: Ints) -> None:
        self.chosen = _union(*first)
        self.per_line = SIFTING_DEPTH  # About how many squares a round should add to each line.
        self.squares_solved = 0  # In all the rounds so far.

    def __iter__(self) -> Iterator[Ints]:
        solved = None
        while solved is None or len(self.chosen) > len(solved):
            solved = self.chosen
            self.per_line += self.per_line // 2
            self.squares_solved += len(solved)
            yield solved

    def add(self, *squares: Ints) -> None:
        """Choose these squares too, for the next round."""
        self.chosen = _union(self.chosen, *squares)


def best_of_each_group(kinds: Sequence[Kind], positions: Ints, scores: Ints, count: int) -> Ints:
    """About `count` of the highest-scoring `positions` in each line, row or column.

    Sorting would be slow. So each group is dealt into `count` heaps at random, and the best of
    each heap is taken.
    """
    luck = np.random.default_rng(count).integers(2**16, size=len(positions), dtype=np.uint16)
    heap_in_group = luck % np.uint16(min(count, 2**15))
    untied = scores + luck / 2**16
    picks = [positions[:0]]
    for kind in kinds:
        heaps = kind.group_of.take(positions) * count + heap_in_group
        if count * kind.groups.stop > 8 * len(positions) + 10**6:  # Most heaps would be empty.
            heaps = np.unique(heaps, return_inverse=True)[1]
        highest = np.full(heaps.max(initial=0) + 1, -np.inf)
        np.maximum.at(highest, heaps, untied)
        picks.append(positions[untied == highest.take(heaps)])
    return _union(*picks)


class Round(NamedTuple):
    """What an engine found on the squares that it was given."""

    placed: Mask
    # For each bishop, whether the cover takes its anti-diagonal rather than its diagonal.
    # It is None if time ran out before the placement was proven maximum.
    covers_anti: Mask | None
    build_seconds: float = 0.0


# An engine is given the chosen squares, and which of them held a bishop in the round before.
RoundSolver: TypeAlias = Callable[[Graph, Mask], Round]


def sift(
    board: Board, solve: RoundSolver, request: Request, oversample_first_round: bool = False
) -> Proposal:
    """A maximum placement with its cover, or at the deadline the best so far and a true bound.

    `oversample_first_round` suits an engine that starts afresh in each round, since it makes a
    second round unlikely. A square goes by its flat index here, which is row × width + column.
    """
    lines = Lines(board)
    free = lines.free_squares()
    bishops = np.empty(0, int)
    build_seconds = request.deadline.elapsed()
    # With no time for a round, a greedy placement is better on all the squares, if that is quick.
    is_greedy = request.deadline.has_passed() and board.usable_count <= 1_000_000
    takes_all = is_greedy or not is_worth_sifting(board, sifted_size(board))
    if takes_all:
        sieve = Sieve(np.flatnonzero(free))
    else:
        sieve = Sieve(_outline(free, SIFTING_DEPTH))
        if board.wall_count or oversample_first_round:  # The outline is not enough for a disc.
            sieve.add(_sample(lines, free, per_line=SIFTING_DEPTH - 1 if board.wall_count else 2))

    for chosen in sieve:
        graph = lines.graph(unflatten(chosen, board.shape[1]))
        found = Round(np.zeros(len(chosen), bool), None)
        found.placed[np.searchsorted(chosen, bishops)] = True
        if not request.deadline.has_passed():
            found = solve(graph, found.placed)
        bishops = chosen[found.placed]
        squares = unflatten(bishops, board.shape[1])
        build_seconds += found.build_seconds

        if found.covers_anti is None:
            if not takes_all:  # The outline alone may leave most lines without a bishop.
                sieve.add(_sample(lines, free, per_line=SIFTING_DEPTH))
                graph = lines.graph(unflatten(sieve.chosen, board.shape[1]))
            best = max(squares, graph.squares[greedy(graph)], key=len)
            bound = graph.line_bound() if takes_all else lines.line_bound(free)
            return Proposal(best, bound, build_seconds)
        if takes_all:
            break
        diagonals, antis = lines.through(squares)
        missed = lines.free_squares(diagonals[~found.covers_anti], antis[found.covers_anti])
        if not missed.any():
            break

        request.on_progress(Proposal(squares, min(lines.count, board.usable_count), build_seconds))
        # Once the rounds have cost about as much as the whole board would, take the whole board.
        takes_all = not is_worth_sifting(board, sieve.squares_solved // 2)
        if takes_all:
            sieve.add(np.flatnonzero(free))
        else:
            sample = _sample(lines, missed, per_line=sieve.per_line - 1)
            first_missed = np.array([missed.argmax()])  # So that a round always adds a square.
            sieve.add(_outline(free, sieve.per_line), sample, first_missed)
    return Proposal(squares, len(squares), build_seconds, covers_anti=found.covers_anti)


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
        squares = np.flatnonzero(mask)
    diagonal, anti = lines.through(unflatten(squares, mask.shape[1]))
    shorter_line = np.minimum(np.bincount(diagonal)[diagonal], np.bincount(anti)[anti])
    return squares.compress(random.random(len(squares)) * shorter_line < per_line)
