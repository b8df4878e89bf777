"""Whether a model without an objective has a solution, as `BishopModel.conflict` asks many times.

On a large board, an LP in which the user's rows may be broken at a price settles most cases. If it
must break one, its duals give a bound in exact arithmetic that no placement meets. If not, CP-SAT
finds a placement among the few squares that the LP has used.
"""

import math
from typing import NamedTuple

import numpy as np

from cpmodel.board.arrays import Ints
from cpmodel.cpsat import parameters
from cpmodel.cpsat.building.board_model import BoardModel
from cpmodel.cpsat.building.linear_relaxation import LinearRelaxation
from cpmodel.cpsat.building.parts import restrict
from cpmodel.cpsat.building.problem import Problem, read_changed_model
from cpmodel.cpsat.calling.attempts import run_alone
from cpmodel.cpsat.calling.lp_solvers import solve_to_a_vertex
from cpmodel.cpsat.search.own_lp import MOST_ROUNDS, first_squares
from cpmodel.cpsat.search.route import SMALL_BOARD, Search, find_best, whole_model_at_once
from cpmodel.errors import OutOfTimeError
from cpmodel.graph.sifting import best_of_each_group
from cpmodel.result import Request
from cpmodel.stopping.deadline import Deadline

TOLERANCE = 1e-7  # Below this, a number from the LP counts as 0.
MOST_COLUMNS = 20_000  # With more, as where walls make the lines short, this LP is too slow.
ALL_AT_ONCE = 10_000  # With up to this many usable squares, CP-SAT gets the whole model at once.


class Feasibility(NamedTuple):
    """`can_hold` is proven. The `suspects` are only an LP's opinion of what is to blame."""

    can_hold: bool
    suspects: Ints | None = None  # The indices of some constraints.


def feasibility(written: BoardModel, deadline: Deadline) -> Feasibility:
    """Decide it, or raise an OutOfTimeError."""
    problem, request = read_changed_model(written, deadline), Request(deadline)
    is_large = problem.board.usable_count > SMALL_BOARD
    if is_large and problem.own and (found := _by_the_lp(problem, request)):
        return found
    if problem.board.usable_count <= ALL_AT_ONCE:
        search = Search(problem, request)
        whole_model_at_once(search)
        best = search.best
    else:
        best = find_best(problem, request)
    if not best.is_final:
        raise OutOfTimeError
    return Feasibility(best.placement is not None)


def _by_the_lp(problem: Problem, request: Request) -> Feasibility | None:
    assert problem.own
    lp = LinearRelaxation(problem)
    is_chosen = first_squares(problem, lp)
    for _ in range(MOST_ROUNDS):
        chosen = np.flatnonzero(is_chosen)
        if len(chosen) > MOST_COLUMNS:
            return None
        program, rows = lp.program(np.concatenate([chosen, lp.helpers]), penalty=1)
        found = solve_to_a_vertex(program, request.deadline)
        if found is None:
            return None
        if program.values @ found.primal > -TOLERANCE:  # No row is broken.
            used = chosen[found.primal[: len(chosen)] > TOLERANCE]
            has_one = any(_has_a_placement(problem, each, request) for each in (used, chosen))
            return Feasibility(True) if has_one else None

        duals = np.zeros(lp.row_count)
        duals[rows] = found.dual
        proven = lp.dual_bound(duals)
        if proven is None:
            return None
        if proven.bound() == -math.inf:
            of_own_rows = duals[lp.row_count - len(problem.own.low) :]
            is_used = (abs(of_own_rows) > TOLERANCE) | (problem.own.pushes != 0)
            return Feasibility(False, problem.own.sources[is_used])
        is_missed = (proven.reduced > TOLERANCE * proven.scale) & ~is_chosen
        missed = np.flatnonzero(is_missed & (lp.upper[: len(is_missed)] > 0))
        if not len(missed):
            return None
        is_chosen[best_of_each_group(lp.kinds, missed, proven.reduced[missed], 2)] = True
    return None


def _has_a_placement(problem: Problem, positions: Ints, request: Request) -> bool:
    part = restrict(problem, problem.squares[positions], request.deadline)
    settings = parameters.with_short_budget(parameters.NEIGHBOURHOOD, len(positions))
    return run_alone(part.attempt(settings), request).solution is not None
