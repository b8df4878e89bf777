import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import empty
from matplotlib.figure import Figure

from cpmodel import BishopModel, Board, InputError, plot_board, random_board, solve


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


def drawn(ax):
    return {patch.get_label() for patch in ax.patches}


def test_plot_board_draws_each_kind_into_the_axes_that_it_is_given():
    left, right = Figure().subplots(1, 2)
    board = Board.parse("B.H\nW..")
    assert plot_board(board, ax=left) is left and drawn(left) == {"fixed", "hole", "wall"}
    plot_board(solve(board), ax=right)
    assert "bishop" in drawn(right) and right.get_title() == "2×3: 2 bishops, optimal"
    assert right.get_xlim() == (-0.5, 2.5) and right.get_ylim() == (1.5, -0.5)


def test_attacking_pairs_are_joined_but_not_across_a_wall():
    ax = plot_board(
        Board.parse("....\n.W..\n...."),
        placement=[(0, 0), (2, 2), (0, 1), (2, 3)],
        ax=Figure().subplots(),
    )
    assert [segment.tolist() for segment in ax.collections[0].get_segments()] == [[[1, 0], [3, 2]]]
    assert ax.get_title() == "3×4: 4 bishops, 1 attacking pair"


def test_values_are_a_heat_map_of_the_usable_squares():
    ax = plot_board(Board.parse(".H\n.."), values=[[1, 2], [3.5, -4]], ax=Figure().subplots())
    assert ax.images[-1].get_array().tolist() == [[1, None], [3.5, -4]]


@pytest.mark.parametrize(
    "options", [{"values": [[1, 2]]}, {"values": [["a"] * 2] * 2}, {"placement": [(0, 2)]}]
)
def test_plot_board_refuses_what_does_not_fit_the_board(options):
    with pytest.raises(InputError):
        plot_board(empty(2), **options)


@pytest.mark.parametrize("shape", [(1500, 1500), (2, 90_000)])
def test_plot_board_averages_a_huge_board(shape):
    board, figure = random_board(shape), Figure()
    ax = plot_board(solve(board, "matching"), values=board.usable, ax=figure.subplots())
    figure.savefig(data := io.BytesIO(), format="svg")
    assert max(ax.images[-1].get_array().shape) <= 500 and len(data.getvalue()) < 10**6


def test_an_overview_tells_walls_holes_and_fixed_bishops_apart():
    def with_a_row_of(code, fixed=1):
        codes = np.ones((70, 70), int)
        codes[30], codes[0, 0] = code, fixed
        return Board(codes)

    walls, holes, fixed = with_a_row_of(2), with_a_row_of(0), with_a_row_of(0, fixed=3)
    assert [">wall<" in board.to_svg() for board in (walls, holes)] == [True, False]
    assert "M0 30H70v1H0z" in walls.to_svg() and ">holds a fixed one<" in fixed.to_svg()
    assert [len(plot_board(board).images) for board in (walls, holes)] == [2, 1]
    assert [line.get_marker() for line in plot_board(fixed).lines].count("s") == 1
