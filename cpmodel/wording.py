"""How messages and captions name squares, and write counts, times and gaps."""

import re
from collections.abc import Iterable

from cpmodel.board.arrays import Ints, Mask, Square


def square_name(square: Square | Ints, base: int = 0) -> str:
    """Such as "(2, 3)". `base` is the number of the first row and column."""
    return f"({square[0] + base}, {square[1] + base})"


def plural(number: int, noun: str) -> str:
    """Such as "1 bishop" or "1,200 bishops"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def board_in_words(usable: Mask) -> str:
    """Such as "3×3 board with 2 usable squares"."""
    return f"{len(usable)}×{len(usable)} board with {plural(int(usable.sum()), 'usable square')}"


def duration(seconds: float) -> str:
    """A time to three significant digits, such as "12.5 ms" or "3 s"."""
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    if seconds < 100:
        return f"{seconds:.3g} s"
    return f"{seconds:.0f} s"


def gap(reached: float, bound: float) -> str:
    """How far a value is from its bound, such as "4.17%"."""
    share = abs(bound - reached) / max(abs(bound), abs(reached)) if bound != reached else 0
    return f"{100 * share:.3g}%"


def distinct(names: Iterable[str], pattern: str) -> list[str]:
    """With the pattern "{} ({})", three names "a" become "a", "a (2)" and "a (3)"."""
    uses: dict[str, int] = {}
    for stem in names:
        name = stem
        while name in uses:
            uses[stem] += 1
            name = pattern.format(stem, uses[stem])
        uses[name] = 1
    return list(uses)


def listed(names: list[str], most: int = 5) -> str:
    """Such as "a, b, c", or "a, b, c, d, e and 2 more"."""
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def natural_order(name: str) -> str:
    """A key by which "board-9" is sorted before "board-10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name)
