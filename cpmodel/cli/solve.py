"""`cpmodel solve`"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from cpmodel.board import Board
from cpmodel.cli.exits import BAD_INPUT, CHECK_FAILED, DONE, UNPROVEN
from cpmodel.cli.options import (
    ENGINE,
    PATH,
    SECONDS,
    STDIN,
    is_typed,
    name_of,
    read_boards,
    reading_options,
    require_distinct,
    write,
)
from cpmodel.cli.terminal import Progress, drawing
from cpmodel.errors import InputError, printable
from cpmodel.formats.decoding import naming
from cpmodel.formats.folders import board_files
from cpmodel.formats.results import result_json
from cpmodel.limits import MATCHING, MODEL
from cpmodel.result import Result
from cpmodel.solving import solve

SLOW_FOR_CPSAT = 100_000  # Usable squares; from here on it takes seconds.


@click.command("solve")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)
@click.option("--engine", type=ENGINE, default="cpsat", help="How to solve.")
@click.option("--time-limit", type=SECONDS, help="For each board; then give the best so far.")
@click.option(
    "--check", type=ENGINE, metavar="ENGINE", help="Solve again, and fail if they disagree."
)
@click.option("--show", is_flag=True, help="Draw the placement.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each board.")
@click.option("--svg", type=PATH, metavar="FILE", help="Save a picture of one board's placement.")
@click.option("--cover", is_flag=True, help="Put the matching engine's cover in the picture.")
@reading_options
def command(paths: tuple[Path, ...], format: str, blocked: str | None, **options: Any) -> int:
    """Find the most bishops that fit.

    PATH is a file or a folder; with none, or with -, standard input is read. One board gives the
    bare count. Several give a line each: the name, a tab and the count.
    """
    if options["cover"] and not (options["svg"] and options["engine"] == "matching"):
        raise click.UsageError("--cover needs --svg and --engine matching")
    paths = paths or (STDIN,)
    several = len(paths) > 1 or paths[0].is_dir()
    if options["svg"] and several:
        raise click.UsageError("--svg takes one board")
    require_distinct(options["svg"], *paths)
    typed = {path: read_boards(path, format, blocked) for path in paths if is_typed(path)}

    with Progress("reading") as progress:
        run = _Run(progress, named=several and format == "auto", codes={DONE}, **options)
        files = [file for path in paths for file in run.attempt(board_files, path)]
        for done, file in enumerate(files):
            progress.update(printable(name_of(file)), done, len(files) if several else None)
            boards = typed.get(file) or run.attempt(read_boards, file, format, blocked)
            if options["svg"] and len(boards) > 1:
                raise click.UsageError("--svg takes one board")
            for board in boards:
                run.attempt(run.answer, board)
    return min(run.codes - {DONE}, default=DONE)


@dataclass
class _Run:
    progress: Progress
    named: bool
    codes: set[int]
    engine: str
    time_limit: float | None
    check: str | None
    show: bool
    as_json: bool
    svg: Path | None
    cover: bool
    suggested: bool = False

    def attempt(self, step: Any, *arguments: Any) -> Any:
        """One bad file does not stop the others."""
        try:
            return step(*arguments)
        except InputError as error:
            self._say(BAD_INPUT, f"error: {error}")
            return []

    def answer(self, board: Board) -> None:
        name = printable(board.name)
        if self.engine == "cpsat" and board.usable_count > SLOW_FOR_CPSAT and MODEL.admits(board):
            self._suggest(board, "this board will be slow for cpsat")
        result = self._solve(board, self.engine)
        count = f"{name}\t{result.count}" if self.named else str(result.count)
        self.progress.echo(result_json(result) if self.as_json else count)
        if self.show:
            self.progress.echo(drawing(result), err=self.as_json)
        late = result.build_seconds + result.solve_seconds > (self.time_limit or math.inf)
        if result.status != "optimal":
            self._say(UNPROVEN, f"{name}: stopped before proof; the maximum is {_interval(result)}")
        elif late:
            self._say(DONE, f"{name}: time ran out, but the count meets a true bound")
        if (late or result.status != "optimal") and self.engine != "matching":
            self._suggest(board, f"{self.engine} ran out of time")
        if self.svg:
            write(self.svg, result.to_svg(cover=self.cover and result.cover is not None))
        if self.check:
            self._compare(result, self._solve(board, self.check))

    def _solve(self, board: Board, engine: str) -> Result:
        with naming(board.name):
            return solve(board, engine, time_limit=self.time_limit)

    def _compare(self, result: Result, other: Result) -> None:
        name = printable(result.board.name)
        claims = " and ".join(f"{one.engine} says {_interval(one)}" for one in (result, other))
        assert result.bound is not None and other.bound is not None
        if max(len(result.placement_array), len(other.placement_array)) > min(
            result.bound, other.bound
        ):
            self._say(CHECK_FAILED, f"error: {name}: the engines disagree: {claims}")
        elif other.status != "optimal":
            self._say(UNPROVEN, f"{name}: the check stopped before proof: {claims}")

    def _suggest(self, board: Board, reason: str) -> None:
        if not self.suggested and MATCHING.admits(board):
            self.suggested = True
            self._say(DONE, f"hint: {reason}; --engine matching is exact too, and much faster")

    def _say(self, code: int, message: str) -> None:
        self.codes.add(code)
        self.progress.echo(message, err=True)


def _interval(result: Result) -> str:
    exact = result.count == result.bound
    return str(result.count) if exact else f"between {result.count} and {result.bound}"
