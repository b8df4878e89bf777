"""The step for one bishop a row and one a column: the n-queens problem with blocked squares."""

from dataclasses import replace

from ortools.sat.python import cp_model

from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.building.parts import Part
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.attempts import running
from cpmodel.cpsat.parameters import with_short_budget
from cpmodel.cpsat.search.incumbent import Incumbent
from cpmodel.result import Request

# With more empty rows than this, asking for an exact count is slower than maximising.
MOST_EMPTY_ROWS = 2


def fill_every_row(problem: Problem, request: Request, best: Incumbent, part: Part) -> None:
    """Ask for as many bishops as the bound, and lower the bound each time that the answer is no.

    The optimum is nearly always the bound or just below it, and "can exactly n bishops be placed?"
    is a pure satisfiability question, which CP-SAT answers far sooner than it maximises.
    """
    if not (part.suits_an_lp and problem.scores_the_count):
        return
    graph = part.graph
    most = min(graph.line_bound(), len(graph.along(0)), len(graph.along(1)))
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
        if model.proto.constraints[index].name in ("per_row", "per_column"):
            protos.remove_constraint(model, index)

    for groups in (part.graph.along(0), part.graph.along(1)):
        if len(groups) > bishops:  # Each group is a list of variable indices.
            is_empty = [model.new_bool_var("") for _ in groups]
            groups = [[*group, flag.index] for group, flag in zip(groups, is_empty, strict=True)]
            model.add(sum(is_empty) == len(groups) - bishops)
        for group in groups:
            protos.add_exactly_one(model, group)
    return model
