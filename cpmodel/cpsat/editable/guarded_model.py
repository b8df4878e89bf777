"""The `CpModel` of a `BishopModel`, which guards against two silent mistakes of OR-Tools."""

from collections.abc import Iterable
from hashlib import sha256
from typing import Any, ClassVar

import numpy as np
from ortools.sat.python import cp_model, cp_model_helper

from cpmodel.board.arrays import Ints
from cpmodel.errors import InputError

NAME_PREFIX = "bishops-"


class GuardedModel(cp_model.CpModel):
    """Refuses a variable of another board, and keeps every digit of an objective's constant.

    OR-Tools knows a variable only by its index, so one from another board would silently stand for
    another square (or-tools issue 3603). The model's name, which a clone inherits, therefore says
    which squares it has.
    """

    # Looking at every variable takes time, which is not spent until there is a second board.
    _names_so_far: ClassVar[set[str]] = set()

    def __init__(self, source: cp_model.CpModel, squares: Ints) -> None:
        super().__init__(source.proto)  # This takes the protocol buffer over, without a copy.
        self._own_proto = self.proto
        self.name = self._board_name = NAME_PREFIX + sha256(squares.tobytes()).hexdigest()[:16]
        self._names_so_far.add(self._board_name)

    def _add_bounded_linear_expression(self, constraint: Any) -> Any:
        if len(self._names_so_far) > 1:
            self._require_own(constraint.vars)
        return super()._add_bounded_linear_expression(constraint)  # type: ignore[misc]

    def _set_objective(self, obj: Any, maximize: bool) -> None:
        if isinstance(obj, int | np.integer):
            obj, maximize = cp_model.LinearExpr.constant(int(obj)), False
        if not (isinstance(obj, cp_model.LinearExpr) and obj.is_integer()):
            if isinstance(obj, cp_model.LinearExpr):
                self._require_own(cp_model_helper.FlatFloatExpr(obj).vars)
            super()._set_objective(obj, maximize)
            return
        flat = cp_model_helper.FlatIntExpr(obj)
        variables = flat.vars
        self._require_own(variables)
        sign = -1 if maximize else 1
        costs = {x.index: sign * cost for x, cost in zip(variables, flat.coeffs, strict=True)}
        # CP-SAT holds the constant in a double. What that loses goes into a variable of one value.
        lost = flat.offset - int(float(flat.offset))
        if lost:
            costs[self.new_int_var(lost, lost, "offset").index] = sign
        self.proto.clear_objective()
        self.proto.clear_floating_point_objective()
        self.proto.objective.vars.extend(list(costs))
        self.proto.objective.coeffs.extend(list(costs.values()))
        self.proto.objective.offset = sign * float(flat.offset)
        self.proto.objective.scaling_factor = sign

    def _require_own(self, variables: Iterable[cp_model.IntVar]) -> None:
        for variable in variables:
            maker = variable.model_proto
            if maker is self._own_proto:
                continue
            if maker.name.startswith(NAME_PREFIX) and maker.name != self._board_name:
                raise InputError(
                    "this uses a variable from the BishopModel of another board; "
                    "take the variables from this model's has_bishop"
                )
