"""A model's objective, totalled exactly and in the user's own sign.

CP-SAT always minimises a sum of whole numbers, and reports the user's objective as a double, which
is wrong past 2^53. This is the one module that converts between the two.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.deadlines import until_the_deadline
from cpmodel.errors import InputError
from cpmodel.rules import Exact, as_number, exact

LARGEST_TOTAL = 2**61  # CP-SAT refuses an objective that could pass 2^62.
LARGEST_SCALE = 10**300  # The model holds the scale in a double.
TOLERANCE = 1e-6  # The relative gap that proves an optimum if costs were rounded.


@dataclass(frozen=True)
class Objective:
    """The user's objective, which is `scale` × (`offset` + the total of `costs`).

    A negative `scale` means that the user maximises. CP-SAT minimises the total of `whole_costs`,
    which are the costs in multiples of `unit`. Costs with too many digits for that are rounded
    down, so that CP-SAT's bound, less `slack`, still holds for the true costs.
    """

    costs: dict[int, Exact]  # By the index of the variable.
    offset: Exact
    scale: Exact
    whole_costs: dict[int, int]
    unit: Exact = 1
    slack: Exact = 0
    is_fractional: bool = False
    is_rounded: bool = False

    def value(self, solution: Ints) -> Exact:
        """The objective's value, given the value of every variable."""
        return (self._total_cost(solution) + self.offset) * self.scale

    def bound(self, inner_bound: int) -> Exact:
        """The bound that follows from CP-SAT's lower bound on the sum that it minimises."""
        return (inner_bound * self.unit - self.slack + self.offset) * self.scale

    def bound_without_search(self, model: cp_model.CpModel, diagonals: Ints) -> Exact:
        """The bound if each diagonal took its best square, and any other variable its best value.

        `diagonals` has the diagonal of each square, and the squares are the first variables.
        """
        cheapest = np.zeros(len(diagonals), int)
        np.minimum.at(cheapest, diagonals, self.costs_of_squares(len(diagonals)))
        helpers = self.least_cost_of_helpers(model, len(diagonals))
        return self.bound(sum(cheapest.tolist()) + helpers)

    def costs_of_squares(self, squares: int) -> Ints:
        """The whole cost of each of the first `squares` variables."""
        indices = np.fromiter(self.whole_costs, int)
        costs = np.zeros(max(squares, indices.max(initial=0) + 1), int)
        costs[indices] = np.fromiter(self.whole_costs.values(), int)
        return costs[:squares]

    def least_cost_of_helpers(self, model: cp_model.CpModel, squares: int) -> int:
        """The least whole cost that the variables after the first `squares` can add up to."""
        variables = model.proto.variables
        return sum(
            min(self.whole_costs[index] * end for end in variables[index].domain)
            for index in range(squares, len(variables))
            if index in self.whole_costs
        )

    @property
    def maximises(self) -> bool:
        """Whether the user wants the largest value."""
        return self.scale < 0

    def is_within_tolerance(self, solution: Ints, value: Exact, bound: Exact) -> bool:
        """Whether `value` is as close to `bound` as rounded costs can be expected to bring it."""
        # Where large terms cancel each other, no more precision is left than a double has.
        used = np.flatnonzero(solution).tolist()
        magnitude = sum(abs(float(self.costs.get(index, 0)) * solution[index]) for index in used)
        allowed_gap = max(TOLERANCE * abs(float(self._total_cost(solution))), 1e-15 * magnitude)
        return bool(abs(float(bound - value)) <= allowed_gap)

    def meets(self, solution: Ints, inner_bound: int) -> bool:
        """Whether `solution` is optimal for the whole numbers that CP-SAT was given."""
        used = np.flatnonzero(solution).tolist()
        return inner_bound == sum(self.whole_costs.get(i, 0) * int(solution[i]) for i in used)

    @cached_property
    def outgrows_doubles(self) -> bool:
        """Whether exact totals are wanted, with more digits than an LP solver's doubles have."""
        return not self.is_rounded and sum(map(abs, self.whole_costs.values())) > 2**56

    def counts_bishops(self, squares: int) -> bool:
        """Whether it maximises the number of true variables among the first `squares`."""
        maximises = self.scale == -1 or not squares  # OR-Tools minimises an empty sum.
        is_each_once = len(self.costs) == squares == max(self.costs, default=-1) + 1
        return maximises and not self.offset and is_each_once and set(self.costs.values()) <= {-1}

    def as_number(self, value: Exact) -> float:
        """A value as the user gets it: always a float if the user's objective had floats."""
        return float(value) if self.is_fractional else as_number(value)

    def require_tie(self, model: cp_model.CpModel, solution: Ints) -> None:
        """Replace the objective of `model` with the constraint that it ties with `solution`."""
        model.proto.clear_objective()
        linear = model.proto.constraints.add().linear
        linear.vars.extend(list(self.whole_costs))
        linear.coeffs.extend(list(self.whole_costs.values()))
        linear.domain.extend([int(self._total_cost(solution))] * 2)

    def _total_cost(self, solution: Ints) -> Exact:
        used = np.flatnonzero(solution)
        terms = zip(used.tolist(), solution[used].tolist(), strict=True)
        return sum(self.costs.get(index, 0) * value for index, value in terms)


def take_objective(model: cp_model.CpModel) -> Objective | None:
    """Read the objective of `model`, if any, and leave it there in whole numbers."""
    if has_fractional_objective(model):
        return _take_fractional(model)
    if not model.proto.has_objective():
        return None
    given = model.proto.objective
    costs = dict(until_the_deadline(zip(given.vars, given.coeffs, strict=True)))
    if len(costs) < len(given.vars) or min(costs, default=0) < 0:
        costs = {index: int(cost) for index, cost in _merged(given.vars, given.coeffs).items()}
        write_costs(model, costs)
    return Objective(dict(costs), exact(given.offset), exact(given.scaling_factor or 1), costs)


def most_bishops_from(inner_bound: int) -> int:
    """`Objective.bound` for a model that is known to maximise the number of bishops."""
    return -inner_bound


def has_fractional_objective(model: cp_model.CpModel) -> bool:
    """Whether the objective was given with floats."""
    return model.proto.has_floating_point_objective()


def scale_to_whole_numbers(weights: Sequence[float]) -> tuple[list[float], int]:
    """The weights times the least power of ten that makes them all whole, and that power.

    For example, [0.5, 1.25] gives [50, 125] and 100. Weights with too many digits for 64 bits come
    back as floats, for `take_objective` to round.
    """
    total, distinct = sum(map(abs, weights)), set(weights)
    scale = 1

    def fits() -> bool:
        return total * scale <= LARGEST_TOTAL and scale < LARGEST_SCALE

    for weight in until_the_deadline(distinct):
        while fits() and exact(weight) * scale % 1:
            scale *= 10
    if fits():
        scaled = {weight: int(exact(weight) * scale) for weight in until_the_deadline(distinct)}
        return [scaled[weight] for weight in weights], scale
    if scale == 1 or max(map(abs, weights)) > 2**53:
        raise InputError(f"the weights add up to more than {LARGEST_TOTAL:.1e}; scale them down")
    return list(map(float, weights)), 1


def divide_objective(model: cp_model.CpModel, scale: int) -> None:
    """Make a model that maximises whole numbers report their total divided by `scale`."""
    if scale > 1:
        model.proto.objective.scaling_factor = -1 / scale


def _take_fractional(model: cp_model.CpModel) -> Objective:
    given = model.proto.floating_point_objective
    if not all(map(math.isfinite, [given.offset, *until_the_deadline(given.coeffs)])):
        raise InputError("the objective has a coefficient that is not a finite number")
    sign = -1 if given.maximize else 1
    costs = _merged(given.vars, (exact(sign * cost) for cost in given.coeffs))
    offset = sign * exact(given.offset)
    variables = model.proto.variables
    domains = {index: list(variables[index].domain) for index in until_the_deadline(costs)}
    # A variable that is always 0 adds nothing, so its cost should use up no digits.
    domains = {index: domain for index, domain in domains.items() if domain != [0, 0]}
    costs = {index: costs[index] for index in domains}

    # The unit makes every cost whole if the total then fits, and is otherwise a power of two.
    largest_total = sum(
        abs(float(costs[index])) * max(1, -domain[0], domain[-1])
        for index, domain in until_the_deadline(domains.items())
    )
    unit = Fraction(1, math.lcm(*{cost.denominator for cost in until_the_deadline(costs.values())}))
    is_rounded = False
    if Fraction(largest_total) > LARGEST_TOTAL * unit:
        unit = Fraction(2) ** math.ceil(math.log2(largest_total) - math.log2(LARGEST_TOTAL))
        is_rounded = any(cost % unit for cost in until_the_deadline(costs.values()))
    # This is `cost // unit`, in integers because Fraction's own division is slow.
    whole_costs = {
        index: cost.numerator * unit.denominator // (cost.denominator * unit.numerator)
        for index, cost in until_the_deadline(costs.items())
    }
    # Rounding a cost down overstates its term only where the variable is negative.
    slack = sum(
        (costs[index] % unit) * -domain[0] for index, domain in domains.items() if domain[0] < 0
    )

    model.proto.clear_floating_point_objective()
    write_costs(model, whole_costs)
    factor = float(sign * unit)
    # These two serve only CP-SAT's log and any gap limit, and it refuses a tiny factor.
    if abs(factor) > 1 / LARGEST_SCALE and math.isfinite(float(offset) / factor):
        model.proto.objective.scaling_factor = factor
        model.proto.objective.offset = float(offset) / abs(factor)
    return Objective(
        costs, offset, sign, whole_costs, unit, slack, is_fractional=True, is_rounded=is_rounded
    )


def _merged(variables: Iterable[int], costs: Iterable[Exact]) -> dict[int, Exact]:
    """One cost for each variable, which an objective may list twice, or negated as ~index."""
    merged: dict[int, Exact] = {}
    for index, cost in until_the_deadline(zip(variables, costs, strict=True)):
        if index < 0:
            index, cost = ~index, -cost
        merged[index] = merged[index] + cost if index in merged else cost
    return merged


def write_costs(model: cp_model.CpModel, costs: dict[int, int]) -> None:
    """Replace the terms of the sum that CP-SAT minimises."""
    objective = model.proto.objective
    objective.vars.clear()
    objective.coeffs.clear()
    objective.vars.extend(list(costs))
    objective.coeffs.extend(list(costs.values()))
