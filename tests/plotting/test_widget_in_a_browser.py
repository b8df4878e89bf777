"""`explore` in real JupyterLab. Its tools are imported late, since `make test` lacks them."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest
from helpers import ROOT, eventually

from cpmodel import Board, read

pytestmark = pytest.mark.slow


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=60_000)
    return expect(locator)


@pytest.fixture
def lab(tmp_path):
    """A JupyterLab of its own, with the shipped notebooks and one more that calls `explore`."""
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
    for folder in ("notebooks", "instances"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    folders = ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR")
    with socket.create_server(("127.0.0.1", 0)) as free:  # Two tests may start at once.
        port = free.getsockname()[1]
    options = [
        f"--port={port}",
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
        yield lambda notebook: f"{info['url']}lab/tree/{notebook}?token={info['token']}"
    finally:
        server.terminate()
        server.wait()


def open_notebook(page, address):
    page.goto(address)
    page.wait_for_function(IS_IDLE)


def command(page, name):
    page.evaluate(f"jupyterapp.commands.execute('{name}').then(() => null)")


IS_IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
NOTEBOOK = "jupyterapp.shell.currentWidget.content"
KERNEL = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def test_the_widget_in_jupyterlab(page, lab, tmp_path):
    """JupyterLab is slow to start, so one notebook serves for all these checks."""
    open_notebook(page, lab("play.ipynb"))
    command(page, "notebook:run-all-cells")
    expect(page.get_by_text("solves: 0")).to_be_attached()
    check_that_plain_keys_are_the_widgets_and_the_others_are_jupyterlabs(page, tmp_path)
    check_that_the_board_answers_on_the_screen(page)
    check_that_clicks_wait_for_a_busy_kernel(page, tmp_path)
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

    for key in ("h", "Enter"):  # A key that is held down edits only once.
        small.get_by_label("row 0, column 1" if key == "h" else "row 1, column 0").focus()
        for _ in range(4):
            page.keyboard.down(key)
        page.keyboard.up(key)
    expect(small.locator(".busy")).to_be_hidden()
    expect(small.get_by_label("row 0, column 1: hole")).to_be_attached()
    expect(small.get_by_label("row 1, column 0: wall")).to_be_focused()
    press(page, "Escape")
    assert page.evaluate("!document.activeElement.closest('.cpmodel')")

    press(page, "Control+s")
    eventually(lambda: "display_data" in (tmp_path / "play.ipynb").read_text("utf-8"))
    small.get_by_label("row 0, column 1").focus()
    press(page, "Shift+Enter")
    page.wait_for_function(f"{NOTEBOOK}.activeCellIndex == 1")
    expect(small.get_by_label("row 1, column 1: usable")).to_be_attached()
    # A new widget may scroll itself into view a moment later. This timer ends after that one.
    page.evaluate("new Promise((done) => setTimeout(done, 1500))")


def check_that_the_board_answers_on_the_screen(page):
    large = page.locator(".cpmodel").last
    large.evaluate("(board) => board.scrollIntoView({block: 'end'})")  # To reach its menu.
    large.locator(".kind").select_option("fixed bishop")
    for square in ("row 1, column 1:", "row 5, column 5:"):
        large.get_by_label(square).click()
    expect(large.locator(".message")).to_contain_text("attack each other")
    expect(large.locator(".message")).to_be_in_viewport()
    expect(large.locator(".in-the-way")).to_have_accessible_name("row 1, column 1: fixed bishop")

    # Twenty clicks show at once, and each is solved.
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
    expect(page.get_by_text("solves: 21")).to_be_attached()


def check_that_clicks_wait_for_a_busy_kernel(page, tmp_path):
    small = page.locator(".cpmodel").first
    small.locator(".kind").select_option("hole")
    code = "import os, time\nwhile not os.path.exists('free'): time.sleep(0.05)"
    page.evaluate(f"(code) => void {KERNEL}.requestExecute({{code}})", code)
    small.get_by_label("row 2, column 1").click()
    expect(small.locator(".message")).to_contain_text("The kernel is busy")
    small.get_by_label("row 1, column 2").click()
    expect(small.locator("[data-edit]")).to_have_count(2)
    (tmp_path / "free").touch()
    for square in ("row 2, column 1", "row 1, column 2"):
        expect(small.get_by_label(f"{square}: hole")).to_be_attached()
    expect(small.locator(".message")).to_be_empty()
    expect(small.locator("table")).to_contain_text("backtracking")

    # Without a file, the saved notebook has the board as text.
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    first_cell = json.loads((tmp_path / "play.ipynb").read_bytes())["cells"][0]
    saved = "".join(first_cell["outputs"][0]["data"]["text/plain"])
    assert Board.parse(saved) == Board.parse("...\n..H\n.H.")


def check_that_the_picture_outlives_its_kernel(page):
    still = page.get_by_alt_text("run all the cells").first
    expect(still).to_be_hidden()
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect(page.locator(".cpmodel .message").first).to_contain_text("The kernel was restarted")
    page.reload()
    page.wait_for_function(IS_IDLE)
    error = page.get_by_text("Error displaying widget").first
    expect(error).to_be_attached()
    expect(still).to_be_visible()
    expect(error).to_be_hidden()


def test_a_students_board_survives_in_the_first_notebook(page, lab, tmp_path):
    open_notebook(page, lab("notebooks/1-the-model.ipynb"))
    page.evaluate(f"{NOTEBOOK}.activeCellIndex = 1; {NOTEBOOK}.activate()")
    for _ in range(4):
        command(page, "notebook:run-cell-and-select-next")
    widget = page.locator(".cpmodel")
    for part in (".kind", ".caption"):
        expect(widget.locator(part)).to_be_in_viewport()
    widget.locator(".kind").select_option("wall")
    widget.get_by_label("row 1, column 2").click()
    expect(widget.locator(".caption")).to_contain_text("8 bishops")

    # Three quick clicks are still on their way when Shift+Enter destroys the view.
    widget.evaluate(
        "(board) => [0, 1, 3].forEach((index) => board.querySelectorAll('button')[index].click())"
    )
    press(page, "Shift+Enter")
    page.wait_for_function(f"{NOTEBOOK}.widgets[4].model.executionCount == 4")
    expect(widget.get_by_label(": wall")).to_have_count(4)
    expect(widget.locator(".kind")).to_have_value("wall")
    page.wait_for_timeout(1000)  # JupyterLab scrolls only once the output has grown.
    for part in (".kind", ".caption"):
        expect(widget.locator(part)).to_be_in_viewport()
    edited = Board.parse("WWHW.\nH.WHH\n.H.H.\n.HHHH\n.H...")
    assert read(tmp_path / "notebooks" / "my-board.txt") == edited

    # A new kernel goes on with the edited board.
    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    page.reload()
    page.wait_for_function(IS_IDLE)
    page.evaluate(f"{NOTEBOOK}.activeCellIndex = 4; {NOTEBOOK}.scrollToItem(4).then(() => null)")
    command(page, "notebook:run-all-above")
    page.evaluate(f"{NOTEBOOK}.activeCellIndex = 4")
    command(page, "notebook:run-cell")
    expect(widget.get_by_label(": wall")).to_have_count(4)

    # Making the widget again leaves the old one on show. Its edits reach the new one.
    page.evaluate(f"{NOTEBOOK}.activeCellIndex = 3")
    command(page, "notebook:run-cell")
    widget.get_by_label("row 4, column 4").click()
    expect(widget.get_by_label("row 4, column 4: hole")).to_be_attached()
    page.evaluate(f"{NOTEBOOK}.activeCellIndex = 4")
    command(page, "notebook:run-cell")
    widget.get_by_label("row 4, column 3").click()
    expect(widget.get_by_label("row 4, column 3: hole")).to_be_attached()
    assert read(tmp_path / "notebooks" / "my-board.txt").to_text().endswith(".H.HH\n")
