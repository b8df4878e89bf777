"""The default engine: the CP-SAT model of each colour, tuned for the plain problem."""

from functools import partial
from time import perf_counter

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.arrays import Ints
from cpmodel.board import Board
from cpmodel.engines.contract import Proposal, Request
from cpmodel.lines import Graph, free_graph, greedy
from cpmodel.sat.bulk import bulk_model
from cpmodel.sat.runner import (
    NO_EXTRAS,
    ROOT_LP,
    has_solution,
    interruptibly,
    new_solver,
    solve_until,
    true_variables,
)

PARAMETERS = {
    **ROOT_LP,
    **NO_EXTRAS,
    # The older propagator needs less memory, and has only the objective to look after.
    "new_linear_propagation": False,
    # More workers only burn CPU, and make the placement vary from run to run.
    "num_workers": 1,
}

# Both colours at once take two thirds more memory, which only a small model can spare.
SIDE_BY_SIDE_UP_TO = 30_000


def solve_by_colour(board: Board, request: Request) -> Proposal:
    parts = [_crowded_first(part) for part in free_graph(board).colours()]
    models = [bulk_model(part) if perf_counter() < request.deadline else None for part in parts]
    solvers = [new_solver(PARAMETERS) for _ in parts]
    built_at = perf_counter()

    tasks = [
        partial(_solve_part, *job, request.deadline)
        for job in zip(parts, models, solvers, strict=True)
    ]
    threads = request.threads if sum(map(len, parts)) <= SIDE_BY_SIDE_UP_TO else 1
    squares, bound, branches = [np.empty((0, 2), int)], 0, 0
    for part_squares, part_bound, part_branches in interruptibly(tasks, solvers, threads):
        squares.append(part_squares)
        bound += part_bound
        branches += part_branches
    return Proposal(np.concatenate(squares), bound, built_at, branches)


def _crowded_first(graph: Graph) -> Graph:
    """Squares on long lines first: in that order the simplex method needs the fewest steps."""
    crowd = np.bincount(graph.diagonal)[graph.diagonal] + np.bincount(graph.anti)[graph.anti]
    return graph.subset(np.argsort(-crowd, kind="stable"))


def _solve_part(
    graph: Graph, model: cp_model.CpModel | None, solver: cp_model.CpSolver, deadline: float
) -> tuple[Ints, int, int]:
    """The squares chosen, a bound, and the branches that CP-SAT took."""
    if model is None or perf_counter() >= deadline:
        return graph.squares[greedy(graph)], graph.line_bound(), 0
    status = solve_until(solver, model, deadline)
    if not has_solution(status):
        return graph.squares[greedy(graph)], graph.line_bound(), solver.num_branches
    chosen = true_variables(solver.response_proto.solution, len(graph))
    bound = round(solver.best_objective_bound)
    if status != cp_model.OPTIMAL:
        chosen = max(chosen, greedy(graph), key=len)
        bound = min(bound, graph.line_bound())
    return graph.squares[chosen], bound, solver.num_branches
