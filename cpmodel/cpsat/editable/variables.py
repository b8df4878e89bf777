"""From a square to its variable, and from a variable to its value."""

from collections import Counter
from collections.abc import Iterator, Mapping, ValuesView
from contextlib import suppress
from functools import cached_property, partial
from itertools import count
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from ortools.sat.python import cp_model, cp_model_helper

from cpmodel.board import HOLE, Board
from cpmodel.board.arrays import Ints, Square, as_tuples, locate, unmasked
from cpmodel.board.labels import require_sorted_labels
from cpmodel.cpsat.editable.lineage import belongs_to
from cpmodel.errors import InputError, quote
from cpmodel.rules import as_number, as_weight_array, exact
from cpmodel.wording import distinct, square_name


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

    def total(self, what: Any) -> cp_model.LinearExpr:
        """As `BishopModel.total`."""
        if _is_an_index(what):
            try:
                positions = np.unique(self._position_at[what])
            except (IndexError, TypeError) as error:
                raise InputError(f"this is no region of the board: {error}") from None
            return cp_model.LinearExpr.sum(self._variables_at(positions[positions >= 0]))
        costs = _costs_on(self._board, what)[*self._squares.T]
        positions = np.flatnonzero(costs)
        return cp_model.LinearExpr.weighted_sum(
            self._variables_at(positions), costs[positions].tolist()
        )

    @cached_property
    def _position_at(self) -> Ints:
        """The index of each square's variable, or -1 if it has none."""
        positions = np.full(self._board.shape, -1)
        positions[*self._squares.T] = np.arange(len(self._squares))
        return positions

    @cached_property
    def _made(self) -> NDArray[Any]:
        """The Python object of each variable that some total has needed, or else None."""
        return np.empty(len(self._squares), object)

    def _variables_at(self, positions: Ints) -> list[cp_model.IntVar]:
        variables = self._made[positions].tolist()
        for at, variable in enumerate(variables):
            if variable is None:
                index = int(positions[at])
                variables[at] = self._made[index] = cp_model.IntVar(self._proto, index)
        return list(variables)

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
            reason = f"a {kind}; for a sum over a region, use m.total"
        else:
            reason = f"off the {rows}×{columns} board, whose rows and columns count from 0"
        return f"({row}, {column}) has no variable: it is {reason}"


def _is_an_index(what: object) -> bool:
    """Whether it is what `np.s_` or `np.nonzero` makes, and no table such as a tuple of rows."""
    if isinstance(what, tuple):
        return not all(isinstance(part, list | tuple) for part in what)
    return what is ... or isinstance(what, slice | int | np.integer)


def _costs_on(board: Board, table: Any) -> NDArray[Any]:
    """A mask or a table of costs as numbers. The cells of holes and walls are not looked at."""
    require_sorted_labels(table)
    if hasattr(table, "to_numpy") and np.asarray(table).dtype == object:  # It may hold pandas' NA.
        table = table.to_numpy(object, na_value=np.nan)
    with suppress(ValueError):  # Its rows may differ in length.
        table = np.asarray(unmasked(table))
    shape = getattr(table, "shape", None)
    if shape != board.shape:
        found = f"the shape {shape}" if shape else "no such shape"
        raise InputError(f"expected a table in the board's shape, {board.shape}; this has {found}")
    if table.dtype == bool:
        return np.asarray(table, np.int8)
    if table.dtype.kind not in "iuf":
        table = table.astype(object)  # Each cell is then checked, and a bad one named.
    costs, is_blank = as_weight_array(np.where(board.open_squares, table, 0))
    if is_blank is not None:
        square = square_name(locate(is_blank)[0])
        raise InputError(f"the usable square {square} has NaN; write 0 if it costs nothing")
    return costs


def flattened(expression: cp_model.LinearExpr) -> Any:
    """A linear expression as its `vars`, its `coeffs` and its `offset`."""
    if expression.is_integer():
        return cp_model_helper.FlatIntExpr(expression)
    return cp_model_helper.FlatFloatExpr(expression)


def evaluate(expression: Any, solution: Ints | None, lineage: str) -> Any:
    """As `Result.value`, for a solution of a model of this `lineage`."""
    if solution is None:
        raise InputError("only a result of BishopModel.solve that has a placement holds values")
    value_of = partial(evaluate, solution=solution, lineage=lineage)
    if isinstance(expression, Mapping):
        return {key: value_of(each) for key, each in expression.items()}
    if isinstance(expression, list | tuple | ValuesView):
        return list(map(value_of, expression))
    if isinstance(expression, np.ndarray):
        return np.array(value_of(expression.tolist()))
    if hasattr(expression, "to_numpy"):  # A Series or a DataFrame.
        return expression.map(value_of)
    if isinstance(expression, Real):  # Such as the sum of no variables.
        return expression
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


def helper_names(model: cp_model.CpModel, squares: int) -> dict[str, int]:
    """The index of each variable that the user made, by a name that no other has.

    A name that is empty or is used twice gets the variable's index, as in "hub#57".
    """
    variables = model.proto.variables
    names = {}
    for index in range(squares, len(variables)):
        variable = variables[index]
        domain = variable.domain
        if variable.name or domain[0] != domain[len(domain) - 1]:  # OR-Tools makes the constants.
            names[index] = variable.name
    uses = Counter(names.values())
    labels = (name if name and uses[name] == 1 else f"{name}#{at}" for at, name in names.items())
    return dict(zip(distinct(labels, "{} ({})"), names, strict=True))
