"""The best placement and bound of a search, which each phase takes and passes on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from cpmodel.board import FIXED, Board
from cpmodel.board.arrays import Ints
from cpmodel.cpsat import protos
from cpmodel.cpsat.attempts import Report
from cpmodel.cpsat.problem import Problem
from cpmodel.graph.packing import Packing, Relaxation
from cpmodel.result import Prices, Proposal
from cpmodel.rules import Exact


@dataclass(frozen=True)
class Best:
    """The best placement and the tightest bound that a search has found so far.

    `value` and `bound` are in the user's own terms. When bishops are counted, a value of 7 and a
    bound of 8 mean that a placement has 7 bishops and that none has more than 8.
    """

    board: Board
    search_started: float  # On `time.perf_counter`.
    most_bishops: int
    # The user's objective, if that is anything but the number of bishops, as a function that
    # turns an exact value into the number that the user gets.
    as_number: Callable[[Exact], float] | None = None
    maximises: bool = True
    bound: Exact | None = None  # None if the user cleared the objective; any placement will do.

    placement: Ints | None = None  # Fixed bishops included.
    value: Exact = 0
    solution: Ints | None = None  # The value of every variable, if CP-SAT's model is at hand.

    relaxation: Relaxation | None = None  # The best prices so far, in the search's own form.
    prices: Prices | None = None  # The best prices so far, in the form that the user gets.

    is_infeasible: bool = False
    is_within_tolerance: bool = False  # Rounded numbers cannot make `value` and `bound` meet.
    is_exhausted: bool = False  # Whether CP-SAT has searched its model to the end.
    branches: int = 0

    @property
    def is_optimal(self) -> bool:
        """Whether the placement is proven to be the best."""
        if self.placement is None or self.bound is None:
            return False
        return self.value == self.bound or self.is_within_tolerance

    @property
    def is_final(self) -> bool:
        """Whether no search could change anything."""
        has_any = self.bound is None and self.placement is not None
        return self.is_optimal or self.is_infeasible or has_any

    def is_settled(self, parameters: Mapping[str, Any]) -> bool:
        """Whether the search is done, or has met a stopping rule among the user's parameters."""
        if self.is_final or self.is_exhausted:
            return True
        if self.placement is None or self.bound is None:
            return False
        gap = abs(float(self.bound - self.value))
        return bool(
            parameters.get("stop_after_first_solution")
            or gap <= parameters.get("absolute_gap_limit", -1)
            or gap <= parameters.get("relative_gap_limit", -1) * max(1, abs(float(self.value)))
        )

    def with_placement(self, placement: Ints, value: Exact, solution: Ints | None = None) -> "Best":
        """With this placement, if it is the first or is better."""
        if self.placement is None or self._is_better(value, self.value):
            return replace(self, placement=placement, value=value, solution=solution)
        return self

    def with_bound(self, bound: Exact) -> "Best":
        """With this bound, if it is tighter, which means that it promises less."""
        if self.bound is not None and self._is_better(self.bound, bound):
            return replace(self, bound=bound)
        return self

    def with_prices(self, prices: Prices) -> "Best":
        """With these prices and their bound, if they are better."""
        if self.prices is not None and self.prices.total <= prices.total:
            return self
        return replace(self, prices=prices).with_bound(prices.total)

    def with_relaxation(self, packing: Packing, relaxation: Relaxation) -> "Best":
        """With what follows from these prices on `packing`."""
        cost = packing.cost(relaxation.prices)
        best = self.with_bound(packing.bound(cost)).with_prices(packing.proof(relaxation.prices))
        if self.relaxation is None or cost <= packing.cost(self.relaxation.prices):
            return replace(best, relaxation=relaxation)
        return replace(best, relaxation=self.relaxation._replace(support=relaxation.support))

    def with_report(self, report: Report, problem: Problem) -> "Best":
        """With what one call of CP-SAT has established."""
        best, objective = self, problem.objective
        if report.is_infeasible and report.attempt.model is problem.model and not problem.left_out:
            best = replace(best, is_infeasible=True)
        if objective and report.inner_bound is not None and not problem.left_out:
            best = best.with_bound(problem.for_whole_board(objective.bound(report.inner_bound)))
        if report.solution is not None:
            # An attempt on a copy of the model may have further variables of its own.
            solution = report.solution[: protos.variable_count(problem.model)]
            placement = problem.graph.squares[solution[: len(problem.graph)] == 1]
            value = objective.value(solution) if objective else 0
            best = best.with_placement(placement, value, solution)
            if objective and report.inner_bound is not None and report.is_last:
                best = replace(best, is_exhausted=objective.meets(solution, report.inner_bound))
        if objective and objective.is_rounded and best.solution is not None:
            assert best.bound is not None
            is_close = objective.is_within_tolerance(best.solution, best.value, best.bound)
            best = replace(best, is_within_tolerance=is_close)
        return best

    def as_proposal(self) -> Proposal:
        """In the form that the checker takes, which leaves out the fixed bishops."""
        most_bishops = self.most_bishops
        if self.as_number is None and self.bound is not None:
            most_bishops = int(self.bound)
        proposal = Proposal(
            squares=None,
            bound=most_bishops - len(self.board.fixed_array),
            built_at=self.search_started,
            nodes=self.branches,
            is_optimal=self.is_optimal,
            is_infeasible=self.is_infeasible,
            solution=self.solution,
            prices=self.prices,
            lacks_precision=self.is_exhausted and not self.is_final,
        )
        if self.placement is None:
            return proposal
        is_placed = self.board.squares[self.placement[:, 0], self.placement[:, 1]] != FIXED
        proposal = replace(proposal, squares=self.placement[is_placed])
        if self.as_number is None or self.bound is None:
            return proposal
        objective, bound = self.as_number(self.value), self.as_number(self.bound)
        return replace(proposal, objective=objective, objective_bound=bound)

    def _is_better(self, value: Exact, other: Exact) -> bool:
        return value > other if self.maximises else value < other
