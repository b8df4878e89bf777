"""A model's objective, totalled exactly and in one sign.

CP-SAT always minimises a sum of whole numbers, and reports the user's objective as a double, which
is wrong past 2^53. The search always maximises a score. This module converts between the three.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.board.arrays import Ints
from cpmodel.errors import InputError
from cpmodel.rules import Exact, as_number, exact
from cpmodel.stopping.deadline import NO_DEADLINE, Deadline

LARGEST_TOTAL = 2**61  # CP-SAT refuses an objective that could pass 2^62.
LARGEST_SCALE = 10**300  # The model holds the scale in a double.


@dataclass(frozen=True)
class Objective:
    """The user's objective is `constant` + `factor` × score, and the score is `gains` · x.

    So `maximize(-cost)` and `minimize(cost)` have the same gains, and differ only in `factor`.
    Gains with too many digits for 64 bits are rounded up. A bound on the rounded score, plus
    `slack`, then still holds for the true one.
    """

    gains: Ints  # For each variable.
    factor: Exact = 1
    constant: Exact = 0
    is_fractional: bool = False  # Whether the user gave floats.
    is_rounded: bool = False
    slack: Exact = 0
    # If the gains are rounded, a variable's true gain is its entry here, divided by `unit`.
    unrounded: dict[int, Exact] = field(default_factory=dict)
    unit: Exact = 1

    def score(self, solution: Ints) -> Exact:
        """The exact score, given the value of every variable."""
        if not self.is_rounded:
            return self.whole_score(solution)
        used = np.flatnonzero(solution).tolist()
        total = sum(self.unrounded.get(index, 0) * int(solution[index]) for index in used)
        return Fraction(total) / self.unit

    def whole_score(self, solution: Ints) -> int:
        """The score as CP-SAT sees it, which is the negative of the sum that it minimises."""
        return int(self.gains @ solution[: len(self.gains)])

    def value(self, score: Exact) -> Exact:
        """The user's objective at this score."""
        return self.constant + self.factor * score

    def as_number(self, value: Exact) -> float:
        """A value as the user gets it: always a float if the user's objective had floats."""
        return float(value) if self.is_fractional else as_number(value)

    def as_score(self) -> "Objective":
        """The objective whose value is the score itself."""
        return replace(self, factor=1, constant=0)

    @property
    def outgrows_doubles(self) -> bool:
        """Whether exact totals are wanted, with more digits than an LP solver's doubles have."""
        return not self.is_rounded and bool(abs(self.gains).sum(dtype=float) > 2**56)

    def scores_the_count(self, squares: int) -> bool:
        """Whether the score is the number of true variables among the first `squares`."""
        is_each_once = (self.gains[:squares] == 1).all() and not self.gains[squares:].any()
        return bool(is_each_once) and not self.is_rounded

    def counts_bishops(self, squares: int) -> bool:
        """Whether the user's objective is to maximise that number."""
        maximises = self.factor == 1 or not squares  # OR-Tools minimises an empty sum.
        return maximises and not self.constant and self.scores_the_count(squares)


def take_objective(model: cp_model.CpModel, deadline: Deadline = NO_DEADLINE) -> Objective | None:
    """Read the objective of `model`, if any, and leave it there in whole numbers."""
    if has_fractional_objective(model):
        return _take_fractional(model, deadline)
    if not model.proto.has_objective():
        return None
    given = model.proto.objective
    variables, costs = (np.fromiter(each, int, len(each)) for each in (given.vars, given.coeffs))
    gains = np.zeros(len(model.proto.variables), int)
    # An objective may list a variable twice, or negated as ~index.
    np.add.at(gains, np.maximum(variables, ~variables), np.where(variables < 0, costs, -costs))
    if np.count_nonzero(gains) < len(variables) or variables.min(initial=0) < 0:
        write_gains(model, gains)
    scale = exact(given.scaling_factor or 1)
    return Objective(gains, -scale, exact(given.offset) * scale)


def has_fractional_objective(model: cp_model.CpModel) -> bool:
    """Whether the objective was given with floats."""
    return model.proto.has_floating_point_objective()


def scale_to_whole_numbers(
    weights: Sequence[float], deadline: Deadline = NO_DEADLINE
) -> tuple[list[float], int]:
    """The weights times the least power of ten that makes them all whole, and that power.

    For example, [0.5, 1.25] gives [50, 125] and 100. Weights with too many digits for 64 bits come
    back as floats, for `take_objective` to round.
    """
    total, distinct = sum(map(abs, weights)), set(weights)
    scale = 1

    def fits() -> bool:
        return total * scale <= LARGEST_TOTAL and scale < LARGEST_SCALE

    for weight in deadline.guard(distinct):
        while fits() and exact(weight) * scale % 1:
            scale *= 10
    if fits():
        scaled = {weight: int(exact(weight) * scale) for weight in deadline.guard(distinct)}
        return [scaled[weight] for weight in weights], scale
    if scale == 1 or max(map(abs, weights)) > 2**53:
        raise InputError(f"the weights add up to more than {LARGEST_TOTAL:.1e}; scale them down")
    return list(map(float, weights)), 1


def divide_objective(model: cp_model.CpModel, scale: int) -> None:
    """Make a model that maximises whole numbers report their total divided by `scale`."""
    if scale > 1:
        model.proto.objective.scaling_factor = -1 / scale


def _take_fractional(model: cp_model.CpModel, deadline: Deadline) -> Objective:
    given = model.proto.floating_point_objective
    if not all(map(math.isfinite, [given.offset, *given.coeffs])):
        raise InputError("the objective has a coefficient that is not a finite number")
    sign, constant = 1 if given.maximize else -1, exact(given.offset)
    unrounded: dict[int, Exact] = {}
    variables, largest_total, lowest = model.proto.variables, 0.0, {}
    for literal, number in deadline.guard(zip(given.vars, given.coeffs, strict=True)):
        index = max(literal, ~literal)
        domain = variables[index].domain  # Iterating over it would take four times as long.
        low, high = domain[0], domain[len(domain) - 1]
        if low or high:  # A variable that is always 0 adds nothing, and needs no digits.
            gain = exact(sign * number if literal >= 0 else -sign * number)
            unrounded[index] = gain + unrounded[index] if index in unrounded else gain
            largest_total += abs(number) * max(1, -low, high)
            lowest[index] = low

    # The unit makes every gain whole if the total then fits, and is otherwise a power of two.
    unit = Fraction(1, math.lcm(*{gain.denominator for gain in unrounded.values()}))
    if Fraction(largest_total) > LARGEST_TOTAL * unit:
        unit = Fraction(2) ** math.ceil(math.log2(largest_total) - math.log2(LARGEST_TOTAL))
    gains = np.zeros(len(model.proto.variables), int)
    is_rounded, slack = False, Fraction(0)
    for index, gain in deadline.guard(unrounded.items()):
        # This divides by the unit in integers, because Fraction's own division is slow.
        divisor = gain.denominator * unit.numerator
        negated, added = divmod(-gain.numerator * unit.denominator, divisor)
        gains[index] = -negated
        is_rounded = is_rounded or added > 0
        if lowest[index] < 0:  # Only there does rounding a gain up understate its term.
            slack += Fraction(added, divisor) * -lowest[index]

    model.proto.clear_floating_point_objective()
    write_gains(model, gains)
    scale = float(-sign * unit)
    # These two serve only CP-SAT's log and any gap limit, and it refuses a tiny scale.
    if abs(scale) > 1 / LARGEST_SCALE and math.isfinite(float(constant) / scale):
        model.proto.objective.scaling_factor = scale
        model.proto.objective.offset = float(constant) / scale
    return Objective(gains, sign * unit, constant, True, is_rounded, slack, unrounded, unit)


def write_gains(model: cp_model.CpModel, gains: Ints) -> None:
    """Replace the terms of the objective. CP-SAT minimises, so it gets their negatives."""
    variables, objective = np.flatnonzero(gains), model.proto.objective
    objective.vars.clear()
    objective.coeffs.clear()
    objective.vars.extend(variables.tolist())
    objective.coeffs.extend((-gains[variables]).tolist())
