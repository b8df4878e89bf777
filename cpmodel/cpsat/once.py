"""Solving a model with one call of CP-SAT. search.py builds a longer search from the same steps."""

from collections.abc import Mapping
from dataclasses import replace
from time import perf_counter
from typing import Any

from cpmodel.cpsat import protos
from cpmodel.cpsat.attempts import Attempt, Report, running, with_own_time_limit
from cpmodel.cpsat.best import Best
from cpmodel.cpsat.problem import Problem, with_objective
from cpmodel.graph.local_search import local_search
from cpmodel.graph.packing import build_packing
from cpmodel.result import Request


def solve_once(problem: Problem, request: Request, settings: Mapping[str, Any]) -> Best:
    """Give `problem` to CP-SAT just once, with these parameters under the user's own."""
    request = with_own_time_limit(request)
    problem = with_objective(problem, request.deadline)
    best = bound_by_counting(problem, request)
    if not should_stop(best, request):
        attempt = Attempt(problem.model, settings, allows_tuning=problem.allows_tuning)
        best = run_one(attempt, problem, request, best)
    return fall_back_on_local_search(problem, request, best)


def bound_by_counting(problem: Problem, request: Request) -> Best:
    """Where the search starts: no placement yet, and a bound such as "one bishop for each row"."""
    start, objective = Best(problem.board, perf_counter(), problem.most_bishops), problem.objective
    if objective is None:
        return start
    # Weights of 1 are still weights, and the user wants their total as the objective.
    if objective.counts_bishops(len(problem.graph)) and not problem.rules.has_weights:
        return announced(replace(start, bound=problem.most_bishops), request)
    bound = objective.bound_without_search(problem.model, problem.graph.diagonal)
    start = replace(start, as_number=objective.as_number, maximises=objective.maximises)
    return announced(replace(start, bound=bound), request)


def fall_back_on_local_search(problem: Problem, request: Request, best: Best) -> Best:
    """When CP-SAT was cut short, local search may do better than what it found."""
    # Local search knows only the named rules, and a user who gives a hint may want just that.
    if best.is_final or problem.is_changed_by_hand or protos.has_hint(problem.model):
        return best
    packing = build_packing(problem.board, problem.rules).without_misfits()
    placement, _ = packing.placement(local_search(packing, request.deadline))
    found = Report(Attempt(problem.model, {}), problem.solution_for(placement))
    return learn_from(found, problem, request, best)


def should_stop(best: Best, request: Request) -> bool:
    return best.is_settled(request.parameters) or perf_counter() >= request.deadline


def announced(best: Best, request: Request) -> Best:
    request.on_progress(best.as_proposal())
    return best


def run_one(attempt: Attempt, problem: Problem, request: Request, best: Best) -> Best:
    with running([attempt], request) as reports:
        for report in reports:
            best = learn_from(report, problem, request, best)
    return best


def learn_from(report: Report, problem: Problem, request: Request, before: Best) -> Best:
    """The best so far, with what an attempt has established. The user hears of any improvement."""
    best = before.with_report(report, problem)
    if best is not before:
        announced(best, request)
    return replace(best, branches=best.branches + report.branches)
