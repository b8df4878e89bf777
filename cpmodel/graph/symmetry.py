"""Where a symmetry of the board takes each square."""

from typing import TypeVar

import numpy as np

from cpmodel.board.arrays import Ints, locate

Coordinate = TypeVar("Coordinate", int, Ints)


def image_of(
    row: Coordinate, column: Coordinate, symmetry: str, shape: tuple[int, int]
) -> tuple[Coordinate, Coordinate]:
    """The image of one square, or of arrays of squares, on a board of this shape."""
    height, width = shape
    if symmetry == "mirror":
        return row, width - 1 - column
    if symmetry == "half-turn":
        return height - 1 - row, width - 1 - column
    return column, height - 1 - row  # A quarter turn.


def all_images(
    rows: Ints, columns: Ints, symmetry: str, shape: tuple[int, int]
) -> list[tuple[Ints, Ints]]:
    """The images of arrays of squares: three under a quarter turn, and otherwise one."""
    images = [image_of(rows, columns, symmetry, shape)]
    while symmetry == "quarter-turn" and len(images) < 3:
        images.append(image_of(*images[-1], symmetry, shape))
    return images


def with_images(squares: Ints, symmetry: str | None, shape: tuple[int, int]) -> Ints:
    """`squares`, which are (row, column) pairs, and all their images, each once."""
    if not symmetry or not len(squares):
        return squares
    images = all_images(squares[:, 0], squares[:, 1], symmetry, shape)
    is_included = np.zeros(shape, bool)
    for image in [(squares[:, 0], squares[:, 1]), *images]:
        is_included[image] = True
    return locate(is_included)
