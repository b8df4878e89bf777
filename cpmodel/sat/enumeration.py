"""Every solution of a model without an objective, once for each placement of its bishops.

CP-SAT's own enumeration repeats a placement for each value of a helper variable, and cannot pause.
So it runs in batches that grow, and what a batch found is forbidden before the next.
"""

from collections.abc import Iterator
from functools import partial
from time import perf_counter

import numpy as np
from ortools.sat.python import cp_model

from cpmodel.arrays import Ints
from cpmodel.sat.runner import (
    NO_EXTRAS,
    ROOT_LP,
    interruptibly,
    new_solver,
    solve_until,
    true_variables,
)

PARAMETERS = {
    **ROOT_LP,
    **NO_EXTRAS,
    "enumerate_all_solutions": True,
    # With several workers, enumeration repeats some solutions and misses others.
    "num_workers": 1,
    # Level 2 would put every forbidden placement into the LP.
    "linearization_level": 1,
}
MOST_REPEATS = 16  # In a row; after that a fresh batch is quicker.


class _Batch(cp_model.CpSolverSolutionCallback):
    def __init__(self, squares: int, size: int) -> None:
        super().__init__()
        self.squares, self.size = squares, size
        self.found: dict[bytes, Ints] = {}
        self.repeats = 0
        self.cut_short = False

    def on_solution_callback(self) -> None:
        chosen = true_variables(self.response_proto.solution, self.squares)
        self.repeats = self.repeats + 1 if chosen.tobytes() in self.found else 0
        self.found[chosen.tobytes()] = chosen
        if len(self.found) >= self.size or self.repeats >= MOST_REPEATS:
            self.cut_short = True
            self.stop_search()


def other_solutions(
    model: cp_model.CpModel, squares: int, first: Ints, same_count: bool, seconds: float
) -> Iterator[Ints]:
    """The placements besides `first`, as true variables among the first `squares`.

    `model` is changed. `seconds` limits the search alone, not the caller's work between items.
    """
    found, total = [first], 1
    while True:
        for chosen in found:
            _forbid(model, squares, chosen, same_count)
        solver, batch = new_solver(PARAMETERS), _Batch(squares, size=max(4, total))
        started = perf_counter()
        task = partial(solve_until, solver, model, started + seconds, batch)
        [status] = interruptibly([task], [solver])
        seconds -= perf_counter() - started
        found = list(batch.found.values())
        total += len(found)
        yield from found
        if not batch.cut_short:
            if status in (cp_model.OPTIMAL, cp_model.INFEASIBLE):
                return
            raise TimeoutError(f"time ran out after {total:,} placements; there may be more")


def _forbid(model: cp_model.CpModel, squares: int, chosen: Ints, same_count: bool) -> None:
    """Some bishop must leave its square or, if the count can vary, another must be added."""
    literals = (-chosen - 1).tolist()
    if not same_count:
        literals += np.setdiff1d(np.arange(squares), chosen).tolist()
    model.proto.constraints.add().bool_or.literals.extend(literals)
