"""The tree that the backtracking engines walk, for drawing. It takes boards with holes alone."""

import numpy as np


def search_tree(squares):
    """Each node as (its parent, whether it placed a bishop), in the order of the visits."""
    nodes, best = [], 0

    def visit(parent, placed_one, turn, placed):
        nonlocal best
        nodes.append((parent, placed_one))
        me = len(nodes) - 1
        if len(placed) + len(squares) - turn <= best:
            return
        if turn == len(squares):
            best = len(placed)
            return
        row, column = squares[turn]
        if all(abs(row - r) != abs(column - c) for r, c in placed):
            visit(me, True, turn + 1, [*placed, squares[turn]])
        visit(me, False, turn + 1, placed)

    visit(None, False, 0, [])
    return nodes


def draw_tree(nodes, ax, left=0):
    """A leaf a column from `left` on, and a level a square. Returns the next free column."""
    children = [[] for _ in nodes]
    depth, x = np.zeros((2, len(nodes)))
    for me, (parent, _) in enumerate(nodes):
        if parent is not None:
            children[parent].append(me)
            depth[me] = depth[parent] + 1
    leaves = [me for me, own in enumerate(children) if not own]
    x[leaves] = left + np.arange(len(leaves))
    for me in reversed(range(len(nodes))):
        if children[me]:
            x[me] = x[children[me]].mean()
    for me, (parent, placed_one) in enumerate(nodes[1:], 1):
        colour = "#d55e00" if placed_one else "#999999"
        ax.plot(x[[parent, me]], depth[[parent, me]], color=colour, linewidth=1)
    ax.plot(x, depth, ".", color="#1b1f24", markersize=3)
    return left + len(leaves) + 1
