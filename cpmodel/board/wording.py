"""How messages and captions name squares and count things."""

from cpmodel.board.arrays import Ints, Square


def square_name(square: Square | Ints, base: int = 0) -> str:
    """Such as "(2, 3)". `base` is the number of the first row and column."""
    return f"({square[0] + base}, {square[1] + base})"


def plural(number: int, noun: str) -> str:
    """Such as "1 bishop" or "1,200 bishops"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
