"""Runs, and the run file that holds those that count."""
