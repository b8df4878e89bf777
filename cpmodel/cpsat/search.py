"""How to search a model with side constraints. No one set of parameters wins on all of them."""

from collections.abc import Mapping
from functools import partial
from time import perf_counter
from typing import Any

from ortools.sat.python import cp_model

from cpmodel.cpsat import parameters
from cpmodel.cpsat.attempts import Attempt, Report
from cpmodel.cpsat.parameters import briefly
from cpmodel.cpsat.problem import Problem, Search, Strategy
from cpmodel.graph.lines import members, renumber

MOST_EMPTY_ROWS = 2  # With more, asking for full rows is slower than maximising.


def choose(own_parameters: Mapping[str, Any], threads: int) -> Strategy:
    """Users who set parameters get one solve, so that they can see what these do."""
    if own_parameters:
        last = parameters.PORTFOLIO if threads > 1 else parameters.ONE_WORKER
        return once({**last, **own_parameters})
    return partial(_quick_ones_first, threads=min(threads, 2))


def once(settings: Mapping[str, Any]) -> Strategy:
    return lambda search: search.race([Attempt(search.problem.model, settings)])


def _quick_ones_first(search: Search, threads: int) -> None:
    """Light attempts side by side for a moment; then the whole portfolio, from their best."""
    problem, model = search.problem, search.problem.model
    size = len(model.proto.variables)
    if search.counts_bishops and problem.rules.per_row == problem.rules.per_column == 1:
        _fill_rows(search, threads)
    if len(model.proto.constraints) == problem.board_constraints:  # Its LP is still integral.
        search.race([Attempt(model, parameters.LEAN)])
    else:
        kinds = [parameters.LIGHT, parameters.CORES][:threads]
        quick = [Attempt(model, briefly(kind, size)) for kind in kinds]
        # Without an LP the budget's clock runs slow, so the cores stop when the LP does.
        search.race(quick, threads, until=lambda end: end.attempt == 0 and bool(end.response))
    if not search.is_over() and perf_counter() < search.deadline:
        if search.solution is not None:
            model.proto.clear_solution_hint()
            model.proto.solution_hint.vars.extend(range(size))
            model.proto.solution_hint.values.extend(search.solution.tolist())
        last = parameters.PORTFOLIO if threads > 1 else parameters.ONE_WORKER
        search.race([Attempt(model, last)])


def _fill_rows(search: Search, threads: int) -> None:
    """Blocked n-queens: ask whether the bound can be met, and lower it by one while it cannot.

    The LP runs beside that for a moment. It gives a placement to show at a time limit, and its
    bound ends the asking on a board where far fewer fit.
    """
    top = search.most_bishops
    for target in range(top, max(0, top - MOST_EMPTY_ROWS - 1), -1):
        if search.floor == -target and not search.is_over():
            _ask_for(search, target, threads)


def _ask_for(search: Search, bishops: int, threads: int) -> None:
    whole, filled = search.problem.model, _with_exactly(search.problem, bishops)
    first, *others = parameters.FILLING
    attempts = [
        Attempt(filled, briefly(first, 0)),
        Attempt(whole, briefly(parameters.LIGHT, len(whole.proto.variables))),
        *(Attempt(filled, settings) for settings in others),
    ]

    def is_answered(report: Report) -> bool:
        if attempts[report.attempt].model is filled and report.finished and report.solution is None:
            search.floor = 1 - bishops
        return search.floor != -bishops

    search.race(attempts, threads, until=is_answered)


def _with_exactly(problem: Problem, bishops: int) -> cp_model.CpModel:
    """A copy in which each row and column has a bishop or is one of the few that stay empty."""
    model = problem.model.clone()
    model.proto.clear_objective()
    for index in range(problem.board_constraints, problem.first_own):
        if (rule := model.proto.constraints[index]).name in ("per_row", "per_column"):
            rule.clear_linear()  # What follows says as much, and twice is slower.
    for axis in (0, 1):
        groups = members(renumber(problem.graph.squares[:, axis]))
        empty = [model.new_bool_var("") for _ in groups if len(groups) > bishops]
        for number, squares in enumerate(groups):
            spare = [empty[number].index] if empty else []
            model.proto.constraints.add().exactly_one.literals.extend(squares + spare)
        if empty:
            model.add(sum(empty) == len(groups) - bishops)
    return model
