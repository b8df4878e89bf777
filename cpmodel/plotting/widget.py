"""The widget that `explore` returns. All logic is here; widget.js only draws and clicks."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from cpmodel.board import FIXED, HOLE, USABLE, WALL, Board, require_board
from cpmodel.board.arrays import Square, locate
from cpmodel.errors import InputError
from cpmodel.plotting.board_style import result_caption
from cpmodel.plotting.boards import notebook_png
from cpmodel.plotting.svg import MARGIN, draw_svg, square_size
from cpmodel.result import Result
from cpmodel.solvers.optima import optimal_squares
from cpmodel.solvers.solving import solve
from cpmodel.wording import duration

LONGEST_SIDE = 30  # On a larger board, the squares are too small to click.
# In seconds. CP-SAT needs far less on a board of that size, and backtracking often far more.
CPSAT_TIME_LIMIT = 1
BACKTRACKING_TIME_LIMIT = 0.25
KINDS = {"usable": USABLE, "hole": HOLE, "wall": WALL, "fixed bishop": FIXED}
OVERLAYS = ["nothing", "the cover", "the squares in every and in no optimum"]


class BoardWidget(anywidget.AnyWidget):
    """A board to click, with its best placement. `explore` makes one."""

    _esm = Path(__file__).with_name("widget.js")
    _css = Path(__file__).with_name("widget.css")

    # These are shared with the browser.
    choices = traitlets.Dict({"kinds": list(KINDS), "overlays": OVERLAYS}).tag(sync=True)
    overlay = traitlets.Enum(OVERLAYS, OVERLAYS[0]).tag(sync=True)
    picture = traitlets.Unicode().tag(sync=True)  # As SVG.
    grid = traitlets.Dict().tag(sync=True)  # Where the squares are in the picture, and their names.
    timings = traitlets.List[list[str]]().tag(sync=True)  # The rows of a table.
    message = traitlets.Unicode().tag(sync=True)

    def __init__(self, board: Board) -> None:
        super().__init__()
        self.board = board
        self.observe(lambda change: self._draw(), "overlay")
        self.on_msg(lambda widget, click, buffers: self.paint(**click))

    @property
    def result(self) -> Result:
        """The best placement on `board`."""
        return self._result

    @property
    def board(self) -> Board:
        """The board with the edits so far. Set it to show another."""
        return self._result.board

    @board.setter
    def board(self, board: Board) -> None:
        require_board(board)
        self._solve(board)
        self._painted_over: dict[Square, int] = {}  # What each edited square was before.

    def _solve(self, board: Board) -> None:
        if max(board.shape) > LONGEST_SIDE:
            message = (
                f"This board is too large to click; the most is {LONGEST_SIDE}×{LONGEST_SIDE}."
            )
            self._show(solve(board, "matching"), message)
            return
        # The placement is shown first, so that it never waits for backtracking.
        self._show(solve(board, time_limit=CPSAT_TIME_LIMIT))
        baseline = solve(board, "backtracking", time_limit=BACKTRACKING_TIME_LIMIT)
        self.timings = [*self.timings, _timing(baseline)]

    def paint(self, row: int, column: int, kind: str) -> None:
        """What a click does: give a square this kind or, if it has it already, take that back."""
        squares, square = self.board.squares.copy(), (row, column)
        before = int(squares[square])
        squares[square] = KINDS[kind]
        if before == KINDS[kind]:
            squares[square] = self._painted_over.get(square, USABLE)
        try:
            edited = Board(squares, name=self.board.name)
        except InputError as error:
            self.message = f"Nothing was changed, because {error}."
            return
        self._painted_over[square] = USABLE if before == KINDS[kind] else before
        self._solve(edited)

    def _show(self, result: Result, message: str = "") -> None:
        self._result = result
        with self.hold_sync():
            self.grid = _grid(result)
            self.timings = [["engine", "bishops", "time", "nodes"], _timing(result)]
            self.message = message
            self._draw()

    def _draw(self) -> None:
        board, cover, marks = self.board, None, {}
        is_clickable = bool(self.grid["labels"])
        if is_clickable and self.overlay == OVERLAYS[1]:
            cover = solve(board, "matching").cover
        elif is_clickable and self.overlay == OVERLAYS[2]:
            squares = optimal_squares(board)
            marks = {
                "in every optimum": locate(squares.always),
                "in no optimum": locate(squares.never),
            }
        caption = result_caption(self.result)
        self.picture = draw_svg(board, self.result.placement_array, caption, cover, marks)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Add a still picture, which a saved notebook shows until its cell is run."""
        bundle = super()._repr_mimebundle_(**options)
        png = notebook_png(self.result, footnote="Run this cell to click on the squares.")
        if bundle and png:
            bundle[0]["image/png"] = png
        return bundle

    def __repr__(self) -> str:
        return f"explore({self.board!r})"


def _grid(result: Result) -> dict[str, Any]:
    """Where the buttons go, in pixels, and what a screen reader says for each."""
    board, labels = result.board, []
    if max(board.shape) <= LONGEST_SIDE:
        name_of = {code: kind for kind, code in KINDS.items()}
        labels = [[name_of[code] for code in row] for row in board.squares.tolist()]
        for row, column in set(result.placement) - set(board.fixed):
            labels[row][column] = "usable, with a bishop"
    return {"labels": labels, "margin": MARGIN, "size": square_size(board)}


def _timing(result: Result) -> list[str]:
    count = str(result.count)
    time = duration(result.build_seconds + result.solve_seconds)
    if result.status != "optimal":
        count, time = f"{result.count} to {result.bound}", f"stopped at {time}"
    return [result.engine, count, time, "" if result.nodes is None else f"{result.nodes:,}"]
