"""A placement as characters, for `solve --show`."""

import re

import numpy as np

from cpmodel.board import USABLE
from cpmodel.result import Result

MOST_SHOWN = 100  # Rows, and columns.
_MARKS = {"H": "hole", ".": "usable", "W": "wall", "F": "fixed bishop", "B": "bishop"}
LEGEND = re.compile(r"^\([BF.HW] (bishop|fixed bishop|usable|hole|wall)\b.*\)$", re.MULTILINE)


def draw_text(result: Result) -> str:
    """A line of marks for each row, and then a legend."""
    squares = result.board.squares[:MOST_SHOWN, :MOST_SHOWN]
    marks = np.array(list(_MARKS))[squares]
    rows, columns = result.placement_array[(result.placement_array < MOST_SHOWN).all(axis=1)].T
    marks[rows, columns] = np.where(squares[rows, columns] == USABLE, "B", "F")
    legend = ", ".join(f"{mark} {_MARKS[mark]}" for mark in "BF.HW" if mark in marks)
    if squares.shape != result.board.shape:
        legend += "; the top left {}×{} of {}×{}".format(*squares.shape, *result.board.shape)
    return "\n".join([*map(" ".join, marks.tolist()), f"({legend})"])
