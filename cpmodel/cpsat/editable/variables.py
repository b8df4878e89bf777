"""From a square to its variable, and from a variable to its value."""

from collections.abc import Iterator, Mapping
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
from ortools.sat.python import cp_model, cp_model_helper

from cpmodel.board import HOLE, Board
from cpmodel.board.arrays import Ints, Square, as_tuples
from cpmodel.cpsat.editable.lineage import belongs_to
from cpmodel.errors import InputError, quote
from cpmodel.rules import as_number, exact


class NoVariableError(InputError, KeyError):
    """A square has no variable. It is a KeyError too, since `has_bishop` acts as a dict."""

    __str__ = InputError.__str__


class SquareVariables(Mapping[Square, cp_model.IntVar]):
    """Makes each variable's Python object when it is first asked for, so that building is quick."""

    def __init__(self, model: cp_model.CpModel, board: Board, squares: Ints) -> None:
        self._model, self._board, self._squares = model, board, squares
        self._proto = model.proto
        # Each value is the variable's index, until the variable takes its place.
        self._held: dict[Square, int | cp_model.IntVar] = dict(zip(as_tuples(squares), count()))

    def __getitem__(self, square: Square) -> cp_model.IntVar:
        try:
            held = self._held[square]
        except (KeyError, TypeError):
            raise NoVariableError(self._why_not(square)) from None
        if isinstance(held, int):
            held = self._held[square] = cp_model.IntVar(self._proto, held)
        return held

    def get(self, square: Square, default: Any = None) -> Any:
        return self[square] if isinstance(square, tuple) and square in self._held else default

    def __contains__(self, square: object) -> bool:
        return isinstance(square, tuple) and square in self._held

    def __iter__(self) -> Iterator[Square]:
        return iter(self._held)

    def __len__(self) -> int:
        return len(self._held)

    def __reduce__(self) -> tuple[Any, ...]:
        return SquareVariables, (self._model, self._board, self._squares)

    def __repr__(self) -> str:
        return f"<{len(self)} boolean variables by (row, column)>"

    def _why_not(self, square: Any) -> str:
        is_pair = isinstance(square, tuple) and len(square) == 2
        if not (is_pair and all(isinstance(number, int | np.integer) for number in square)):
            return f"expected a square as [row, column], not {square!r}"
        (row, column), (rows, columns) = square, self._board.shape
        if 0 <= row < rows and 0 <= column < columns:
            kind = "hole" if self._board.squares[row, column] == HOLE else "wall"
            reason = f"a {kind}; in a sum, write has_bishop.get(square, 0)"
        else:
            reason = f"off the {rows}×{columns} board, whose rows and columns count from 0"
        return f"({row}, {column}) has no variable: it is {reason}"


def flattened(expression: cp_model.LinearExpr) -> Any:
    """A linear expression as its `vars`, its `coeffs` and its `offset`."""
    if expression.is_integer():
        return cp_model_helper.FlatIntExpr(expression)
    return cp_model_helper.FlatFloatExpr(expression)


def evaluate(expression: Any, solution: Ints | None, lineage: str) -> float:
    """The exact value of a linear expression in a solution of a model of this `lineage`."""
    if solution is None:
        raise InputError("only a result of BishopModel.solve that has a placement holds values")
    if isinstance(expression, Real):  # Such as the sum of no variables.
        return expression  # type: ignore[return-value]
    if not isinstance(expression, cp_model.LinearExpr):
        raise InputError(
            f"expected a variable or a linear expression, not {quote(str(expression))}"
        )
    flat = flattened(expression)
    total = exact(flat.offset)
    for variable, coefficient in zip(flat.vars, flat.coeffs, strict=True):
        if not belongs_to(lineage, variable) or variable.index >= len(solution):
            raise InputError(
                f"the variable {quote(str(variable))} was not in the model that was solved"
            )
        total += exact(coefficient) * int(solution[variable.index])
    return as_number(total)
