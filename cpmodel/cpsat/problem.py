"""A whole board's model with its rules, and a search of it that keeps the best of many attempts."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import TypeAlias

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.cpsat.attempts import Attempt, Report, domains, narrow, run
from cpmodel.cpsat.bulk import write_model
from cpmodel.cpsat.model import build_model
from cpmodel.cpsat.objective import Objective
from cpmodel.cpsat.rule_constraints import add_rules, greedy_under
from cpmodel.cpsat.variables import SquareVariables
from cpmodel.graph.lines import Graph, free_graph, greedy, whole_graph
from cpmodel.limits import MODEL
from cpmodel.result import Proposal
from cpmodel.rules import Rules

Strategy: TypeAlias = Callable[["Search"], None]


@dataclass(frozen=True)
class Problem:
    """The first variables of `model` are the squares of `graph`: every usable and fixed one."""

    board: Board
    rules: Rules
    graph: Graph
    model: cp_model.CpModel
    first_own: int  # The position of the first constraint that is neither the board's nor a rule's.
    by_hand: bool = False  # Whether the model has been changed since it was built.

    @classmethod
    def in_bulk(
        cls, board: Board, rules: Rules, model: cp_model.CpModel | None = None
    ) -> "Problem":
        MODEL.require("the whole model", board)
        model, graph = model or cp_model.CpModel(), whole_graph(board)
        write_model(model, graph, np.flatnonzero(~board.usable[tuple(graph.squares.T)]).tolist())
        if rules:
            add_rules(model, SquareVariables(model, board, graph.squares), board, rules)
        return cls(board, rules, graph, model, len(model.proto.constraints))

    @classmethod
    def by_the_book(cls, board: Board, rules: Rules) -> "Problem":
        model, has_bishop = build_model(board)
        add_rules(model, has_bishop, board, rules)
        return cls(board, rules, whole_graph(board), model, len(model.proto.constraints))

    @cached_property
    def board_constraints(self) -> int:
        """How many of the first constraints are the lines and the fixed bishops."""
        lines = (len(np.bincount(kind)) for kind in (self.graph.diagonal, self.graph.anti))
        return sum(lines) + len(self.board.fixed_array)

    def most_bishops(self) -> int:
        """A bound from counting lines, rows and columns."""
        bounds = [free_graph(self.board).line_bound() + len(self.board.fixed_array)]
        for axis, most in enumerate((self.rules.per_row, self.rules.per_column)):
            if most is not None:
                sizes = np.bincount(self.graph.squares[:, axis]).tolist()
                bounds.append(sum(min(size, most) for size in sizes))
        return min(bounds)

    def solve(
        self,
        strategy: Strategy,
        deadline: float,
        on_better: Callable[[Proposal], None] | None = None,
    ) -> Proposal:
        """This changes `model`, though not its meaning."""
        proto = self.model.proto
        if proto.has_floating_point_objective() and len(proto.variables) > len(self.graph):
            # A helper's needlessly wide domain would use up the digits that the fractions need.
            for index, ends in list(enumerate(domains(self.model, deadline)))[len(self.graph) :]:
                narrow(self.model, index, *ends)
        any_will_do = not (self.by_hand or proto.has_solution_hint())  # Of the legal placements.
        search = Search(self, deadline, on_better)
        strategy(search)
        if any_will_do and not search.is_over():
            search.take(Report(0, self._quick_solution()))
        return search.proposal()

    def _quick_solution(self) -> Ints:
        solution = np.zeros(len(self.model.proto.variables), int)
        if self.rules:
            solution[greedy_under(self.board, self.rules, self.graph)] = 1
        else:
            holds, free = np.zeros(self.board.shape, bool), free_graph(self.board)
            holds[tuple(np.concatenate([self.board.fixed_array, free.squares[greedy(free)]]).T)] = 1
            solution[: len(self.graph)] = holds[tuple(self.graph.squares.T)]
        return solution


class Search:
    """The best solution and the highest floor under the objective that any attempt has found."""

    def __init__(
        self, problem: Problem, deadline: float, on_better: Callable[[Proposal], None] | None
    ) -> None:
        self.problem, self.deadline, self._on_better = problem, deadline, on_better
        self.objective = Objective.settle(problem.model)
        # Weights of 1 are still weights, whose total is wanted as the objective.
        self.counts_bishops = not problem.rules.weights and bool(
            self.objective and self.objective.counts_bishops(len(problem.graph))
        )
        self.most_bishops = problem.most_bishops()
        self.solution: Ints | None = None
        self.floor: int | None = -self.most_bishops if self.counts_bishops else None
        self.infeasible = False
        self._branches, self._built_at = 0, perf_counter()

    def is_over(self) -> bool:
        if self.solution is None or self.objective is None:
            return self.infeasible or self.solution is not None
        return self.floor is not None and self.objective.is_proven(self.solution, self.floor)

    def race(
        self,
        attempts: Sequence[Attempt],
        threads: int = 1,
        until: Callable[[Report], bool] = lambda report: False,
    ) -> None:
        """Make attempts until the search is over, or `until` has seen enough."""
        if self.is_over():
            return
        with closing(run(attempts, self.deadline, threads, bool(self._on_better))) as reports:
            for report in reports:
                is_whole = attempts[report.attempt].model is self.problem.model
                self.infeasible |= is_whole and report.finished and report.solution is None
                self.take(report)
                # The last attempt is heard out, so that its log and its nodes are whole.
                if until(report) or (self.is_over() and len(attempts) > 1):
                    return

    def take(self, report: Report) -> None:
        self._branches += report.branches
        if report.floor is not None:
            self.floor = report.floor if self.floor is None else max(self.floor, report.floor)
        if report.solution is None:
            return
        solution, objective = (
            report.solution[: len(self.problem.model.proto.variables)],
            self.objective,
        )
        if self.solution is None or (
            objective and objective.total(solution) < objective.total(self.solution)
        ):
            self.solution = solution
            if self._on_better:
                self._on_better(self.proposal())

    def proposal(self) -> Proposal:
        board, graph, objective = self.problem.board, self.problem.graph, self.objective
        most = -self.floor if self.counts_bishops and self.floor is not None else self.most_bishops
        known = (most - len(board.fixed_array), self._built_at, self._branches)
        if self.solution is None:
            return Proposal(None, *known, proven=self.infeasible)
        bishops = graph.squares[self.solution[: len(graph)] == 1]
        value = bound = None
        if objective and not self.counts_bishops:
            value = objective.shown(objective.total(self.solution))
            bound = objective.shown(objective.least(self._any_floor(objective)))
        return Proposal(
            bishops[board.usable[tuple(bishops.T)]],
            *known,
            proven=objective is not None and self.is_over(),
            objective=value,
            objective_bound=bound,
            solution=self.solution,
        )

    def _any_floor(self, objective: Objective) -> int:
        """If CP-SAT has none: each diagonal gives its best square, and each helper its best end."""
        if self.floor is not None:
            return self.floor
        diagonal, variables = (
            self.problem.graph.diagonal.tolist(),
            self.problem.model.proto.variables,
        )
        best, helpers = [0] * len(diagonal), 0
        for index, cost in objective.whole.items():
            if index < len(diagonal):
                best[diagonal[index]] = min(best[diagonal[index]], cost)
            else:
                helpers += min(cost * end for end in variables[index].domain)
        return sum(best) + helpers
