"""Sets of squares as NumPy arrays: a mask in the board's shape, or a list of (row, column)."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.integer[Any]]
Square: TypeAlias = tuple[int, int]


def locate(mask: Mask) -> Ints:
    """The (row, column) of each true square in reading order; much faster than `np.argwhere`."""
    return unflatten(np.flatnonzero(mask), mask.shape[1])


def unflatten(indices: Ints, width: int) -> Ints:
    """The (row, column) of each flat index, which is row × width + column."""
    # All the rows are stored together, and then all the columns, since that is how they are read.
    squares = np.empty((2, len(indices)), int)
    np.floor_divide(indices, width, out=squares[0])
    np.subtract(indices, squares[0] * width, out=squares[1])  # A remainder is much slower.
    return squares.T


def positions_in(listed: Ints, squares: Ints) -> Ints:
    """Where `squares` are in `listed`, which is in reading order. Those not in it are left out."""
    keys, wanted = ((pairs[:, 0].astype(int) << 32) + pairs[:, 1] for pairs in (listed, squares))
    positions = np.searchsorted(keys, wanted)
    is_listed = np.append(keys, -1)[positions] == wanted
    return np.compress(is_listed, positions)


def as_tuples(squares: Ints) -> tuple[Square, ...]:
    """An array of two columns as (row, column) pairs of Python integers."""
    return tuple(zip(squares[:, 0].tolist(), squares[:, 1].tolist(), strict=True))


def row_blocks(shape: tuple[int, ...]) -> list[slice]:
    """Slices of rows that fit the processor's cache, so that a pass needs no huge temporaries."""
    step = max(1, 2**18 // shape[1])
    return [slice(top, top + step) for top in range(0, shape[0], step)]


def unmasked(table: Any) -> Any:
    """A masked array with NaN in its masked cells, which NumPy would otherwise show again."""
    return table.astype(object).filled(np.nan) if hasattr(table, "filled") else table
