"""The examples in the README and docs/, and the notebooks, run as they are written."""

import doctest
import inspect
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLE, cpmodel, python, windows_lacks

from cpmodel.cli.group import COMMANDS
from cpmodel.cpsat.model import build_model

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


def pages_with(language):
    pages = [page for page in PAGES if blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture
def shell(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "instances", tmp_path / "instances", copy_function=shutil.copyfile)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return run_pipeline


def run_pipeline(line):
    """Run a line as a shell would, but a plain cpmodel command in process, which is quicker."""
    text = ""
    for command in line.split(" | "):
        if re.fullmatch(r"cpmodel [\w ./:,=-]+", command):
            done = cpmodel(*shlex.split(command)[1:], input=text)
        else:
            done = subprocess.run(
                command, shell=True, input=text, capture_output=True, encoding="utf-8"
            )
        text = done.stdout
    return done


@windows_lacks("the shell that the examples are written for")
@pages_with("console")
def test_commands_print_what_is_shown(page, shell):
    for example in re.split(r"^\$ ", "".join(blocks(page, "console")), flags=re.MULTILINE)[1:]:
        line, shown = example.split("\n", 1)
        shown, code = re.fullmatch(r"(.*?)(?:\[exit (\d+)\]\n)?", shown, re.DOTALL).groups()
        done = shell(line)
        assert (done.stdout, done.returncode) == (shown, int(code or 0))


@windows_lacks("the shell that the examples are written for")
@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)], ids=str)
@pytest.mark.slow
def test_the_examples_in_the_help_need_no_checkout(command, shell):
    shutil.rmtree("instances")
    text = cpmodel(*command, "--help").stdout
    assert not re.search(r"instances/|docs/|pip install", text)
    examples = re.findall(r"^ +(cpmodel .*)", text, re.MULTILINE)
    assert examples
    for line in examples:
        assert shell(line).returncode == (1 if command == ["stress"] else 0)


@pages_with("pycon")
def test_python_examples(page, shell):
    outcome = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert outcome.attempted > 0 and outcome.failed == 0


def test_the_textbook_model_runs(shell):
    [block] = blocks(PAGES[0], "python")
    assert python(block).stdout == "7\n"


def test_the_readme_shows_the_sample_file_and_its_picture():
    assert blocks(PAGES[0], "text") == [SAMPLE.read_text()]
    assert "5×5: 7 bishops, optimal" in (ROOT / "docs" / "sample.svg").read_text("utf-8")


@pytest.mark.slow
def test_the_readmes_first_comparison_prints_these_boards_and_counts(shell):
    [block] = blocks(PAGES[0], "shell-session")
    command, heading, *rows = block.splitlines()
    printed = shell(command.removeprefix("$ ")).stdout.splitlines()
    assert printed[0].split() == heading.split()
    assert [row.split()[:2] for row in printed[1:4]] == [row.split()[:2] for row in rows]


@pytest.mark.slow
def test_the_readmes_comparison_leaves_a_report(shell):
    [block] = [block for block in blocks(PAGES[0], "sh") if "cpmodel compare" in block]
    shortened = block.replace("--time-limit 1", "--time-limit 0.02").replace("--boards 3", "")
    shortened = shortened.replace("4-20:2", "4,6")
    for line in shortened.splitlines():
        assert shell(line).returncode == 0
    assert "Who is faster" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.slow
def test_notebooks_are_stored_with_outputs_and_still_run(path, monkeypatch):
    import nbformat
    from nbclient import NotebookClient

    notebook = nbformat.read(path, as_version=4)
    assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
    monkeypatch.setenv("CPMODEL_QUICK", "1")
    NotebookClient(notebook, timeout=120).execute(cwd=path.parent)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output.text for output in outputs if output.get("name") == "stderr"]


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_stored_pictures_show_in_a_notebook_that_is_not_trusted(path):
    cells = json.loads(path.read_bytes())["cells"]
    outputs = [output for cell in cells for output in cell.get("outputs", [])]
    kinds = {kind for output in outputs for kind in output.get("data", {})}
    assert {"image/png"} <= kinds <= {"image/png", "text/plain", "text/html", "text/markdown"}


def test_the_stored_listing_of_the_model_is_the_present_one():
    cells = json.loads(NOTEBOOKS[0].read_bytes())["cells"]
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    [listing] = ["".join(data["text/markdown"]) for data in shown if "text/markdown" in data]
    assert listing == f"```python\n{inspect.getsource(build_model)}```"
