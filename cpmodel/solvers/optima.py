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
    always: Mask
    sometimes: Mask
    never: Mask


def optimal_squares(board: Board) -> OptimalSquares:
    """Masks of the usable squares with a bishop in every maximum placement, in some, and in none.

    They are `always`, `sometimes` and `never`, and do not overlap. Fixed bishops are in `always`.
    """
    require_board(board)
    OPTIMAL_SQUARES.require("optimal_squares", board)
    placed, sometimes = np.zeros((2, *board.shape), bool)
    placed[tuple(solve(board, "matching").placement_array.T)] = True
    graph = free_graph(board)
    free = tuple(graph.squares.T)
    sometimes[free] = exchangeable(graph, placed[free])
    return OptimalSquares(placed & ~sometimes, sometimes, board.usable & ~placed & ~sometimes)
