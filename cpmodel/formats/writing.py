"""Boards as text that reads back unchanged."""

import numpy as np

from cpmodel.board import Board
from cpmodel.errors import InputError, require_choice

BOARD_FORMATS = ("boj", "grid")


def board_text(board: Board, format: str) -> str:
    require_choice("format", format, BOARD_FORMATS)
    rows, columns = board.shape
    if format == "grid":
        text = np.empty((rows, columns + 1), np.uint8)
        text[:, :-1] = np.frombuffer(b"H.WB", np.uint8)[board.squares]
    elif board.wall_count or len(board.fixed_array):
        raise InputError("a BOJ table cannot hold walls or fixed bishops; use the grid format")
    else:
        text = np.full((rows, 2 * columns), ord(" "), np.uint8)
        text[:, ::2] = board.squares + ord("0")
    text[:, -1] = ord("\n")
    # The size line lets a reader notice a file that was cut short.
    size = f"{rows}\n" if rows == columns else f"{rows} {columns}\n"
    return size + str(text.data, "ascii")
