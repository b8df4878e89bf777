"""The table of engines."""

from collections.abc import Callable
from typing import Any, NamedTuple

from cpmodel import limits
from cpmodel.board import Board
from cpmodel.errors import InputError, require_choice
from cpmodel.graph.sifting import SIFTED_MODEL
from cpmodel.result import Proposal
from cpmodel.solvers import backtracking, flow, matching
from cpmodel.solvers import cpsat_engines as cpsat
from cpmodel.solvers.request import Request


class Engine(NamedTuple):
    run: Callable[[Board, Request], Proposal]
    limit: limits.Limit
    # Imports what `run` needs, with rules or without, before the clock starts.
    load: Callable[[bool], object] = lambda with_rules: None
    is_cp_sat: bool = False  # Then it takes rules and parameters.


ENGINES = {
    "cpsat": Engine(cpsat.tuned, SIFTED_MODEL, cpsat.load, is_cp_sat=True),
    "backtracking": Engine(backtracking.squares_by_colour, limits.BACKTRACKING),
    "backtracking-unsplit": Engine(backtracking.squares_unsplit, limits.BACKTRACKING),
    "backtracking-diagonal": Engine(backtracking.diagonals_by_colour, limits.BACKTRACKING),
    "matching": Engine(matching.match_lines, limits.MATCHING, lambda _: flow.load()),
    "cpsat-textbook": Engine(
        cpsat.textbook, limits.MODEL, lambda _: cpsat.load(True), is_cp_sat=True
    ),
}
CP_SAT_ENGINES = [name for name, engine in ENGINES.items() if engine.is_cp_sat]


def find_engine(spec: str, with_rules: bool) -> tuple[Engine, dict[str, Any]]:
    """The engine and the CP-SAT parameters in a name such as "cpsat:num_workers=8"."""
    name, colon, settings = spec.partition(":") if isinstance(spec, str) else (spec, "", "")
    require_choice("engine", name, ENGINES)
    if (with_rules or colon) and not ENGINES[name].is_cp_sat:
        what = "parameters" if colon else "rules"
        raise InputError(f"{name} takes no {what}; {' and '.join(CP_SAT_ENGINES)} do")
    if not colon:
        return ENGINES[name], {}
    from cpmodel.cpsat.parameters import parse_parameters

    return ENGINES[name], parse_parameters(settings)
