"""Everything that talks to CP-SAT. Start at model.py. Importing any module here loads OR-Tools."""
