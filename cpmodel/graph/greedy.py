"""Quick legal placements, for when a search runs out of time."""

from collections import Counter

import numpy as np

from cpmodel.board import FIXED, Board
from cpmodel.board.arrays import Ints, Mask, Square, as_tuples, locate
from cpmodel.graph.lines import Graph, Lines, free_graph
from cpmodel.graph.symmetry import image_of
from cpmodel.rules import Rules, exact


def greedy(graph: Graph) -> Ints:
    """A legal and usually near-maximum placement, as positions in `graph`.

    Squares on short lines rule out the fewest others, so they go first. They are placed a batch at
    a time, which NumPy does far more quickly than a loop over the squares.
    """
    diagonal, anti = graph.diagonal, graph.anti
    lengths = [np.bincount(lines).astype(np.float32)[lines] for lines in (diagonal, anti)]
    # Sort by the shorter of a square's two lines, and break ties by the longer.
    order = np.argsort(np.minimum(*lengths) - 1 / np.maximum(*lengths))
    diagonal_taken, anti_taken = np.zeros((2, len(graph)), bool)
    first_on_line = np.empty(len(graph), int)
    chosen = [order[:0]]
    for batch in np.array_split(order, min(400, 1 + len(order) // 8)):
        while True:
            batch = batch[~(diagonal_taken[diagonal[batch]] | anti_taken[anti[batch]])]
            if not len(batch):
                break
            # A square gets a bishop if it is the batch's first on both of its lines.
            is_first = np.ones(len(batch), bool)
            for lines in (diagonal, anti):
                first_on_line[lines[batch[::-1]]] = batch[::-1]  # The last write wins.
                is_first &= first_on_line[lines[batch]] == batch
            placed = batch[is_first]
            diagonal_taken[diagonal[placed]] = anti_taken[anti[placed]] = True
            chosen.append(placed)
    return np.concatenate(chosen)


def quick_placement_and_bound(board: Board) -> tuple[Ints, int]:
    """For the plain problem, in a fraction of a second. Both leave out the fixed bishops."""
    if board.usable_count <= 1_000_000:
        graph = free_graph(board)
        return graph.squares[greedy(graph)], graph.line_bound()
    lines = Lines(board)
    free = lines.free_squares()
    return _sweep(lines, free), lines.line_bound(free)


def _sweep(lines: Lines, free: Mask) -> Ints:
    """A legal placement on the `free` squares, in one pass over even the largest board.

    No two squares of a row attack each other, so each row takes every square that is still free.
    """
    is_tall = free.shape[0] > free.shape[1]  # Then go by columns, of which there are fewer.
    diagonal, anti = lines.diagonal, lines.anti
    if is_tall:
        free, diagonal, anti = free.T, diagonal.T, anti.T
    diagonal_is_free, anti_is_free = np.ones((2, lines.count), bool)
    placed = np.zeros(free.shape, bool)
    for row, here in enumerate(placed):
        here[:] = free[row] & diagonal_is_free[diagonal[row]] & anti_is_free[anti[row]]
        diagonal_is_free[diagonal[row][here]] = anti_is_free[anti[row][here]] = False
    return locate(placed.T if is_tall else placed)


def never_worth_taking(board: Board, rules: Rules, graph: Graph) -> list[int]:
    """The squares whose weight, with those of their images, is negative, unless they are forced."""
    orbits = (_orbit(square, board, rules) for square in as_tuples(graph.squares))
    return [
        index
        for index, orbit in enumerate(orbits)
        if sum(map(exact, rules.weights_at(orbit))) < 0
        and not any(board.squares[square] == FIXED for square in orbit)
    ]


def greedy_under_rules(board: Board, rules: Rules, graph: Graph) -> list[int]:
    """A placement that keeps the rules, as positions in the board's `whole_graph`."""
    position = {square: index for index, square in enumerate(as_tuples(graph.squares))}
    if not rules:
        free = free_graph(board)
        return [position[at] for at in board.fixed + as_tuples(free.squares[greedy(free)])]

    # Each square lies in four groups: its diagonal, its anti-diagonal, its row and its column.
    kinds = [graph.diagonal, graph.anti, *graph.squares.T]
    groups_of = list(zip(*(kind.tolist() for kind in kinds), strict=True))
    room = [
        [len(graph) if most is None else most] * len(np.bincount(kind))
        for most, kind in zip([1, 1, rules.per_row, rules.per_column], kinds, strict=True)
    ]
    chosen: list[int] = []

    def place_if_all_fit(squares: list[Square]) -> None:
        if not all(square in position for square in squares):
            return
        needed = Counter(group for at in squares for group in enumerate(groups_of[position[at]]))
        if all(count <= room[kind][number] for (kind, number), count in needed.items()):
            for (kind, number), count in needed.items():
                room[kind][number] -= count
            chosen.extend(position[square] for square in squares)

    place_if_all_fit(sorted({at for fixed in board.fixed for at in _orbit(fixed, board, rules)}))
    priority = graph.crowding()
    if rules.has_weights:
        priority = -np.array(rules.weights_at(graph.squares), float)
    for index in np.argsort(priority, kind="stable").tolist():
        diagonal, anti, row, column = groups_of[index]
        if room[0][diagonal] and room[1][anti] and room[2][row] and room[3][column]:
            orbit = _orbit((row, column), board, rules)
            if not rules.has_weights or sum(rules.weights_at(orbit)) > 0:
                place_if_all_fit(orbit)
    return chosen


def _orbit(square: Square, board: Board, rules: Rules) -> list[Square]:
    """A square and all its images under the symmetry."""
    orbit = [square]
    while rules.symmetry:
        image = image_of(*orbit[-1], rules.symmetry, board.shape)
        if image == square:
            break
        orbit.append(image)
    return orbit
