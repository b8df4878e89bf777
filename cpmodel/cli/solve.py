"""`cpmodel solve`"""

import io
import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import partial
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
    Inputs,
    force_option,
    input_options,
    is_typed,
    name_of,
)
from cpmodel.cli.terminal import Progress, drawing
from cpmodel.errors import InputError, import_extra, naming, printable
from cpmodel.formats.folders import board_files
from cpmodel.formats.output import require_not_an_input, write_files
from cpmodel.formats.results import csv_header, result_csv
from cpmodel.limits import MATCHING_FROM
from cpmodel.result import LACK_OF_PRECISION, Proposal, Result
from cpmodel.rules import Rules
from cpmodel.solvers.engines import default_engine, require_engine
from cpmodel.solvers.solving import interval, require_within_limits, solve_watched
from cpmodel.wording import gap


@click.command("solve")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=PATH)
@click.option(
    "--engine",
    type=ENGINE,
    metavar="ENGINE",
    help=f"The method to solve with. {ENGINE_HELP}  [default: cpsat; matching for a board of "
    f"over {MATCHING_FROM:,} usable squares without rules]",
)
@click.option(
    "--time-limit",
    type=SECONDS,
    help="Stop after this long on each board, and print the best count so far.",
)
@click.option(
    "--check",
    type=ENGINE,
    metavar="ENGINE",
    help="Solve again with this engine, and exit 1 if the two answers disagree.",
)
@click.option("--show", is_flag=True, help="Draw the placement as text.")
@click.option(
    "--json",
    "as_json",
    is_flag=True,
    help="Print each result as a line of JSON, with its placement.",
)
@click.option("--csv", "as_csv", is_flag=True, help="Print a table, with a row for each board.")
@click.option(
    "--picture",
    type=PATH,
    metavar="FILE",
    help="Save a picture of the placement. FILE ends in .svg, .png or .pdf; - prints the SVG.",
)
@click.option(
    "--cover",
    is_flag=True,
    help="Add to the picture the diagonals that prove the answer. This needs --engine matching.",
)
@force_option
@input_options
def command(paths: tuple[Path, ...], picture: Path | None, inputs: Inputs, **options: Any) -> int:
    """Find the most bishops that fit on a board.

    \b
    Example:
      cpmodel generate --size 8 | cpmodel solve --show

    PATH is a board file or a folder of them. Without a PATH, or with -, the board is read from
    standard input. For one file, the count is printed alone. For several, each line has the name of
    the board, a tab and the count, unless --format names a judge.
    """
    if picture and _picture_format(picture) not in PICTURE_FORMATS:
        raise click.UsageError("--picture takes a name that ends in .svg, .png or .pdf, or -")
    if picture == STDIN and (options["show"] or options["as_json"] or options["as_csv"]):
        raise click.UsageError(
            "--picture - prints only the SVG, so leave out --show, --json and --csv"
        )
    if options["as_json"] and options["as_csv"]:
        raise click.UsageError("give --json or --csv, and not both")
    paths = paths or (STDIN,)
    several_files = len(paths) > 1 or paths[0].is_dir()
    if options["cover"] and not (picture and options["engine"] == "matching"):
        raise click.UsageError("--cover needs --picture and --engine matching")
    if options["cover"] and inputs.rule_names:
        raise click.UsageError("under weights the proof is prices, which --cover cannot draw")
    if picture and several_files:
        raise click.UsageError("a picture takes one board")

    # Whatever can be refused is refused now, before a long solve whose result would be lost.
    if picture and _picture_format(picture) != "svg":
        import_extra("matplotlib")
    require_not_an_input(picture, *paths, inputs.weights)
    for engine in filter(None, (options["engine"], options["check"])):
        require_engine(engine, inputs.rule_names)
    # A board that is being typed is read first, so that no progress display runs into it.
    typed = {path: inputs.boards(path) for path in paths if is_typed(path)}

    if options["as_csv"]:  # If this goes to a file among the boards, it marks that file as ours.
        click.echo(csv_header(has_objective=inputs.weights is not None), nl=False)

    with Progress("reading") as progress:
        prints_names = several_files and inputs.format == "auto"
        runner = _BoardRunner(progress, prints_names, inputs=inputs, picture=picture, **options)
        files = []
        for path in paths:
            with runner.reporting_errors():
                files += board_files(path)
        if several_files:
            files = [file for file in files if not inputs.is_weights(file)]
        for done, file in enumerate(files):
            progress.update(printable(name_of(file)), done, len(files) if several_files else None)
            with runner.reporting_errors():
                boards = typed.get(file) or inputs.boards(file)
                if picture and len(boards) > 1:
                    raise click.UsageError("a picture takes one board")
                for board in boards:
                    with runner.reporting_errors():
                        runner.solve_and_print(board)
    return min(runner.exit_codes - {DONE}, default=DONE)


@dataclass
class _BoardRunner:
    """Solves each board, prints its answer as the options ask, and collects the exit codes."""

    progress: Progress
    prints_names: bool
    engine: str | None
    inputs: Inputs
    time_limit: float | None
    check: str | None
    show: bool
    as_json: bool
    as_csv: bool
    picture: Path | None
    cover: bool
    force: bool
    exit_codes: set[int] = field(default_factory=set)

    @contextmanager
    def reporting_errors(self) -> Iterator[None]:
        """Print the error of a bad file or board, and go on with the others."""
        try:
            yield
        except InputError as error:
            self._say(BAD_INPUT, f"error: {error}")

    def solve_and_print(self, board: Board) -> None:
        engine = self.engine or default_engine(board, self.inputs.rule_names)
        with naming(board.name):  # This is quick, and reading the weights is not.
            require_within_limits(board, engine, self.inputs.rule_names)
        rules = self.inputs.rules_on(board)
        try:
            result = self._solve(board, engine, rules)
        except KeyboardInterrupt as interrupt:
            if hasattr(interrupt, "result"):
                self._print_result(interrupt.result)
            raise
        self._print_result(result)
        if self.check:
            self._print_check(result, self._solve(board, self.check, rules))

    def _solve(self, board: Board, engine: str, rules: Rules) -> Result:
        def show(proposal: Proposal) -> None:
            if proposal.reached is not None:
                self.progress.label = f"{printable(board.name)}: {_standing(board, proposal)}"

        # CP-SAT's log is printed, and standard output is for the answers alone.
        log: Any = io.StringIO()
        log.write = partial(self.progress.echo, err=True, nl=False)
        watch = show if sys.stderr and sys.stderr.isatty() else None
        with naming(board.name), redirect_stdout(log):
            return solve_watched(board, engine, rules, self.time_limit, on_progress=watch)

    def _print_result(self, result: Result) -> None:
        if self.picture != STDIN:
            self._print_answer(result)
        self._print_shortfall(result)
        if self.picture:
            from cpmodel.plotting.boards import picture_bytes

            cover = self.cover and result.cover_arrays is not None
            kind = _picture_format(self.picture)
            drawn = picture_bytes(result, kind, cover)
            if self.picture == STDIN:
                click.echo(drawn)
            else:
                write_files({self.picture: drawn}, f".{kind}", self.force)

    def _print_answer(self, result: Result) -> None:
        reached, _ = interval(result)
        if self.as_json:
            self.progress.echo(result.to_json())
        elif self.as_csv:
            self.progress.echo(result_csv(result), nl=False)
        elif self.prints_names:
            self.progress.echo(f"{printable(result.board.name)}\t{reached}")
        else:
            self.progress.echo(str(reached))
        if self.show:
            self.progress.echo(drawing(result), err=self.as_json or self.as_csv)

    def _print_shortfall(self, result: Result) -> None:
        name = printable(result.board.name)
        is_late = result.build_seconds + result.solve_seconds > (self.time_limit or math.inf)
        if result.lacks_precision:
            reason = f"not proven, since {LACK_OF_PRECISION}"
            self._say(UNPROVEN, f"{name}: {reason}; the maximum is {_maximum(result)}")
        elif result.status != "optimal":
            self._say(UNPROVEN, f"{name}: stopped before proof; the maximum is {_maximum(result)}")
        elif is_late:
            self._say(DONE, f"{name}: time ran out, but the count meets a true bound")

    def _print_check(self, result: Result, second: Result) -> None:
        name = printable(result.board.name)
        claims = " and ".join(f"{each.engine} says {_maximum(each)}" for each in (result, second))
        reached, bounds = zip(interval(result), interval(second), strict=True)
        if max(reached) > min(bounds):
            self._say(CHECK_FAILED, f"error: {name}: the engines disagree: {claims}")
        elif second.status != "optimal":
            self._say(UNPROVEN, f"{name}: the check stopped before proof: {claims}")

    def _say(self, exit_code: int, message: str) -> None:
        self.exit_codes.add(exit_code)
        self.progress.echo(message, err=True)


def _standing(board: Board, proposal: Proposal) -> str:
    """Such as "best 46, bound 48, gap 4.2%"."""
    best, bound = proposal.objective, proposal.objective_bound
    if best is None or bound is None:
        fixed = len(board.fixed_array)
        best, bound = (proposal.reached or 0) + fixed, proposal.bound + fixed
    return f"best {best:.12g}, bound {bound:.12g}, gap {gap(best, bound)}"


def _maximum(result: Result) -> str:
    """What a result says the maximum is, such as "7" or "between 7 and 9"."""
    reached, bound = interval(result)
    is_known = result.status == "optimal" or reached == bound
    return str(reached) if is_known else f"between {reached} and {bound}"


def _picture_format(path: Path) -> str:
    return "svg" if path == STDIN else path.suffix[1:].lower()
