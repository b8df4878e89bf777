"""What the commands show: messages, tables, and progress on a terminal."""

import sys
from contextlib import AbstractContextManager
from threading import RLock, Timer
from typing import Any

import click

from cpmodel.cli.exits import CHECK_FAILED, DONE
from cpmodel.formats.drawing import draw_text
from cpmodel.result import Result

PATIENCE = 0.7  # Seconds before progress appears; quick work never pays for importing rich.


def complain(message: str) -> None:
    click.echo(f"error: {message}", err=True)


def announce_disagreements(lines: list[str]) -> int:
    """Say each one loudly, and give the exit code."""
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
    """A table with its first column to the left and the rest to the right."""
    from rich.cells import cell_len

    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        rest = (gap + cell for gap, cell in zip(gaps[1:], row[1:], strict=True))
        cells = [row[0] + gaps[0], *rest]
        lines.append("  ".join([*cells[:-1], row[-1]] if last_left else cells).rstrip())
    return "\n".join(lines)


class Progress(AbstractContextManager["Progress"]):
    """A spinner on standard error, or with a total a bar and the time left. Only on a terminal."""

    def __init__(self, label: str) -> None:
        self._state: dict[str, Any] = {"description": label, "completed": 0, "total": None}
        self._display: Any = None
        self._lock = RLock()
        self._timer: Timer | None = None
        self._show_soon()

    def update(self, label: str | None = None, done: int = 0, total: int | None = None) -> None:
        with self._lock:
            self._state |= {"completed": done, "total": total}
            self._state["description"] = label or self._state["description"]
            if self._display and (total is None) != (self._display.tasks[0].total is None):
                self._hide()
                self._show_soon()
            elif self._display:
                self._display.update(self._display.task_ids[0], **self._state)

    def echo(self, text: str, err: bool = False) -> None:
        """Print a line without the display running into it."""
        with self._lock:
            in_the_way = self._display is not None and (err or sys.stdout.isatty())
            if in_the_way:
                self._hide()
            click.echo(text, err=err)
            if in_the_way:
                self._show_soon()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._hide()

    def _show_soon(self) -> None:
        if sys.stderr and sys.stderr.isatty():
            self._timer = Timer(PATIENCE, self._show)
            self._timer.daemon = True
            self._timer.start()

    def _show(self) -> None:
        from rich import progress
        from rich.console import Console

        with self._lock:
            if self._timer is None or self._display:
                return
            columns: list[Any] = [
                progress.SpinnerColumn(),
                progress.TextColumn("{task.description}", markup=False),
            ]
            if self._state["total"] is None:
                columns.append(progress.TimeElapsedColumn())
            else:
                bar = progress.BarColumn(), progress.MofNCompleteColumn()
                columns += [*bar, progress.TimeRemainingColumn(), "left"]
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
        self._timer = self._display = None
