"""The table of engines. Each is imported on first use, since OR-Tools takes half a second."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

from cpmodel.board import Board
from cpmodel.engines.answer import Answer, Budget
from cpmodel.errors import TooLargeError, require_choice


def _usable_squares(board: Board) -> int:
    return board._usable_count


def _lines(board: Board) -> int:
    """At least as many as the lines that hold a usable square."""
    return 2 * min(sum(board.shape) - 1 + board._wall_count, board._usable_count)


class Engine(NamedTuple):
    module: str
    function: str
    limit: int
    unit: str = "usable squares"
    size: Callable[[Board], int] = _usable_squares


# The limits keep memory to a few gigabytes. CP-SAT ignores its own `max_memory_in_mb`.
ENGINES = {
    "cpsat": Engine("cpsat", "solve_by_colour", 2_000_000),
    "backtracking": Engine("backtracking", "squares_by_colour", 100_000),
    "backtracking-unsplit": Engine("backtracking", "squares_unsplit", 100_000),
    "backtracking-diagonal": Engine("backtracking", "diagonals_by_colour", 100_000),
    "matching": Engine("matching", "match_lines", 12_000_000, "lines", _lines),
}


def load_engine(name: str) -> Callable[[Board, Budget], Answer]:
    engine = ENGINES[name]
    module = import_module(f"{__name__}.{engine.module}")
    run: Callable[[Board, Budget], Answer] = getattr(module, engine.function)
    return run


def fits(board: Board, name: str) -> bool:
    return ENGINES[name].size(board) <= ENGINES[name].limit


def require_fit(board: Board, name: str) -> None:
    require_choice("engine", name, ENGINES)
    if not fits(board, name):
        engine = ENGINES[name]
        advice = "use --engine matching" if fits(board, "matching") else "no engine takes it"
        raise TooLargeError(
            f"{name} takes up to {engine.limit:,} {engine.unit}, "
            f"and this board has {engine.size(board):,}; {advice}"
        )
