"""The ways in which CP-SAT searches a model. No one set of its parameters wins on every model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ortools.sat.python import cp_model

from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import Part
from cpmodel.cpsat.calling.attempts import running
from cpmodel.cpsat.parameters import with_short_budget
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.result import Request

# With more empty rows than this, asking for an exact count is slower than maximising.
MOST_EMPTY_ROWS = 2


def call_once(part: Part, request: Request, best: Incumbent, settings: Mapping[str, Any]) -> bool:
    """Call CP-SAT with these parameters under the user's own. Say whether it ran to its end."""
    with running([part.attempt(settings)], request) as reports:
        for report in reports:
            best.offer_report(part, report)
    return report.is_complete


def search_to_the_end(part: Part, request: Request, best: Incumbent) -> None:
    """Search until the optimum is proven or the time is up."""
    if part.suits_an_lp:
        # These two were tuned on named rules, so a user's own model gives them little time.
        tuned = request.with_share_of_time(1 / 4) if part.problem.own else request
        for search in (_fill_every_row, _try_the_root_lp):
            if not best.should_stop(tuned):
                search(part, tuned, best)
    if not best.should_stop(request):
        _search_in_full(part, request, best)


def search_briefly(part: Part, request: Request, best: Incumbent) -> None:
    """Search for about a second."""
    if part.suits_an_lp:
        _try_the_root_lp(part, request, best)
    else:
        settings = with_short_budget(parameters.defaults(request.threads), len(part.graph))
        call_once(part, request, best, settings)


def _search_in_full(part: Part, request: Request, best: Incumbent) -> None:
    """CP-SAT's own search, with presolve and its subsolvers, from the best placement so far."""
    if best.placement is not None:
        protos.set_hint(part.model, part.solution_for(best.placement, best.helper_values))
    is_tuned_for = part.problem.own is None and part.suits_an_lp
    choose = parameters.portfolio if is_tuned_for else parameters.defaults
    call_once(part, request, best, choose(request.threads))


def _fill_every_row(part: Part, request: Request, best: Incumbent) -> None:
    """For one bishop a row and one a column, which is the n-queens problem with blocked squares.

    The optimum is nearly always the bound or just below it, and "can exactly n bishops be placed?"
    is a pure satisfiability question, which CP-SAT answers far sooner than it maximises. So ask
    for the bound, and lower the bound by one each time that the answer is no.
    """
    rules, graph = part.problem.rules, part.graph
    if not (part.problem.scores_the_count and rules.per_row == rules.per_column == 1):
        return
    most = min(graph.line_bound(), len(list(graph.rows())), len(list(graph.columns())))
    best.offer_bound(part.bound_for_the_whole(-most))
    for bishops in range(most, max(1, most - MOST_EMPTY_ROWS) - 1, -1):
        if best.bound == bishops + len(part.held) and not best.should_stop(request):
            _ask_for_exactly(bishops, part, request, best)


def _ask_for_exactly(bishops: int, part: Part, request: Request, best: Incumbent) -> None:
    question, bound = replace(part, model=_with_exact_count(part, bishops)), best.bound
    # Two attempts run at a time, in this order. A quick try answers most such questions. Beside it
    # the root LP finds a placement to show at a time limit, and on a board where far fewer bishops
    # fit, its bound saves asking any further. Then two long tries race each other.
    quick_try = question.attempt(with_short_budget(parameters.SATISFY))
    root_lp = part.attempt(with_short_budget(parameters.ROOT_LP_AFTER_PRESOLVE, len(part.graph)))
    long_tries = [question.attempt(variant) for variant in parameters.SATISFY_VARIANTS]
    attempts = [quick_try, root_lp, *long_tries]
    with running(attempts, request, at_once=min(request.threads, 2)) as reports:
        for report in reports:
            if report.attempt.model is question.model and report.is_infeasible:
                report = replace(report, is_complete=False, inner_bound=-(bishops - 1))
            best.offer_report(part, report)
            if best.should_stop(request) or best.bound != bound:
                break


def _with_exact_count(part: Part, bishops: int) -> cp_model.CpModel:
    """A copy of the model with no objective, in which exactly `bishops` rows and columns are full.

    Each row holds exactly one bishop or is marked as empty, and so is each column.
    """
    model = part.model.clone()
    protos.clear_objective(model)
    # The new constraints imply these rules, and CP-SAT is slower if it has both.
    for index in range(part.built_constraint_count):
        if protos.constraint_name(model, index) in ("per_row", "per_column"):
            protos.remove_constraint(model, index)

    for groups in (list(part.graph.rows()), list(part.graph.columns())):
        if len(groups) > bishops:  # Each group is a list of variable indices.
            is_empty = [model.new_bool_var("") for _ in groups]
            groups = [[*group, flag.index] for group, flag in zip(groups, is_empty, strict=True)]
            model.add(sum(is_empty) == len(groups) - bishops)
        for group in groups:
            protos.add_exactly_one(model, group)
    return model


def _try_the_root_lp(part: Part, request: Request, best: Incumbent) -> None:
    """Solve the LP relaxation with little else, which settles most models within a second.

    Core-based search runs beside it on a second thread, and wins where limits on the rows make the
    LP slow.
    """
    if part.problem.own is None and set(part.problem.rules.names) <= {"weights"}:
        # With the lines alone, the LP has a whole-number optimum under any objective.
        call_once(part, request, best, parameters.ROOT_LP_ONLY)
        return
    variables = protos.variable_count(part.model)
    root_lp = part.attempt(with_short_budget(parameters.ROOT_LP_AFTER_PRESOLVE, variables))
    cores = part.attempt(with_short_budget(parameters.CORES, variables))
    attempts = [root_lp, cores][: request.threads]
    with running(attempts, request, at_once=len(attempts)) as reports:
        for report in reports:
            best.offer_report(part, report)
            # Without an LP, CP-SAT uses up its budget slowly, so the cores stop when the LP does.
            if best.is_final or (report.attempt is root_lp and report.is_last):
                break
            if report.attempt is cores and report.is_complete:
                break
