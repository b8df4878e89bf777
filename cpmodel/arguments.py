"""Checks on the arguments that several public functions take."""

import math
from numbers import Real

import numpy as np

from cpmodel.board import Board
from cpmodel.errors import InputError


def require_board(board: object) -> None:
    if not isinstance(board, Board):
        raise InputError(
            f"expected a Board, not {type(board).__name__}; "
            "make one with read, Board.parse or Board.from_array"
        )


def require_whole(what: str, value: object, least: int) -> None:
    if not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r}")


def allowed_seconds(time_limit: object) -> float:
    if time_limit is None:
        return math.inf
    if not isinstance(time_limit, Real) or not float(time_limit) > 0:
        raise InputError(f"the time limit must be a positive number of seconds, not {time_limit!r}")
    return float(time_limit)
