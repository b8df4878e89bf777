"""The LP relaxation of a model with constraints of the user's own, and the bounds that it gives.

It has a column for every variable, helpers too. A constraint that has no rows only weakens it.

Any multipliers of the rows give a true bound. Subtract each row from the objective, times its
multiplier, and add the row's limit, times the same. What is left of a variable's gain is its
reduced gain. Each helper then takes its best value, and each diagonal its best square.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cpmodel.board.arrays import Ints, positions_in
from cpmodel.cpsat.building.own_constraints import row_ranges
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.lp_solvers import LinearProgram
from cpmodel.graph.packing import Kind
from cpmodel.graph.symmetry import image_of
from cpmodel.rules import Exact
from cpmodel.stopping.imports import load

FINEST_SCALE = 2**30  # Multipliers are rounded to whole multiples of no less than 1 in this many.


class DualBound(NamedTuple):
    """What one set of multipliers proves. Its whole numbers count in units of 1 / `scale`."""

    total: int
    reduced: Ints  # The reduced gain of each square.
    loss: Ints  # A placement with this square falls short of `total` by at least so much.
    scale: int
    slack: Exact  # What rounding the objective may hide.
    least_score: int  # A bound below this shows that there is no placement.

    def bound(self, loss: int = 0) -> Exact | float:
        """The best score that is possible, or that is possible with a square of this loss."""
        score = (self.total - loss) // self.scale
        return score + self.slack if score >= self.least_score else -math.inf


class LinearRelaxation:
    """The rows of the lines, the named rules and the user's constraints, in whole numbers."""

    def __init__(self, problem: Problem) -> None:
        own, objective = problem.own, problem.objective
        assert own and problem.written
        self.graph = problem.written.graph
        lines = self.graph.diagonal, self.graph.anti
        self.kinds = [Kind("", each, slice(each.max() + 1)) for each in lines]
        self.gains = objective.gains if objective else np.zeros(len(own.lower), int)
        self._slack = objective.slack if objective else 0
        self.helpers = own.helpers

        is_least, is_greatest = own.settled
        self.lower = np.where(is_greatest, own.upper, own.lower)
        self.upper = np.where(is_least & ~is_greatest, own.lower, own.upper)
        self.lower[positions_in(self.graph.squares, problem.forced)] = 1
        self.upper = np.maximum(self.lower, self.upper)  # If they cross, any bound is true.

        blocks = [*_rows_of_the_board(problem, len(own.lower)), (own.matrix, own.low, own.high)]
        matrices, lows, highs = zip(*blocks, strict=True)
        self._matrix = load("scipy.sparse").vstack(matrices, format="csc")
        self._low, self._high = np.concatenate(lows), np.concatenate(highs)
        # A column for each row that the empty placement breaks, by which the LP may break it too.
        at_rest = self._matrix @ self.lower
        lacking = (at_rest < self._low) * 1.0 - (at_rest > self._high)
        self._breaches = load("scipy.sparse").diags_array(lacking).tocsr()[:, lacking != 0]
        self._least_score = int(np.minimum(self.gains * self.lower, self.gains * self.upper).sum())
        self.row_count = len(self._low)
        self.gain_unit = max(1, float(abs(self.gains).max()))
        self._row_unit = abs(self._matrix).max(axis=1).toarray().ravel().clip(min=1)

    def program(self, columns: Ints, penalty: float) -> tuple[LinearProgram, Ints]:
        """The LP on some of the variables, with numbers of about 1; and which rows it has.

        These variables may be too few to fill a row such as "at least 3 here". So after them come
        further ones, by which each such row can be broken at the price of `penalty`.
        """
        sparse = load("scipy.sparse")
        matrix, lower, upper = self._matrix[:, columns], self.lower[columns], self.upper[columns]
        least, most = row_ranges(matrix, lower, upper)
        rows = np.flatnonzero((least < self._low) | (most > self._high))
        low = np.where(least < self._low, self._low / self._row_unit, -np.inf)[rows]
        high = np.where(most > self._high, self._high / self._row_unit, np.inf)[rows]
        breaches = self._breaches[rows]
        scaled = sparse.hstack([matrix[rows] / self._row_unit[rows, None], breaches])
        count = breaches.shape[1]
        values = np.append(self.gains[columns] / self.gain_unit, np.full(count, -penalty))
        lower, upper = np.append(lower, np.zeros(count)), np.append(upper, np.full(count, np.inf))
        return LinearProgram(values, sparse.csc_matrix(scaled), high, low, lower, upper), rows

    def dual_bound(self, duals: NDArray[Any]) -> DualBound | None:
        """The bound from the duals of `program`, in exact arithmetic; None if they are huge."""
        multipliers = duals / self._row_unit * self.gain_unit
        largest = (abs(self._matrix).T @ (abs(multipliers) + 1) + abs(self.gains)).max()
        largest = max(largest, abs(multipliers).max())
        if not largest < 2**60:  # Then 64 bits could overflow.
            return None
        scale = min(FINEST_SCALE, 2**60 // math.ceil(largest))
        whole = np.rint(multipliers * scale).astype(int)
        reduced = self.gains * scale - self._matrix.T @ whole

        squares, diagonal = len(self.graph), self.graph.diagonal
        is_open = self.upper[:squares] > 0
        best_on_line = np.zeros(diagonal.max() + 1, int)
        np.maximum.at(best_on_line, diagonal[is_open], reduced[:squares][is_open])
        is_forced = self.lower[:squares] > 0
        best_on_line[diagonal[is_forced]] = reduced[:squares][is_forced]
        best_values = np.where(reduced > 0, self.upper, self.lower)[squares:]
        total = _exact_dot(whole, np.where(whole > 0, self._high, self._low))
        total += _exact_dot(reduced[squares:], best_values) + sum(best_on_line.tolist())
        loss = (best_on_line[diagonal] - reduced[:squares]).clip(min=0)
        return DualBound(total, reduced[:squares], loss, scale, self._slack, self._least_score)

    def greedy(self, in_order: Ints) -> Ints:
        """Take each of these squares in turn, unless some row could then no longer hold."""
        least, most = row_ranges(self._matrix, self.lower, self.upper)
        # A square uses up room below a row's upper limit, or if negative there, above its lower.
        room = np.concatenate([self._high - least, most - self._low]).tolist()
        in_order = in_order[self.lower[in_order] == 0]  # The others are counted already.
        uses = self._matrix[:, in_order]
        rows = (uses.indices + self.row_count * (uses.data < 0)).tolist()
        amounts, taken = (
            abs(uses.data).tolist(),
            np.flatnonzero(self.lower[: len(self.graph)]).tolist(),
        )
        for square, (start, end) in zip(in_order, pairwise(uses.indptr.tolist()), strict=True):
            if all(amounts[entry] <= room[rows[entry]] for entry in range(start, end)):
                taken.append(square)
                for entry in range(start, end):
                    room[rows[entry]] -= amounts[entry]
        return np.array(taken, int)


def _exact_dot(factors: Ints, values: Ints) -> int:
    used = np.flatnonzero(factors)
    return int(factors[used].astype(object) @ values[used].astype(object))


def _rows_of_the_board(problem: Problem, width: int) -> list[tuple[Any, Ints, Ints]]:
    """A matrix and its two limits, for each kind of line and for each named rule."""
    assert problem.written
    graph, rules = problem.written.graph, problem.rules
    csr_array, each = load("scipy.sparse").csr_array, np.arange(len(graph))

    def ones(rows: Ints, columns: Ints, height: int) -> Any:
        return csr_array((np.ones(len(rows), int), (rows, columns)), shape=(height, width))

    blocks: list[tuple[Any, Ints, Ints]] = []
    limits = [1, 1, rules.per_row, rules.per_column]
    for groups, most in zip([graph.diagonal, graph.anti, *graph.squares.T], limits, strict=True):
        if most is not None:
            sizes = np.bincount(groups)
            room = sizes.clip(max=min(most, len(each)))
            blocks.append((ones(groups, each, len(room)), np.zeros_like(room), room))
    if rules.symmetry:
        position_at = np.full(problem.board.shape, -1)
        position_at[*graph.squares.T] = each
        rows, columns = graph.squares.T
        images = position_at[image_of(rows, columns, rules.symmetry, problem.board.shape)]
        has_image = np.flatnonzero(images >= 0)  # Any other square must stay empty.
        differences = ones(each, each, len(each)) - ones(has_image, images[has_image], len(each))
        blocks.append((differences, np.zeros_like(each), np.zeros_like(each)))
    return blocks
