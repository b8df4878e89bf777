"""`explore`, from Python."""

import sys

import pytest
from helpers import SAMPLE, brute_force, empty

from cpmodel import Board, InputError, explore, random_board, read, solve

PNG = b"\x89PNG"


@pytest.mark.parametrize(
    ("kind", "edited"), [("hole", ".H."), ("wall", ".W."), ("fixed bishop", ".B.")]
)
def test_a_click_edits_a_square_and_a_second_undoes_it(kind, edited):
    widget = explore(empty(3))
    widget.paint(1, 1, kind)
    assert widget.board == widget.result.board == Board.parse(f"...\n{edited}\n...")
    assert widget.result.count == brute_force(widget.board)
    assert f"{widget.result.count} bishops, optimal" in widget.picture
    widget.paint(1, 1, kind)
    assert widget.board == empty(3)


def test_a_second_click_brings_back_a_hole_and_a_first_fills_it():
    widget = explore(Board.parse(".H"))
    boards = []
    for kind in ("wall", "wall", "hole"):
        widget.paint(0, 1, kind)
        boards.append(widget.board)
    assert boards == [Board.parse(text) for text in (".W", ".H", "..")]


@pytest.mark.parametrize("click", [(0, 2, "fixed bishop"), (1, 1, "usable"), (1, 1, "hole")])
def test_an_illegal_edit_is_refused_with_the_reason_and_changes_nothing(click):
    board = Board.parse("BB.\n.W.\n..B" if click[0] else "...\n...\nB..")
    widget = explore(board)
    before = widget.result, widget.picture, widget.timings
    widget.paint(*click)
    assert "attack each other" in widget.message
    assert (widget.result, widget.picture, widget.timings) == before and widget.board == board
    widget.paint(1, 0, "hole")
    assert widget.message == ""


def test_the_board_can_be_set_but_only_to_a_board():
    widget = explore(empty(2))
    widget.board = read(SAMPLE)
    assert widget.result.count == 7
    with pytest.raises(InputError, match="expected a Board"):
        widget.board = [[1]]
    assert widget.board == read(SAMPLE)


def test_the_board_and_the_result_can_be_observed():
    widget, seen = explore(empty(3)), []
    widget.observe(lambda change: seen.append(change.new), ["board", "result"])
    widget.paint(1, 1, "wall")
    assert seen == [widget.result, widget.board] and widget.result.count == 6


def test_the_caption_explains_a_cover_with_fewer_lines_than_bishops():
    widget = explore(Board.parse("B..\n...\n..."))
    widget.overlay = "the cover"
    assert "3 lines + 1 fixed = 4." in widget.picture and "needs no line" in widget.picture


def test_backtracking_is_shown_beside_cpsat_and_is_stopped_on_a_hard_board():
    _, cpsat, backtracking = explore(read(SAMPLE)).timings
    assert cpsat[:2] == ["cpsat", "7"] and backtracking[:2] == ["backtracking", "7"]
    assert backtracking[3] == str(solve(read(SAMPLE), "backtracking").nodes)
    assert explore(random_board(30)).timings[2][2].startswith("stopped at")


def test_the_overlays():
    widget = explore(read(SAMPLE))
    shown = []
    for overlay in widget.choices["overlays"]:
        widget.overlay = overlay
        words = (">cover<", ">in every optimum<", ">in no optimum<")
        shown.append([word in widget.picture for word in words])
    assert shown == [[False, False, False], [True, False, False], [False, True, True]]


@pytest.mark.parametrize("side", [31, 400])
def test_a_large_board_is_solved_but_gets_a_message_in_place_of_buttons(side):
    widget = explore(empty(side))
    assert "too large to click" in widget.message and not widget.grid["labels"]
    assert widget.result.count == 2 * side - 2


def test_without_the_extra_it_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "anywidget", None)
    with pytest.raises(ImportError, match="-m pip install anywidget"):
        explore(empty(2))


def test_a_saved_notebook_gets_a_png_of_boards_and_results(monkeypatch):
    board = read(SAMPLE)
    assert board._repr_png_().startswith(PNG) and solve(board)._repr_png_().startswith(PNG)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert board._repr_png_() is None


def test_each_edit_is_written_to_the_file_and_a_new_widget_goes_on_from_it(tmp_path):
    file = tmp_path / "mine.txt"
    widget = explore(empty(3), file=file)
    assert not file.exists()
    widget.paint(1, 1, "wall")
    assert read(file) == explore(empty(5), file=file).board == Board.parse("...\n.W.\n...")


def test_a_board_that_cannot_be_saved_gets_a_message(tmp_path):
    widget = explore(empty(3), file=tmp_path / "missing" / "mine.txt")
    widget.paint(1, 1, "wall")
    assert "could not be saved" in widget.message and widget.result.count == 6


@pytest.mark.parametrize(("name", "text"), [("mine.csv", "1,1\n1,1\n"), ("notes.txt", "Buy milk")])
def test_a_file_of_another_kind_is_left_alone(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=name):
        explore(empty(3), file=tmp_path / name)
    assert (tmp_path / name).read_text() == text


def test_no_view_overwrites_an_edit_that_it_has_not_seen(tmp_path):
    file = tmp_path / "mine.txt"
    old, new, third = (explore(empty(3), file=file) for _ in range(3))
    for column in range(3):
        old.paint(0, column, "wall")
    new.paint(2, 2, "hole")
    assert read(file) == old.board == old.result.board == Board.parse("WWW\n...\n..H")
    third.paint(0, 0, "wall")  # On the board that it showed, this was no second click.
    assert "edited elsewhere" in third.message and read(file) == old.board

    file.write_text("Buy milk")
    with pytest.raises(InputError, match=r"mine\.txt"):
        new.paint(1, 1, "hole")
    assert file.read_text() == "Buy milk"


def test_it_says_when_the_file_replaces_another_board(tmp_path):
    (file := tmp_path / "mine.txt").write_text("# Mine\n..\n..\n")
    assert "the board in mine.txt" in explore(empty(3), file=file).message
    assert explore(empty(2), file=file).message == "" and "Mine" in file.read_text()
