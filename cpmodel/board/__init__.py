"""`Board`: a rectangle of squares, which is checked when it is made and never changes."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cpmodel.board.arrays import Ints, Mask, Square, as_tuples, locate, unmasked
from cpmodel.board.attacks import first_attack
from cpmodel.board.labels import require_sorted_labels
from cpmodel.errors import InputError, TooLargeError, require_choice

HOLE, USABLE, WALL, FIXED = range(4)
BLOCKED = {"hole": HOLE, "wall": WALL}
MAX_SQUARES = 100_000_000  # Each takes a byte. limits.py has the limits on solving a board.


class AttackError(InputError):
    """Two fixed bishops attack each other. Readers use `squares` to name the line."""

    squares: tuple[Square, Square]


def require_size(rows: int, columns: int) -> None:
    """Raise an InputError unless a board can have this size."""
    if rows < 1 or columns < 1:
        raise InputError(f"a board needs at least one row and one column, not {rows}×{columns}")
    if rows * columns > MAX_SQUARES:
        raise TooLargeError(f"{rows}×{columns} is past the limit of {MAX_SQUARES:,} squares")


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Board:
    """A rectangle of squares. Boards with the same squares are equal.

    `read`, `Board.parse` and `Board.from_array` are the usual ways to make one.

    Args:
        squares: Rows of codes: 0 for a hole, which takes no bishop but lets attacks pass; 1 for a
            usable square; 2 for a wall, which stops attacks; and 3 for a fixed bishop.
        name: A label for results and messages.
    """

    squares: NDArray[np.uint8]
    name: str
    _highest_code: int

    def __init__(self, squares: ArrayLike, *, name: str = "") -> None:
        self._adopt(_as_codes(squares, FIXED), name)

    def _adopt(self, codes: NDArray[np.uint8], name: str) -> None:
        codes.flags.writeable = False
        object.__setattr__(self, "squares", codes)
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "_highest_code", int(codes.max()))
        pair = first_attack(self.fixed_array, self.walls if self.wall_count else None)
        if pair:
            error = AttackError(
                f"the fixed bishops at {pair[0]} and {pair[1]} attack each other "
                "(row, column, from 0)"
            )
            error.squares = pair
            raise error

    @classmethod
    def from_array(cls, array: ArrayLike, *, blocked: str = "hole", name: str = "") -> "Board":
        """Make a board from a table of zeros and ones.

        Args:
            array: Rows of 1 or True for a usable square, and 0 or False for a blocked one.
            blocked: What a blocked square is: "hole" or "wall".
            name: A label for results and messages.
        """
        require_choice("kind of blocked square", blocked, BLOCKED)
        codes = _as_codes(array, USABLE)
        if blocked == "wall":
            codes[codes == HOLE] = WALL
        return adopt_codes(codes, name)

    @classmethod
    def parse(
        cls, text: str | bytes, *, format: str = "auto", blocked: str | None = None, name: str = ""
    ) -> "Board":
        """Make a board from `text`, the contents of a board file, such as "..H\\nW..".

        `format` and `blocked` are as for `read`, and `name` labels results and messages.
        """
        from cpmodel.formats import parse

        return parse(text, format=format, blocked=blocked, name=name)

    def to_text(self, format: str = "grid") -> str:
        """The board as the text of a file, in the format "grid", "boj", "boj2570" or "algospot"."""
        from cpmodel.formats.writing import board_text

        return board_text(self, format)

    def lines(self) -> list[tuple[Square, ...]]:
        """The squares of each line that may hold a bishop, fixed ones too; diagonals first.

        A line is a wall-free run of a diagonal or an anti-diagonal, and holds at most one bishop.
        """
        from cpmodel.graph.lines import whole_graph

        graph = whole_graph(self)
        squares = as_tuples(graph.squares)
        return [tuple(squares[index] for index in line) for line in graph.lines()]

    @property
    def shape(self) -> tuple[int, int]:
        """The number of rows and the number of columns."""
        return self.squares.shape[0], self.squares.shape[1]

    @property
    def usable(self) -> Mask:
        """True at each usable square. A square that holds a fixed bishop is not usable."""
        if self._highest_code <= USABLE:
            return self.squares.view(bool)  # This saves a pass over a huge board.
        mask: Mask = self.squares == USABLE
        return mask

    @property
    def open_squares(self) -> Mask:
        """True at each square that may hold a bishop: a usable one, or that of a fixed bishop."""
        return self.usable | (self.squares == FIXED) if len(self.fixed_array) else self.usable

    @property
    def walls(self) -> Mask:
        """True at each wall."""
        mask: Mask = self.squares == WALL
        return mask

    @property
    def fixed(self) -> tuple[Square, ...]:
        """The squares of the fixed bishops, in reading order."""
        return as_tuples(self.fixed_array)

    @cached_property
    def fixed_array(self) -> Ints:
        """`fixed` as an array of two columns."""
        if self._highest_code < FIXED:
            return np.empty((0, 2), int)
        return locate(self.squares == FIXED)

    @cached_property
    def usable_count(self) -> int:
        """The number of usable squares."""
        return int(np.count_nonzero(self.usable))

    @cached_property
    def wall_count(self) -> int:
        """The number of walls."""
        if self._highest_code < WALL:
            return 0
        return int(np.count_nonzero(self.walls))

    @cached_property
    def digest(self) -> str:
        """A hash of the squares. Run files store it, so it must never change."""
        digest = hashlib.sha256("{}x{}:".format(*self.shape).encode())
        digest.update(self.squares.data)
        return "sha256-" + digest.hexdigest()[:16]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Board) and np.array_equal(self.squares, other.squares)

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[Callable[..., "Board"], tuple[Any, ...]]:
        # Unpickling an array makes it writeable; going through __init__ freezes it again.
        return partial(Board, name=self.name), (self.squares,)

    def __repr__(self) -> str:
        return (
            f"<Board {self.shape[0]}×{self.shape[1]}: {self.usable_count} usable, "
            f"{self.wall_count} walls, {len(self.fixed_array)} fixed>"
        )

    def to_svg(self) -> str:
        """The board as SVG text, as a notebook shows it."""
        from cpmodel.plotting.svg import draw_svg

        return draw_svg(self)

    _repr_svg_ = to_svg

    def _repr_png_(self) -> bytes | None:
        from cpmodel.plotting.boards import notebook_png

        return notebook_png(self)


def require_board(board: object) -> None:
    """Raise an InputError that says how to make a Board, unless `board` is one."""
    if not isinstance(board, Board):
        raise InputError(
            f"expected a Board, not {type(board).__name__}; "
            "make one with read, Board.parse or Board.from_array"
        )


def with_only(board: Board, usable: Ints, fixed: Ints | None = None) -> Board:
    """A board with the same walls, and holes everywhere but on the given squares."""
    codes = board.walls * np.uint8(WALL)
    codes[usable[:, 0], usable[:, 1]] = USABLE
    if fixed is not None:
        codes[fixed[:, 0], fixed[:, 1]] = FIXED
    return adopt_codes(codes, board.name)


def adopt_codes(codes: NDArray[np.uint8], name: str) -> Board:
    """A board that takes over `codes` without a copy. They must be valid, and not used again."""
    board = Board.__new__(Board)
    board._adopt(codes, name)  # noqa: SLF001
    return board


def _as_codes(values: ArrayLike, most: int) -> NDArray[np.uint8]:
    """A private copy of `values`, which must all be whole and in 0..most."""
    require_sorted_labels(values)
    try:
        array = np.asarray(unmasked(values))
    except ValueError:
        raise InputError("the rows of a board must all be equally long") from None
    if array.ndim != 2:
        raise InputError(
            f"a board needs rows and columns, not an array of shape {array.shape}; "
            "for text use Board.parse"
        )
    require_size(*array.shape)
    allowed = range(most + 1)
    if array.dtype.kind not in "bu" or array.max() > most:
        if array.dtype.hasobject:  # Some objects, such as pandas' NA, refuse to be compared.
            stray = ~np.vectorize(lambda x: isinstance(x, Real | np.bool_) and x in allowed)(array)
        else:
            stray = ~np.isin(array, allowed)
        if stray.any():
            row, column = divmod(int(stray.argmax()), array.shape[1])
            raise InputError(
                f"square ({row}, {column}) holds {array.item(row, column)!r}; "
                f"expected {', '.join(map(str, range(most)))} or {most}"
            )
    return array.astype(np.uint8, order="C")
