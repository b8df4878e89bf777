"""The checker: it judges from the board alone, with none of the engines' geometry or model.

Each `…_fault` function returns the first fault as a sentence, or None. `base` is the number that
the sentence gives to the first row and column.
"""

import numpy as np

from cpmodel.arrays import Ints
from cpmodel.board import Board
from cpmodel.checking.placements import placement_fault
from cpmodel.errors import CheckError


def checked_placement(board: Board, bishops: Ints, engine: str) -> Ints:
    """`bishops` in reading order, once the checker has passed them."""
    order = np.argsort(bishops[:, 0] * board.shape[1] + bishops[:, 1], kind="stable")
    ordered = bishops.take(order, axis=0)
    if fault := placement_fault(board, ordered):
        raise CheckError(f"{engine} gave an illegal placement: {fault}")
    return ordered
