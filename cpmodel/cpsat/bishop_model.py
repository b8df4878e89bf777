"""`BishopModel`: the CP-SAT model, open to side constraints and other objectives."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any

from ortools.sat.python import cp_model

from cpmodel.board import Board, require_board
from cpmodel.board.arrays import Square, as_tuples
from cpmodel.checking import checked_placement, checked_result
from cpmodel.checking.legality import require_possible
from cpmodel.cpsat.conflict import find_conflict
from cpmodel.cpsat.enumeration import other_placements
from cpmodel.cpsat.export import model_text
from cpmodel.cpsat.objective import ExactModel, Objective
from cpmodel.cpsat.problem import Problem
from cpmodel.cpsat.search import choose
from cpmodel.cpsat.variables import SquareVariables
from cpmodel.errors import InputError, naming, require_choice, require_whole
from cpmodel.formats.writing import MODEL_FORMATS
from cpmodel.limits import allowed_seconds
from cpmodel.result import Proposal, Result
from cpmodel.rules import Rules, rules_for


class BishopModel:
    """`model` is a native CpModel of `board` under `rules`; add to it with OR-Tools' own calls.

    `has_bishop[row, column]` is the boolean of a usable square. Fixed bishops have one too, held
    at 1, so that a sum over a row or a region counts them.
    """

    def __init__(self, board: Board, *, rules: Rules | None = None) -> None:
        require_board(board)
        started = perf_counter()
        self.board, self.rules = board, rules_for(board, rules)
        require_possible(board, self.rules)
        self.model: cp_model.CpModel = ExactModel()
        built = Problem.in_bulk(board, self.rules, self.model)
        self._built = replace(built, model=self.model.clone())
        self.has_bishop: Mapping[Square, cp_model.IntVar]
        self.has_bishop = SquareVariables(self.model, board, built.graph.squares)
        self._build_seconds = perf_counter() - started

    def solve(
        self,
        *,
        time_limit: float | None = None,
        on_solution: Callable[[Result], object] | None = None,
        **parameters: Any,
    ) -> Result:
        """Solve the model as it stands. Other keywords are CP-SAT parameters.

        `count` and `bound` are always about bishops. Under another objective, `status` is about
        that objective, and its value and bound are in `objective` and `objective_bound`.
        `on_solution` is called with a result for each placement that is better than the last.
        """
        deadline = perf_counter() + allowed_seconds(time_limit)
        started, problem = perf_counter() - self._build_seconds, self._as_it_stands()

        def result(proposal: Proposal) -> Result:
            return checked_result(
                self.board, self.rules, proposal, "cpsat", started, problem.by_hand
            )

        def on_better(proposal: Proposal) -> None:
            assert on_solution
            on_solution(result(proposal))

        strategy = choose(parameters, threads=2)
        return result(problem.solve(strategy, deadline, on_better if on_solution else None))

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
        return islice(_placements(self._as_it_stands(), allowed_seconds(time_limit)), limit)

    def conflict(self, *, time_limit: float | None = None) -> tuple[str, ...]:
        """The names of constraints that cannot all hold, though without any one the rest can.

        Name them with `.with_name(...)`. Those that share a name count as one, and one without is
        described. A feasible model gives (). Raises TimeoutError after `time_limit`.
        """
        deadline = perf_counter() + allowed_seconds(time_limit)
        return find_conflict(self._as_it_stands(), deadline)

    def export(self, path: str | PathLike[str]) -> None:
        """Write the model as it stands, as CPLEX LP (.lp) or CP-SAT's text format (.pbtxt)."""
        with naming(str(path)):
            require_choice("suffix", suffix := Path(path).suffix.lower(), MODEL_FORMATS)
            text = model_text(self._as_it_stands(), MODEL_FORMATS[suffix])
            Path(path).write_bytes(text.encode())

    def _as_it_stands(self) -> Problem:
        """A copy, which the work on it may change."""
        now, built = self.model.proto, self._built.model.proto
        # Most changes show in the first two tests, which are far quicker than the last.
        same = len(now.constraints) == len(built.constraints) and _first_costs(now) == _first_costs(
            built
        )
        if same:
            bare = self.model.clone().proto  # Advice on how to search changes no answer.
            bare.clear_solution_hint()
            bare.search_strategy.clear()
            same = str(bare) == str(built)
        return replace(self._built, model=self.model.clone(), by_hand=not same)


def export_text(m: BishopModel, format: str) -> str:
    return model_text(m._as_it_stands(), format)  # noqa: SLF001


def _first_costs(proto: Any) -> list[int] | None:
    return list(islice(proto.objective.coeffs, 100)) if proto.has_objective() else None


def _placements(problem: Problem, seconds: float) -> Iterator[tuple[Square, ...]]:
    started, squares = perf_counter(), problem.graph.squares
    # On one thread, so that the order is the same every time.
    best = problem.solve(choose({}, threads=1), started + seconds)
    objective = Objective.settle(problem.model)
    if best.solution is None and best.proven:
        return
    if best.solution is None or (objective and not best.proven):
        raise TimeoutError("time ran out before the first placement was proven optimal")
    if objective:
        objective.require(problem.model, best.solution)
    problem.model.proto.clear_solution_hint()
    same_count = objective is not None and objective.counts_bishops(len(squares))
    seconds -= perf_counter() - started
    others = other_placements(problem.model, len(squares), best.solution, same_count, seconds)
    for chosen in chain([best.solution[: len(squares)].nonzero()[0]], others):
        yield as_tuples(checked_placement(problem.board, problem.rules, squares[chosen], "cpsat"))
