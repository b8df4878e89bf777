"""The pictures of notebooks 1 and 3. They are meant for small boards without walls."""

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
from matplotlib.patches import Rectangle, RegularPolygon

from cpmodel import Board, plot_board
from cpmodel.plotting.board_style import DARK, EDGE, INK, LIGHT, RED, line_ends

BLUE = "#0072b2"
COLOUR_NAMES = ("light", "dark")
CENTRED = {"ha": "center", "va": "center"}


def panels(count, title, size=3.6):
    """A row of axes under one title."""
    figure, axes = plt.subplots(1, count, figsize=(size * count, size + 0.5), layout="constrained")
    figure.suptitle(title, fontsize="x-large")
    return axes


def usable_squares(board):
    return [(row, column) for row, column in np.argwhere(board.usable).tolist()]


def colour_of(square):
    """0 for a light square, and 1 for a dark one."""
    return sum(square) % 2


def only_colour(board, colour):
    """The board with a hole on every square of the other colour."""
    return Board.from_array(board.usable & (np.indices(board.shape).sum(axis=0) % 2 == colour))


def write_on_squares(ax, labels, **style):
    """`labels` maps squares to their text."""
    for (row, column), label in labels.items():
        ax.text(column, row, label, **CENTRED, **style)


def draw_both_colours(result):
    whole, *halves = panels(3, "The two colours are separate problems")
    plot_board(result, ax=whole).set_title(f"the whole board: {result.count} bishops")
    for colour, ax in enumerate(halves):
        bishops = [square for square in result.placement if colour_of(square) == colour]
        plot_board(only_colour(result.board, colour), bishops, ax=ax)
        ax.set_title(f"the {COLOUR_NAMES[colour]} squares: {len(bishops)}")


def line_numbers(board, square):
    """The square's diagonal, counted from the bottom left, and its anti-diagonal."""
    row, column = square
    return column - row + board.shape[0] - 1, row + column


def draw_turned(result):
    board = result.board
    turned, *halves = panels(3, "Turned by 45°, bishops move as rooks do")
    for square in np.ndindex(board.shape):
        x, y = line_numbers(board, square)
        colour = colour_of(square)
        fill = {"facecolor": (LIGHT, DARK)[colour], "edgecolor": EDGE, "linewidth": 0.5}
        turned.add_patch(RegularPolygon((x, y), 4, radius=1, **fill))
        halves[colour].add_patch(Rectangle((x - 1, y - 1), 2, 2, **fill))
        for ax, piece, size in ((turned, "♝", 24), (halves[colour], "♜", 30)):
            if square in result.placement:
                ax.text(x, y, piece, size=size, color=INK, **CENTRED)
            elif not board.usable[square]:
                ax.plot(x, y, "o", markersize=size / 2, color="white", markeredgecolor=EDGE)

    lines = sum(board.shape) - 1
    titles = ["the board, turned", *(f"its {name} squares" for name in COLOUR_NAMES)]
    for ax, title, colours in zip((turned, *halves), titles, ((0, 1), (0,), (1,)), strict=True):
        shown = [line_numbers(board, s) for s in np.ndindex(board.shape) if colour_of(s) in colours]
        diagonals, antis = (sorted(set(numbers)) for numbers in zip(*shown, strict=True))
        ax.set_xticks(diagonals, [f"d{number}" for number in diagonals])
        ax.set_yticks(antis, [f"a{number}" for number in antis])
        ax.set(xlim=(-1.1, lines + 0.1), ylim=(lines + 0.1, -1.1), aspect="equal", title=title)
        ax.spines[:].set_visible(False)
        ax.tick_params(length=0)


def lines_of(board, square):
    """The names of the square's two lines, such as "d4" and "a0"."""
    diagonal, anti = line_numbers(board, square)
    return f"d{diagonal}", f"a{anti}"


def augmenting_path(board, placement):
    """The squares of a shortest path between two empty lines, which are empty and taken in turn."""
    graph = nx.DiGraph()
    taken = {line for square in placement for line in lines_of(board, square)}
    for square in usable_squares(board):
        diagonal, anti = lines_of(board, square)
        # A path leaves a diagonal by an empty square, and comes back by one with a bishop.
        ends = (anti, diagonal) if square in placement else (diagonal, anti)
        graph.add_edge(*ends, square=square)
        if diagonal not in taken:
            graph.add_edge("start", diagonal)
        if anti not in taken:
            graph.add_edge(anti, "end")
    lines = nx.shortest_path(graph, "start", "end")[1:-1]
    return [graph.edges[step]["square"] for step in nx.utils.pairwise(lines)]


def draw_augmenting_path(board, placement):
    path = augmenting_path(board, placement)
    improved = sorted(set(placement) ^ set(path))
    on_path = np.zeros(board.shape, bool)
    on_path[tuple(np.transpose(path))] = True

    axes = panels(4, "Swapping along an augmenting path gains one bishop", size=3.1)
    plot_board(board, placement, on_path, ax=axes[0]).set_title(f"before: {len(placement)} bishops")
    draw_graph(axes[1], board, placement, path, "its graph, with the path in blue")
    draw_graph(axes[2], board, improved, path, "the graph after the swap")
    plot_board(board, improved, on_path, ax=axes[3]).set_title(f"after: {len(improved)} bishops")


def draw_graph(ax, board, placement, path, title):
    """Diagonals on the left, anti-diagonals on the right, and an edge for each usable square."""
    taken = {line for square in placement for line in lines_of(board, square)}
    for square in usable_squares(board):
        heights = line_numbers(board, square)
        if square in path:
            ax.plot((0, 1), heights, color="#9ecae1", linewidth=10, zorder=1)
        has_bishop = square in placement
        ax.plot(
            (0, 1), heights, color=INK if has_bishop else EDGE, linewidth=3 if has_bishop else 1
        )
        for x, line in enumerate(lines_of(board, square)):
            fill, ink = (INK, "white") if line in taken else ("white", INK)
            circle = {"boxstyle": "circle", "facecolor": fill}
            ax.text(x, heights[x], line, color=ink, bbox=circle, **CENTRED)
    ax.set(xlim=(-0.2, 1.2), title=title)
    ax.margins(y=0.1)
    ax.invert_yaxis()
    ax.axis("off")


def draw_cover(result):
    ax = plot_board(result)
    ax.figure.set_size_inches(4.2, 4.2)
    ax.set_title(f"{len(result.cover)} lines touch every usable square")
    for line in result.cover:
        ax.plot(*(line_ends(result.board, line) - 0.5).T, color=RED, linewidth=3, alpha=0.7)


def draw_why_the_lp_is_exact():
    cycle = [(0, 1), (1, 2), (2, 1), (1, 0)]
    triangle = [(0, 0), (0, 2), (1, 1)]
    stages = [
        (cycle, ["½"] * 4, "half bishops in a cycle: 2 in all"),
        (cycle, ["½ + t", "½ − t"] * 2, "every line keeps its total"),
        (cycle, ["1", "0"] * 2, "t = ½: whole bishops, still 2"),
        (triangle, ["½"] * 3, "one a row: 1½, but only 1 fits"),
    ]
    axes = panels(4, "Fractions gain nothing on an even cycle, but they do on an odd one", size=3.1)
    for ax, (squares, labels, title) in zip(axes, stages, strict=True):
        usable = [[(row, column) in squares for column in range(3)] for row in range(3)]
        plot_board(Board.from_array(usable), ax=ax).set_title(title)
        rows, columns = np.transpose([*squares, squares[0]])
        ax.plot(columns, rows, color=BLUE if squares is cycle else RED, linewidth=3)
        box = {"boxstyle": "round", "facecolor": "white"}
        write_on_squares(ax, dict(zip(squares, labels, strict=True)), size="x-large", bbox=box)


def draw_numbers(ax, board, numbers, title):
    """A heat map with each usable square's number written on it."""
    plot_board(board, values=numbers, ax=ax).set_title(title)
    ax.images[-1].colorbar.remove()
    write_on_squares(ax, {square: f"{numbers[square]:g}" for square in usable_squares(board)})


def draw_prices(result, weights):
    left, middle, right = panels(3, "The prices prove that no placement is better", size=4)
    draw_numbers(left, result.board, weights, "the weights")
    plot_board(result, ax=middle).set_title(f"the best placement: a total of {result.objective}")
    total = sum(price for *_, price in result.prices)
    plot_board(result.board, ax=right).set_title(f"the prices of the lines: a total of {total:g}")
    for kind, row, column, price in result.prices:
        colour = BLUE if kind == "diagonal" else RED
        x, y = (line_ends(result.board, (kind, row, column)) - 0.5).T
        right.plot(x, y, color=colour, linewidth=1 + price / 2, alpha=0.6)
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": colour}
        inward = 0.15 if kind == "diagonal" else -0.15
        right.text(x[0] + inward, y[0] + 0.15, price, color=colour, bbox=box, **CENTRED)
