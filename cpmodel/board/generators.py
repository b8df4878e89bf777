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
    """An n×n (or rows×columns) board that is the same for the same arguments, in every release.

    Each square is usable with chance `usable`, a wall with chance `walls`, and otherwise a hole.
    Left out, `usable` is 0.5 without walls, and all that is not a wall with them.
    """
    rows, columns = _sides(n)
    require_whole("seed", seed, least=0)
    for what, chance in (("walls", walls), ("usable", 0 if usable is None else usable)):
        if not isinstance(chance, Real) or not 0 <= float(chance) <= 1:
            raise InputError(f"{what} is a share from 0 to 1, not {chance!r}")
    if usable is None:
        usable = 1 - walls if walls else 0.5
    if usable + walls > 1 + 1e-9:
        raise InputError(f"usable {usable:g} and walls {walls:g} add up to more than 1")

    # NumPy keeps a bit generator's raw stream stable, unlike the methods of `Generator`.
    bits = np.random.PCG64(seed)
    squares = np.empty((rows, columns), np.uint8)
    for block in row_blocks(squares.shape):
        draws = (bits.random_raw(squares[block].shape) >> 11) / 2**53
        squares[block] = np.select([draws < usable, draws >= 1 - walls], [USABLE, WALL], HOLE)
    with_walls = f"-w{walls:g}" if walls else ""
    return Board(squares, name=f"random-{_label(rows, columns)}-u{usable:g}{with_walls}-s{seed}")


def _label(rows: int, columns: int) -> str:
    return str(rows) if rows == columns else f"{rows}x{columns}"


def _sides(n: int | tuple[int, int]) -> tuple[int, int]:
    rows, columns = n if isinstance(n, tuple) else (n, n)
    for side in (rows, columns):
        require_whole("a board's side", side, least=1)
    require_size(rows, columns)
    return rows, columns


def _disc(row: Ints, column: Ints, m: int, n: int) -> Mask:
    return ((2 * row + 1 - m) * n) ** 2 + ((2 * column + 1 - n) * m) ** 2 <= (m * n) ** 2


def _empty_rim(row: Ints, column: Ints, m: int, n: int) -> Mask:
    return (np.minimum(row, m - 1 - row) >= m // 5) & (np.minimum(column, n - 1 - column) >= n // 5)


def _bottleneck(row: Ints, column: Ints, m: int, n: int) -> Mask:
    """A cross of two bands, each of them many lines that all compete for a few.

    Counting lines promises far more bishops than fit, so line bounds prune almost nothing.
    """
    if m != n:
        raise InputError(f"the bottleneck family has only square boards, not {m}×{n}")
    band = max(1, 3 * n // 10)
    across, along = abs(row - column), abs(row + column - (n - 1))
    # Short lines in the corners would narrow the search's choices, so the corners are cut off.
    mask: Mask = (np.minimum(across, along) < band) & (np.maximum(across, along) <= n - band)
    return mask


# Each family says which squares of an m×n board are usable; the rest are holes.
FAMILIES: dict[str, Callable[[Ints, Ints, int, int], Mask]] = {
    "full": lambda row, column, m, n: row + column >= 0,
    "one-colour": lambda row, column, m, n: (row + column) % 2 == 0,
    "disc": _disc,
    "empty-rim": _empty_rim,
    "bottleneck": _bottleneck,
}


def family_board(family: str, n: int | tuple[int, int]) -> Board:
    """The n×n (or rows×columns) board of full, one-colour, disc, empty-rim or bottleneck."""
    require_choice("family", family, FAMILIES)
    rows, columns = _sides(n)
    row, column = np.arange(rows)[:, None], np.arange(columns)[None, :]
    squares = np.empty((rows, columns), bool)
    for block in row_blocks(squares.shape):
        squares[block] = FAMILIES[family](row[block], column, rows, columns)
    return Board(squares, name=f"{family}-{_label(rows, columns)}")
