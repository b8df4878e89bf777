import pickle
import re
from collections import Counter
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import USABLE, attacked, boards, empty, squares_with
from hypothesis import given

import cpmodel
from cpmodel import Board, InputError, family_board, random_board


def test_a_board_cannot_be_changed_even_through_its_source_or_a_pickle():
    source = np.ones((2, 3), np.uint8)
    board = Board.from_array(source, name="mine")
    source[0, 0] = 0
    for copy in (board, pickle.loads(pickle.dumps(board))):
        assert (copy.shape, copy.name, copy.usable.all()) == ((2, 3), "mine", True)
        with pytest.raises(ValueError, match="read-only"):
            copy.squares[0, 0] = 0
        with pytest.raises(AttributeError):
            copy.name = "yours"


def test_boards_are_equal_by_their_squares():
    assert len({Board([[1, 0]], name="a"), Board([[True, False]]), Board([[1.0, 0.0]])}) == 1
    assert Board([[1, 0]]) != Board([[1], [0]])


def test_zeros_can_be_walls():
    assert Board.from_array([[1, 0]], blocked="wall").walls.tolist() == [[False, True]]


@pytest.mark.parametrize(
    ("array", "message"),
    [
        ([[1, 2]], r"square \(0, 1\) holds 2"),
        ([[257]], "holds 257"),
        ([[-1]], "holds -1"),
        ([[0.5]], "holds 0.5"),
        ([[float("nan")]], "holds nan"),
        ([[1, pd.NA]], "holds <NA>"),
        ([[None]], "holds None"),
        ([["1"]], "holds '1'"),
        ([[1, 0], [1]], "equally long"),
        ([1, 0], "rows and columns"),
        ([[]], "at least one"),
    ],
)
def test_bad_arrays_are_explained(array, message):
    with pytest.raises(InputError, match=message):
        Board.from_array(array)


def test_fixed_bishops_may_face_each_other_only_across_a_wall():
    assert Board.parse("..B\n.W.\nB..").fixed == ((0, 2), (2, 0))
    with pytest.raises(InputError, match=r"line 3.*\(0, 2\) and \(2, 0\) attack"):
        Board.parse("..B\n.H.\nB..")


def test_a_seed_always_gives_the_same_board():
    assert random_board(3, seed=0).to_text() == "3\nH..\n.HH\nHHH\n"
    assert random_board(9, seed=1) != random_board(9, seed=2)


def test_random_boards_have_the_shares_asked_for():
    board = random_board((200, 300), usable=0.3, walls=0.1)
    assert board.shape == (200, 300)
    assert (board.usable.mean(), board.walls.mean()) == pytest.approx((0.3, 0.1), abs=0.01)
    no_holes = random_board(50, walls=0.2)
    assert (no_holes.usable | no_holes.walls).all()


@pytest.mark.parametrize(
    "options", [{"n": 0}, {"n": 10**6}, {"usable": 50}, {"usable": 0.9, "walls": 0.2}, {"seed": -1}]
)
def test_impossible_random_boards_are_refused(options):
    with pytest.raises(InputError):
        random_board(**{"n": 5} | options)


def test_an_unknown_family_lists_the_known_ones():
    with pytest.raises(InputError, match="bottleneck"):
        family_board("hard", 5)


def test_every_public_name_loads_and_is_documented():
    assert all(getattr(cpmodel, name).__doc__ for name in cpmodel.__all__)


def test_the_package_has_the_version_that_was_installed():
    assert cpmodel.__version__ == version("cpmodel")


def test_no_two_modules_or_classes_share_a_name_outside_the_commands():
    package = Path(cpmodel.__file__).parent
    files = [file for file in package.rglob("*.py") if file.parent.name != "cli"]
    modules = [file.parent.name if file.stem == "__init__" else file.stem for file in files]
    sources = [file.read_text("utf-8") for file in files]
    classes = [name for text in sources for name in re.findall(r"(?m)^class _?(\w+)", text)]
    uses = Counter(modules + classes) + Counter(set(cpmodel.__all__) - set(classes))
    assert [name for name, count in uses.items() if count > 1] == []


def test_the_hash_that_run_files_store_never_changes():
    assert Board.parse("..\n..").digest == "sha256-5bc5e2490f585ba3"
    assert len({Board.parse(text).digest for text in ("..", ".\n.", ".H", ".W", ".B")}) == 5


@given(boards())
def test_two_squares_share_a_line_exactly_if_they_attack_each_other(board):
    grid, lines = board.squares.tolist(), board.lines()
    squares = {*squares_with(grid, USABLE), *board.fixed}
    assert Counter(square for line in lines for square in line) == dict.fromkeys(squares, 2)
    for square in squares:
        beside = {other for line in lines if square in line for other in line} - {square}
        assert beside == attacked(grid, *square) & squares


def test_families_come_in_rectangles():
    assert family_board("full", (2, 5)) == empty(2, 5)
    assert family_board("disc", (3, 7)).to_text() == "3 7\nH.....H\n.......\nH.....H\n"
    with pytest.raises(InputError, match="only square"):
        family_board("bottleneck", (4, 6))


def test_a_masked_square_is_refused_and_not_read_from_under_its_mask():
    assert Board.from_array(np.ma.array([[1, 0]])) == Board.parse(".H")
    with pytest.raises(InputError, match=r"square \(0, 1\) holds nan"):
        Board.from_array(np.ma.array([[1, 1]], mask=[[False, True]]))
