"""Boards on demand: seeded random ones, and named families."""

from collections.abc import Callable
from numbers import Real

import numpy as np

from cpmodel.board import HOLE, USABLE, WALL, Board, require_size
from cpmodel.board.arrays import Ints, Mask, row_blocks
from cpmodel.errors import InputError, require_choice, require_whole


def random_board(
    n: int | tuple[int, int], *, usable: float | None = None, walls: float = 0.0, seed: int = 0
) -> Board:
    """Make a random board. The same arguments give the same board, in every release.

    Each square is drawn on its own. One that is neither usable nor a wall is a hole.

    Args:
        n: The side of a square board, or (rows, columns).
        usable: The chance that a square is usable, from 0 to 1. The default is 0.5 without walls;
            with walls, every square that is not a wall is usable.
        walls: The chance that a square is a wall, from 0 to 1.
        seed: A whole number from 0 up. Each gives a different board.

    Returns:
        The board, named after the arguments, as in "random-8-u0.5-s0".
    """
    rows, columns = _rows_and_columns(n)
    require_whole("seed", seed, least=0)
    _require_share("walls", walls)
    if usable is None:
        usable = 1 - walls if walls else 0.5
    _require_share("usable", usable)
    if usable + walls > 1 + 1e-9:
        raise InputError(f"usable {usable:g} and walls {walls:g} add up to more than 1")

    # NumPy keeps a bit generator's raw stream stable, unlike the methods of `Generator`.
    bits = np.random.PCG64(seed)
    squares = np.empty((rows, columns), np.uint8)
    for block in row_blocks(squares.shape):
        # The top 53 of 64 random bits make a float from 0 up to 1.
        draws = (bits.random_raw(squares[block].shape) >> 11) / 2**53
        squares[block] = np.select([draws < usable, draws >= 1 - walls], [USABLE, WALL], HOLE)
    with_walls = f"-w{walls:g}" if walls else ""
    return Board(
        squares, name=f"random-{_size_name(rows, columns)}-u{usable:g}{with_walls}-s{seed}"
    )


def _require_share(what: str, share: object) -> None:
    if not isinstance(share, Real) or not 0 <= float(share) <= 1:
        raise InputError(f"{what} is a share from 0 to 1, not {share!r}")


def _size_name(rows: int, columns: int) -> str:
    return str(rows) if rows == columns else f"{rows}x{columns}"


def _rows_and_columns(n: int | tuple[int, int]) -> tuple[int, int]:
    rows, columns = n if isinstance(n, tuple) else (n, n)
    for side in (rows, columns):
        require_whole("a board's side", side, least=1)
    require_size(rows, columns)
    return rows, columns


def _full(row: Ints, column: Ints, height: int, width: int) -> Mask:
    return np.ones((len(row), width), bool)


def _one_colour(row: Ints, column: Ints, height: int, width: int) -> Mask:
    light: Mask = (row + column) % 2 == 0
    return light


def _disc(row: Ints, column: Ints, height: int, width: int) -> Mask:
    """The squares whose centres lie in the largest ellipse that fits the board."""
    # Distances from the centre are scaled to whole numbers, so that nothing is rounded.
    down = (2 * row + 1 - height) * width
    across = (2 * column + 1 - width) * height
    return down**2 + across**2 <= (height * width) ** 2


def _empty_rim(row: Ints, column: Ints, height: int, width: int) -> Mask:
    """All but the outer fifth on each side."""
    from_top_or_bottom = np.minimum(row, height - 1 - row)
    from_left_or_right = np.minimum(column, width - 1 - column)
    return (from_top_or_bottom >= height // 5) & (from_left_or_right >= width // 5)


def _bottleneck(row: Ints, column: Ints, height: int, width: int) -> Mask:
    """An X of two diagonal bands. In each, many short lines all cross the same few long ones.

    The number of lines is then far above the number of bishops that fit, so a search that uses it
    as an upper bound prunes almost nothing.
    """
    if height != width:
        raise InputError(f"the bottleneck family has only square boards, not {height}×{width}")
    band = max(1, 3 * width // 10)
    from_diagonal = abs(row - column)
    from_anti_diagonal = abs(row + column - (width - 1))
    in_a_band = np.minimum(from_diagonal, from_anti_diagonal) < band
    # Short lines in the corners would narrow the search's choices, so the corners are cut off.
    in_a_corner = np.maximum(from_diagonal, from_anti_diagonal) > width - band
    mask: Mask = in_a_band & ~in_a_corner
    return mask


# Each function takes the row numbers and column numbers of some squares, as arrays that broadcast,
# and the board's size. It says which of those squares are usable; the rest are holes.
FAMILIES: dict[str, Callable[[Ints, Ints, int, int], Mask]] = {
    "full": _full,
    "one-colour": _one_colour,
    "disc": _disc,
    "empty-rim": _empty_rim,
    "bottleneck": _bottleneck,
}


def family_board(family: str, n: int | tuple[int, int]) -> Board:
    """Make a board with a regular pattern of usable squares and holes.

    Args:
        family: Which squares are usable. "full": all. "one-colour": the light ones. "disc": those
            in the largest circle or ellipse. "empty-rim": all but the outer fifth on each side.
            "bottleneck": an X that is hard for backtracking, on square boards only.
        n: The side of a square board, or (rows, columns).

    Returns:
        The board, named after the arguments, as in "disc-8".
    """
    require_choice("family", family, FAMILIES)
    rows, columns = _rows_and_columns(n)
    row, column = np.indices((rows, columns), sparse=True)
    squares = np.empty((rows, columns), bool)
    for block in row_blocks(squares.shape):
        squares[block] = FAMILIES[family](row[block], column, rows, columns)
    return Board(squares, name=f"{family}-{_size_name(rows, columns)}")
