"""`explore`, from Python and in real JupyterLab."""

import json
import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from helpers import SAMPLE, brute_force, empty, eventually
from playwright.sync_api import expect, sync_playwright

from cpmodel import Board, InputError, explore, random_board, read, solve

BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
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


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that calls `explore`, in a JupyterLab of its own."""
    sources = [
        "from cpmodel import explore, family_board\nexplore(family_board('full', 3))",
        "solved = []\nlarge = explore(family_board('full', 14))\n"
        "large.observe(solved.append, 'result')\nlarge",
        "print('solves:', len(solved))",
    ]
    cells = list(map(nbformat.v4.new_code_cell, sources))
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
    nbformat.write(notebook, tmp_path / "play.ipynb")
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        "--expose-app-in-browser",
        # Without these, JupyterLab looks for news and updates on the internet.
        "--LabApp.news_url=None",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    environment = os.environ | dict.fromkeys(folders, str(tmp_path))
    server = subprocess.Popen(
        [sys.executable, "-m", "jupyterlab", *options], cwd=tmp_path, env=environment
    )
    try:
        eventually(lambda: list(tmp_path.glob("jpserver-*-open.html")))
        info = json.loads(next(tmp_path.glob("jpserver-*.json")).read_text())
        yield f"{info['url']}lab/tree/play.ipynb?token={info['token']}"
    finally:
        server.terminate()
        server.wait()


@pytest.fixture
def page(lab):
    """That notebook in a window of 1280×720, with every cell run."""
    if not BROWSER:
        pytest.skip("the widget's browser tests need chromium on the PATH")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page()
        page.set_default_timeout(60_000)
        page.goto(lab)
        page.wait_for_function(IS_IDLE)
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        expect(page.get_by_text("solves: 0")).to_be_attached()
        yield page


IS_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
NOTEBOOK = "jupyterapp.shell.currentWidget.content"


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_the_widget_in_jupyterlab(page, tmp_path):
    """JupyterLab is slow to start, so one notebook serves for all three checks."""
    check_that_plain_keys_are_the_widgets_and_the_others_are_jupyterlabs(page, tmp_path)
    check_that_the_board_answers_on_the_screen(page)
    check_that_the_picture_outlives_its_kernel(page)


def check_that_plain_keys_are_the_widgets_and_the_others_are_jupyterlabs(page, tmp_path):
    small = page.locator(".cpmodel").first
    expect(small.locator(".caption")).to_contain_text("4 bishops")
    small.get_by_label("A click makes a square").focus()
    press(page, "ArrowDown")
    expect(small.locator(".kind")).to_have_value("wall")
    small.get_by_label("row 1, column 1").click()
    expect(small.locator(".caption")).to_contain_text("6 bishops")

    # In JupyterLab, these would cut, delete, convert and insert a cell.
    press(page, "x d d m b")
    # Two fixed bishops hide from each other behind the wall, which then cannot be taken away.
    press(page, "ArrowUp ArrowLeft f ArrowDown ArrowDown ArrowRight ArrowRight f")
    expect(small.get_by_label("row 2, column 2: fixed bishop")).to_be_focused()
    press(page, "ArrowUp ArrowLeft Enter")
    expect(small.locator(".message")).to_contain_text("attack each other")
    assert page.evaluate(f"{NOTEBOOK}.widgets.map((cell) => cell.model.type)") == ["code"] * 3

    press(page, "Control+s")
    eventually(lambda: "display_data" in (tmp_path / "play.ipynb").read_text("utf-8"))
    small.get_by_label("row 0, column 1").focus()
    press(page, "Shift+Enter")
    page.wait_for_function(f"{NOTEBOOK}.activeCellIndex == 1")


def check_that_the_board_answers_on_the_screen(page):
    large = page.locator(".cpmodel").last
    large.locator(".kind").select_option("fixed bishop")
    for square in ("row 1, column 1:", "row 5, column 5:"):
        large.get_by_label(square).click()
    expect(large.locator(".message")).to_contain_text("attack each other")
    expect(large.locator(".message")).to_be_in_viewport()
    expect(large.locator(".in-the-way")).to_have_accessible_name("row 1, column 1: fixed bishop")

    # Twenty clicks show at once, and cost two solves: one of the first, and one of all the rest.
    large.locator(".kind").select_option("hole")
    shown = large.evaluate(
        """(board) => {
            [...board.querySelectorAll("button")].slice(100, 120).forEach((each) => each.click());
            const edits = board.querySelectorAll("[data-edit]");
            return [edits.length, board.querySelector(".busy").hidden];
        }"""
    )
    assert shown == [20, False]
    expect(large.locator(".busy")).to_be_hidden()
    expect(large.get_by_label(": hole")).to_have_count(20)
    page.evaluate(
        f"{NOTEBOOK}.activeCellIndex = 2; jupyterapp.commands.execute('notebook:run-cell')"
    )
    expect(page.get_by_text("solves: 3")).to_be_attached()


def check_that_the_picture_outlives_its_kernel(page):
    still = page.get_by_alt_text("Run this cell").first
    expect(still).to_be_hidden()
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    page.reload()
    page.wait_for_function(IS_IDLE)
    error = page.get_by_text("Error displaying widget").first
    expect(error).to_be_attached()
    expect(still).to_be_visible()
    expect(error).to_be_hidden()
