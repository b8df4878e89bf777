"""`optimal_squares`: which squares the maximum placements use."""

from typing import NamedTuple

import numpy as np

from cpmodel.board import Board, require_board
from cpmodel.board.arrays import Mask
from cpmodel.graph.alternating import exchangeable
from cpmodel.graph.lines import free_graph
from cpmodel.limits import OPTIMAL_SQUARES
from cpmodel.solvers.solving import solve


class OptimalSquares(NamedTuple):
    """Three arrays of booleans in the board's shape. No square is true in more than one.

    Attributes:
        always: The squares that hold a bishop in every maximum placement, fixed bishops included.
        sometimes: The squares that hold one in some maximum placements, but not in all.
        never: The usable squares that hold one in no maximum placement.
    """

    always: Mask
    sometimes: Mask
    never: Mask


def optimal_squares(board: Board) -> OptimalSquares:
    """Find which squares the maximum placements use, without listing those placements.

    Args:
        board: The board.

    Returns:
        A named tuple of three masks in the board's shape: the usable squares that `always`,
        `sometimes` and `never` hold a bishop in a maximum placement. Fixed bishops are in `always`.
    """
    require_board(board)
    OPTIMAL_SQUARES.require("optimal_squares", board)

    placed = np.zeros(board.shape, bool)
    placed[tuple(solve(board, "matching").placement_array.T)] = True

    # Any other maximum placement differs from this one by moves along alternating paths and cycles.
    graph = free_graph(board)
    free_squares = tuple(graph.squares.T)
    sometimes = np.zeros(board.shape, bool)
    sometimes[free_squares] = exchangeable(graph, placed[free_squares])

    return OptimalSquares(
        always=placed & ~sometimes,
        sometimes=sometimes,
        never=board.usable & ~placed & ~sometimes,
    )
