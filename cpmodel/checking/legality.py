"""Whether a placement is legal and keeps the rules, and what it is worth."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cpmodel.board import HOLE, WALL, Board
from cpmodel.board.arrays import Ints, Mask, locate
from cpmodel.board.attacks import first_attack
from cpmodel.errors import ImpossibleRulesError
from cpmodel.rules import NO_RULES, Rules
from cpmodel.wording import plural, square_name

# How each symmetry moves an array that has the shape of the board.
_MOVES: dict[str, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "mirror": np.fliplr,
    "half-turn": np.flip,
    "quarter-turn": np.rot90,
}


def placement_fault(board: Board, rules: Rules, bishops: Ints, base: int = 0) -> str | None:
    """The first thing that makes the placement `bishops` illegal, or None if it is legal.

    `base` is the number that the message gives to the first row and column.
    """
    return (
        _square_fault(board, bishops, base)
        or _attack_fault(board, bishops, base)
        or _limit_fault(rules, bishops, base)
        or _symmetry_fault(board, rules, bishops, base)
    )


def require_possible(board: Board, rules: Rules) -> None:
    """Raise an ImpossibleRulesError unless some placement keeps the rules.

    Every placement holds the fixed bishops and, under a symmetry, their images. So the rules can
    be kept exactly if those bishops alone keep them.
    """
    forced = forced_bishops(board, rules)
    if rules.symmetry and (fault := placement_fault(board, NO_RULES, forced)):
        raise ImpossibleRulesError(
            f"the fixed bishops make {rules.symmetry} symmetry impossible: "
            f"their images need bishops too, but {fault}"
        )
    who = "they" if len(forced) == len(board.fixed_array) else "they and their images"
    for rule in (Rules(per_row=rules.per_row), Rules(per_column=rules.per_column)):
        if fault := _limit_fault(rule, forced, base=0):
            raise ImpossibleRulesError(
                f"the fixed bishops make the rule of {rule} impossible: where {who} stand, {fault}"
            )


def forced_bishops(board: Board, rules: Rules) -> Ints:
    """The fixed bishops and, under a symmetry, their images."""
    if not (rules.symmetry and len(board.fixed_array)):
        return board.fixed_array
    return locate(np.logical_or.reduce(images_of(_as_mask(board, board.fixed_array), rules)))


def images_of(array: NDArray[Any], rules: Rules) -> list[NDArray[Any]]:
    """An array in the shape of the board, and each way in which the symmetry moves it."""
    images = [array]
    if rules.symmetry:
        for _ in range(3 if rules.symmetry == "quarter-turn" else 1):
            images.append(_MOVES[rules.symmetry](images[-1]))
    return images


def off_board(board: Board, squares: Ints) -> Mask:
    """For each (row, column) in `squares`, whether it lies outside the board."""
    rows, columns = squares[:, 0], squares[:, 1]
    height, width = board.shape
    return (rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)


def _square_fault(board: Board, bishops: Ints, base: int) -> str | None:
    height, width = board.shape
    if len(outside := bishops[off_board(board, bishops)]):
        return f"{square_name(outside[0], base)} is off the {height}×{width} board"

    codes = board.squares[bishops[:, 0], bishops[:, 1]]
    blocked = (codes == HOLE) | (codes == WALL)
    if blocked.any():
        what = "hole" if codes[blocked.argmax()] == HOLE else "wall"
        return f"{square_name(bishops[blocked.argmax()], base)} is a {what}"

    indices = bishops[:, 0] * width + bishops[:, 1]
    order = np.argsort(indices, kind="stable")
    repeats = order[1:][np.diff(indices[order]) == 0]
    if len(repeats):
        return f"{square_name(bishops[repeats.min()], base)} is listed twice"

    fixed = board.fixed_array
    if len(fixed):
        missing = fixed[~np.isin(fixed[:, 0] * width + fixed[:, 1], indices)]
        if len(missing):
            return f"the fixed bishop at {square_name(missing[0], base)} is missing"
    return None


def _attack_fault(board: Board, bishops: Ints, base: int) -> str | None:
    pair = first_attack(bishops, board.walls if board.wall_count else None)
    if pair is None:
        return None
    first, second = (square_name(square, base) for square in pair)
    return f"{first} and {second} attack each other"


def _limit_fault(rules: Rules, bishops: Ints, base: int) -> str | None:
    for word, most, axis in (("row", rules.per_row, 0), ("column", rules.per_column, 1)):
        if most is None:
            continue
        counts = np.bincount(bishops[:, axis])
        if counts.max(initial=0) > most:
            first = int((counts > most).argmax())
            held = plural(counts[first], "bishop")
            return f"{word} {first + base} holds {held}, more than {most}"
    return None


def _symmetry_fault(board: Board, rules: Rules, bishops: Ints, base: int) -> str | None:
    if not rules.symmetry:
        return None
    holds = _as_mask(board, bishops)
    lacking = locate(_MOVES[rules.symmetry](holds) & ~holds)
    if not len(lacking):
        return None
    name = square_name(lacking[0], base)
    return f"{rules.symmetry} symmetry needs a bishop at {name}"


def _as_mask(board: Board, squares: Ints) -> Mask:
    mask = np.zeros(board.shape, bool)
    mask[squares[:, 0], squares[:, 1]] = True
    return mask
