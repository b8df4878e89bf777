"""From what a contestant gave back to the columns that say what it is worth."""

import math
from typing import Any

import numpy as np

from cpmodel.checking.legality import placement_fault, score
from cpmodel.errors import InputError
from cpmodel.experiments.jobs import Job, Row
from cpmodel.formats.claims import as_squares
from cpmodel.result import Result
from cpmodel.rules import as_number


def judge(job: Job, answer: Any, seconds: float) -> Row:
    """A user's answer to the job's own problem gets no bound here: `held_against` proves it."""
    if job.contestant.kind == "engine":
        seconds = answer.build_seconds + answer.solve_seconds  # Without the checker.
    if isinstance(answer, Result):
        row = _of_result(job, answer)
        build = min(answer.build_seconds, seconds)
        row |= {"build_seconds": build, "solve_seconds": seconds - build, "nodes": answer.nodes}
    elif isinstance(answer, int | float | np.integer | np.floating):
        row = _of_number(job, answer.item() if isinstance(answer, np.generic) else answer)
    else:
        row = _of_placement(job, answer)
    if seconds > job.time_limit and row["status"] in ("optimal", "infeasible"):
        row["status"] = "timeout"
    return row


def held_against(row: Row, found: float, bound: float, by_weight: bool) -> Row:
    """The columns that change once the optimum is known to lie between `found` and `bound`."""
    answer = row["objective" if by_weight else "count"]
    if isinstance(found, float) and math.isclose(answer, found, rel_tol=1e-9):  # Added in doubles.
        answer = found
    if not found <= answer <= bound:
        maximum = found if found == bound else f"between {found} and {bound}"
        return {"status": "wrong", "note": f"it answered {answer}, and the maximum is {maximum}"}
    if found < bound:
        return {"status": "unproven", "note": "its answer could be neither proven nor refuted"}
    return {"objective": answer, "objective_bound": bound} if by_weight else {"bound": bound}


def _of_result(job: Job, result: Result) -> Row:
    # Changed by hand, or under rules of its own: another problem, with another optimum.
    own_model = result.side_constraints or (bool(result.rules) and result.rules != job.rules)
    is_users = result.count is not None and job.contestant.kind != "engine"
    row = _of_placement(job, result.placement) if is_users else {}
    if row and row["status"] != "optimal":
        return row
    if own_model or job.contestant.kind == "engine":
        row = {
            name: getattr(result, name)
            for name in ("count", "bound", "objective", "objective_bound")
        }
    status = result.status if result.status in ("optimal", "infeasible") else "timeout"
    if status == "timeout" and own_model:
        row["note"] = f"its result is {result.status}"
    return row | {"status": status, "own_model": int(own_model)}


def _of_number(job: Job, number: float) -> Row:
    if job.rules.weights and abs(number) < 1e30:
        return {"status": "optimal", "objective": number + 0}
    if not 0 <= number <= job.board.squares.size or number % 1:
        return {"status": "wrong", "note": "its answer is no possible number of bishops"}
    return {"status": "optimal", "count": int(number)}


def _of_placement(job: Job, placement: Any) -> Row:
    try:
        bishops = as_squares(placement)
    except InputError as error:
        note = f"it must return a count, a placement or a Result: {error}"
        return {"status": "error", "note": note}
    if fault := placement_fault(job.board, job.rules, bishops):
        return {"status": "wrong", "note": str(fault)}
    total = as_number(score(job.rules, bishops)) if job.rules.weights else None
    return {"status": "optimal", "count": len(bishops), "objective": total}
