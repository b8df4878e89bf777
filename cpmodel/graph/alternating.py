"""What a maximum placement says about its board, read off its alternating paths.

Such a path goes from a diagonal to an anti-diagonal by an empty square, and back by a bishop.
SciPy is imported inside the calls, since few solves need it.
"""

from typing import Any

import numpy as np

from cpmodel.board.arrays import Ints, Mask
from cpmodel.graph.lines import Graph
from cpmodel.stopping.imports import load


def exchangeable(graph: Graph, placed: Mask) -> Mask:
    """The squares that are in some maximum placement but not in all (Dulmage and Mendelsohn).

    They lie on an alternating cycle, or on an alternating path from a line without a bishop.
    """
    csgraph = load("scipy.sparse.csgraph")
    network, tails, heads = _network(graph.diagonal, graph.anti, placed)
    _, component = csgraph.connected_components(network, connection="strong")
    mask: Mask = component[tails] == component[heads]
    mask |= _on_alternating_path(graph.diagonal, graph.anti, placed)
    mask |= _on_alternating_path(graph.anti, graph.diagonal, placed)
    return mask


def groups(graph: Graph) -> Ints:
    """For each square, the number of its connected component. Two components share no line."""
    csgraph = load("scipy.sparse.csgraph")
    network, tails, _ = _network(graph.diagonal, graph.anti, np.zeros(len(graph), bool))
    component: Ints = csgraph.connected_components(network, directed=False)[1]
    return component[tails]


def _on_alternating_path(left: Ints, right: Ints, placed: Mask) -> Mask:
    """The squares on an alternating path from a `left` line without a bishop."""
    csgraph = load("scipy.sparse.csgraph")
    empty = np.bincount(left, placed) == 0
    network, tails, _ = _network(left, right, placed, sources=np.flatnonzero(empty))
    seen = np.zeros(network.shape[0], bool)
    seen[csgraph.breadth_first_order(network, len(seen) - 1, return_predecessors=False)] = True
    return seen[tails]


def _network(
    left: Ints, right: Ints, placed: Mask, sources: Ints | None = None
) -> tuple[Any, Ints, Ints]:
    """The lines as a directed graph, with the tail and the head of each square's arc.

    An empty square points from its left line to its right one, and a bishop points back. One more
    vertex, the last, points to each of `sources`.
    """
    csr_array = load("scipy.sparse").csr_array
    if sources is None:
        sources = left[:0]
    right = right + left.max(initial=0) + 1
    root = int(right.max(initial=0)) + 1
    tails, heads = np.where(placed, right, left), np.where(placed, left, right)
    arcs = np.append(tails, np.full(len(sources), root)), np.append(heads, sources)
    return csr_array((np.ones(len(arcs[0])), arcs), shape=(root + 1, root + 1)), tails, heads
