"""Where a symmetry of the board takes each square."""

from typing import TypeVar

from cpmodel.board.arrays import Ints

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
