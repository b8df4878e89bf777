"""`BishopModel`: the CP-SAT model, open to side constraints and other objectives."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from time import perf_counter
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.arguments import allowed_seconds, require_board, require_whole
from cpmodel.arrays import Ints, Square, as_tuples
from cpmodel.board import Board
from cpmodel.checking import checked_placement
from cpmodel.errors import InputError
from cpmodel.limits import MODEL
from cpmodel.lines import free_graph, greedy, whole_graph
from cpmodel.result import Result
from cpmodel.sat.bulk import bulk_model
from cpmodel.sat.enumeration import other_solutions
from cpmodel.sat.objective import Objective
from cpmodel.sat.runner import (
    ROOT_LP,
    has_solution,
    interruptibly,
    new_solver,
    solve_until,
    true_variables,
)
from cpmodel.sat.variables import SquareVariables

PARAMETERS = {
    **ROOT_LP,
    # Side constraints can need presolve and the whole portfolio, which starts at eight workers.
    "num_workers": max(8, os.cpu_count() or 1),
    # The default gap is compared in doubles, so with large weights it accepts a wrong optimum.
    "absolute_gap_limit": 0.0,
    # Fractional weights are scaled to integers; the default precision is too coarse for small ones.
    "mip_wanted_precision": 1e-12,
}


class BishopModel:
    """`model` is a native CpModel that maximises the count; add to it with OR-Tools' own calls.

    `has_bishop[row, column]` is the boolean of a usable square. Fixed bishops have one too, held
    at 1, so that a sum over a row or a region counts them.
    """

    def __init__(self, board: Board) -> None:
        require_board(board)
        MODEL.require("cpsat", board)
        started = perf_counter()
        self.board = board
        self._graph = whole_graph(board)
        self.model = self._plain_model()
        self._plain_size = len(self.model.proto.constraints)
        self.has_bishop: Mapping[Square, cp_model.IntVar]
        self.has_bishop = SquareVariables(self.model, board, self._graph.squares)
        self._build_seconds = perf_counter() - started

    def solve(self, *, time_limit: float | None = None, **parameters: Any) -> Result:
        """Solve the model as it stands. Other keywords are CP-SAT parameters.

        `count` and `bound` are always about bishops. Under another objective, `status` is about
        that objective, and its value and bound are in `objective` and `objective_bound`.
        """
        result, _ = self._solve(self.model, allowed_seconds(time_limit), parameters)
        if result.status == "unknown" and self._is_plain():  # Then any legal placement will do.
            free = free_graph(self.board)
            bishops = np.concatenate([self.board.fixed_array, free.squares[greedy(free)]])
            return _bounded(self._with(result, bishops), len(self._graph))
        return result

    def placements(
        self, *, limit: int | None = None, time_limit: float | None = None
    ) -> Iterator[tuple[Square, ...]]:
        """Each optimal placement once, lazily; with the objective cleared, each feasible one.

        Raises TimeoutError, after those that it found, if the search takes over `time_limit`.
        """
        if limit is not None:
            require_whole("the limit", limit, least=0)
        if self.model.proto.has_floating_point_objective():
            raise InputError("ties need exact totals: scale the objective to whole numbers")
        return islice(self._placements(self.model.clone(), allowed_seconds(time_limit)), limit)

    def _placements(self, model: cp_model.CpModel, seconds: float) -> Iterator[tuple[Square, ...]]:
        # One worker, so that the order is the same every time.
        result, solution = self._solve(model, seconds, {"num_workers": 1})
        objective, squares = Objective.of(model), len(self._graph)
        if result.status == "infeasible":
            return
        if result.status == "unknown" or (objective and result.status != "optimal"):
            raise TimeoutError("time ran out before the first placement was proven optimal")
        if objective:
            objective.require(model, objective.total(solution))
        first = true_variables(solution, squares)
        same_count = objective is not None and objective.counts_bishops(squares)
        others = other_solutions(model, squares, first, same_count, seconds - result.solve_seconds)
        for chosen in chain([first], others):
            yield as_tuples(checked_placement(self.board, self._graph.squares[chosen], "cpsat"))

    def _solve(
        self, model: cp_model.CpModel, seconds: float, parameters: Mapping[str, Any]
    ) -> tuple[Result, list[int]]:
        """The result, and the value of every variable in it."""
        solver = new_solver({**PARAMETERS, **parameters})
        if solver.parameters.num_search_workers:  # The older name, which must stand alone.
            solver.parameters.num_workers = 0
        # What CP-SAT then proves is about the hint, and not about the model.
        narrowed = solver.parameters.fix_variables_to_their_hinted_value
        started = perf_counter()
        [status] = interruptibly([partial(solve_until, solver, model, started + seconds)], [solver])
        result = Result(
            status="unknown",
            count=None,
            bound=free_graph(self.board).line_bound() + len(self.board.fixed_array),
            engine="cpsat",
            build_seconds=self._build_seconds,
            solve_seconds=perf_counter() - started,
            board=self.board,
            nodes=solver.num_branches,
            placement_array=np.empty((0, 2), int),
        )
        if status == cp_model.INFEASIBLE and not narrowed:
            return replace(result, status="infeasible", bound=None), []
        if not has_solution(status):
            return result, []
        solution = list(solver.response_proto.solution)
        result = self._with(result, self._graph.squares[true_variables(solution, len(self._graph))])
        if narrowed:
            return result, solution
        return self._with_objective(result, model, solver, status, solution), solution

    def _with(self, result: Result, bishops: Ints) -> Result:
        checked = checked_placement(self.board, bishops, "cpsat")
        return replace(result, status="feasible", count=len(checked), placement_array=checked)

    def _with_objective(
        self,
        result: Result,
        model: cp_model.CpModel,
        solver: cp_model.CpSolver,
        status: cp_model.CpSolverStatus,
        solution: list[int],
    ) -> Result:
        """CP-SAT says OPTIMAL within a gap, or with no objective; only a met bound is proof."""
        if objective := Objective.of(model):
            total = objective.total(solution)
            floor = solver.response_proto.inner_objective_lower_bound
            if objective.counts_bishops(len(self._graph)):
                return _bounded(result, -floor)
            value, bound = objective.value(total), objective.value(floor)
            proven = total == floor
        elif model.proto.has_floating_point_objective():
            value, bound = solver.objective_value, solver.best_objective_bound
            proven = status == cp_model.OPTIMAL and abs(value - bound) <= 1e-6 * abs(value)
        else:
            return result
        return replace(
            result,
            status="optimal" if proven else "feasible",
            objective=value,
            objective_bound=bound,
        )

    def _plain_model(self) -> cp_model.CpModel:
        model = bulk_model(self._graph)
        if len(fixed := np.flatnonzero(~self.board.usable[tuple(self._graph.squares.T)])):
            model.proto.constraints.add().bool_and.literals.extend(fixed.tolist())
        return model

    def _is_plain(self) -> bool:
        same_size = len(self.model.proto.constraints) == self._plain_size
        return same_size and str(self.model.proto) == str(self._plain_model().proto)


def _bounded(result: Result, bound: int) -> Result:
    assert result.bound is not None
    bound = min(bound, result.bound)
    return replace(result, bound=bound, status="optimal" if result.count == bound else "feasible")
