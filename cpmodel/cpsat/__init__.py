"""Everything that talks to CP-SAT. Start at model.py, and go on to plain.py.

Importing any module of this folder loads OR-Tools, which takes about half a second.
"""
