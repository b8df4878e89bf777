"""The engines' geometry. Walls and fixed bishops are resolved here, once.

A line is a maximal wall-free run of a diagonal or an anti-diagonal. Each square lies on one of
either kind, so lines are the vertices of a bipartite graph and squares are its edges.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from cpmodel.board import FIXED, Board
from cpmodel.board.arrays import Ints, Mask, locate, row_blocks


@dataclass(frozen=True)
class Graph:
    """Squares as (row, column), with the lines of each. Either kind of line is numbered from 0."""

    squares: Ints
    diagonal: Ints
    anti: Ints

    def __len__(self) -> int:
        return len(self.squares)

    def subset(self, keep: Mask | Ints) -> "Graph":
        return Graph(self.squares[keep], renumber(self.diagonal[keep]), renumber(self.anti[keep]))

    def colours(self) -> list["Graph"]:
        """The light and the dark squares: they share no line, so each is a problem of its own."""
        return [self.subset(positions) for positions in self.colour_positions()]

    def colour_positions(self) -> list[Ints]:
        dark = self.is_dark()
        return [np.flatnonzero(keep) for keep in (~dark, dark) if keep.any()]

    def is_dark(self) -> Mask:
        return ((self.squares[:, 0] ^ self.squares[:, 1]) & 1).astype(bool)

    def lines(self) -> list[list[int]]:
        """The positions of each diagonal's squares, and then of each anti-diagonal's."""
        return members(self.diagonal) + members(self.anti)

    def crowding(self) -> Ints:
        """For each square, the squares on its two lines."""
        total: Ints = np.bincount(self.diagonal)[self.diagonal] + np.bincount(self.anti)[self.anti]
        return total

    def line_bound(self) -> int:
        """No placement has more bishops than either kind of line has lines, colour by colour."""
        return sum(int(min(part.diagonal.max(), part.anti.max())) + 1 for part in self.colours())


class Lines:
    """The number of the line through every square of a board, in either direction.

    Without walls `diagonal` and `anti` are views of one short array, so a huge board costs nothing.
    """

    def __init__(self, board: Board) -> None:
        self.board = board
        self.count = sum(board.shape) - 1 + board.wall_count  # Of either kind; some are empty.
        if not board.wall_count:
            self.anti: Ints = sliding_window_view(np.arange(self.count), board.shape[1])
            self.diagonal: Ints = self.anti[::-1]
        else:
            walls = board.walls
            self.diagonal = _number_diagonals(walls)
            self.anti = _number_diagonals(walls[::-1])[::-1]

    def through(self, squares: Ints) -> tuple[Ints, Ints]:
        rows, columns = squares.T
        if not self.board.wall_count:  # Quicker than looking them up.
            return columns - rows + (self.board.shape[0] - 1), columns + rows
        return self.diagonal[rows, columns], self.anti[rows, columns]

    def graph(self, squares: Ints) -> Graph:
        diagonal, anti = self.through(squares)
        return Graph(squares, renumber(diagonal), renumber(anti))

    def free_squares(self, diagonals: Ints | None = None, antis: Ints | None = None) -> Mask:
        """The usable squares that lie on no fixed bishop's line, and on none of the given lines."""
        if diagonals is None and not len(self.board.fixed_array):
            return self.board.usable
        free = np.ones((2, self.count), bool)
        for flags, held, given in zip(
            free, self.through(self.board.fixed_array), (diagonals, antis), strict=True
        ):
            flags[held] = False
            if given is not None:
                flags[given] = False
        usable = self.board.usable
        if not self.board.wall_count:
            on_diagonal, on_anti = sliding_window_view(free, usable.shape[1], axis=1)
            mask: Mask = usable & on_diagonal[::-1]
            mask &= on_anti
            return mask
        mask = usable.copy()
        for block in row_blocks(mask.shape):
            mask[block] &= free[0].take(self.diagonal[block]) & free[1].take(self.anti[block])
        return mask

    def line_bound(self, free: Mask) -> int:
        """As `Graph.line_bound` but blind to colour, for a board too large to make a graph of."""
        occupied = np.zeros((2, self.count), bool)
        for block in row_blocks(free.shape):
            occupied[0][self.diagonal[block][free[block]]] = True
            occupied[1][self.anti[block][free[block]]] = True
        return int(occupied.sum(axis=1).min())


def free_graph(board: Board) -> Graph:
    """The problem that is left once the fixed bishops have taken their lines."""
    lines = Lines(board)
    return lines.graph(locate(lines.free_squares()))


def whole_graph(board: Board) -> Graph:
    """Every usable square and every fixed bishop, in reading order."""
    return Lines(board).graph(locate(board.usable | (board.squares == FIXED)))


def greedy(graph: Graph) -> Ints:
    """A quick, legal and usually near-maximum placement, as positions in `graph`.

    Squares on short lines have the fewest rivals, so they go first, a batch at a time.
    """
    lines = graph.diagonal, graph.anti
    sizes = [np.bincount(line).astype(np.float32)[line] for line in lines]
    order = np.argsort(np.minimum(*sizes) - 1 / np.maximum(*sizes))
    taken, first = np.zeros((2, len(graph)), bool), np.empty((2, len(graph)), int)
    chosen = [order[:0]]
    for batch in np.array_split(order, min(400, 1 + len(order) // 8)):
        while len(batch := batch[~(taken[0][lines[0][batch]] | taken[1][lines[1][batch]])]):
            wins = np.ones(len(batch), bool)  # A square wins if it is the first on both its lines.
            for kind, line in enumerate(lines):
                first[kind][line[batch[::-1]]] = batch[::-1]
                wins &= first[kind][line[batch]] == batch
            chosen.append(batch[wins])
            taken[0][lines[0][chosen[-1]]] = taken[1][lines[1][chosen[-1]]] = True
    return np.concatenate(chosen)


def renumber(lines: Ints) -> Ints:
    """The same lines in the same order, numbered from 0 without gaps."""
    present = np.zeros(lines.max(initial=0) + 1, bool)
    present[lines] = True
    return (np.cumsum(present, dtype=np.int32) - 1).take(lines)


def members(lines: Ints) -> list[list[int]]:
    """For each line, the positions in `lines` that hold it, in order."""
    order = np.argsort(lines, kind="stable").tolist()
    ends = np.cumsum(np.bincount(lines)).tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends, strict=False)]


def _number_diagonals(walls: Mask) -> Ints:
    rows, columns = walls.shape
    if rows > columns:  # One step a row: take the short way.
        return _number_diagonals(walls.T).T
    whole = rows + columns - 1
    numbers = sliding_window_view(np.arange(whole, dtype=np.int32), columns)[::-1].copy()
    # A wall starts a new line. Its number beats all above it, so a maximum carries it down.
    starts = np.flatnonzero(walls)
    numbers.put(starts, np.arange(whole, whole + len(starts)))
    for row in range(1, rows):
        np.maximum(numbers[row, 1:], numbers[row - 1, :-1], out=numbers[row, 1:])
    return numbers
