"""Boards as text that reads back unchanged."""

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import locate
from cpmodel.errors import InputError, require_choice

BOARD_FORMATS = ("boj", "grid", "boj2570", "algospot")
MODEL_FORMATS = {".lp": "lp", ".pbtxt": "cpsat"}  # By suffix. editable/export.py writes them.


def board_text(board: Board, format: str) -> str:
    require_choice("format", format, BOARD_FORMATS)
    rows, columns = board.shape
    # The size line lets a reader notice a file that was cut short.
    size = f"{rows}\n" if rows == columns else f"{rows} {columns}\n"
    if format == "grid":
        return size + _rows(board, b"H.WB")
    if format == "boj":
        if board.wall_count or len(board.fixed_array):
            raise InputError("a BOJ table cannot hold walls or fixed bishops; use the grid format")
        return size + _rows(board, b"01", spaced=True)
    if rows != columns or board.usable_count + board.wall_count < rows * columns:
        raise InputError(
            f"{format} holds only square boards without holes or fixed bishops; use the grid format"
        )
    if format == "algospot":
        return f"1\n{size}{_rows(board, b'?.*')}"
    walls = "".join(f"{row} {column}\n" for row, column in (locate(board.walls) + 1).tolist())
    return f"{size}{board.wall_count}\n{walls}"


def _rows(board: Board, symbols: bytes, spaced: bool = False) -> str:
    rows, columns = board.shape
    text = np.full((rows, 2 * columns if spaced else columns + 1), ord(" "), np.uint8)
    text[:, : -1 : 1 + spaced] = np.frombuffer(symbols, np.uint8)[board.squares]
    text[:, -1] = ord("\n")
    return str(text.data, "ascii")
