"""Files that could pass for another board, and files of several."""

import re
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from helpers import HOLE, USABLE, WALL, boards
from hypothesis import given, settings
from hypothesis import strategies as st

from cpmodel import Board, InputError, random_board, read, read_all


@pytest.mark.parametrize("between", [",", ";", "\t"])
def test_no_sheet_with_blanks_for_zeros_is_read_as_another_board(between):
    were_read = set()
    for bits in product((0, 1), repeat=9):
        rows = np.reshape(bits, (3, 3))
        text = "".join(between.join("1" * bit for bit in row) + "\n" for row in rows.tolist())
        with suppress(InputError):
            assert Board.parse(text) == Board(rows), text
            were_read.add(bits)
    assert were_read == {(1,) * 9}  # Any other has a blank, which could be padding or a zero.


def spelled(board, form):
    size, rows = board.to_text("grid" if form == "grid" else "boj").split("\n", 1)
    return f"{size}\n{rows.replace(' ', {'compact': '', 'csv': ','}.get(form, ' '))}"


def described_by(text):
    """The boards that a text can be said to hold, when nothing in it is passed over."""
    lines = [line for line in text.splitlines() if line.strip(" ,")]
    rows = [re.sub("[ ,]", "", line) for line in lines]
    found = [rows] if len(set(map(len, rows))) == 1 else []
    words = re.split(r"[\s,]+", text.strip())
    for sides in (words[:1], words[:2]):
        if all(side.isdigit() and int(side) for side in sides):
            squares, height, width = "".join(words[len(sides) :]), int(sides[0]), int(sides[-1])
            if len(squares) == height * width:
                found.append([squares[at : at + width] for at in range(0, len(squares), width)])
    codes = {"0": 0, "1": 1, "H": 0, ".": 1, "W": 2}
    return [
        Board([[codes[mark] for mark in row] for row in rows])
        for rows in found
        if set("".join(rows)) <= set(codes)
    ]


@settings(max_examples=150)
@given(
    st.data(),
    st.sampled_from(["boj", "compact", "csv", "grid"]),
    st.sampled_from([(11, 1), (11, 2), (4, 4)]),
)
@pytest.mark.slow
def test_one_slip_gives_the_same_board_a_refusal_or_what_the_file_now_says(data, form, most):
    board = data.draw(boards(most, codes=(USABLE, HOLE, WALL)[: 3 if form == "grid" else 2]))
    text = spelled(board, form)
    assert Board.parse(text) == board
    for at in range(len(text)):
        slipped = text[:at] + text[at + 1 :]
        with suppress(InputError):
            assert Board.parse(slipped.encode()) in [board, *described_by(slipped)], slipped
    # These slips lose nothing, so refusing them would be a fault too.
    if board.squares.size > 1 and set(board.shape) - {1, 10, 11}:
        for harmless in (text[:-1], text.replace("\n", "\n\n", 1), text.replace("\n", " \n")):
            assert Board.parse(harmless.encode()) == board, harmless


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("form", ["boj", "compact", "grid"])
def test_several_boards_in_one_file(form, counted, tmp_path):
    path = tmp_path / "boards.txt"
    shapes = [1, 2, 10, (1, 3), (3, 1), (11, 2)]
    for chosen in [*product(shapes, repeat=2), [2] * 10, [10] * 11]:
        several = [random_board(shape, seed=seed) for seed, shape in enumerate(chosen)]
        if chosen == (1, 1) and form != "grid":
            continue  # Four lone squares are a column; under a 2, they are a 2×2 board.
        path.write_text(
            f"{len(several)}\n" * counted + "".join(spelled(each, form) for each in several)
        )
        assert read_all(path) == several, chosen
    assert read_all(path)[1].name == f"{path}#2"
    with pytest.raises(InputError, match="holds 11 boards"):
        read(path)


def test_a_page_with_two_samples_holds_two_boards(tmp_path):
    page = "Input 1\n2\n1 1\n1 1\nOutput 1\n2\nInput 2\n1\n0\nOutput 2\n0\n"
    (path := tmp_path / "page.txt").write_text(page)
    assert read_all(path) == [Board([[1, 1], [1, 1]]), Board([[0]])]


@given(boards(most=(6, 6), codes=(USABLE, WALL)), st.sampled_from(["boj2570", "algospot"]))
def test_the_judges_forms_read_back_unchanged_or_are_refused(board, format):
    if board.shape[0] == board.shape[1]:
        assert Board.parse(board.to_text(format), format=format) == board
    else:
        with pytest.raises(InputError, match="only square boards"):
            board.to_text(format)
