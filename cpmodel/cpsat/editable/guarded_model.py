"""The `CpModel` of a `BishopModel`, which guards against two silent mistakes of OR-Tools."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.cpsat import protos
from cpmodel.cpsat.editable.lineage import MARK, belongs_to, branched, lineage_of
from cpmodel.cpsat.editable.variables import flattened
from cpmodel.errors import InputError, quote


class GuardedModel(cp_model.CpModel):
    """Refuses a variable of another model, and keeps every digit of an objective's constant."""

    def __init__(self, source: cp_model.CpModel, lineage: str) -> None:
        super().__init__(source.proto)  # This takes the protocol buffer over, without a copy.
        self._own_proto = self.proto
        self.proto.name = self.name + MARK + branched(lineage, protos.variable_count(self))

    @property
    def name(self) -> str:
        return str(self.proto.name.partition(MARK)[0])

    @name.setter
    def name(self, name: str) -> None:
        self.proto.name = name + MARK + lineage_of(self.proto)

    def remove_all_names(self) -> None:
        lineage = lineage_of(self.proto)
        super().remove_all_names()
        self.proto.name = MARK + lineage

    def clone(self) -> "GuardedModel":
        return GuardedModel(super().clone(), lineage_of(self.proto))

    def __copy__(self) -> "GuardedModel":
        return self  # OR-Tools' own shallow copy shares the whole model too.

    def __deepcopy__(self, memo: object) -> "GuardedModel":
        return self.clone()

    def __reduce__(self) -> tuple[Any, ...]:
        return _from_text, (str(self.proto),)

    def checked(self, argument: Any) -> Any:
        """An argument of one of OR-Tools' calls, once every variable in it is known to be ours."""
        if hasattr(argument, "__next__"):  # Looking through an iterator would use it up.
            argument = list(argument)
        self._check_each([argument])
        return argument

    def _check_each(self, items: Iterable[Any]) -> None:
        for item in items:
            if isinstance(item, cp_model.IntVar):
                is_own = item.model_proto is self._own_proto
                if not (is_own or belongs_to(lineage_of(self.proto), item)):
                    raise _foreign(item)
            elif isinstance(item, np.ndarray):  # One of no dimensions cannot be iterated over.
                self._check_each(item.flat if item.dtype == object else ())
            elif hasattr(item, "__len__") and not isinstance(item, str):
                self._check_each(item)
            elif isinstance(item, cp_model.BoundedLinearExpression):
                self._check_each(item.vars)
            elif isinstance(item, cp_model.LinearExpr):
                self._check_each(flattened(item).vars)
            elif isinstance(item, cp_model.IntervalVar):  # It is a constraint, known by its index.
                ours = self.proto.constraints
                if item.index >= len(ours) or str(ours[item.index]) != str(item.proto):
                    raise _foreign(item)
                self._check_each([item.start_expr(), item.size_expr(), item.end_expr()])
                self._check_each(item.presence_literals())

    def _set_objective(self, obj: Any, maximize: bool) -> None:
        if isinstance(obj, int | np.integer):
            obj, maximize = cp_model.LinearExpr.constant(int(obj)), False
        if not (isinstance(obj, cp_model.LinearExpr) and obj.is_integer()):
            super()._set_objective(obj, maximize)
            return
        flat = flattened(obj)
        sign = -1 if maximize else 1
        costs = {x.index: sign * cost for x, cost in zip(flat.vars, flat.coeffs, strict=True)}
        # CP-SAT holds the constant in a double. What that loses goes into a variable of one value.
        lost = flat.offset - int(float(flat.offset))
        if lost:
            costs[self.new_constant(lost).index] = sign
        protos.clear_objective(self)
        self.proto.objective.vars.extend(list(costs))
        self.proto.objective.coeffs.extend(list(costs.values()))
        self.proto.objective.offset = sign * float(flat.offset)
        self.proto.objective.scaling_factor = sign


class GuardedConstraint(cp_model.Constraint):
    """A constraint whose conditions are checked too."""

    model: GuardedModel

    def only_enforce_if(self, *literals: Any) -> Any:
        super().only_enforce_if(*map(self.model.checked, literals))
        return self

    OnlyEnforceIf = only_enforce_if


def _from_text(text: str) -> GuardedModel:
    """An unpickled model is a clone: it shares the variables so far, and no later ones."""
    model = cp_model.CpModel()
    if not model.proto.merge_text_format(text):
        raise InputError("this version of OR-Tools cannot read the pickled model")
    return GuardedModel(model, lineage_of(model.proto))


def _foreign(variable: object) -> InputError:
    return InputError(
        f"the variable {quote(str(variable))} belongs to another model; take each boolean from "
        "this model's has_bishop, and make each helper with this model"
    )


def _guarded(method: Callable[..., Any]) -> Callable[..., Any]:
    def call(model: GuardedModel, *arguments: Any, **named: Any) -> Any:
        named = {name: model.checked(value) for name, value in named.items()}
        made = method(model, *map(model.checked, arguments), **named)
        if isinstance(made, cp_model.Constraint):
            made = GuardedConstraint(model, made.index)
            made.model = model
        return made

    return call


# Every call of a `CpModel` that takes variables is one of these, or ends in one of them.
for _name in [
    *(name for name in dir(cp_model.CpModel.__base__) if name.startswith(("_add_", "_new_"))),
    *("add_hint", "add_assumption", "add_decision_strategy", "_set_objective"),
]:
    setattr(GuardedModel, _name, _guarded(getattr(GuardedModel, _name)))
