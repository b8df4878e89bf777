"""`BishopModel.has_bishop`: from a square to its variable."""

from collections.abc import Iterator, Mapping

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.arrays import Ints, Square, as_tuples
from cpmodel.board import HOLE, Board
from cpmodel.errors import InputError


class NoVariableError(InputError, KeyError):
    """Also a KeyError, so that `in` and `get` work as on a dict."""

    __str__ = InputError.__str__


class SquareVariables(Mapping[Square, cp_model.IntVar]):
    """Makes each variable's Python object on request, so that a large model builds quickly."""

    def __init__(self, model: cp_model.CpModel, board: Board, squares: Ints) -> None:
        self._model, self._board = model, board
        self._index = {square: index for index, square in enumerate(as_tuples(squares))}

    def __getitem__(self, square: Square) -> cp_model.IntVar:
        if not (
            isinstance(square, tuple)
            and len(square) == 2
            and all(isinstance(number, int | np.integer) for number in square)
        ):
            raise NoVariableError(f"expected a square as [row, column], not {square!r}")
        if square in self._index:
            return self._model.get_bool_var_from_proto_index(self._index[square])
        (row, column), (rows, columns) = square, self._board.shape
        if not (0 <= row < rows and 0 <= column < columns):
            reason = f"off the {rows}×{columns} board, whose rows and columns count from 0"
        else:
            reason = "a hole" if self._board.squares[row, column] == HOLE else "a wall"
        raise NoVariableError(f"({row}, {column}) has no variable: it is {reason}")

    def __iter__(self) -> Iterator[Square]:
        return iter(self._index)

    def __len__(self) -> int:
        return len(self._index)

    def __repr__(self) -> str:
        return f"<{len(self)} boolean variables by (row, column)>"
