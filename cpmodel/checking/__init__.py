"""The checker: it judges from the board alone, with none of the engines' geometry or model.

Each `…_fault` function returns the first fault as a sentence, or None. `base` is the number that
the sentence gives to the first row and column.
"""

from time import perf_counter

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.checking.legality import placement_fault, score
from cpmodel.checking.proofs import cover_fault
from cpmodel.errors import CheckError
from cpmodel.result import Proposal, Result, Status
from cpmodel.rules import Rules


def checked_placement(board: Board, rules: Rules, bishops: Ints, engine: str) -> Ints:
    """`bishops` in reading order, once the checker has passed them."""
    order = np.argsort(bishops[:, 0] * board.shape[1] + bishops[:, 1], kind="stable")
    ordered = bishops.take(order, axis=0)
    if fault := placement_fault(board, rules, ordered):
        raise CheckError(f"{engine} gave an illegal placement: {fault}")
    return ordered


def checked_result(
    board: Board,
    rules: Rules,
    proposal: Proposal,
    engine: str,
    started: float,
    side_constraints: bool = False,
) -> Result:
    """The only way from a proposal to a result. The clock stops before the checks begin."""
    finished, fixed = perf_counter(), board.fixed_array
    bishops, count, bound, cover = fixed[:0], None, proposal.bound + len(fixed), None
    status: Status = "infeasible" if proposal.proven else "unknown"
    if proposal.squares is not None:
        bishops = checked_placement(board, rules, np.concatenate([fixed, proposal.squares]), engine)
        if (count := len(bishops)) > bound:
            raise CheckError(f"{engine} placed {count} bishops but gave the bound {bound}")
        total = None if side_constraints or not rules.weights else score(rules, bishops)
        if total is not None and proposal.objective not in (total, float(total)):
            raise CheckError(f"{engine} gave the total {proposal.objective}, which is false")
        if proposal.covers_anti is not None:
            cover = proposal.squares, proposal.covers_anti
            if fault := cover_fault(board, *cover, count):
                raise CheckError(f"{engine} gave a false proof: {fault}")
        proven = count == bound if proposal.proven is None else proposal.proven
        status = "optimal" if proven else "feasible"
    return Result(
        status=status,
        count=count,
        bound=None if status == "infeasible" else bound,
        engine=engine,
        build_seconds=proposal.built_at - started,
        solve_seconds=finished - proposal.built_at,
        board=board,
        nodes=proposal.nodes,
        objective=proposal.objective,
        objective_bound=proposal.objective_bound,
        rules=rules,
        side_constraints=side_constraints,
        placement_array=bishops,
        cover_arrays=cover,
        solution=proposal.solution,
    )
