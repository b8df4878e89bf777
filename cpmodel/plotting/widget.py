"""The widget that `explore` returns. All logic is here; widget.js only draws and clicks."""

from pathlib import Path
from typing import Any

import anywidget
import traitlets

from cpmodel.board import FIXED, HOLE, USABLE, WALL, Board, require_board
from cpmodel.board.arrays import Square, locate
from cpmodel.board.attacks import first_attack
from cpmodel.errors import InputError
from cpmodel.formats import read
from cpmodel.formats.output import replace_file
from cpmodel.plotting.board_style import result_caption
from cpmodel.plotting.boards import notebook_png
from cpmodel.plotting.stills import show_still, show_with_still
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
ADVICE = "To click on this board,\nrun all the cells down to this one."


class _UpToDate(traitlets.Any):
    """A value that follows the widget's file, which another view or an editor may have changed."""

    def get(self, obj: Any, cls: Any = None) -> Any:
        obj.follow_the_file()
        return super().get(obj, cls)


class BoardWidget(anywidget.AnyWidget):
    """A board to click, with its best placement. `explore` makes one."""

    _esm = Path(__file__).with_name("widget.js")
    _css = Path(__file__).with_name("widget.css")

    # These are shared with the browser.
    choices = traitlets.Dict({"kinds": list(KINDS), "overlays": OVERLAYS}).tag(sync=True)
    overlay = traitlets.Enum(OVERLAYS, OVERLAYS[0]).tag(sync=True)
    picture = traitlets.Unicode().tag(sync=True)  # As SVG.
    grid = traitlets.Dict().tag(sync=True)  # Where the squares are in the picture, and their names.
    timings: Any = traitlets.List().tag(sync=True)  # The rows of a table.
    caption = traitlets.Unicode().tag(sync=True)
    message = traitlets.Unicode().tag(sync=True)
    in_the_way: Any = traitlets.List().tag(sync=True)  # The bishops that an edit ran into.
    channel = traitlets.Unicode().tag(sync=True)  # The id of the connection to the browser.

    board: Any = _UpToDate(help="The board with the edits so far. Set it to show another.")
    result: Any = _UpToDate(read_only=True, help="The best placement on `board`.")

    def __init__(self, board: Board, file: Path | None = None) -> None:
        super().__init__()
        self._file = file
        self.channel = self.model_id
        self._was_displayed = self._is_clicked = False
        # What the file held when we last looked. Nothing is written until the first edit.
        self._saved = read(file) if file and file.exists() else board
        self.board = self._saved
        if file and self._saved != board:
            self.message = (
                f"This is the board in {file.name}, and not the one that you gave. "
                f"To start afresh, delete that file. {self.message}"
            ).strip()
        self.observe(lambda change: self._draw(), "overlay")
        self.on_msg(lambda widget, edit, buffers: self._take(edit))

    def follow_the_file(self) -> None:
        """Show the board that the file holds now."""
        if self._file and self._file.exists() and (saved := read(self._file)) != self._saved:
            self._saved = saved
            self.board = saved

    @traitlets.validate("board")
    def _require_board(self, proposal: Any) -> Any:
        require_board(proposal.value)
        self.follow_the_file()
        return proposal.value

    @traitlets.observe("board")
    def _start_afresh(self, change: Any) -> None:
        self._painted_over: dict[Square, int] = {}  # What each edited square was before.
        board, message = change.new, ""
        try:
            if self._file and board != self._saved:
                replace_file(self._file, board.to_text().encode())
                self._saved = board
        except OSError as error:
            message = f"This board could not be saved as {self._file}: {error.strerror}."
        if max(board.shape) > LONGEST_SIDE:
            message += (
                f"This board is too large to click; the most is {LONGEST_SIDE}×{LONGEST_SIDE}."
            )
            self._show(solve(board, "matching"), message)
        else:
            self._show(solve(board, time_limit=CPSAT_TIME_LIMIT), message)
            if not self._is_clicked:
                self._time_the_baseline()
        if self._was_displayed:
            show_still(self, self._still(), ADVICE, board.to_text(), update=True)

    def _time_the_baseline(self) -> None:
        baseline = solve(self.board, "backtracking", time_limit=BACKTRACKING_TIME_LIMIT)
        self.timings = [*self.timings[:2], _timing(baseline)]

    def paint(self, row: int, column: int, kind: str) -> None:
        """What a click does: give a square this kind or, if it has it already, take that back."""
        shown, square = self._shown, (row, column)
        squares = self.board.squares.copy()
        if squares.shape != shown.shape or squares[square] != shown.squares[square]:
            self.message = "That square was edited elsewhere. This is the board as it is now."
            return
        before, painted_over = int(squares[square]), self._painted_over
        is_undone = before == KINDS[kind]
        squares[square] = painted_over.get(square, USABLE) if is_undone else KINDS[kind]
        if attack := first_attack(locate(squares == FIXED), squares == WALL):
            self.message = "Refused: {} and {} would attack each other.".format(*attack)
            self.in_the_way = [list(at) for at in attack if at != square]
        else:
            self.board = Board(squares, name=self.board.name)
            self._painted_over = {**painted_over, square: USABLE if is_undone else before}

    def _take(self, edit: tuple[int, int, str] | str) -> None:
        """The browser sends each click at once. Backtracking is slow, so it waits for a pause."""
        self._is_clicked = not isinstance(edit, str)
        try:
            if isinstance(edit, str):
                self._time_the_baseline()
            else:
                self.paint(*edit)
        except InputError as error:  # Somebody has left the file in a state that is no board.
            self.message = str(error)
        finally:
            if self._is_clicked:
                self.send("done")
            self._is_clicked = False

    def _show(self, result: Result, message: str = "") -> None:
        self._shown = result.board
        with self.hold_sync():
            self.grid = _grid(result)
            self.timings = [["engine", "bishops", "time", "nodes"], _timing(result)]
            self.message, self.in_the_way = message, []
            self.set_trait("result", result)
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
        self.caption = result_caption(self.result)
        self.picture = draw_svg(board, self.result.placement_array, self.caption, cover, marks)

    def _still(self) -> bytes | str:
        return notebook_png(self.result, ADVICE) or self.picture

    def _ipython_display_(self) -> None:
        self._was_displayed = True
        show_with_still(self, self._still(), ADVICE, self.board.to_text())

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
