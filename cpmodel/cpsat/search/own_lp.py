"""Solves the LP relaxation of a user's own model by sifting.

PDLP gets a few of the squares. Each round adds those that its duals favour, and gives a true bound.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cpmodel.board.arrays import Ints, Mask, positions_in
from cpmodel.cpsat.building.linear_relaxation import DualBound, LinearRelaxation
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.lp_solvers import ROUGH, Iterate, continue_lp
from cpmodel.graph.sifting import best_of_each_group
from cpmodel.result import Request

MOST_ROUNDS = 25  # The LP is only a guide, so it stops after this many even without a time limit.
FIRST_PENALTY = 3  # In units of the largest gain. It doubles while the LP breaks a row.
FINER = 1e-6  # Once no square is missing, this accuracy tightens the bound.


class Guide(NamedTuple):
    """What the LP says about the squares, which go by their positions."""

    lp: LinearRelaxation
    ranking: Ints  # The allowed squares, by their shares of a bishop and then by their loss.
    proven: DualBound  # The best bound so far.


def first_squares(problem: Problem, lp: LinearRelaxation) -> Mask:
    """For the first round: the forced squares, a largest placement, and a few of each line."""
    graph, squares = lp.graph, len(lp.graph)
    allowed = np.flatnonzero(lp.upper[:squares])
    # A long line has more squares to choose from, so its price tends to be higher.
    promise = lp.gains[:squares] / lp.gain_unit - graph.crowding() / graph.crowding().max()
    is_chosen: Mask = lp.lower[:squares] > 0
    is_chosen[best_of_each_group(lp.kinds, allowed, promise[allowed], 3)] = True
    is_chosen[positions_in(graph.squares, problem.plain_placement)] = True
    return is_chosen


def sift_the_lp(problem: Problem, request: Request) -> Iterator[Guide]:
    """A guide after each round, until the LP is solved or the time is up."""
    lp = LinearRelaxation(problem)
    allowed, is_chosen = np.flatnonzero(lp.upper[: len(lp.graph)]), first_squares(problem, lp)

    request = replace(request, threads=1)  # On so small an LP, a second thread costs time.
    primal, duals = np.zeros(len(lp.gains)), np.zeros(lp.row_count)
    accuracy, penalty, tightest = ROUGH, FIRST_PENALTY, None
    for _ in range(MOST_ROUNDS):
        columns = np.concatenate([np.flatnonzero(is_chosen), lp.helpers])
        program, rows = lp.program(columns, penalty)
        start = np.pad(primal[columns], (0, len(program.values) - len(columns)))
        found = continue_lp(program, Iterate(start, duals[rows], None), accuracy, request)
        if found is None:
            return
        duals[:] = 0
        primal[columns], duals[rows] = found.primal[: len(columns)], found.dual
        proven = lp.dual_bound(duals)
        if proven is None:
            return
        if tightest is None or proven.bound() <= tightest.bound():
            tightest = proven
        shares = primal[allowed].round(3)
        ranking = allowed[np.lexsort((tightest.loss[allowed], -shares))]
        yield Guide(lp, ranking, tightest)

        is_solved, is_broken = found.optimum is not None, found.primal[len(columns) :].sum() > 0.1
        if (
            found.optimum is not None
            and not is_broken
            and found.optimum * lp.gain_unit >= tightest.bound()
        ):
            return  # More squares could only raise the optimum, so the bound can fall no further.
        is_missed = (proven.reduced > accuracy * proven.scale * lp.gain_unit) & ~is_chosen
        missed = allowed[is_missed[allowed]]
        if len(missed):
            is_chosen[best_of_each_group(lp.kinds, missed, proven.reduced[missed], 2)] = True
        if is_broken:
            penalty *= 2
        elif is_solved and not len(missed):
            if accuracy == FINER:
                return
            accuracy = FINER
