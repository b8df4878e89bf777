"""`solve`: choose an engine, time it, and check what it says."""

from time import perf_counter

import numpy as np

from cpmodel.arguments import allowed_seconds, require_board, require_whole
from cpmodel.arrays import Ints
from cpmodel.board import Board
from cpmodel.checker import cover_fault, placement_fault
from cpmodel.engines import load_engine, require_fit
from cpmodel.engines.answer import Budget
from cpmodel.errors import CheckError
from cpmodel.result import Result


def solve(
    board: Board, engine: str = "cpsat", *, time_limit: float | None = None, threads: int = 2
) -> Result:
    """The most bishops that fit on `board`, with a checked placement.

    At `time_limit` seconds, which include building the model, the result holds a legal placement
    and a true bound. `threads` is the most that the engine may use; the placement is the same.
    """
    require_board(board)
    seconds = allowed_seconds(time_limit)
    require_whole("threads", threads, least=1)
    require_fit(board, engine)
    run = load_engine(engine)  # Imports are not timed.

    started = perf_counter()
    answer = run(board, Budget(started + seconds, threads))
    finished = perf_counter()

    bishops = checked_placement(board, np.concatenate([board._fixed, answer.squares]), engine)
    count, bound = len(bishops), answer.bound + len(board._fixed)
    if bound < count:
        raise CheckError(f"{engine} placed {count} bishops but gave the bound {bound}")
    cover = None if answer.covers_anti is None else (answer.squares, answer.covers_anti)
    if cover and (fault := cover_fault(board, *cover, count)):
        raise CheckError(f"{engine} gave a false proof: {fault}")
    return Result(
        status="optimal" if count == bound else "feasible",
        count=count,
        bound=bound,
        engine=engine,
        build_seconds=answer.built_at - started,
        solve_seconds=finished - answer.built_at,
        board=board,
        nodes=answer.nodes,
        _bishops=bishops,
        _cover=cover,
    )


def checked_placement(board: Board, bishops: Ints, engine: str) -> Ints:
    """`bishops` in reading order, once the checker has passed them."""
    order = np.argsort(bishops[:, 0] * board.shape[1] + bishops[:, 1], kind="stable")
    ordered = bishops.take(order, axis=0)
    if fault := placement_fault(board, ordered):
        raise CheckError(f"{engine} gave an illegal placement: {fault}")
    return ordered
