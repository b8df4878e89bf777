"""The incumbent: the best placement and the tightest bound that the search has been offered."""

import math
from dataclasses import replace

import numpy as np

from cpmodel.board import FIXED
from cpmodel.board.arrays import Ints, Mask
from cpmodel.cpsat.building.parts import Part
from cpmodel.cpsat.building.problem import Problem
from cpmodel.cpsat.calling.attempts import Report
from cpmodel.result import Prices, Proposal, Request
from cpmodel.rules import Exact

TOLERANCE = 1e-6  # A finished search on a rounded objective is optimal within this relative gap.


class Incumbent:
    """Takes every offer of a placement or a bound, keeps the best, and announces each gain.

    A `score` of 7 and a `bound` of 8 mean that a placement scores 7 and that none scores more than
    8. Both are about the whole problem. A bound of −∞ means that there is no placement at all.
    """

    def __init__(self, problem: Problem, request: Request) -> None:
        self._problem, self._request = problem, request
        self.placement: Ints | None = None  # Fixed bishops included.
        self.helper_values = problem.resting_helper_values
        self.score: Exact = 0  # It means nothing until there is a placement.
        self.most_bishops = problem.board.usable_count + len(problem.board.fixed_array)
        self.bound: Exact | float = math.inf if problem.has_objective else 0
        if problem.scores_the_count:
            self.bound = self.most_bishops

        self.prices: Prices | None = None  # The proof of a bound under named rules.
        self._covers_anti: Mask | None = None  # The proof of the plain problem.
        self.is_exhausted = False  # Whether CP-SAT has searched all that could be better.
        # Rounded numbers cannot make the score and the bound meet, even in an exhausted search.
        self._is_within_tolerance = False

        self.build_seconds = 0.0

    @property
    def is_final(self) -> bool:
        """Whether the placement is proven to be the best, or it is proven that there is none."""
        if self.placement is None:
            return self.bound == -math.inf
        return self.score == self.bound or self._is_within_tolerance

    def should_stop(self, request: Request) -> bool:
        """Whether the search is done, is out of time, or has met one of the user's own limits."""
        if self.is_final or self.is_exhausted or request.deadline.has_passed():
            return True
        if self.placement is None:
            return False
        reached, bound = self._in_users_terms()
        gap, parameters = abs(bound - reached), request.parameters
        return bool(
            parameters.get("stop_after_first_solution")
            or gap <= parameters.get("absolute_gap_limit", -1)
            or gap <= parameters.get("relative_gap_limit", -1) * max(1, abs(reached))
        )

    def offer_placement(self, placement: Ints, helper_values: Ints | None = None) -> None:
        """Offer a placement that keeps every rule and constraint."""
        if self._take_placement(placement, helper_values):
            self._announce()

    def offer_bound(self, bound: Exact | float, most_bishops: int | None = None) -> None:
        """Offer a bound on the score of every placement, and perhaps one on their sizes."""
        if most_bishops is not None:
            self.most_bishops = min(self.most_bishops, most_bishops)
        if self._problem.scores_the_count:
            bound = min(bound, self.most_bishops)
        if bound < self.bound:
            self.bound = bound
            self._announce()

    def offer_prices(self, prices: Prices) -> None:
        """Offer prices, and with them their bound."""
        if self.prices is None or prices.total < self.prices.total:
            self.prices, self.bound = prices, min(self.bound, prices.total)
            self._announce()

    def offer_proposal(self, proposal: Proposal) -> None:
        """Offer what was found for the plain problem, which leaves out the fixed bishops."""
        assert proposal.squares is not None
        fixed = self._problem.board.fixed_array
        self.build_seconds = proposal.build_seconds
        self.bound = min(self.bound, proposal.bound + len(fixed))
        placement = np.concatenate([fixed, proposal.squares])
        self._take_placement(placement, None)
        if proposal.covers_anti is not None:  # A cover names its lines by these very bishops.
            self.placement, self._covers_anti = placement, proposal.covers_anti
        self._announce()

    def offer_report(self, part: Part, report: Report) -> None:
        """Offer what a call of CP-SAT has established on `part`."""
        bound_before = self.bound
        is_better = report.solution is not None and self._take_placement(
            *part.read(report.solution)
        )
        if report.is_infeasible or report.inner_bound is not None:
            self.bound = min(self.bound, part.bound_for_the_whole(report.inner_bound))
        if part.objective and report.solution is not None and report.inner_bound is not None:
            is_solved = part.objective.whole_score(report.solution) == -report.inner_bound
            self.is_exhausted |= is_solved and report.is_last and part.bound_outside <= self.score
        if self.is_exhausted and part.objective and part.objective.is_rounded:
            self._is_within_tolerance = self._gap_is_negligible(part)
        if is_better or self.bound < bound_before:
            self._announce()

    def as_proposal(self) -> Proposal:
        """In the form that the checker takes, which leaves out the fixed bishops."""
        problem, most_bishops = self._problem, self.most_bishops
        if problem.scores_the_count and math.isfinite(self.bound):
            most_bishops = min(most_bishops, int(self.bound))
        proposal = Proposal(
            squares=None,
            bound=most_bishops - len(problem.board.fixed_array),
            build_seconds=self.build_seconds,
            nodes=int(self._request.statistics["branches"]),
            statistics=self._request.statistics.copy(),
            is_optimal=self.is_final and problem.has_objective,
            is_infeasible=self.bound == -math.inf,
            lacks_precision=self.is_exhausted and not self.is_final,
        )
        if self.placement is None:
            return proposal
        squares = self.placement[problem.board.squares[*self.placement.T] != FIXED]
        proposal = replace(proposal, squares=squares, helper_values=self.helper_values)
        if problem.changes is None:  # These proofs know nothing of a user's changes.
            proposal = replace(proposal, prices=self.prices, covers_anti=self._covers_anti)
        if not problem.reports_an_objective:
            return proposal
        reached, bound = self._in_users_terms()
        return replace(proposal, objective=reached, objective_bound=bound)

    def _take_placement(self, placement: Ints, helper_values: Ints | None) -> bool:
        if helper_values is None:
            helper_values = self._problem.resting_helper_values
        score = self._problem.score(placement, helper_values)
        if self.placement is not None and score <= self.score:
            return False
        self.placement, self.helper_values, self.score = placement, helper_values, score
        return True

    def _gap_is_negligible(self, part: Part) -> bool:
        assert part.objective and self.placement is not None
        # Where large terms cancel each other, no more precision is left than a double has.
        solution = abs(part.solution_for(self.placement, self.helper_values))
        terms = abs(part.objective.gains) @ solution * abs(float(part.objective.factor))
        gap = float(self.bound - self.score)
        return gap <= max(TOLERANCE * abs(float(self.score)), 1e-15 * float(terms))

    def _in_users_terms(self) -> tuple[float, float]:
        """Every route offers a bound before its first placement, so the bound is finite."""
        assert not isinstance(self.bound, float)
        return self._problem.in_users_terms(self.score), self._problem.in_users_terms(self.bound)

    def _announce(self) -> None:
        self._request.on_progress(self.as_proposal())
