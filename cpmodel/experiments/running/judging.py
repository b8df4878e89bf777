"""Decides what a contestant's answer is worth, in two steps.

`judge` runs beside the contestant, and checks what needs no solver: that a placement is legal, and
that a count is possible. `check_against_optimum` runs later, once `compare` has solved the board.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np

from cpmodel.checking.legality import placement_fault
from cpmodel.errors import InputError, quote, require_choice
from cpmodel.experiments.runs.records import Job, Run
from cpmodel.experiments.statuses import SOLVED, RunStatus
from cpmodel.formats.claims import as_squares
from cpmodel.result import Result
from cpmodel.rules import as_number

LARGEST_TOTAL = 1e30  # No placement's weights add up to this much.
STATUSES = ("optimal", "feasible", "timeout")
RECORD_KEYS = (
    *("placement", "count", "nodes", "bound", "status", "statistics"),
    *("own_model", "objective", "objective_bound"),
)


def judge(job: Job, answer: Any, seconds: float) -> Run:
    """The run in which the contestant took `seconds` to return `answer`.

    The answer may be a Result, a dict, a number or a placement. A user's plausible answer is called
    optimal until `check_against_optimum` has seen it.
    """
    if job.contestant.kind == "engine":
        seconds = answer.build_seconds + answer.solve_seconds  # This leaves out our checker.
    if isinstance(answer, np.integer | np.floating):
        answer = answer.item()

    if isinstance(answer, Result):
        run = _with_work(_judge_result(job, answer), answer.nodes, answer.statistics)
        run = run.with_time(seconds, build_seconds=min(answer.build_seconds, seconds))
    elif isinstance(answer, Mapping) and any(isinstance(key, str) for key in answer):
        run = _judge_record(job, answer).with_time(seconds)
    elif isinstance(answer, int | float | np.floating):
        run = _judge_number(job, answer).with_time(seconds)
    else:
        run = _judge_placement(job, answer).with_time(seconds)

    if seconds > job.time_limit and run.status in SOLVED:
        return replace(run, status=RunStatus.TIMEOUT)
    return run


def check_against_optimum(run: Run, lower: float, upper: float) -> Run:
    """Prove or refute a user's answer, given that the optimum is between `lower` and `upper`."""
    answer, bound = run.interval
    assert answer is not None
    # The contestant may have added fractional weights with rounding errors.
    if isinstance(lower, float) and math.isclose(answer, lower, rel_tol=1e-9):
        answer = lower

    if run.status is RunStatus.TIMEOUT:  # It may fall short, but not pass or deny the optimum.
        if answer > upper and not math.isclose(answer, upper):
            note = f"it reached {answer}, and the maximum is at most {upper}"
        elif bound is not None and bound < lower and not math.isclose(bound, lower):
            note = f"its bound is {bound}, and the maximum is at least {lower}"
        else:
            return run
    elif not lower <= answer <= upper:
        maximum = lower if lower == upper else f"between {lower} and {upper}"
        note = f"it answered {answer}, and the maximum is {maximum}"
    elif lower < upper:
        note = "its answer could be neither proven nor refuted"
        return replace(run, status=RunStatus.UNPROVEN, note=note)
    else:
        return replace(run, objective=run.objective and answer).with_bound(upper)
    return replace(run, status=RunStatus.WRONG, note=note)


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


def _judge_record(job: Job, record: Mapping[str, Any]) -> Run:
    """A dict such as {"placement": ..., "nodes": 120, "bound": 9, "status": "feasible"}."""
    placement, count, bound, status = map(record.get, ("placement", "count", "bound", "status"))
    try:
        for key in record:
            require_choice("key", key, RECORD_KEYS)
        work = record.get("nodes"), record.get("statistics") or {}
        if record.get("own_model"):
            return _with_work(_judge_own_record(job, record), *work)
        if record.get("objective") is not None or record.get("objective_bound") is not None:
            if not job.rules.has_weights:
                raise InputError("an objective other than the count needs own_model=True")
            count, bound = record.get("objective"), record.get("objective_bound")
        require_choice("status", status or "optimal", STATUSES)
        if placement is not None:
            run = _judge_placement(job, placement)
        elif count is not None:
            run = _judge_number(job, _number(count))
        elif status == "timeout":
            run = job.record(RunStatus.TIMEOUT)
        else:
            raise InputError("it has neither a placement nor a count")
        run = _with_work(run, *work)
        bound = None if bound is None else _number(bound)
    except (InputError, AttributeError) as error:
        return job.record(RunStatus.ERROR, f"its dict cannot be read: {error}")
    reached, _ = run.interval
    if run.status is not RunStatus.OPTIMAL or reached is None:
        return run
    if bound is not None and bound < reached and not math.isclose(bound, reached):
        return job.record(RunStatus.WRONG, f"it reached {reached}, above its own bound {bound}")
    has_gap = bound is not None and not math.isclose(bound, reached)
    if status == "optimal" or not (status or has_gap):
        return run
    return replace(run if bound is None else run.with_bound(bound), status=RunStatus.TIMEOUT)


def _judge_own_record(job: Job, record: Mapping[str, Any]) -> Run:
    """A model of its own has another optimum, so we check only that a placement is legal."""
    status = record.get("status")
    require_choice("status", status or "optimal", (*STATUSES, "infeasible"))
    count, bound, objective, objective_bound = (
        None if record.get(key) is None else _number(record[key])
        for key in ("count", "bound", "objective", "objective_bound")
    )
    run = replace(job.record(RunStatus.OPTIMAL), count=None if count is None else round(count))
    if record.get("placement") is not None:
        run = _judge_placement(job, record["placement"])
        if run.status is not RunStatus.OPTIMAL:
            return run
    if objective is not None:
        run = replace(run, objective=objective)
    bound = None if bound is None else math.floor(bound + 1e-6)
    run = replace(run, own_model=1, bound=bound, objective_bound=objective_bound)

    reached, limit = run.interval
    if status == "infeasible":
        return replace(run, status=RunStatus.INFEASIBLE)
    if reached is None and status != "timeout":
        raise InputError("it has no placement, count or objective")
    has_gap = reached is not None and limit is not None and not math.isclose(reached, limit)
    if status == "optimal" or not (status or has_gap):
        return run
    return replace(run, status=RunStatus.TIMEOUT)


def _with_work(run: Run, nodes: Any, statistics: Mapping[str, Any]) -> Run:
    def amount(value: Any, kind: type) -> Any:
        return None if value is None else kind(abs(_number(value)))

    return replace(
        run,
        nodes=amount(nodes, int),
        conflicts=amount(statistics.get("conflicts"), int),
        lp_iterations=amount(statistics.get("lp_iterations"), int),
        deterministic_time=amount(statistics.get("deterministic_time"), float),
    )


def _number(value: Any) -> float:
    if not isinstance(value, Real) or not abs(float(value)) < 2**62:
        raise InputError(f"expected a number, not {quote(str(value))}")
    return int(value) if isinstance(value, Integral) else float(value)


def _judge_number(job: Job, number: Any) -> Run:
    """Under weights a number is their total, and otherwise it is a count of bishops."""
    if job.rules.has_weights and abs(number) < LARGEST_TOTAL:
        total = number + 0  # This turns True into 1, and -0.0 into 0.0.
        return replace(job.record(RunStatus.OPTIMAL), objective=total)
    if not 0 <= number <= job.board.squares.size or number % 1:
        return job.record(RunStatus.WRONG, "its answer is no possible number of bishops")
    return replace(job.record(RunStatus.OPTIMAL), count=int(number))


def _is_zero(value: Any) -> bool:
    """An LP solver's 0 may be slightly off."""
    return isinstance(value, Real | np.bool_) and abs(float(value)) < 1e-6


def _judge_placement(job: Job, placement: Any) -> Run:
    if isinstance(placement, Mapping):  # Such as {square: 0 or 1}.
        placement = [square for square, value in placement.items() if not _is_zero(value)]
    try:
        bishops = as_squares(placement)
    except InputError as error:
        note = f"it must return a count, a placement or a Result: {error}"
        return job.record(RunStatus.ERROR, note)
    if fault := placement_fault(job.board, job.rules, bishops):
        return job.record(RunStatus.WRONG, fault)
    total = as_number(job.rules.score(bishops)) if job.rules.has_weights else None
    return replace(job.record(RunStatus.OPTIMAL), count=len(bishops), objective=total)
