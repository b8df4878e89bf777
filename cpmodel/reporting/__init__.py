"""Summaries, plots and the page, from a table of runs alone."""
