"""A true bound for a model that was changed by hand, and a guide to the squares that matter.

This is Lagrangian relaxation. Each linear side constraint gets a multiplier, and moves into the
objective. What is left is a heaviest matching, which the flows solve for the whole board. Any
multipliers give a true bound, and the duals of the LP on some of the squares give a good one.
Constraints that are left out, such as those with helper variables, only make the bound weaker.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from cpmodel.board import with_only
from cpmodel.board.arrays import Ints, Mask, positions_in
from cpmodel.cpsat import protos
from cpmodel.cpsat.constraints import as_row
from cpmodel.cpsat.lp import ROUGH
from cpmodel.cpsat.lp_solvers import LinearProgram, solve_lp
from cpmodel.cpsat.problem import Problem
from cpmodel.graph.line_prices import price_lines
from cpmodel.graph.lines import Lines
from cpmodel.graph.packing import build_packing
from cpmodel.result import Request
from cpmodel.rules import Rules

MOST_ROWS = 20_000  # Reading more constraints than this would take seconds.
LARGEST_NUMBER = 10**15  # With larger numbers, the sums below could overflow.
MOST_SLICES = 5  # The LP is only a guide, so it gets about two seconds.
PENALTY = 10  # The LP may break a row at this price, since it may lack the squares to keep it.


class Relaxed(NamedTuple):
    """The best placement under one set of multipliers."""

    bound: int  # No solution of the model has a larger total of the squares' values.
    placed: Ints
    slack: NDArray[Any]  # For each square, the least that using it would lose.


@dataclass(frozen=True)
class LinearPart:
    """Maximise `values` · x over the placements x with `rows` x ≤ `limits`."""

    problem: Problem
    values: Ints
    rows: Any  # A SciPy sparse matrix of integers, with a column for each square.
    limits: Ints
    is_banned: Mask
    is_forced: Mask

    def relax(self, multipliers: NDArray[Any], deadline: float) -> Relaxed:
        """Solve the relaxation. The multipliers are rounded, so that the arithmetic is exact."""
        graph = self.problem.graph
        scale = max(1, 10**5 // self._largest_value)
        rounded = np.rint(np.maximum(0, multipliers) * scale)
        if not max(rounded.max(initial=0), (abs(self.rows).T @ rounded).max()) < LARGEST_NUMBER:
            rounded[:] = 0
        whole = rounded.astype(int)
        weights = np.zeros(self.problem.board.shape, int)
        weights[*graph.squares.T] = reduced = self.values * scale - self.rows.T @ whole

        allowed, forced = graph.squares[~self.is_banned], graph.squares[self.is_forced]
        board = with_only(self.problem.board, allowed, forced)
        packing = build_packing(board, Rules(weights=weights))
        prices, placed = [packing.by_counting(), *price_lines(packing, deadline)][-1]
        constant = whole.astype(object) @ self.limits.astype(object)
        bound = (packing.bound(packing.cost(prices)) + constant) // scale

        lines = Lines(board)
        diagonal, anti = lines.through(graph.squares)
        slack = (prices[diagonal] + prices[lines.count + anti]) * float(packing.unit) - reduced
        slack[~lines.free_squares()[*graph.squares.T]] = math.inf
        return Relaxed(bound, positions_in(graph.squares, packing.placement(placed)[0]), slack)

    def solve_lp(self, chosen: Ints, request: Request) -> tuple[NDArray[Any], NDArray[Any]]:
        """The LP on some squares: the share of a bishop on each, and each row's multiplier."""
        graph = self.problem.graph.subset(chosen)
        ones, each = np.ones(len(chosen)), np.arange(len(chosen))
        lines = [sparse.csr_array((ones, (line, each))) for line in (graph.diagonal, graph.anti)]
        rows = self.rows[:, chosen]
        # Scale each row to a largest entry of 1, and drop those that lack all their squares.
        largest = abs(rows).max(axis=1).toarray().ravel()
        kept = np.flatnonzero(largest)
        rows = sparse.diags_array(1 / largest[kept]) @ rows[kept]
        breaches = -sparse.eye_array(len(kept))
        blocks: Any = [[lines[0], None], [lines[1], None], [rows, breaches]]
        matrix: Any = sparse.block_array(blocks)
        program = LinearProgram(
            np.append(self.values[chosen] / self._largest_value, np.full(len(kept), -PENALTY)),
            sparse.csc_matrix(matrix),
            np.append(np.ones(matrix.shape[0] - len(kept)), self.limits[kept] / largest[kept]),
        )
        shares, multipliers = np.zeros(len(chosen)), np.zeros(len(self.limits))
        for primal, dual, _ in islice(solve_lp(program, ROUGH, request), MOST_SLICES):
            shares = primal[: len(chosen)]
            multipliers[kept] = dual[len(dual) - len(kept) :] / largest[kept] * self._largest_value
        return shares, multipliers

    def multipliers_against(self, placed: Ints) -> NDArray[Any]:
        """A tiny multiplier for each row that `placed` breaks, so that ties go the other way."""
        is_broken = self.rows[:, placed].sum(axis=1) > self.limits
        return np.asarray(is_broken * self._largest_value / 10**4)

    def rounded(self, in_order: Ints) -> Ints:
        """A placement of each square in turn that fits, unless it costs and no row needs it."""
        graph, columns = self.problem.graph, self.rows.tocsc()
        left, diagonals, antis = self.limits.copy(), set(), set()
        placed = []
        for square in [*np.flatnonzero(self.is_forced), *in_order]:
            if graph.diagonal[square] in diagonals or graph.anti[square] in antis:
                continue
            entries = slice(*columns.indptr[square : square + 2])
            rows, uses = columns.indices[entries], columns.data[entries]
            fits = (uses <= np.maximum(0, left[rows])).all()
            is_of_use = self.values[square] >= 0 or (uses[left[rows] < 0] < 0).any()
            if self.is_forced[square] or (fits and is_of_use):
                left[rows] -= uses
                diagonals.add(graph.diagonal[square])
                antis.add(graph.anti[square])
                placed.append(square)
        return np.array(placed, int)

    def counting_bishops(self) -> "LinearPart":
        """With the value 1 on every square."""
        return replace(self, values=np.ones_like(self.values))

    @cached_property
    def _largest_value(self) -> int:
        return max(1, int(abs(self.values).max()))


def read_linear_part(problem: Problem, deadline: float) -> LinearPart | None:
    """What the model says about its squares in linear terms; None if that is of no use."""
    squares = len(problem.graph)
    objective = problem.objective
    values = -objective.costs_of_squares(squares) if objective else np.zeros(squares, int)
    is_banned, is_forced = np.zeros((2, squares), bool)
    is_forced[positions_in(problem.graph.squares, problem.board.fixed_array)] = True

    columns, entries = [np.empty(0, int)], [np.empty(0, int)]
    limits: list[float] = []
    for index in range(problem.board_constraint_count, protos.constraint_count(problem.model)):
        if perf_counter() >= deadline or len(limits) > MOST_ROWS:
            break
        if len(problem.model.proto.constraints[index].enforcement_literal):
            continue
        row = as_row(problem.model, index)
        if row is None or max(row.terms, default=squares) >= squares:
            continue
        variables, factors = np.array(list(row.terms)), np.array(list(row.terms.values()))
        for signed, limit in ((factors, row.high), (-factors, -row.low)):
            least, most = signed[signed < 0].sum(), signed[signed > 0].sum()
            if limit == least:  # It leaves each of its squares only one value.
                is_banned[variables[signed > 0]] = is_forced[variables[signed < 0]] = True
            elif least < limit < most:
                columns.append(variables)
                entries.append(signed)
                limits.append(limit)

    lines = problem.graph.diagonal[is_forced], problem.graph.anti[is_forced]
    is_clash = any(len(set(line.tolist())) < len(line) for line in lines)
    if is_clash or (is_banned & is_forced).any() or abs(values).max() > LARGEST_NUMBER:
        return None
    ends = np.cumsum(list(map(len, columns)))
    parts = np.concatenate(entries), np.concatenate(columns), ends
    rows = sparse.csr_array(parts, shape=(len(limits), squares))
    return LinearPart(problem, values, rows, np.array(limits, int), is_banned, is_forced)
