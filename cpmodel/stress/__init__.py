"""Boards that break other people's programs: found by running one, or chosen to grade many."""
