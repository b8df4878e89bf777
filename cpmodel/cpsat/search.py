"""The search for the best placement under side constraints, from top to bottom.

No one set of CP-SAT parameters wins on every model, so the search is a list of phases, from cheap
and specialised to expensive and general. Each phase takes the best placement and bound so far and
returns them, improved if it could. The search ends as soon as the two meet.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any, TypeAlias

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.attempts import Attempt, Report, presolved_domains, running, with_own_time_limit
from cpmodel.cpsat.objective import Objective, has_fractional_objective, take_objective
from cpmodel.cpsat.parameters import with_short_budget
from cpmodel.cpsat.problem import Best, Problem
from cpmodel.graph.greedy import greedy_under_rules, never_worth_taking
from cpmodel.result import Proposal, Request

Phase: TypeAlias = Callable[[Problem, Request, Best], Best]

# With more empty rows than this, asking for an exact count is slower than maximising.
MOST_EMPTY_ROWS = 2


def find_best(problem: Problem, request: Request) -> Proposal:
    """Search `problem` until its optimum is proven or the time is up."""
    if not problem.allows_tuning:
        return solve_once(problem, request, parameters.defaults(request.threads))
    if parameters.chooses_the_search(request.parameters):
        return solve_once(problem, request, parameters.portfolio(request.threads))
    return _run_phases(problem, request, [_fill_every_row, _try_the_root_lp, _run_the_portfolio])


def solve_once(problem: Problem, request: Request, settings: Mapping[str, Any]) -> Proposal:
    """Give `problem` to CP-SAT just once, with these parameters under the user's own."""
    return _run_phases(problem, request, [partial(_run_one, Attempt(problem.model, settings))])


def _run_phases(problem: Problem, request: Request, phases: Sequence[Phase]) -> Proposal:
    request = with_own_time_limit(request)
    problem = replace(problem, objective=_prepare_objective(problem, request))
    best = _bound_by_counting(problem)
    request.on_progress(best.as_proposal())
    for phase in phases:
        if not _should_stop(best, request):
            best = phase(problem, request, best)
    if not best.is_final:
        best = _fall_back_on_greedy(problem, request, best)
    return best.as_proposal()


def _should_stop(best: Best, request: Request) -> bool:
    return _is_settled(best, request) or perf_counter() >= request.deadline


def _is_settled(best: Best, request: Request) -> bool:
    """Whether the search is done, or has met a stopping rule among the user's parameters."""
    if best.is_final or best.is_exhausted:
        return True
    if best.placement is None or best.bound is None:
        return False
    own = request.parameters
    gap = abs(float(best.bound - best.value))
    return bool(
        own.get("stop_after_first_solution")
        or gap <= own.get("absolute_gap_limit", -1)
        or gap <= own.get("relative_gap_limit", -1) * max(1, abs(float(best.value)))
    )


def _prepare_objective(problem: Problem, request: Request) -> Objective | None:
    """Read the model's objective, and rewrite it in whole numbers if it has fractions.

    Fractions must be scaled into 64 bits, so first drop whatever would use up digits for nothing.
    """
    model, squares = problem.model, len(problem.graph)
    if has_fractional_objective(model) and not problem.is_changed_by_hand:
        for index in never_worth_taking(problem.board, problem.rules, problem.graph):
            protos.narrow(model, index, 0, 0)
    if has_fractional_objective(model) and protos.variable_count(model) > squares:
        domains = presolved_domains(model, request.deadline)
        for index in range(squares, len(domains)):
            protos.narrow(model, index, *domains[index])
    return take_objective(model)


def _bound_by_counting(problem: Problem) -> Best:
    """Where the search starts: no placement yet, and a bound such as "one bishop for each row"."""
    start, objective = Best(problem.board, perf_counter(), problem.most_bishops), problem.objective
    if objective is None:
        return start
    # Weights of 1 are still weights, and the user wants their total as the objective.
    if objective.counts_bishops(len(problem.graph)) and not problem.rules.has_weights:
        return replace(start, bound=problem.most_bishops)
    bound = objective.bound_without_search(problem.model, problem.graph.diagonal)
    return replace(start, as_number=objective.as_number, maximises=objective.maximises, bound=bound)


def _fill_every_row(problem: Problem, request: Request, best: Best) -> Best:
    """For one bishop a row and one a column, which is the n-queens problem with blocked squares.

    The optimum is nearly always the bound or just below it, and "can exactly n bishops be placed?"
    is a pure satisfiability question, which CP-SAT answers far sooner than it maximises. So ask
    for the bound, and lower the bound by one each time that the answer is no.
    """
    counts_bishops = best.as_number is None and best.bound is not None
    if not (counts_bishops and problem.rules.per_row == problem.rules.per_column == 1):
        return best
    fewest = max(1, problem.most_bishops - MOST_EMPTY_ROWS)
    for bishops in range(problem.most_bishops, fewest - 1, -1):
        if best.bound == bishops and not _should_stop(best, request):
            best = _ask_for_exactly(bishops, problem, request, best)
    return best


def _ask_for_exactly(bishops: int, problem: Problem, request: Request, best: Best) -> Best:
    question = _with_exact_count(problem, bishops)
    # Two attempts run at a time, in this order. A quick try answers most such questions. Beside it
    # the root LP finds a placement to show at a time limit, and on a board where far fewer bishops
    # fit, its bound saves asking any further. Then two long tries race each other.
    quick_try = Attempt(question, with_short_budget(parameters.SATISFY))
    root_lp = Attempt(
        problem.model, with_short_budget(parameters.ROOT_LP_AFTER_PRESOLVE, len(problem.graph))
    )
    long_tries = [Attempt(question, variant) for variant in parameters.SATISFY_VARIANTS]
    attempts = [quick_try, root_lp, *long_tries]
    with running(attempts, request, at_once=min(request.threads, 2)) as reports:
        for report in reports:
            best = _learn_from(report, problem, request, best)
            if report.attempt.model is question and report.is_infeasible:
                best = best.with_bound(bishops - 1)
                request.on_progress(best.as_proposal())
            if _is_settled(best, request) or best.bound != bishops:
                break
    return best


def _with_exact_count(problem: Problem, bishops: int) -> cp_model.CpModel:
    """A copy of the model with no objective, in which exactly `bishops` rows and columns are full.

    Each row holds exactly one bishop or is marked as empty, and so is each column.
    """
    model = problem.model.clone()
    protos.clear_objective(model)
    # The new constraints imply these rules, and CP-SAT is slower if it has both.
    for index in range(problem.board_constraint_count, problem.built_constraint_count):
        if protos.constraint_name(model, index) in ("per_row", "per_column"):
            protos.remove_constraint(model, index)

    for groups in (problem.graph.rows(), problem.graph.columns()):  # Lists of variable indices.
        if len(groups) > bishops:
            is_empty = [model.new_bool_var("") for _ in groups]
            groups = [[*group, flag.index] for group, flag in zip(groups, is_empty, strict=True)]
            model.add(sum(is_empty) == len(groups) - bishops)
        for group in groups:
            protos.add_exactly_one(model, group)
    return model


def _try_the_root_lp(problem: Problem, request: Request, best: Best) -> Best:
    """Solve the LP relaxation with little else, which settles most models within a second.

    Core-based search runs beside it on a second thread, and wins where limits on the rows make the
    LP slow.
    """
    if protos.constraint_count(problem.model) == problem.board_constraint_count:
        # With the lines alone, the LP has a whole-number optimum under any objective.
        return _run_one(Attempt(problem.model, parameters.ROOT_LP_ONLY), problem, request, best)

    variables = protos.variable_count(problem.model)
    root_lp = Attempt(
        problem.model, with_short_budget(parameters.ROOT_LP_AFTER_PRESOLVE, variables)
    )
    if request.threads == 1:
        return _run_one(root_lp, problem, request, best)

    cores = Attempt(problem.model, with_short_budget(parameters.CORES, variables))
    with running([root_lp, cores], request, at_once=2) as reports:
        for report in reports:
            best = _learn_from(report, problem, request, best)
            # Without an LP, CP-SAT uses up its budget slowly, so the cores stop when the LP does.
            if _is_settled(best, request) or (report.attempt is root_lp and report.is_last):
                break
    return best


def _run_the_portfolio(problem: Problem, request: Request, best: Best) -> Best:
    """CP-SAT's full search, with presolve and all its subsolvers, from the best solution so far."""
    model = problem.model
    if best.solution is not None and not protos.has_hint(model):
        model = model.clone()
        protos.set_hint(model, best.solution)
    return _run_one(Attempt(model, parameters.portfolio(request.threads)), problem, request, best)


def _fall_back_on_greedy(problem: Problem, request: Request, best: Best) -> Best:
    """When the search was cut short, a greedy placement may be better than what it found."""
    # The greedy knows only the named rules, and a user who gives a hint may want just that.
    if problem.is_changed_by_hand or protos.has_hint(problem.model):
        return best
    solution = np.zeros(len(problem.graph), int)
    solution[greedy_under_rules(problem.board, problem.rules, problem.graph)] = 1
    return _learn_from(Report(Attempt(problem.model, {}), solution), problem, request, best)


def _run_one(attempt: Attempt, problem: Problem, request: Request, best: Best) -> Best:
    with running([attempt], request) as reports:
        for report in reports:
            best = _learn_from(report, problem, request, best)
    return best


def _learn_from(report: Report, problem: Problem, request: Request, before: Best) -> Best:
    """The best so far, with what an attempt has established. The user hears of any improvement."""
    best, objective = before, problem.objective
    if report.is_infeasible and report.attempt.model is problem.model:
        best = replace(best, is_infeasible=True)
    if objective and report.inner_bound is not None:
        best = best.with_bound(objective.bound(report.inner_bound))
    if report.solution is not None:
        # An attempt on a copy of the model may have further variables of its own.
        solution = report.solution[: protos.variable_count(problem.model)]
        placement = problem.graph.squares[solution[: len(problem.graph)] == 1]
        best = best.with_placement(
            placement, objective.value(solution) if objective else 0, solution
        )
        if objective and report.inner_bound is not None and report.is_last:
            best = replace(best, is_exhausted=objective.meets(solution, report.inner_bound))
    if objective and objective.is_rounded and best.solution is not None and best.bound is not None:
        is_close = objective.is_within_tolerance(best.solution, best.value, best.bound)
        best = replace(best, is_within_tolerance=is_close)

    if best is not before:
        request.on_progress(best.as_proposal())
    return replace(best, branches=best.branches + report.branches)
