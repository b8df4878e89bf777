"""What the backtracking searches share: the time limit, and reports of their progress."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from cpmodel.graph.lines import Graph
from cpmodel.result import Proposal, Request

CLOCK_EVERY = 1024  # The clock is read once in this many nodes.


class Progress(NamedTuple):
    """How far a search has got. A search yields this every so many nodes, and at its end."""

    best: list[int]  # The best placement, as positions in the graph.
    nodes: int
    finished: bool = False


def search_each(
    parts: list[Graph], search: Callable[[Graph], Iterator[Progress]], request: Request
) -> Proposal:
    """Search the parts until the deadline, and put their placements together.

    The parts take turns, so that a search that is cut short has a placement for each.
    """
    build_seconds = request.deadline.elapsed()
    found = [Progress([], 0)] * len(parts)
    unfinished = deque(enumerate(map(search, parts)))
    try:
        while unfinished and not request.deadline.has_passed():
            number, steps = unfinished.popleft()
            before, found[number] = found[number], next(steps)
            if not found[number].finished:
                unfinished.append((number, steps))
            if request.is_watched and len(found[number].best) > len(before.best):
                request.on_progress(_combined(parts, found, build_seconds))
    except KeyboardInterrupt:
        request.on_progress(_combined(parts, found, build_seconds))
        raise
    return _combined(parts, found, build_seconds)


def _combined(parts: list[Graph], found: list[Progress], build_seconds: float) -> Proposal:
    """Where a search is unfinished, counting its lines gives the bound."""
    squares = [np.empty((0, 2), int)]
    bound = 0
    for part, (best, _, finished) in zip(parts, found, strict=True):
        squares.append(part.squares[best])
        bound += len(best) if finished else part.line_bound()
    return Proposal(
        np.concatenate(squares), bound, build_seconds, sum(each.nodes for each in found)
    )
