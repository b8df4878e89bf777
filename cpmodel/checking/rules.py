"""Whether a placement keeps the rules, and what it is worth under them."""

from collections.abc import Callable

import numpy as np

from cpmodel.arrays import Ints, Mask, locate
from cpmodel.board import Board
from cpmodel.checking.placements import named
from cpmodel.errors import plural
from cpmodel.rules import Exact, Rules, exact

_MOVES: dict[str, Callable[[Mask], Mask]] = {
    "mirror": np.fliplr,
    "half-turn": np.flip,
    "quarter-turn": np.rot90,
}


def rule_fault(board: Board, rules: Rules, bishops: Ints, base: int = 0) -> str | None:
    """`bishops` must be on the board."""
    for axis, (word, most) in enumerate((("row", rules.per_row), ("column", rules.per_column))):
        if most is not None and (counts := np.bincount(bishops[:, axis])).max(initial=0) > most:
            over = int((counts > most).argmax())
            return f"{word} {over + base} holds {plural(counts[over], 'bishop')}, more than {most}"
    if rules.symmetry:
        holds = np.zeros(board.shape, bool)
        holds[bishops[:, 0], bishops[:, 1]] = True
        if len(lacking := locate(_MOVES[rules.symmetry](holds) & ~holds)):
            return f"{rules.symmetry} symmetry needs a bishop at {named(lacking[0], base)}"
    return None


def score(rules: Rules, bishops: Ints) -> Exact:
    """What is maximised: the total of the weights, or without any the count."""
    if rules.weights is None:
        return len(bishops)
    return sum(exact(rules.weights[row][column]) for row, column in bishops.tolist())
