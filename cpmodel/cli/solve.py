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
    ENGINE_HELP,
    PATH,
    PICTURE_FORMATS,
    SECONDS,
    STDIN,
    RuleOptions,
    is_typed,
    name_of,
    read_boards,
    reading_options,
    rule_options,
)
from cpmodel.cli.terminal import Progress, drawing
from cpmodel.errors import InputError, import_extra, naming, printable
from cpmodel.formats.folders import board_files
from cpmodel.formats.output import require_not_an_input, write_file
from cpmodel.graph.sifting import SIFTED_MODEL
from cpmodel.limits import MATCHING
from cpmodel.result import Result
from cpmodel.rules import Rules
from cpmodel.solvers.engines import find_engine
from cpmodel.solvers.solving import interval, solve


@click.command("solve")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)
@click.option("--engine", type=ENGINE, default="cpsat", metavar="ENGINE", help=ENGINE_HELP)
@click.option("--time-limit", type=SECONDS, help="For each board; then give the best so far.")
@click.option(
    "--check", type=ENGINE, metavar="ENGINE", help="Solve again, and fail if they disagree."
)
@click.option("--show", is_flag=True, help="Draw the placement.")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object for each board.")
@click.option(
    "--picture", type=PATH, metavar="FILE", help="Save one board's placement as .svg, .png or .pdf."
)
@click.option("--svg", type=PATH, hidden=True)  # As --picture, but any other suffix means SVG.
@click.option("--cover", is_flag=True, help="Put the matching engine's cover in the picture.")
@rule_options
@reading_options
def command(
    paths: tuple[Path, ...],
    picture: Path | None,
    svg: Path | None,
    format: str,
    blocked: str | None,
    **options: Any,
) -> int:
    """Find the most bishops that fit.

    PATH is a file or a folder; with none, or with -, standard input is read. One file gives a bare
    count for each board in it. Several give the name, a tab and the count. With --weights, their
    total takes the place of the count.
    """
    if picture and (svg or picture.suffix[1:].lower() not in PICTURE_FORMATS):
        raise click.UsageError("give one --picture, which ends in .svg, .png or .pdf")
    picture, paths = picture or svg, paths or (STDIN,)
    several = len(paths) > 1 or paths[0].is_dir()
    if options["cover"] and not (picture and options["engine"] == "matching"):
        raise click.UsageError("--cover needs --picture and --engine matching")
    if picture and several:
        raise click.UsageError("a picture takes one board")
    if picture and _picture_format(picture) != "svg":
        import_extra("matplotlib", "plot")  # Before the solve, whose result would be lost.
    require_not_an_input(picture, *paths, options["rules"].weights)
    for engine in filter(None, (options["engine"], options["check"])):
        find_engine(engine, bool(options["rules"]))
    typed = {path: read_boards(path, format, blocked) for path in paths if is_typed(path)}

    with Progress("reading") as progress:
        run = _Run(progress, several and format == "auto", {DONE}, picture=picture, **options)
        files = [file for path in paths for file in run.attempt(board_files, path)]
        files = [file for file in files if not (several and run.rules.is_weights(file))]
        for done, file in enumerate(files):
            progress.update(printable(name_of(file)), done, len(files) if several else None)
            boards = typed.get(file) or run.attempt(read_boards, file, format, blocked)
            if picture and len(boards) > 1:
                raise click.UsageError("a picture takes one board")
            for board in boards:
                run.attempt(run.answer, board)
    return min(run.codes - {DONE}, default=DONE)


@dataclass
class _Run:
    progress: Progress
    named: bool
    codes: set[int]
    engine: str
    rules: RuleOptions
    time_limit: float | None
    check: str | None
    show: bool
    as_json: bool
    picture: Path | None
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
        name, rules = printable(board.name), self.rules.on(board)
        if self.engine == "cpsat" and 100_000 < SIFTED_MODEL.size(board) <= SIFTED_MODEL.most:
            self._suggest(board, "this board will be slow for cpsat")
        result = self._solve(board, self.engine, rules)
        best = result.objective if rules.weights else result.count
        line = f"{name}\t{best}" if self.named else str(best)
        self.progress.echo(result.to_json() if self.as_json else line)
        if self.show:
            self.progress.echo(drawing(result), err=self.as_json)
        late = result.build_seconds + result.solve_seconds > (self.time_limit or math.inf)
        if result.status != "optimal":
            self._say(UNPROVEN, f"{name}: stopped before proof; the maximum is {_says(result)}")
        elif late:
            self._say(DONE, f"{name}: time ran out, but the count meets a true bound")
        if (late or result.status != "optimal") and self.time_limit and self.engine != "matching":
            self._suggest(board, f"{self.engine} ran out of time")
        if self.picture:
            from cpmodel.plotting.boards import picture_bytes

            cover = self.cover and result.cover_arrays is not None
            write_file(self.picture, picture_bytes(result, _picture_format(self.picture), cover))
        if self.check:
            self._compare(result, self._solve(board, self.check, rules))

    def _solve(self, board: Board, engine: str, rules: Rules) -> Result:
        with naming(board.name):
            return solve(board, engine, rules=rules, time_limit=self.time_limit)

    def _compare(self, result: Result, other: Result) -> None:
        name = printable(result.board.name)
        claims = " and ".join(f"{one.engine} says {_says(one)}" for one in (result, other))
        found, bounds = zip(interval(result), interval(other), strict=True)
        if max(found) > min(bounds):
            self._say(CHECK_FAILED, f"error: {name}: the engines disagree: {claims}")
        elif other.status != "optimal":
            self._say(UNPROVEN, f"{name}: the check stopped before proof: {claims}")

    def _suggest(self, board: Board, reason: str) -> None:
        if not (self.suggested or self.rules) and MATCHING.admits(board):
            self.suggested = True
            self._say(DONE, f"hint: {reason}; --engine matching is exact too, and much faster")

    def _say(self, code: int, message: str) -> None:
        self.codes.add(code)
        self.progress.echo(message, err=True)


def _says(result: Result) -> str:
    found, bound = interval(result)
    return str(found) if result.status == "optimal" else f"between {found} and {bound}"


def _picture_format(path: Path) -> str:
    suffix = path.suffix[1:].lower()
    return suffix if suffix in PICTURE_FORMATS else "svg"
