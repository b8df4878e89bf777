"""Timed runs: plan them, run them under hard limits, and store them."""
