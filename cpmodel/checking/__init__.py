"""The checker, which every answer passes through on its way from an engine to the user.

It works from the board and the rules alone. It uses none of the engines' geometry and none of the
model's constraints, so that one mistake cannot fool both.
"""

import numpy as np

from cpmodel.board import Board
from cpmodel.board.arrays import Ints
from cpmodel.checking.legality import placement_fault
from cpmodel.checking.prices import check_prices
from cpmodel.checking.proofs import cover_fault
from cpmodel.errors import CheckError
from cpmodel.result import Proposal, Result, Status
from cpmodel.rules import Rules


def checked_result(
    board: Board,
    rules: Rules,
    proposal: Proposal,
    engine: str,
    seconds: float,
    side_constraints: bool = False,
) -> Result:
    """Check an engine's proposal and make a result of it, or raise a CheckError.

    `seconds` is the engine's whole time. `side_constraints` says that the model was changed by
    hand, so that its objective may be any.
    """
    fixed = board.fixed_array
    bound = proposal.bound + len(fixed)
    status: Status
    count = cover = None
    if proposal.squares is None:
        bishops = fixed[:0]
        status = "infeasible" if proposal.is_infeasible else "unknown"
    else:
        bishops = checked_placement(board, rules, np.concatenate([fixed, proposal.squares]), engine)
        count = len(bishops)
        if count > bound:
            raise CheckError(f"{engine} placed {count} bishops but gave the bound {bound}")
        if rules.has_weights and not side_constraints:
            total = rules.score(bishops)
            if proposal.objective not in (total, float(total)):
                raise CheckError(f"{engine} gave the total {proposal.objective}, which is false")
            if proposal.objective_bound is None or float(total) > float(proposal.objective_bound):
                raise CheckError(f"{engine} gave the total {total}, which is above its own bound")
        if proposal.covers_anti is not None:
            cover = proposal.squares, proposal.covers_anti
            if fault := cover_fault(board, *cover, count):
                raise CheckError(f"{engine} gave a false proof: {fault}")
        is_optimal = count == bound if proposal.is_optimal is None else proposal.is_optimal
        if is_optimal and proposal.objective is None and count < bound:
            raise CheckError(f"{engine} called {count} bishops optimal under the bound {bound}")
        if proposal.prices is not None:
            proven = check_prices(board, rules, proposal.prices)
            if isinstance(proven, str):
                raise CheckError(f"{engine} gave a false proof: {proven}")
            if proven > proposal.prices.total:
                raise CheckError(f"{engine} gave prices that prove no better bound than {proven}")
        status = "optimal" if is_optimal else "feasible"

    return Result(
        status=status,
        count=count,
        bound=None if status == "infeasible" else bound,
        engine=engine,
        build_seconds=proposal.build_seconds,
        solve_seconds=seconds - proposal.build_seconds,
        board=board,
        nodes=proposal.nodes,
        statistics=proposal.statistics,
        objective=proposal.objective,
        objective_bound=proposal.objective_bound,
        rules=rules,
        side_constraints=side_constraints,
        lacks_precision=proposal.lacks_precision,
        placement_array=bishops,
        cover_arrays=cover,
        price_arrays=None if count is None else proposal.prices,
    )


def checked_placement(board: Board, rules: Rules, bishops: Ints, engine: str) -> Ints:
    """`bishops` in reading order if they are legal and keep the rules; otherwise a CheckError."""
    order = np.argsort(bishops[:, 0] * board.shape[1] + bishops[:, 1], kind="stable")
    ordered = bishops.take(order, axis=0)
    if fault := placement_fault(board, rules, ordered):
        raise CheckError(f"{engine} gave an illegal placement: {fault}")
    return ordered
