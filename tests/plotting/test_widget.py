"""`explore`, from Python and in real JupyterLab."""

import json
import os
import shutil
import subprocess
import sys

import nbformat
import pytest
from helpers import SAMPLE, brute_force, empty, eventually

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


def test_a_saved_notebook_gets_a_png_of_boards_results_and_widgets(monkeypatch):
    board = read(SAMPLE)
    assert board._repr_png_().startswith(PNG) and solve(board)._repr_png_().startswith(PNG)
    assert explore(board)._repr_mimebundle_()[0]["image/png"].startswith(PNG)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert board._repr_png_() is None


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that calls `explore`, in a JupyterLab of its own."""
    cell = nbformat.v4.new_code_cell(
        "from cpmodel import explore, family_board\nexplore(family_board('full', 3))"
    )
    kernel = {"name": "python3", "display_name": "Python 3"}
    notebook = nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel})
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


@pytest.mark.skipif(not BROWSER, reason="the widget's browser test needs chromium on the PATH")
def test_clicks_and_keys_change_the_count_in_jupyterlab(lab):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=BROWSER).new_page()
        page.set_default_timeout(60_000)
        page.goto(lab)
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        picture = page.locator(".cpmodel .picture")
        expect(picture).to_contain_text("4 bishops")

        page.get_by_label("A click makes a square").select_option("wall")
        page.get_by_label("row 1, column 1").click()
        expect(picture).to_contain_text("6 bishops")

        # Two fixed bishops hide from each other behind the wall, which then cannot be taken away.
        for key in [
            "ArrowUp",
            "ArrowLeft",
            "f",
            "ArrowDown",
            "ArrowDown",
            "ArrowRight",
            "ArrowRight",
            "f",
        ]:
            page.keyboard.press(key)
        expect(page.get_by_label("row 2, column 2: fixed bishop")).to_be_focused()
        for key in ("ArrowUp", "ArrowLeft", "Enter"):
            page.keyboard.press(key)
        expect(page.locator(".cpmodel .message")).to_contain_text("attack each other")

        page.get_by_label("Overlay").select_option("the cover")
        expect(picture).to_contain_text("cover")
        expect(page.locator(".cpmodel table")).to_contain_text("backtracking")
