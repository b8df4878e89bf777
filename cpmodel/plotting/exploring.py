"""`explore`. The widget has a module of its own, since importing it needs the `notebook` extra."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from cpmodel.board import Board, require_board
from cpmodel.errors import InputError, import_extra

if TYPE_CHECKING:
    from cpmodel.plotting.widget import BoardWidget


def explore(board: Board, *, file: str | PathLike[str] | None = None) -> BoardWidget:
    """Make a notebook widget in which you click the squares, and the best placement follows.

    Args:
        board: The board to start from. One with over 30 rows or columns is shown and solved, but
            cannot be clicked.
        file: A .txt file to write each edit to. If it exists, its board replaces `board`,
            and the widget says so. The widget follows any later change to the file.

    Returns:
        The widget. Its `board` can be read and set, and its `result` is the `Result` on show.
        Both can be watched with `observe`.
    """
    require_board(board)
    import_extra("anywidget")
    from cpmodel.plotting.widget import BoardWidget

    if file is None:
        return BoardWidget(board)
    path = Path(file)
    # A workbook or a table would be overwritten with a grid.
    if path.suffix.lower() != ".txt":
        raise InputError(f"{file}: the edited board is saved as text, so its name must end in .txt")
    return BoardWidget(board, path.absolute())
