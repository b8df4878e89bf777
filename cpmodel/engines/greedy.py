"""A quick, legal and usually near-maximum placement, for when time runs out."""

import numpy as np

from cpmodel.arrays import Ints
from cpmodel.lines import Graph


def greedy(graph: Graph) -> Ints:
    """Positions in `graph`: the shortest diagonals first, each on its shortest free anti."""
    diagonal_sizes, anti_sizes = np.bincount(graph.diagonal), np.bincount(graph.anti)
    turn = np.argsort(np.argsort(diagonal_sizes, kind="stable"))
    order = np.argsort(turn[graph.diagonal] * len(graph) + anti_sizes[graph.anti], kind="stable")
    diagonal_taken, anti_taken = bytearray(len(diagonal_sizes)), bytearray(len(anti_sizes))
    chosen = []
    for start in range(0, len(order), 4096):
        # Most squares are ruled out a batch at a time, which keeps the Python loop short.
        batch = order[start : start + 4096]
        batch = batch[~np.frombuffer(anti_taken, bool)[graph.anti[batch]]]
        for position, diagonal, anti in zip(
            batch.tolist(), graph.diagonal[batch].tolist(), graph.anti[batch].tolist(), strict=True
        ):
            if not diagonal_taken[diagonal] and not anti_taken[anti]:
                diagonal_taken[diagonal] = anti_taken[anti] = True
                chosen.append(position)
    return np.array(chosen, int)
