"""Bipartite matchings by OR-Tools' flows: a largest one with its cover, and a heaviest one.

SciPy's `maximum_bipartite_matching` would be the obvious choice, but takes minutes on these graphs.
"""

from functools import partial

import numpy as np

from cpmodel.board.arrays import Ints, Mask
from cpmodel.graph.lines import Graph
from cpmodel.stopping import other_process
from cpmodel.stopping.deadline import Deadline
from cpmodel.stopping.imports import load

# Up to these sizes, a flow takes about half a second at most.
QUICK_MAX_FLOW = 500_000  # Edges.
QUICK_MIN_COST_FLOW = 150_000  # Edges.
QUICK_CHAINS = 60_000  # See `heaviest_matching`.


def maximum_matching(
    left: Ints, right: Ints, start: Mask, deadline: Deadline
) -> tuple[Mask, Mask] | None:
    """Grow the matching `start` on the edges (left[i], right[i]); None if time runs out first.

    Returns the matched edges and, for each edge, whether the cover takes its right end and not its
    left. By König's theorem, it does where a path that alternates from an unmatched left vertex
    reaches that end.
    """
    for side in (left, right):
        if np.count_nonzero(start) == side.max() + 1:  # Every vertex of this side is matched.
            return start, np.full(len(left), side is right)
    flow = partial(_augment, left, right, start)
    return other_process.call(flow, len(left) > QUICK_MAX_FLOW, deadline)


def cover_of(graph: Graph, placed: Mask) -> Mask:
    """For each bishop of a maximum placement, whether König's cover takes its anti-diagonal."""
    _, covers_anti = _augment(graph.diagonal, graph.anti, placed)  # There is no path to augment.
    return covers_anti[placed]


def heaviest_matching(left: Ints, right: Ints, weights: Ints, deadline: Deadline) -> Mask | None:
    """The edges (left[i], right[i]) of a heaviest matching, or None if time runs out first."""
    # Few edges for each vertex make long chains, as on a board of two rows. The flow may go up and
    # down such a chain for every bit of the weights.
    vertices = int(left.max()) + int(right.max())
    chains = vertices**2 / len(left) * int(weights.max()).bit_length()
    may_take_long = len(left) > QUICK_MIN_COST_FLOW or chains > QUICK_CHAINS
    return other_process.call(partial(_assign, left, right, weights), may_take_long, deadline)


def _augment(left: Ints, right: Ints, start: Mask) -> tuple[Mask, Mask]:
    lefts = int(left.max(initial=0)) + 1
    right = right + lefts
    source = int(right.max(initial=lefts)) + 1
    sink = source + 1

    # In the residual network of `start`, matched edges point back and have no arcs to the ends.
    unmatched = np.ones(source, bool)
    unmatched[left[start]] = unmatched[right[start]] = False
    free_left = np.flatnonzero(unmatched[:lefts])
    free_right = np.flatnonzero(unmatched[lefts:]) + lefts
    tails = [np.where(start, right, left), np.full(len(free_left), source), free_right]
    heads = [np.where(start, left, right), free_left, np.full(len(free_right), sink)]
    network = load("ortools.graph.python.max_flow").SimpleMaxFlow()
    arcs = network.add_arcs_with_capacity(
        np.concatenate(tails, dtype=np.int32),
        np.concatenate(heads, dtype=np.int32),
        np.ones(len(left) + len(free_left) + len(free_right), np.int64),
    )
    network.add_arc_with_capacity(sink, source, 0)  # This makes both nodes exist.
    status = network.solve(source, sink)
    if status != network.OPTIMAL:
        raise RuntimeError(f"max flow failed with {status}")

    reached = np.zeros(sink + 1, bool)
    reached[network.get_source_side_min_cut()] = True
    return start ^ network.flows(arcs[: len(left)]).astype(bool), reached[right]


def _assign(left: Ints, right: Ints, weights: Ints) -> Mask:
    """Each left vertex sends one unit to the sink: through a right vertex, or else directly."""
    lefts = int(left.max()) + 1
    sink = lefts + int(right.max()) + 1
    network = load("ortools.graph.python.min_cost_flow").SimpleMinCostFlow()
    arcs = network.add_arcs_with_capacity_and_unit_cost(
        np.concatenate([left, np.arange(sink)], dtype=np.int32),
        np.concatenate([right + lefts, np.full(sink, sink)], dtype=np.int32),
        np.ones(len(left) + sink, np.int64),
        np.concatenate([-weights, np.zeros(sink, np.int64)]),
    )
    network.set_nodes_supplies(np.arange(lefts, dtype=np.int32), np.ones(lefts, np.int64))
    network.set_node_supply(sink, -lefts)
    status = network.solve()
    if status != network.OPTIMAL:
        raise RuntimeError(f"min-cost flow failed with {status}")
    return np.asarray(network.flows(arcs[: len(left)]), bool)
