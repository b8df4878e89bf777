"""Quick legal placements on the plain problem, for when a search runs out of time."""

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints, Mask, locate
from cpmodel.graph.lines import Graph, Lines, free_graph


def greedy(graph: Graph) -> Ints:
    """A legal and usually near-maximum placement, as positions in `graph`.

    Squares on short lines rule out the fewest others, so they go first. They are placed a batch at
    a time, which NumPy does far more quickly than a loop over the squares.
    """
    diagonal, anti = graph.diagonal, graph.anti
    lengths = [np.bincount(lines).astype(np.float32)[lines] for lines in (diagonal, anti)]
    # Sort by the shorter of a square's two lines, and break ties by the longer.
    order = np.argsort(np.minimum(*lengths) - 1 / np.maximum(*lengths))
    diagonal_taken, anti_taken = np.zeros((2, len(graph)), bool)
    first_on_line = np.empty(len(graph), int)
    chosen = [order[:0]]
    for batch in np.array_split(order, min(400, 1 + len(order) // 8)):
        while True:
            batch = batch[~(diagonal_taken[diagonal[batch]] | anti_taken[anti[batch]])]
            if not len(batch):
                break
            # A square gets a bishop if it is the batch's first on both of its lines.
            is_first = np.ones(len(batch), bool)
            for lines in (diagonal, anti):
                first_on_line[lines[batch[::-1]]] = batch[::-1]  # The last write wins.
                is_first &= first_on_line[lines[batch]] == batch
            placed = batch[is_first]
            diagonal_taken[diagonal[placed]] = anti_taken[anti[placed]] = True
            chosen.append(placed)
    return np.concatenate(chosen)


def quick_placement_and_bound(board: Board) -> tuple[Ints, int]:
    """For the plain problem, in a fraction of a second. Both leave out the fixed bishops."""
    if board.usable_count <= 1_000_000:
        graph = free_graph(board)
        return graph.squares[greedy(graph)], graph.line_bound()
    lines = Lines(board)
    free = lines.free_squares()
    return _sweep(lines, free), lines.line_bound(free)


def _sweep(lines: Lines, free: Mask) -> Ints:
    """A legal placement on the `free` squares, in one pass over even the largest board.

    No two squares of a row attack each other, so each row takes every square that is still free.
    """
    is_tall = free.shape[0] > free.shape[1]  # Then go by columns, of which there are fewer.
    diagonal, anti = lines.diagonal, lines.anti
    if is_tall:
        free, diagonal, anti = free.T, diagonal.T, anti.T
    diagonal_is_free, anti_is_free = np.ones((2, lines.count), bool)
    placed = np.zeros(free.shape, bool)
    for row, here in enumerate(placed):
        here[:] = free[row] & diagonal_is_free[diagonal[row]] & anti_is_free[anti[row]]
        diagonal_is_free[diagonal[row][here]] = anti_is_free[anti[row][here]] = False
    return locate(placed.T if is_tall else placed)
