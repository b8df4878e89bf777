"""What the commands show: messages, tables, and progress on a terminal."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from threading import RLock, Timer
from typing import Any

import click

from cpmodel.cli.exits import CHECK_FAILED, DONE
from cpmodel.formats.drawing import draw_text
from cpmodel.result import Result

# Progress appears only after this long, so that quick work need not wait for rich to be imported.
SHOW_AFTER_SECONDS = 0.7


def complain(message: str) -> None:
    """Print an error message on standard error."""
    click.echo(f"error: {message}", err=True)


def announce_disagreements(lines: list[str]) -> int:
    """Print each disagreement between answers as an error, and return the exit code."""
    for line in lines:
        complain(f"DISAGREEMENT on {line}")
    return CHECK_FAILED if lines else DONE


def drawing(result: Result) -> str:
    """The placement, with bishops in bold; click drops the styles outside a terminal."""
    *rows, legend = draw_text(result).splitlines()
    styles = {ord(mark): click.style(mark, bold=True, fg="green") for mark in "BF"}
    styles[ord("H")] = click.style("H", dim=True)
    return "\n".join([*(row.translate(styles) for row in rows), legend])


def aligned(rows: list[list[str]], last_left: bool = False) -> str:
    """Lay out a table. Its first column is aligned left, and with `last_left` its last too."""
    from rich.cells import cell_len  # Unlike `len`, it knows that some characters are wide.

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    left_aligned = {0, len(widths) - 1} if last_left else {0}
    lines = []
    for row in rows:
        cells = []
        for column, cell in enumerate(row):
            padding = " " * (widths[column] - cell_len(cell))
            cells.append(cell + padding if column in left_aligned else padding + cell)
        lines.append("  ".join(cells).rstrip())
    return "\n".join(lines)


class Progress(AbstractContextManager["Progress"]):
    """Shows that work is going on, if standard error is a terminal.

    It is a spinner at first, and a bar with the time left once `update` is given a total.
    """

    def __init__(self, label: str) -> None:
        self._state: dict[str, Any] = {"description": label, "completed": 0, "total": None}
        self._display: Any = None
        self._lock = RLock()  # The timer starts the display from another thread.
        self._timer: Timer | None = None
        self._show_soon()

    def update(self, label: str | None = None, done: int = 0, total: int | None = None) -> None:
        """Say that `done` of `total` steps are finished, and change the label if one is given."""
        with self._lock:
            self._state |= {"completed": done, "total": total}
            if label:
                self._state["description"] = label
            if self._display is None:
                return
            [task] = self._display.tasks
            if (total is None) == (task.total is None):
                self._display.update(task.id, **self._state)
            else:  # A spinner and a bar have different columns, so the display starts afresh.
                self._hide()
                self._show_soon()

    def describe(self, label: str) -> None:
        """Change the label alone."""
        self.update(label, self._state["completed"], self._state["total"])

    def echo(self, text: str, err: bool = False) -> None:
        """Print a line, without running into the display."""
        with self.hidden(err):
            click.echo(text, err=err)

    @contextmanager
    def hidden(self, err: bool = False) -> Iterator[None]:
        """Hide the display while standard output, or standard error, writes to its terminal."""
        with self._lock:
            in_the_way = self._display is not None and (err or sys.stdout.isatty())
            if in_the_way:
                self._hide()
            yield
            if in_the_way:
                self._show_soon()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._hide()

    def _show_soon(self) -> None:
        if sys.stderr and sys.stderr.isatty():
            self._timer = Timer(SHOW_AFTER_SECONDS, self._show)
            self._timer.daemon = True
            self._timer.start()

    def _show(self) -> None:
        from rich import progress
        from rich.console import Console

        with self._lock:
            was_cancelled = self._timer is None
            if was_cancelled or self._display:
                return
            columns: list[Any] = [
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
            ]
            if self._state["total"] is None:
                columns.append(progress.TimeElapsedColumn())
            else:
                columns += [progress.BarColumn(), progress.MofNCompleteColumn()]
                columns += [progress.TimeRemainingColumn(), "left"]
            self._display = progress.Progress(
                *columns,
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                speed_estimate_period=3600,
            )
            self._display.add_task(**self._state)
            self._display.start()

    def _hide(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._display:
            self._display.stop()
        self._timer = None
        self._display = None
