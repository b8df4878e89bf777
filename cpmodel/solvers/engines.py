"""The table of engines. An engine is a function from a board and a request to a proposal."""

from collections.abc import Callable, Collection
from typing import Any, NamedTuple

from cpmodel import limits
from cpmodel.board import Board
from cpmodel.errors import InputError, require_choice
from cpmodel.result import Proposal, Request
from cpmodel.solvers import backtracking, diagonal_search, matching, rule_search


class Engine(NamedTuple):
    """An entry in the table of engines."""

    run: Callable[[Board, Request], Proposal]
    limit: limits.Limit
    slow_imports: Collection[str] = ()  # Modules that `run` needs, to load before the clock starts.
    rules: Collection[str] = ()  # The names of those that it takes.
    uses_cp_sat: bool = False  # If so, it takes CP-SAT's parameters.
    # A baseline is one textbook method. Nothing else adds bishops or prices to what it finds.
    is_baseline: bool = True


def _cpsat(board: Board, request: Request) -> Proposal:
    from cpmodel.cpsat.building.problem import Problem
    from cpmodel.cpsat.search.route import find_best

    return find_best(Problem(board, request.rules), request).as_proposal()


def _cpsat_textbook(board: Board, request: Request) -> Proposal:
    from cpmodel.cpsat.textbook import solve_as_in_a_textbook

    return solve_as_in_a_textbook(board, request)


def _backtracking(board: Board, request: Request) -> Proposal:
    search = rule_search.solve_under_rules if request.rules else backtracking.solve_by_colour
    return search(board, request)


# The search under rules loads these only if it needs them, which a tiny board may not show.
LOADED_UNDER_RULES = ["ortools.graph.python.max_flow", "ortools.graph.python.min_cost_flow"]
EVERY_RULE = ("per_row", "per_column", "symmetry", "weights")
ENGINES = {
    "cpsat": Engine(
        _cpsat,
        limits.CPSAT,
        ["cpmodel.cpsat.search.route", "ortools.graph.python.max_flow"],
        EVERY_RULE,
        uses_cp_sat=True,
        is_baseline=False,
    ),
    "backtracking": Engine(_backtracking, limits.BACKTRACKING, rules=EVERY_RULE),
    "backtracking-unsplit": Engine(backtracking.solve_unsplit, limits.BACKTRACKING),
    "backtracking-diagonal": Engine(diagonal_search.solve_by_diagonals, limits.BACKTRACKING),
    "matching": Engine(
        matching.match_lines,
        limits.MATCHING,
        ["ortools.graph.python.max_flow"],
        ["weights"],
        is_baseline=False,
    ),
    "cpsat-textbook": Engine(
        _cpsat_textbook, limits.MODEL, ["cpmodel.cpsat.textbook"], EVERY_RULE, uses_cp_sat=True
    ),
}
CP_SAT_ENGINES = [name for name, engine in ENGINES.items() if engine.uses_cp_sat]


def default_engine(board: Board, rules: Collection[str]) -> str:
    """`cpsat`, unless the board is plain and so large that a user would wait for it."""
    if not rules and board.usable_count > limits.MATCHING_FROM:
        return "matching"
    return "cpsat"


def require_engine(spec: str, rules: Collection[str]) -> None:
    """Raise an InputError unless `spec` is an engine that takes these rules and its parameters."""
    engine_named(spec, rules)
    parameters_in(spec)


def engine_named(spec: str, rules: Collection[str]) -> Engine:
    """The engine in a name such as "cpsat:num_workers=8". It must take the rules of these names."""
    if not isinstance(spec, str):
        require_choice("engine", spec, ENGINES)
    name, has_parameters, _ = spec.partition(":")
    require_choice("engine", name, ENGINES)
    engine = ENGINES[name]
    others = f"{' and '.join(CP_SAT_ENGINES)} do"
    if has_parameters and not engine.uses_cp_sat:
        raise InputError(f"{name} takes no parameters; {others}")
    if not set(rules) <= set(engine.rules):
        what = "rules other than weights" if engine.rules else "rules"
        raise InputError(f"{name} takes no {what}; {others}, and so does backtracking")
    return engine


def parameters_in(spec: str) -> dict[str, Any]:
    """CP-SAT's parameters in such a name."""
    _, has_parameters, text = spec.partition(":")
    if not has_parameters:
        return {}
    from cpmodel.cpsat.parameters import parse_parameters

    return parse_parameters(text)
