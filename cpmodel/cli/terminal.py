"""What the commands show: messages, tables, and progress on a terminal."""

import sys
from contextlib import AbstractContextManager
from threading import Event, Lock, Thread
from typing import Any

import click

from cpmodel.cli.exits import CHECK_FAILED, DONE
from cpmodel.formats.drawing import draw_text
from cpmodel.result import Result

# Progress first appears after this long, so that quick work need not wait for rich to be imported.
SECONDS_BETWEEN_UPDATES = 0.5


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
        self.label, self._done = label, 0
        self._total: int | None = None
        self._display: Any = None
        self._lock, self._has_ended = Lock(), Event()
        if sys.stderr and sys.stderr.isatty():
            Thread(target=self._keep_showing, daemon=True).start()

    def update(self, label: str | None = None, done: int = 0, total: int | None = None) -> None:
        """Say that `done` of `total` steps are finished, and change the label if one is given."""
        self.label, self._done, self._total = label or self.label, done, total

    def echo(self, text: str | bytes, err: bool = False, nl: bool = True) -> None:
        """Print without running into the display, which comes back at its next update."""
        with self._lock:
            if self._display and (err or sys.stdout.isatty()):
                self._display.stop()
            click.echo(text, err=err, nl=nl)

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._has_ended.set()
            if self._display:
                self._display.stop()

    def _keep_showing(self) -> None:
        if self._has_ended.wait(SECONDS_BETWEEN_UPDATES):
            return
        from rich import console, progress

        spinner = progress.SpinnerColumn(), progress.TextColumn("{task.description}", markup=False)
        elapsed = (progress.TimeElapsedColumn(),)
        bar = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeRemainingColumn()
        display = progress.Progress(
            console=console.Console(stderr=True),
            transient=True,
            redirect_stdout=False,
            speed_estimate_period=3600,
        )
        task = display.add_task(self.label)
        while display.console.is_interactive:  # A dumb terminal cannot redraw a line.
            with self._lock:
                if self._has_ended.is_set():
                    return
                display.columns = spinner + (elapsed if self._total is None else (*bar, "left"))
                display.update(
                    task, description=self.label, completed=self._done, total=self._total
                )
                display.start()
                self._display = display
            self._has_ended.wait(SECONDS_BETWEEN_UPDATES)
