"""Timed runs: plan them, run them under hard limits, store, summarise and plot them."""
