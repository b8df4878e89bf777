"""The most bishops that fit on a board, none attacking another (BOJ 1799).

The public names are those in `__all__`; every module is private. Each name is imported on first
use, so that nobody waits for OR-Tools, pandas or matplotlib without needing them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cpmodel.board import Board
    from cpmodel.counting import count_placements
    from cpmodel.errors import CheckError, InputError, TooLargeError
    from cpmodel.experiments.comparing import compare
    from cpmodel.experiments.table import read_runs
    from cpmodel.formats import read, read_all
    from cpmodel.generators import family_board, random_board
    from cpmodel.optima import optimal_squares
    from cpmodel.render.plot import plot_board
    from cpmodel.reporting.plots import (
        plot_cactus,
        plot_head_to_head,
        plot_nodes_by_size,
        plot_time_by_share,
        plot_time_by_size,
    )
    from cpmodel.reporting.summary import summarise
    from cpmodel.result import Result
    from cpmodel.rules import Rules
    from cpmodel.sat.open_model import BishopModel
    from cpmodel.solving import solve
    from cpmodel.verification import Verdict, verify

__all__ = [
    "BishopModel",
    "Board",
    "CheckError",
    "InputError",
    "Result",
    "Rules",
    "TooLargeError",
    "Verdict",
    "compare",
    "count_placements",
    "family_board",
    "optimal_squares",
    "plot_board",
    "plot_cactus",
    "plot_head_to_head",
    "plot_nodes_by_size",
    "plot_time_by_share",
    "plot_time_by_size",
    "random_board",
    "read",
    "read_all",
    "read_runs",
    "solve",
    "summarise",
    "verify",
]

_HOMES = {
    "board": ["Board"],
    "counting": ["count_placements"],
    "errors": ["CheckError", "InputError", "TooLargeError"],
    "experiments.comparing": ["compare"],
    "reporting.plots": [
        "plot_cactus",
        "plot_head_to_head",
        "plot_nodes_by_size",
        "plot_time_by_share",
        "plot_time_by_size",
    ],
    "experiments.table": ["read_runs"],
    "reporting.summary": ["summarise"],
    "rules": ["Rules"],
    "formats": ["read", "read_all"],
    "generators": ["family_board", "random_board"],
    "optima": ["optimal_squares"],
    "render.plot": ["plot_board"],
    "result": ["Result"],
    "sat.open_model": ["BishopModel"],
    "solving": ["solve"],
    "verification": ["Verdict", "verify"],
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"cpmodel.{module}"), name)
    raise AttributeError(f"module 'cpmodel' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
