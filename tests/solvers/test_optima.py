import numpy as np
from helpers import USABLE, all_placements, boards, squares_with
from hypothesis import given, settings

from cpmodel import family_board, optimal_squares


@settings(max_examples=200)
@given(boards(most=(4, 5)))
def test_the_masks_match_enumeration(board):
    placements = all_placements(board)
    most = max(map(len, placements))
    best = [set(placement) for placement in placements if len(placement) == most]
    every, some = set.intersection(*best), set.union(*best)
    usable = set(squares_with(board.squares.tolist(), USABLE))
    masks = optimal_squares(board)
    assert [set(squares_with(mask.tolist(), True)) for mask in masks] == [
        every,
        some - every,
        usable - some,
    ]
    assert {(mask.shape, mask.dtype) for mask in masks} == {(board.shape, np.dtype(bool))}


def test_an_empty_board_uses_its_rim_and_nothing_else():
    squares = optimal_squares(family_board("full", 300))
    assert not squares.always.any() and squares.sometimes.sum() == 4 * 299
    assert squares.never[1:-1, 1:-1].all()
