"""What people would write without cpmodel. Each function returns the optimum.

They take boards with holes and walls, but no fixed bishops.
"""

import numpy as np

from cpmodel import Board


def line_numbers(board: Board) -> tuple[np.ndarray, np.ndarray]:
    """The diagonal and the anti-diagonal of each usable square."""
    width = board.shape[1]
    rows, columns = np.divmod(np.flatnonzero(board.usable), width)
    if board.squares.max() <= 1:
        return rows - columns + width - 1, rows + columns

    # With a wall added to each row, a fixed stride through the squares runs along the diagonals,
    # and counting the walls passed numbers the lines.
    walls = np.pad(board.walls, ((0, 0), (0, 1)), constant_values=True).ravel()
    at = rows * (width + 1) + columns
    numbers = []
    for stride in (width + 2, width):
        tracks = np.pad(walls, (0, stride + -len(walls) % stride), constant_values=True)
        passed = np.cumsum(tracks.reshape(-1, stride).T, dtype=np.int32).reshape(stride, -1)
        numbers.append(passed[at % stride, at // stride])
    return numbers[0], numbers[1]


def plain_max_flow(board: Board) -> int:
    """OR-Tools' max flow with an arc for every usable square."""
    from ortools.graph.python import max_flow

    diagonal, anti = line_numbers(board)
    side = max(diagonal.max(), anti.max()) + 1
    lines, source, sink = np.arange(side), 2 * side, 2 * side + 1
    tails = np.concatenate([diagonal, np.full(side, source), side + lines], dtype=np.int32)
    heads = np.concatenate([side + anti, lines, np.full(side, sink)], dtype=np.int32)
    network = max_flow.SimpleMaxFlow()
    arcs = network.add_arcs_with_capacity(tails, heads, np.ones(len(tails), np.int64))
    network.solve(source, sink)
    return int(network.flows(arcs[: len(diagonal)]).sum())


def scipy_matching(board: Board) -> int:
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    diagonal, anti = line_numbers(board)
    graph = csr_array((np.ones(len(anti), bool), (diagonal, anti)))
    return int((maximum_bipartite_matching(graph) >= 0).sum())


def networkx_matching(board: Board) -> int:
    import networkx as nx

    diagonal, anti = line_numbers(board)
    graph = nx.Graph(zip(diagonal.tolist(), (-1 - anti).tolist(), strict=True))
    return len(nx.bipartite.hopcroft_karp_matching(graph, set(diagonal.tolist()))) // 2


def plain_min_cost_flow(board: Board, weights: np.ndarray) -> int:
    """The largest total of whole-number weights, by OR-Tools' min-cost flow on every square."""
    from ortools.graph.python import min_cost_flow

    diagonal, anti = line_numbers(board)
    side = int(max(diagonal.max(), anti.max())) + 1
    lines, sink = np.arange(2 * side), 2 * side
    network = min_cost_flow.SimpleMinCostFlow()
    network.add_arcs_with_capacity_and_unit_cost(
        np.concatenate([diagonal, lines], dtype=np.int32),
        np.concatenate([side + anti, np.full(2 * side, sink)], dtype=np.int32),
        np.ones(len(diagonal) + 2 * side, np.int64),
        np.concatenate([-weights[board.usable], np.zeros(2 * side, np.int64)]),
    )
    network.set_nodes_supplies(np.arange(side, dtype=np.int32), np.ones(side, np.int64))
    network.set_node_supply(sink, -side)
    network.solve()
    return -network.optimal_cost()


def scipy_assignment(board: Board, weights: np.ndarray) -> int:
    """The same by SciPy's assignment solver, with a matrix for each colour. It takes no walls."""
    from scipy.optimize import linear_sum_assignment

    diagonal, anti = line_numbers(board)
    total = 0
    for is_of_colour in (anti % 2 == 0, anti % 2 == 1):
        matrix = np.zeros((diagonal.max() // 2 + 1, anti.max() // 2 + 1))
        places = diagonal[is_of_colour] // 2, anti[is_of_colour] // 2
        matrix[places] = weights[board.usable][is_of_colour]
        total += int(matrix[linear_sum_assignment(matrix, maximize=True)].sum())
    return total
