"""`explore` in real JupyterLab. Its tools are imported late, since `make test` lacks them."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from helpers import eventually

pytestmark = pytest.mark.slow
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect(locator)


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that calls `explore`, in a JupyterLab of its own."""
    import nbformat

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
    from playwright.sync_api import sync_playwright

    if not BROWSER:
        pytest.skip("the widget's browser tests need chromium on the PATH")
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
