"""The board as a graph of lines. Walls and fixed bishops are dealt with here, once.

A line is a maximal wall-free run of a diagonal or an anti-diagonal. Each square lies on one of
either kind, so lines are the vertices of a bipartite graph and squares are its edges.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, locate, row_blocks


@dataclass(frozen=True)
class Graph:
    """Some squares of a board, and the two lines of each. Either kind of line counts from 0."""

    squares: Ints  # A (row, column) for each square. Its index here is the square's "position".
    diagonal: Ints  # For each square, the number of its line that runs down to the right.
    anti: Ints  # For each square, the number of its line that runs down to the left.

    def __len__(self) -> int:
        return len(self.squares)

    def subset(self, keep: Mask | Ints) -> "Graph":
        """The graph of only some squares, given as a mask or as positions."""
        return Graph(self.squares[keep], renumber(self.diagonal[keep]), renumber(self.anti[keep]))

    def colour_positions(self) -> list[Ints]:
        """The positions of the squares of each colour that has any."""
        dark = self.is_dark()
        return [np.flatnonzero(keep) for keep in (~dark, dark) if keep.any()]

    def is_dark(self) -> Mask:
        """For each square, whether its row and its column add up to an odd number."""
        return ((self.squares[:, 0] ^ self.squares[:, 1]) & 1).astype(bool)

    def lines(self) -> Iterator[list[int]]:
        """The positions of each diagonal's squares, and then of each anti-diagonal's."""
        return chain(members(self.diagonal), members(self.anti))

    def along(self, axis: int) -> list[list[int]]:
        """The positions of the squares of each row (axis 0) or column (axis 1) that has any."""
        return list(members(renumber(self.squares[:, axis])))

    def crowding(self) -> Ints:
        """For each square, the lengths of its two lines added together."""
        total: Ints = np.bincount(self.diagonal)[self.diagonal] + np.bincount(self.anti)[self.anti]
        return total

    def line_bound(self) -> int:
        """An upper bound: each colour has at most a bishop a diagonal, and one an anti-diagonal."""
        counts, is_dark = [], self.is_dark()
        for lines in (self.diagonal, self.anti):
            colours = np.zeros(lines.max(initial=-1) + 1, bool)
            colours[lines] = is_dark
            counts.append(np.bincount(colours, minlength=2))
        return int(np.minimum(*counts).sum())


class Lines:
    """The number of the line through every square of a board, in either direction.

    Without walls `diagonal` and `anti` are views of one short array, so a huge board costs nothing.
    """

    def __init__(self, board: Board) -> None:
        self.board = board
        self.count = sum(board.shape) - 1 + board.wall_count  # Of each kind. Some may be empty.
        if not board.wall_count:
            self.anti: Ints = sliding_window_view(np.arange(self.count), board.shape[1])
            self.diagonal: Ints = self.anti[::-1]
        else:
            walls = board.walls
            self.diagonal = _number_diagonals(walls)
            self.anti = _number_diagonals(walls[::-1])[::-1]

    def through(self, squares: Ints) -> tuple[Ints, Ints]:
        """The diagonal and the anti-diagonal through each of `squares`."""
        rows, columns = squares.T
        if not self.board.wall_count:  # Arithmetic is quicker than looking them up.
            return columns - rows + (self.board.shape[0] - 1), columns + rows
        return self.diagonal[rows, columns], self.anti[rows, columns]

    def graph(self, squares: Ints) -> Graph:
        """The graph of `squares`, which are given as (row, column)."""
        diagonal, anti = self.through(squares)
        return Graph(squares, renumber(diagonal), renumber(anti))

    def free_squares(self, diagonals: Ints | None = None, antis: Ints | None = None) -> Mask:
        """The usable squares that lie on no fixed bishop's line, and on none of the given lines."""
        if diagonals is None and not len(self.board.fixed_array):
            return self.board.usable
        is_free = np.ones((2, self.count), bool)
        free_diagonal, free_anti = is_free
        fixed_diagonals, fixed_antis = self.through(self.board.fixed_array)
        free_diagonal[fixed_diagonals] = free_anti[fixed_antis] = False
        if diagonals is not None and antis is not None:
            free_diagonal[diagonals] = free_anti[antis] = False

        usable = self.board.usable
        # Memory that is never written takes no room, and a full cover leaves no square free.
        mask = np.zeros(usable.shape, bool)
        for rows in row_blocks(mask.shape):
            if self.board.wall_count:
                is_off = free_diagonal.take(self.diagonal[rows]) & free_anti.take(self.anti[rows])
            else:  # Each row sees the same flags, shifted by one.
                on_diagonal, on_anti = sliding_window_view(is_free, usable.shape[1], axis=1)
                is_off = on_diagonal[::-1][rows] & on_anti[rows]
            if (free := usable[rows] & is_off).any():
                mask[rows] = free
        return mask

    def lengths(self, mask: Mask) -> Ints:
        """The number of true squares on each diagonal, and in a second row, each anti-diagonal."""
        lengths = np.zeros((2, self.count), int)
        for rows in row_blocks(mask.shape):
            np.add.at(lengths[0], self.diagonal[rows][mask[rows]], 1)
            np.add.at(lengths[1], self.anti[rows][mask[rows]], 1)
        return lengths

    def line_bound(self, free: Mask) -> int:
        """As `Graph.line_bound` but ignoring colour, for a board too large to make a graph of."""
        return int(np.count_nonzero(self.lengths(free), axis=1).min())


def free_graph(board: Board) -> Graph:
    """The problem that is left once the fixed bishops have taken their lines."""
    lines = Lines(board)
    return lines.graph(locate(lines.free_squares()))


def whole_graph(board: Board) -> Graph:
    """Every usable square and every fixed bishop, in reading order."""
    return Lines(board).graph(locate(board.open_squares))


def renumber(lines: Ints) -> Ints:
    """The same lines in the same order, numbered from 0 without gaps."""
    present = np.zeros(lines.max(initial=0) + 1, bool)
    present[lines] = True
    return (np.cumsum(present, dtype=np.int32) - 1).take(lines)


def members(lines: Ints) -> Iterator[list[int]]:
    """For each line, the positions in `lines` that hold it, in order."""
    order = np.argsort(lines, kind="stable").tolist()
    ends = np.cumsum(np.bincount(lines)).tolist()
    return (order[start:end] for start, end in pairwise([0, *ends]))


def _number_diagonals(walls: Mask) -> Ints:
    """For every square, the number of its wall-free run down to the right."""
    rows, columns = walls.shape
    if rows > columns:  # The loop below takes a step for each row, so have fewer rows.
        return _number_diagonals(walls.T).T
    whole = rows + columns - 1
    numbers = sliding_window_view(np.arange(whole, dtype=np.int32), columns)[::-1].copy()
    # Each wall starts a new line, with a number larger than any above it. So a running maximum
    # carries that number down the diagonal.
    starts = np.flatnonzero(walls)
    numbers.put(starts, np.arange(whole, whole + len(starts)))
    for row in range(1, rows):
        np.maximum(numbers[row, 1:], numbers[row - 1, :-1], out=numbers[row, 1:])
    return numbers
