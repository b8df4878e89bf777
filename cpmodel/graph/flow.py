"""Bipartite matchings by OR-Tools' flows: a largest one with its cover, and a heaviest one.

SciPy's `maximum_bipartite_matching` would be the obvious choice, but takes minutes on these graphs.
"""

import mmap
import os
import signal
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import import_module
from time import perf_counter, sleep

import numpy as np

from cpmodel.board.arrays import Ints, Mask

# OR-Tools' flows have no time limit and hold the interpreter, so not even Ctrl-C gets through. A
# graph with more edges than this is solved in a child process that can be killed. A fork shares
# the graph at no cost, but only Linux makes it safe.
FORK_FROM = 500_000
WEIGHTED_EDGE_COST = 5  # An edge takes about this many times as long in a min-cost flow.


def maximum_matching(
    left: Ints, right: Ints, start: Mask, deadline: float
) -> tuple[Mask, Mask] | None:
    """Grow the matching `start` on the edges (left[i], right[i]); None if time runs out first.

    Returns the matched edges and, for each edge, whether the cover takes its right end and not its
    left. By König's theorem, it does where a path that alternates from an unmatched left vertex
    reaches that end.
    """
    for side in (left, right):
        if np.count_nonzero(start) == side.max() + 1:  # Every vertex of this side is matched.
            return start, np.full(len(left), side is right)
    found = _interruptibly(partial(_augment, left, right, start), len(left), len(left), deadline)
    return None if found is None else (found[0], found[1])


def heaviest_matching(left: Ints, right: Ints, weights: Ints, deadline: float) -> Mask | None:
    """The edges (left[i], right[i]) of a heaviest matching, or None if time runs out first."""
    import_module("ortools.graph.python.min_cost_flow")  # Or each child would load it again.
    work = WEIGHTED_EDGE_COST * len(left)
    found = _interruptibly(partial(_assign, left, right, weights), len(left), work, deadline)
    return None if found is None else found[0]


def _interruptibly(
    flow: Callable[[], list[Mask]], edges: int, work: int, deadline: float
) -> list[Mask] | None:
    """The result of `flow`, which is one or two flags for each edge."""
    if work < FORK_FROM or sys.platform != "linux":
        return flow()
    shared = np.frombuffer(mmap.mmap(-1, 2 * edges + 1), bool)
    done, answer = shared[:1], shared[1:].reshape(2, -1)
    with warnings.catch_warnings():
        # Python warns of locks that other threads hold; the child takes none.
        warnings.simplefilter("ignore", DeprecationWarning)
        child = os.fork()
    if child == 0:
        try:
            answer[:] = flow()
            done[:] = True
        finally:
            os._exit(0)
    running = True
    try:
        while running := _is_running(child):
            if perf_counter() >= deadline:
                return None
            sleep(0.001)
    finally:
        if running:
            with suppress(ProcessLookupError, ChildProcessError):
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)
    if not done[0]:
        raise MemoryError("the flow's process died, most likely for lack of memory")
    return list(answer)


def _is_running(child: int) -> bool:
    try:
        return os.waitpid(child, os.WNOHANG)[0] == 0
    except ChildProcessError:  # With SIGCHLD ignored, a child that has ended leaves no trace.
        return False


def _augment(left: Ints, right: Ints, start: Mask) -> list[Mask]:
    from ortools.graph.python import max_flow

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
    network = max_flow.SimpleMaxFlow()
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
    return [start ^ network.flows(arcs[: len(left)]).astype(bool), reached[right]]


def _assign(left: Ints, right: Ints, weights: Ints) -> list[Mask]:
    """Each left vertex sends one unit to the sink: through a right vertex, or else directly."""
    from ortools.graph.python import min_cost_flow

    lefts = int(left.max()) + 1
    sink = lefts + int(right.max()) + 1
    network = min_cost_flow.SimpleMinCostFlow()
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
    return [network.flows(arcs[: len(left)]).astype(bool)]
