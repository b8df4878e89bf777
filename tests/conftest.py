import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from hypothesis import settings

from cpmodel.experiments.programs import confinement

os.environ["MPLBACKEND"] = "Agg"

# A background job ignores SIGINT, and nohup ignores SIGHUP. The tests send both.
signal.signal(signal.SIGINT, signal.default_int_handler)
if os.name != "nt":
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
pytest.register_assert_rewrite("helpers")


def pytest_collection_modifyitems(items):
    for item in items:
        if "build" in item.fixturenames:  # It needs a compiler.
            item.add_marker(pytest.mark.slow)


@pytest.fixture(autouse=True)
def our_own_programs_are_trusted(monkeypatch, request):
    """The tests' folders of programs must run on a system that cannot confine them, too."""
    if not confinement.can_confine() and "needs_trust" not in request.node.name:
        away_from = confinement.Confinement.away_from
        monkeypatch.setattr(
            confinement.Confinement, "away_from", lambda paths, **_: away_from(paths)
        )


@pytest.fixture(autouse=True)
def figures_are_closed():
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


@pytest.fixture
def survivors(monkeypatch, tmp_path):
    """A function that lists the processes which this test started and which will not end."""
    marker = str(tmp_path)
    monkeypatch.setenv("CPMODEL_TEST_MARKER", marker)

    def marked():
        # On Windows, psutil sees the marker in this process too.
        found = [p for p in psutil.process_iter(["environ", "cmdline"]) if p.pid != os.getpid()]
        return [p for p in found if (p.info["environ"] or {}).get("CPMODEL_TEST_MARKER") == marker]

    def remaining():
        psutil.wait_procs(marked(), timeout=5)
        return [process.info["cmdline"] for process in marked()]

    yield remaining
    for process in marked():
        process.kill()


@pytest.fixture
def build(tmp_path):
    """Compiles a C program of tests/programs with the given flags."""

    def build_it(*flags, source="bishops.c"):
        compiler = shutil.which("cc") or shutil.which("gcc")
        if not compiler:
            pytest.skip("needs a C compiler")
        program = tmp_path / f"program{''.join(flags)}.exe"  # Windows needs the suffix.
        command = [
            compiler,
            "-O1",
            *flags,
            Path(__file__).parent / "programs" / source,
            "-o",
            program,
        ]
        compiled = subprocess.run(command, capture_output=True)
        if compiled.returncode and b"san" in compiled.stderr:
            pytest.skip("needs the sanitizers' libraries")
        assert compiled.returncode == 0
        return program

    return build_it


@pytest.fixture
def page():
    """A window of 1280×720 in Chromium, or in Firefox if CPMODEL_BROWSER is "firefox".

    Playwright 1.57 can drive Debian's Firefox 153, but 1.66 cannot.
    """
    from playwright.sync_api import sync_playwright

    name = os.environ.get("CPMODEL_BROWSER", "chromium")
    if not shutil.which(name):
        pytest.skip(f"needs {name} on the PATH")
    with sync_playwright() as playwright:
        channel = "moz-firefox" if name == "firefox" else None
        browser = playwright[name].launch(executable_path=shutil.which(name), channel=channel)
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        page.set_default_timeout(60_000)
        yield page


@pytest.fixture
def solvers(monkeypatch):
    """The parameters of each CP-SAT solve as text, with the size of its model.

    The check of a result is no part of the search, and is left out.
    """
    from ortools.sat.python import cp_model

    seen, solve = [], cp_model.CpSolver.solve

    def watched(solver, model, *callback):
        if sys._getframe(1).f_globals["__name__"] != "cpmodel.cpsat.editable.final_check":  # noqa: SLF001
            seen.append((str(solver.parameters), len(model.proto.variables)))
        return solve(solver, model, *callback)

    monkeypatch.setattr(cp_model.CpSolver, "solve", watched)
    return seen


@pytest.fixture
def steps(caplog):
    """A function that gives the names of the search's steps since it was last called."""
    caplog.set_level("DEBUG", "cpmodel.route")

    def taken():
        names = [record.message for record in caplog.records if record.name == "cpmodel.route"]
        caplog.clear()
        return names

    return taken


@pytest.fixture
def without_plots(monkeypatch):
    """Drawing takes nearly all of a report's time, so tests of its text leave that out."""
    for module in ("report", "figures"):
        monkeypatch.setattr(f"cpmodel.plotting.{module}.draw_figures", lambda *_, **options: {})


@pytest.fixture
def calamine():
    """For tests that read .ods or Strict workbooks."""
    if os.name == "nt":
        reason = "Wine 8 lacks bcryptprimitives.dll, which python-calamine needs"
        pytest.importorskip("python_calamine", exc_type=ImportError, reason=reason)
