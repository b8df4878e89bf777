"""The tree that the backtracking engines walk, for notebook 2. It takes boards without walls."""

import io
from typing import NamedTuple

import ipywidgets
import numpy as np
from lessons import colour_of, usable_squares
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from cpmodel import plot_board
from cpmodel.plotting.stills import show_with_still


class Node(NamedTuple):
    """One call of the recursive search."""

    parent: int | None  # Its position in the list of nodes.
    decided: list  # The squares that have been given a bishop, or left empty.
    placed: list  # Those of them that have a bishop.
    best: list  # The best placement so far, with that of a colour that is finished.


def search_nodes(board, split):
    """The nodes in the order of their visits. With `split`, each colour has a tree of its own."""
    nodes = []

    def search(squares, on_other_colour):
        best = []

        def visit(parent, depth, placed):
            nonlocal best
            can_improve = len(placed) + len(squares) - depth > len(best)
            if can_improve and depth == len(squares):
                best = placed
            nodes.append(Node(parent, squares[:depth], placed, on_other_colour + best))
            position = len(nodes) - 1
            if can_improve and depth < len(squares):
                row, column = squares[depth]
                if all(abs(row - r) != abs(column - c) for r, c in placed):
                    visit(position, depth + 1, [*placed, squares[depth]])
                visit(position, depth + 1, placed)

        visit(None, 0, [])
        return best

    squares = usable_squares(board)
    if split:
        on_light = search([square for square in squares if colour_of(square) == 0], [])
        search([square for square in squares if colour_of(square) == 1], on_light)
    else:
        search(squares, [])
    return nodes


def lay_out(nodes):
    """The (x, y) of each node. Each leaf has a column, and a parent stands over its children."""
    children = [[] for _ in nodes]
    for position, node in enumerate(nodes):
        if node.parent is not None:
            children[node.parent].append(position)
    x = np.cumsum([not own for own in children], dtype=float)
    for position in reversed(range(len(nodes))):
        if children[position]:
            x[position] = x[children[position]].mean()
    return np.column_stack([x, [len(node.decided) for node in nodes]])


def draw_tree(ax, nodes, visited):
    """An edge is orange where a bishop is placed. Those that are yet to be visited are faint."""
    points = lay_out(nodes)
    edges, colours = [], []
    for position, node in enumerate(nodes):
        if node.parent is not None:
            places_one = node.placed != nodes[node.parent].placed
            edges.append(points[[node.parent, position]])
            colours.append(
                ("#d55e00" if places_one else "#666666", 1 if position < visited else 0.2)
            )
    ax.add_collection(LineCollection(edges, colors=colours, linewidths=1.2))
    ax.plot(*points[:visited].T, ".", color="#1b1f24", markersize=3)
    if visited < len(nodes):
        ax.plot(*points[visited - 1], "o", color="#0072b2", markersize=9)
    ax.set(xticks=[], ylabel="squares decided")
    ax.locator_params(axis="y", integer=True)


def picture_of_step(board, searches, step, footnote=""):
    """A PNG with a row for each search, after `step` nodes: its board, its best, and its tree."""
    figure = Figure(figsize=(11, 5), layout="constrained")
    axes = figure.subplots(2, 3, width_ratios=[1, 1, 3])
    axes[1, 2].sharex(axes[0, 2])
    for (name, nodes), (board_ax, best_ax, tree_ax) in zip(searches.items(), axes, strict=True):
        visited = min(step, len(nodes))
        node = nodes[visited - 1]
        decided = np.zeros(board.shape, bool)
        for square in node.decided:
            decided[square] = True
        title = f"now: {len(node.placed)}" if visited < len(nodes) else "finished"
        plot_board(board, node.placed, decided, ax=board_ax).set_title(title)
        plot_board(board, node.best, ax=best_ax).set_title(f"best so far: {len(node.best)}")
        draw_tree(tree_ax, nodes, visited)
        progress = f"node {visited} of" if visited < len(nodes) else "finished after"
        tree_ax.set(title=f"{name}: {progress} {len(nodes)}", ylim=(board.usable_count + 1, -1))
    figure.supxlabel(footnote)
    png = io.BytesIO()
    figure.savefig(png, format="png", dpi=90)
    return png.getvalue()


ADVICE = "To move the slider, run all the cells down to this one."


class SearchSlider(ipywidgets.VBox):
    """A slider that steps through both searches together."""

    def __init__(self, board, step):
        searches = {
            "without the colour split": search_nodes(board, split=False),
            "with the colour split": search_nodes(board, split=True),
        }
        last = max(map(len, searches.values()))
        slider = ipywidgets.IntSlider(
            step, min=1, max=last, description="node", continuous_update=False
        )
        slider.layout = {"width": "95%", "max_width": "900px"}
        self.image = ipywidgets.Image(value=picture_of_step(board, searches, step))
        self.image.layout.max_width = "100%"

        def redraw(change):
            self.image.value = picture_of_step(board, searches, change.new)

        slider.observe(redraw, "value")
        self.still = picture_of_step(board, searches, step, ADVICE)
        # Running the cell scrolls to the next one, so the slider stands at the foot.
        super().__init__([self.image, slider], layout={"align_items": "flex-start"})

    def _ipython_display_(self):
        """Add a still picture, which a saved notebook shows until its cell is run."""
        show_with_still(self, self.still, ADVICE)
