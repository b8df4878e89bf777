"""`solve`: choose an engine, time it, and check what it says."""

from time import perf_counter

import numpy as np

from cpmodel.arguments import allowed_seconds, require_board, require_whole
from cpmodel.board import Board
from cpmodel.checking import checked_placement
from cpmodel.checking.covers import cover_fault
from cpmodel.engines import ENGINES
from cpmodel.engines.contract import Request
from cpmodel.errors import CheckError, require_choice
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
    require_choice("engine", engine, ENGINES)
    run, limit, load = ENGINES[engine]
    limit.require(engine, board)
    load()  # Imports are not timed.

    started = perf_counter()
    proposal = run(board, Request(started + seconds, threads))
    finished = perf_counter()

    bishops = checked_placement(
        board, np.concatenate([board.fixed_array, proposal.squares]), engine
    )
    count, bound = len(bishops), proposal.bound + len(board.fixed_array)
    if bound < count:
        raise CheckError(f"{engine} placed {count} bishops but gave the bound {bound}")
    cover = None if proposal.covers_anti is None else (proposal.squares, proposal.covers_anti)
    if cover and (fault := cover_fault(board, *cover, count)):
        raise CheckError(f"{engine} gave a false proof: {fault}")
    return Result(
        status="optimal" if count == bound else "feasible",
        count=count,
        bound=bound,
        engine=engine,
        build_seconds=proposal.built_at - started,
        solve_seconds=finished - proposal.built_at,
        board=board,
        nodes=proposal.nodes,
        placement_array=bishops,
        cover_arrays=cover,
    )
