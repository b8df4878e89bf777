"""The geometry of the engines: a board as a bipartite graph of lines. Start at lines.py."""
