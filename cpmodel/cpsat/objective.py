"""A model's objective, totalled exactly. CP-SAT reports it as a double, which fails past 2^53."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from ortools.sat.python import cp_model, cp_model_helper

from cpmodel.board.arrays import Ints
from cpmodel.errors import InputError
from cpmodel.rules import Exact, as_number, exact

MOST_TOTAL = 2**61  # CP-SAT refuses an objective that could pass 2^62.
TOLERANCE = Fraction(1, 10**6)  # For fractions with too many digits to be made whole.


@dataclass(frozen=True)
class Objective:
    """The user's objective is `scale` × (`offset` + the total of `costs`), and that is minimised.

    CP-SAT is given `whole`, the costs in units of `unit`. They are rounded only if they must be,
    and then so that a floor under their total is, less `slack`, still one under the true total.
    """

    costs: dict[int, Exact]
    offset: Exact
    scale: Exact
    whole: dict[int, int]
    unit: Exact = 1
    slack: Exact = 0
    is_fractional: bool = False

    @classmethod
    def settle(cls, model: cp_model.CpModel) -> "Objective | None":
        """Read any objective, and leave it in `model` as whole numbers, each listed once."""
        proto = model.proto
        if proto.has_floating_point_objective():
            given = proto.floating_point_objective
            if not all(map(math.isfinite, [given.offset, *given.coeffs])):
                raise InputError("the objective has a coefficient that is not a finite number")
            sign = -1 if given.maximize else 1
            costs = _merged(given.vars, (exact(sign * cost) for cost in given.coeffs))
            objective = cls._in_units(model, costs, sign * exact(given.offset), sign)
            objective.write(model)
            return objective
        if not proto.has_objective():
            return None
        variables, coefficients = list(proto.objective.vars), list(proto.objective.coeffs)
        whole = dict(zip(variables, coefficients, strict=True))
        if len(whole) < len(variables) or min(variables, default=0) < 0:
            whole = {index: int(cost) for index, cost in _merged(variables, coefficients).items()}
            _write_costs(model, whole)
        scale = exact(proto.objective.scaling_factor or 1)
        return cls(dict(whole), exact(proto.objective.offset), scale, whole)

    @classmethod
    def _in_units(
        cls, model: cp_model.CpModel, costs: dict[int, Exact], offset: Exact, scale: Exact
    ) -> "Objective":
        domains = {index: list(model.proto.variables[index].domain) for index in costs}
        reach = sum(
            abs(float(costs[i])) * max(1, -low, high) for i, (low, *_, high) in domains.items()
        )
        unit = Fraction(1, math.lcm(*{cost.denominator for cost in costs.values()}))
        if Fraction(reach) > MOST_TOTAL * unit:
            unit = Fraction(2) ** math.ceil(math.log2(reach) - math.log2(MOST_TOTAL))
        up, down = unit.denominator, unit.numerator  # Fractions' own division is slow.
        whole = {i: cost.numerator * up // (cost.denominator * down) for i, cost in costs.items()}
        slack = sum((costs[i] % unit) * -low for i, (low, *_) in domains.items() if low < 0)
        return cls(costs, offset, scale, whole, unit, slack, is_fractional=True)

    def write(self, model: cp_model.CpModel) -> None:
        model.proto.clear_floating_point_objective()
        _write_costs(model, self.whole)
        # These serve only CP-SAT's log, and any gap that the user sets.
        if scale := float(self.scale * self.unit):
            model.proto.objective.scaling_factor = scale
            model.proto.objective.offset = float(self.offset) / abs(scale)

    def counts_bishops(self, squares: int) -> bool:
        maximises = self.scale == -1 or not squares  # OR-Tools minimises an empty sum.
        return maximises and not self.offset and self.costs == dict.fromkeys(range(squares), -1)

    def total(self, solution: Ints) -> Exact:
        used = np.flatnonzero(solution)
        pairs = zip(used.tolist(), solution[used].tolist(), strict=True)
        return sum(self.costs.get(index, 0) * value for index, value in pairs)

    def least(self, floor: int) -> Exact:
        """A floor under the true total, from one under that of `whole`."""
        return floor * self.unit - self.slack

    def is_proven(self, solution: Ints, floor: int) -> bool:
        total = self.total(solution)
        if self.unit == 1 or all(
            self.costs[i] == cost * self.unit for i, cost in self.whole.items()
        ):
            return total == self.least(floor)
        # Terms that cancel leave no more precision than a double's.
        terms = sum(
            abs(float(self.costs.get(i, 0)) * solution[i])
            for i in np.flatnonzero(solution).tolist()
        )
        return bool(total - self.least(floor) <= max(TOLERANCE * max(total, -total), terms * 1e-15))

    def shown(self, total: Exact) -> float:
        """A total in the user's own terms."""
        value = (total + self.offset) * self.scale
        return float(value) if self.is_fractional else as_number(value)

    def require(self, model: cp_model.CpModel, solution: Ints) -> None:
        """Replace this objective in `model` with the constraint that it ties with `solution`."""
        model.proto.clear_objective()
        linear = model.proto.constraints.add().linear
        linear.vars.extend(list(self.whole))
        linear.coeffs.extend(list(self.whole.values()))
        linear.domain.extend([int(self.total(solution))] * 2)


class ExactModel(cp_model.CpModel):
    """A CpModel that keeps all of an objective's offset, which the proto holds in a double."""

    def _set_objective(self, obj: Any, maximize: bool) -> None:
        if isinstance(obj, int | np.integer):
            obj, maximize = cp_model.LinearExpr.constant(int(obj)), False
        if not (isinstance(obj, cp_model.LinearExpr) and obj.is_integer()):
            super()._set_objective(obj, maximize)
            return
        flat, sign = cp_model_helper.FlatIntExpr(obj), -1 if maximize else 1
        costs = {x.index: sign * cost for x, cost in zip(flat.vars, flat.coeffs, strict=True)}
        if lost := flat.offset - int(float(flat.offset)):
            costs[self.new_int_var(lost, lost, "offset").index] = sign
        self.proto.clear_objective()
        self.proto.clear_floating_point_objective()
        _write_costs(self, costs)  # In bulk, which is also several times quicker.
        self.proto.objective.offset = sign * float(flat.offset)
        self.proto.objective.scaling_factor = sign


def maximize_exactly(model: cp_model.CpModel, weights: Mapping[int, float]) -> None:
    """Maximise the weights of booleans; as whole numbers if they fit, so that ties show."""
    reach, scale = sum(map(abs, weights.values())), 1
    for weight in set(weights.values()):
        while reach * scale <= MOST_TOTAL and scale < 10**300 and exact(weight) * scale % 1:
            scale *= 10
    model.proto.clear_objective()
    if reach * scale <= MOST_TOTAL and scale < 10**300:
        costs = {weight: int(-exact(weight) * scale) for weight in set(weights.values())}
        _write_costs(model, {index: costs[weight] for index, weight in weights.items()})
        model.proto.objective.scaling_factor = -1 / scale
    elif scale == 1 or max(map(abs, weights.values())) > 2**53:
        raise InputError(f"the weights add up to more than {MOST_TOTAL:.1e}; scale them down")
    else:
        model.proto.floating_point_objective.vars.extend(list(weights))
        model.proto.floating_point_objective.coeffs.extend(list(weights.values()))
        model.proto.floating_point_objective.maximize = True


def _merged(variables: Iterable[int], costs: Iterable[Exact]) -> dict[int, Exact]:
    merged: dict[int, Exact] = {}
    for index, cost in zip(variables, costs, strict=True):
        index, cost = (index, cost) if index >= 0 else (~index, -cost)  # ~i is −(variable i).
        merged[index] = merged[index] + cost if index in merged else cost
    return merged


def _write_costs(model: cp_model.CpModel, costs: dict[int, int]) -> None:
    objective = model.proto.objective
    objective.vars.clear()
    objective.coeffs.clear()
    objective.vars.extend(list(costs))
    objective.coeffs.extend(list(costs.values()))
