"""Finds a small board on which another program is wrong."""
