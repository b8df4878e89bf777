# The public names. lazy_loader reads this file, and so do type checkers and editors.

from .board import Board
from .board.generators import family_board, random_board
from .cpsat.editable.bishop_model import BishopModel
from .errors import CheckError, InputError, TooLargeError
from .experiments.comparing import compare
from .experiments.findings.assessment import Findings, assess
from .experiments.findings.summary import summarise
from .experiments.runs.table import read_runs
from .formats import read, read_all
from .formats.weights import read_weights
from .plotting.boards import plot_board
from .plotting.exploring import explore
from .plotting.plots import (
    plot_cactus,
    plot_head_to_head,
    plot_nodes_by_size,
    plot_time_by_share,
    plot_time_by_size,
)
from .plotting.winner_map import plot_winner_map
from .result import Result
from .rules import Rules
from .solvers.counting import count_placements
from .solvers.optima import optimal_squares
from .solvers.solving import solve
from .solvers.verification import verify
from .verdict import Verdict

__version__: str

__all__ = [
    "BishopModel",
    "Board",
    "CheckError",
    "Findings",
    "InputError",
    "Result",
    "Rules",
    "TooLargeError",
    "Verdict",
    "assess",
    "compare",
    "count_placements",
    "explore",
    "family_board",
    "optimal_squares",
    "plot_board",
    "plot_cactus",
    "plot_head_to_head",
    "plot_nodes_by_size",
    "plot_time_by_share",
    "plot_time_by_size",
    "plot_winner_map",
    "random_board",
    "read",
    "read_all",
    "read_runs",
    "read_weights",
    "solve",
    "summarise",
    "verify",
]
