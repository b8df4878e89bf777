"""Runs and calls, and the run file that holds them."""
