"""CP-SAT's phases of the search. No one set of its parameters wins on every model."""

from dataclasses import replace
from time import perf_counter

from cpmodel.cpsat import parameters, protos
from cpmodel.cpsat.attempts import Attempt, running
from cpmodel.cpsat.best import Best
from cpmodel.cpsat.once import learn_from, run_one, should_stop
from cpmodel.cpsat.parameters import with_short_budget
from cpmodel.cpsat.problem import Problem, with_exact_count
from cpmodel.result import Request

# With more empty rows than this, asking for an exact count is slower than maximising.
MOST_EMPTY_ROWS = 2


def search_to_the_end(problem: Problem, request: Request, best: Best) -> Best:
    """Search `problem` until its optimum is proven or the time is up."""
    if problem.suits_an_lp:
        # Our own phases were tuned on packings. Any other model keeps most of its time for
        # OR-Tools' defaults, so that it never does much worse than without us.
        ours = request if problem.is_packing else with_share_of_time(request, 1 / 20)
        for phase in (_fill_every_row, _try_the_root_lp):
            if not should_stop(best, ours):
                best = phase(problem, ours, best)
    return best if should_stop(best, request) else _run_the_portfolio(problem, request, best)


def try_briefly(problem: Problem, request: Request, best: Best) -> Best:
    """Search `problem` for about a second."""
    if problem.suits_an_lp:
        return _try_the_root_lp(problem, request, best)
    settings = with_short_budget(parameters.defaults(request.threads), problem.free_variable_count)
    return run_one(Attempt(problem.model, settings, None, False), problem, request, best)


def with_share_of_time(request: Request, share: float) -> Request:
    """With a deadline that leaves the rest of the time to later phases."""
    now = perf_counter()
    return replace(request, deadline=now + share * (request.deadline - now))


def _fill_every_row(problem: Problem, request: Request, best: Best) -> Best:
    """For one bishop a row and one a column, which is the n-queens problem with blocked squares.

    The optimum is nearly always the bound or just below it, and "can exactly n bishops be placed?"
    is a pure satisfiability question, which CP-SAT answers far sooner than it maximises. So ask
    for the bound, and lower the bound by one each time that the answer is no.
    """
    counts_bishops = best.as_number is None and best.bound is not None and not problem.left_out
    if not (counts_bishops and problem.rules.per_row == problem.rules.per_column == 1):
        return best
    best = best.with_bound(problem.for_whole_board(problem.most_bishops))
    fewest = max(1, problem.most_bishops - MOST_EMPTY_ROWS)
    for bishops in range(problem.most_bishops, fewest - 1, -1):
        if best.bound == bishops and not should_stop(best, request):
            best = _ask_for_exactly(bishops, problem, request, best)
    return best


def _ask_for_exactly(bishops: int, problem: Problem, request: Request, best: Best) -> Best:
    question = with_exact_count(problem, bishops)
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
            best = learn_from(report, problem, request, best)
            if report.attempt.model is question and report.is_infeasible:
                best = best.with_bound(problem.for_whole_board(bishops - 1))
                request.on_progress(best.as_proposal())
            if best.is_settled(request.parameters) or best.bound != bishops:
                break
    return best


def _try_the_root_lp(problem: Problem, request: Request, best: Best) -> Best:
    """Solve the LP relaxation with little else, which settles most models within a second.

    Core-based search runs beside it on a second thread, and wins where limits on the rows make the
    LP slow.
    """
    if protos.constraint_count(problem.model) == problem.board_constraint_count:
        # With the lines alone, the LP has a whole-number optimum under any objective.
        return run_one(Attempt(problem.model, parameters.ROOT_LP_ONLY), problem, request, best)

    variables = problem.free_variable_count
    root_lp = Attempt(
        problem.model, with_short_budget(parameters.ROOT_LP_AFTER_PRESOLVE, variables)
    )
    if request.threads == 1:
        return run_one(root_lp, problem, request, best)

    cores = Attempt(problem.model, with_short_budget(parameters.CORES, variables))
    with running([root_lp, cores], request, at_once=2) as reports:
        for report in reports:
            best = learn_from(report, problem, request, best)
            # Without an LP, CP-SAT uses up its budget slowly, so the cores stop when the LP does.
            if best.is_settled(request.parameters) or (
                report.attempt is root_lp and report.is_last
            ):
                break
    return best


def _run_the_portfolio(problem: Problem, request: Request, best: Best) -> Best:
    """CP-SAT's full search, with presolve and all its subsolvers."""
    model = problem.model
    # With helpers, a poor start holds CP-SAT's own heuristics back.
    if best.solution is not None and not (problem.has_helpers or protos.has_hint(model)):
        model = model.clone()
        protos.set_hint(model, best.solution)
    choose = parameters.portfolio if problem.is_packing else parameters.defaults
    attempt = Attempt(model, choose(request.threads), allows_tuning=problem.allows_tuning)
    return run_one(attempt, problem, request, best)
