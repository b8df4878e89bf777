import re
from xml.etree import ElementTree

import pytest
from helpers import empty

from cpmodel import BishopModel, Board, InputError, random_board, solve


def words(svg):
    return list(ElementTree.fromstring(svg).itertext())


def test_each_kind_of_square_has_its_own_shape_whatever_the_colours():
    drawings = [Board.parse(mark)._repr_svg_() for mark in ".HWB"]
    drawings.append(solve(empty(1))._repr_svg_())
    outlines = {frozenset(re.findall(r' d="([^"]*)"', svg)) for svg in drawings}
    assert len(outlines) == 5


def test_the_caption_and_legend_say_what_is_there():
    result = solve(Board.parse("B.H\nW.."), "matching")
    assert words(result.to_svg())[1:] == [
        "2×3: 2 bishops, optimal",
        "bishop",
        "fixed",
        "hole",
        "wall",
    ]
    assert words(result.to_svg(cover=True))[-1] == "cover"


def test_a_cover_is_drawn_only_where_there_is_one():
    with pytest.raises(InputError, match="matching"):
        solve(empty(2)).to_svg(cover=True)


def test_an_infeasible_result_says_so():
    m = BishopModel(empty(2))
    m.model.add(sum(m.has_bishop.values()) == 3)
    assert "2×2: infeasible" in words(m.solve().to_svg())


@pytest.mark.parametrize("shape", [(64, 64), (1500, 1500), (1, 90_000), (90_000, 2)])
def test_a_huge_board_gives_a_small_picture(shape):
    board = random_board(shape)
    result = solve(board, "matching")
    for svg in (board.to_svg(), result.to_svg(cover=True)):
        assert len(svg) < 250_000 and f"{shape[0]:,}×{shape[1]:,}" in words(svg)[0]
    assert len(repr(board) + repr(result)) < 200
