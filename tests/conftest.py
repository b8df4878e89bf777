import os

import psutil
import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")
pytest.register_assert_rewrite("helpers")


@pytest.fixture
def survivors(monkeypatch, tmp_path):
    """A function that lists the processes which this test started and which will not end."""
    marker = str(tmp_path)
    monkeypatch.setenv("CPMODEL_TEST_MARKER", marker)

    def marked():
        found = psutil.process_iter(["environ", "cmdline"])
        return [p for p in found if (p.info["environ"] or {}).get("CPMODEL_TEST_MARKER") == marker]

    def remaining():
        psutil.wait_procs(marked(), timeout=5)
        return [process.info["cmdline"] for process in marked()]

    yield remaining
    for process in marked():
        process.kill()
