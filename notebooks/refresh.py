"""Runs notebooks, and stores them so that every picture shows as soon as they are opened.

    python notebooks/refresh.py NOTEBOOK...

Jupyter hides SVG in a notebook that it does not trust, and a stored widget is dead without its
kernel. So widgets are dropped, and wherever an output has a PNG, only that is kept.
"""

import sys
from pathlib import Path

import nbformat
from nbclient import NotebookClient

WIDGET = "application/vnd.jupyter.widget-view+json"

for path in map(Path, sys.argv[1:]):
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False)
    client.execute(cwd=path.parent)
    for cell in notebook.cells:
        if "outputs" in cell:
            cell.outputs = [each for each in cell.outputs if WIDGET not in each.get("data", {})]
        for output in cell.get("outputs", []):
            if "image/png" in output.get("data", {}):
                output.data = {kind: output.data[kind] for kind in ("image/png", "text/plain")}
    nbformat.write(notebook, path)
