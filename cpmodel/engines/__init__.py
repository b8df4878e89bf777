"""The table of engines."""

from collections.abc import Callable
from typing import NamedTuple

from cpmodel import limits
from cpmodel.board import Board
from cpmodel.engines import backtracking, cpsat, flow, matching
from cpmodel.engines.contract import Proposal, Request


class Engine(NamedTuple):
    run: Callable[[Board, Request], Proposal]
    limit: limits.Limit
    load: Callable[[], object] = lambda: None  # Imports what `run` needs, before the clock starts.


ENGINES = {
    "cpsat": Engine(cpsat.tuned, limits.MODEL, cpsat.load),
    "backtracking": Engine(backtracking.squares_by_colour, limits.SEARCH),
    "backtracking-unsplit": Engine(backtracking.squares_unsplit, limits.SEARCH),
    "backtracking-diagonal": Engine(backtracking.diagonals_by_colour, limits.SEARCH),
    "matching": Engine(matching.match_lines, limits.MATCHING, flow.load),
    "cpsat-textbook": Engine(cpsat.textbook, limits.MODEL, cpsat.load),
}
