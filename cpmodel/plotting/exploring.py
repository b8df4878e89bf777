"""`explore`. The widget has a module of its own, since importing it needs the `notebook` extra."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpmodel.board import Board, require_board
from cpmodel.errors import import_extra

if TYPE_CHECKING:
    from cpmodel.plotting.widget import BoardWidget


def explore(board: Board) -> BoardWidget:
    """Make a notebook widget in which you click the squares, and the best placement follows.

    Args:
        board: The board to start from. One with over 30 rows or columns is shown and solved, but
            cannot be clicked.

    Returns:
        The widget. Its `board` can be read and set, and its `result` is the `Result` on show.
        Both can be watched with `observe`.
    """
    require_board(board)
    import_extra("anywidget")
    from cpmodel.plotting.widget import BoardWidget

    return BoardWidget(board)
