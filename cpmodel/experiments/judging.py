"""Decides what a contestant's answer is worth, in two steps.

`judge` runs beside the contestant, and checks what needs no solver: that a placement is legal, and
that a count is possible. `check_against_optimum` runs later, once `compare` has solved the board.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from cpmodel.checking.legality import placement_fault, score
from cpmodel.errors import InputError
from cpmodel.experiments.runs import SOLVED, Job, Run, RunStatus
from cpmodel.formats.claims import as_squares
from cpmodel.result import Result
from cpmodel.rules import as_number

LARGEST_TOTAL = 1e30  # No placement's weights add up to this much.


def judge(job: Job, answer: Any, seconds: float) -> Run:
    """The run in which the contestant took `seconds` to return `answer`.

    The answer may be a Result, a number or a placement. A user's plausible answer is called optimal
    until `check_against_optimum` has seen it.
    """
    if job.contestant.kind == "engine":
        seconds = answer.build_seconds + answer.solve_seconds  # This leaves out our checker.
    if isinstance(answer, np.integer | np.floating):
        answer = answer.item()

    if isinstance(answer, Result):
        run = replace(_judge_result(job, answer), nodes=answer.nodes)
        run = run.with_time(seconds, build_seconds=min(answer.build_seconds, seconds))
    elif isinstance(answer, int | float | np.floating):
        run = _judge_number(job, answer).with_time(seconds)
    else:
        run = _judge_placement(job, answer).with_time(seconds)

    if seconds > job.time_limit and run.status in SOLVED:
        return replace(run, status=RunStatus.TIMEOUT)
    return run


def check_against_optimum(run: Run, lower: float, upper: float, by_weight: bool) -> Run:
    """Prove or refute a user's answer, given that the optimum is between `lower` and `upper`."""
    answer = run.objective if by_weight else run.count
    assert answer is not None
    # The contestant may have added fractional weights with rounding errors.
    if isinstance(lower, float) and math.isclose(answer, lower, rel_tol=1e-9):
        answer = lower

    if not lower <= answer <= upper:
        maximum = lower if lower == upper else f"between {lower} and {upper}"
        note = f"it answered {answer}, and the maximum is {maximum}"
        return replace(run, status=RunStatus.WRONG, note=note)
    if lower < upper:
        note = "its answer could be neither proven nor refuted"
        return replace(run, status=RunStatus.UNPROVEN, note=note)
    if by_weight:
        return replace(run, objective=answer, objective_bound=upper)
    return replace(run, bound=int(upper))


def _judge_result(job: Job, result: Result) -> Run:
    is_engine = job.contestant.kind == "engine"
    run = job.record(RunStatus.OPTIMAL)
    if not is_engine and result.count is not None:  # `solve` has checked an engine's placement.
        run = _judge_placement(job, result.placement)
        if run.status is not RunStatus.OPTIMAL:
            return run

    # A model with constraints or rules of its own has another optimum, so we take its word.
    has_other_rules = bool(result.rules) and result.rules != job.rules
    is_own_model = result.side_constraints or has_other_rules
    run = replace(run, own_model=int(is_own_model))
    if is_engine or is_own_model:
        run = replace(
            run,
            count=result.count,
            bound=result.bound,
            objective=result.objective,
            objective_bound=result.objective_bound,
        )

    if result.status in SOLVED:
        return replace(run, status=RunStatus(result.status))
    note = f"its result is {result.status}" if is_own_model else ""
    return replace(run, status=RunStatus.TIMEOUT, note=note)


def _judge_number(job: Job, number: Any) -> Run:
    """Under weights a number is their total, and otherwise it is a count of bishops."""
    if job.rules.has_weights and abs(number) < LARGEST_TOTAL:
        total = number + 0  # This turns True into 1, and -0.0 into 0.0.
        return replace(job.record(RunStatus.OPTIMAL), objective=total)
    if not 0 <= number <= job.board.squares.size or number % 1:
        return job.record(RunStatus.WRONG, "its answer is no possible number of bishops")
    return replace(job.record(RunStatus.OPTIMAL), count=int(number))


def _judge_placement(job: Job, placement: Any) -> Run:
    try:
        bishops = as_squares(placement)
    except InputError as error:
        note = f"it must return a count, a placement or a Result: {error}"
        return job.record(RunStatus.ERROR, note)
    fault = placement_fault(job.board, job.rules, bishops)
    if fault:
        return job.record(RunStatus.WRONG, str(fault))
    total = as_number(score(job.rules, bishops)) if job.rules.has_weights else None
    return replace(job.record(RunStatus.OPTIMAL), count=len(bishops), objective=total)
