"""The table of engines. An engine is a function from a board and a request to a proposal."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any, NamedTuple

from cpmodel import limits
from cpmodel.board import Board
from cpmodel.errors import InputError, require_choice
from cpmodel.result import Proposal, Request
from cpmodel.solvers import backtracking, diagonal_search, matching


class Engine(NamedTuple):
    """An entry in the table of engines."""

    run: Callable[[Board, Request], Proposal]
    limit: limits.Limit
    slow_imports: Collection[str] = ()  # Modules that `run` needs, to load before the clock starts.
    uses_cp_sat: bool = False  # If so, it takes rules and CP-SAT's parameters.
    takes_weights: bool = False  # Whether it takes that one rule without CP-SAT.


def _cpsat(board: Board, request: Request) -> Proposal:
    """The default engine."""
    from cpmodel.cpsat.plain import solve_plain
    from cpmodel.cpsat.search import solve_under_rules

    if not request.rules:
        return solve_plain(board, request)
    return solve_under_rules(board, request)


def _cpsat_textbook(board: Board, request: Request) -> Proposal:
    """The model of cpsat/model.py at any size, solved once with OR-Tools' default parameters."""
    from cpmodel.cpsat.once import solve_once
    from cpmodel.cpsat.parameters import SAFEGUARDS
    from cpmodel.cpsat.problem import build_problem

    # Nothing in model.py reads the clock, and it takes three times as long as its fast twin.
    if not limits.has_time_for_a_model(3 * board.usable_count, request.deadline + 0.5):
        return replace(_cpsat(board, replace(request, deadline=0)), prices=None)  # A quick answer.
    settings = SAFEGUARDS if request.rules.has_weights else {}
    problem = build_problem(board, request.rules, allow_bulk=False)
    return solve_once(problem, request, settings).as_proposal()


ENGINES = {
    "cpsat": Engine(
        _cpsat, limits.CPSAT, ["cpmodel.cpsat.plain", "cpmodel.cpsat.search"], uses_cp_sat=True
    ),
    "backtracking": Engine(backtracking.solve_by_colour, limits.BACKTRACKING),
    "backtracking-unsplit": Engine(backtracking.solve_unsplit, limits.BACKTRACKING),
    "backtracking-diagonal": Engine(diagonal_search.solve_by_diagonals, limits.BACKTRACKING),
    "matching": Engine(
        matching.match_lines, limits.MATCHING, ["ortools.graph.python.max_flow"], takes_weights=True
    ),
    "cpsat-textbook": Engine(
        _cpsat_textbook, limits.MODEL, ["cpmodel.cpsat.once"], uses_cp_sat=True
    ),
}
CP_SAT_ENGINES = [name for name, engine in ENGINES.items() if engine.uses_cp_sat]


def find_engine(spec: str, rules: Collection[str]) -> tuple[Engine, dict[str, Any]]:
    """The engine and the CP-SAT parameters in a name such as "cpsat:num_workers=8".

    `rules` has the names of the rules that it must take.
    """
    if not isinstance(spec, str):
        require_choice("engine", spec, ENGINES)
    name, has_parameters, parameters = spec.partition(":")
    require_choice("engine", name, ENGINES)
    engine = ENGINES[name]
    refused = set(rules) - ({"weights"} if engine.takes_weights else set())
    if (refused or has_parameters) and not engine.uses_cp_sat:
        what = "rules other than weights" if engine.takes_weights else "rules"
        if has_parameters:
            what = "parameters"
        raise InputError(f"{name} takes no {what}; {' and '.join(CP_SAT_ENGINES)} do")
    if not has_parameters:
        return engine, {}

    from cpmodel.cpsat.parameters import parse_parameters

    return engine, parse_parameters(parameters)
