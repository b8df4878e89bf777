"""A quick legal placement on the plain problem, for when a search runs out of time."""

import numpy as np

from cpmodel.board.arrays import Ints
from cpmodel.graph.lines import Graph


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
