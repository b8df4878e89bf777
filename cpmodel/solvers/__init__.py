"""The questions that cpmodel answers about a board. Start at `solve` in solving.py."""
