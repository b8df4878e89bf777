"""Everything that talks to CP-SAT. Start at model.py, and go on to search/route.py."""

from cpmodel.stopping.imports import load

# This takes about half a second. Every way into this folder comes by here, so none loses a Ctrl-C.
load("ortools.sat.python.cp_model")
