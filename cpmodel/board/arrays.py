"""Short names for the NumPy array types, and for one square."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Mask: TypeAlias = NDArray[np.bool_]
Ints: TypeAlias = NDArray[np.integer[Any]]
Square: TypeAlias = tuple[int, int]


def locate(mask: Mask) -> Ints:
    """The (row, column) of each true square in reading order; much faster than `np.argwhere`."""
    return unflatten(true_indices(mask), mask.shape[1])


def true_indices(mask: Mask) -> Ints:
    """`np.flatnonzero`, but twice as fast on a sparse mask, where it skips eight squares a step."""
    flat = mask.ravel()
    whole = len(flat) - len(flat) % 8
    occupied = flat[:whole].view(np.uint64) != 0
    if 20 * np.count_nonzero(occupied) >= len(occupied):
        return np.flatnonzero(flat)
    words = np.flatnonzero(occupied)
    within = np.flatnonzero(flat[:whole].view(np.uint64)[words].view(bool))
    rest = np.flatnonzero(flat[whole:]) + whole
    return np.concatenate([words[within >> 3] * 8 + (within & 7), rest])


def unflatten(indices: Ints, columns: int) -> Ints:
    squares = np.empty((2, len(indices)), int)  # Stored by column, as it is nearly always read.
    np.floor_divide(indices, columns, out=squares[0])
    np.subtract(indices, squares[0] * columns, out=squares[1])  # Much quicker than a remainder.
    return squares.T


def as_tuples(squares: Ints) -> tuple[Square, ...]:
    return tuple(zip(squares[:, 0].tolist(), squares[:, 1].tolist(), strict=True))


def row_blocks(shape: tuple[int, ...]) -> list[slice]:
    """Slices of rows that fit the processor's cache, so that a pass needs no huge temporaries."""
    step = max(1, 2**18 // shape[1])
    return [slice(top, top + step) for top in range(0, shape[0], step)]
