"""`cpmodel compare`"""

import logging
import os
import re
import shlex
import shutil
import sys
from pathlib import Path
from typing import Any

import click

from cpmodel.cli.exits import BAD_INPUT, CHECK_FAILED, DONE
from cpmodel.cli.options import (
    COUNT,
    ENGINE,
    ENGINE_HELP,
    PATH,
    SECONDS,
    Inputs,
    input_options,
    memory_limit_option,
    trust_option,
)
from cpmodel.cli.terminal import Progress, complain
from cpmodel.errors import printable, shell_command
from cpmodel.experiments.programs.languages import language_of
from cpmodel.experiments.programs.sources import is_source
from cpmodel.wording import plural

# What only a shell understands: an operator, a variable, a leading ~, or a first word like A=1.
_SHELL_SYNTAX = re.compile(r"[&|;<>`$]+|(?<!\S)~|^\s*\w+=")


def _parse_programs(
    context: Any, option: Any, values: tuple[str, ...]
) -> list[tuple[str, list[str] | Path]]:
    """Split each NAME=COMMAND into the name and the words of the command. A path needs no name."""
    programs: list[tuple[str, list[str] | Path]] = []
    for value in values:
        name, _, command = value.partition("=")
        if os.path.exists(value):  # noqa: PTH110 (pathlib raises on a name that is too long)
            programs.append((value, Path(value)))
            continue
        if name and is_source(command):
            programs.append((name, Path(command)))
            continue
        try:
            # On Windows a backslash is part of a path, not an escape.
            words = shlex.split(command.replace("\\", "\\\\") if os.name == "nt" else command)
        except ValueError as error:
            raise click.BadParameter(f"{value!r}: {error}") from None
        if "=" not in value and " " not in value and (language_of(Path(value)) or os.sep in value):
            raise click.BadParameter(f"there is no file or folder {value!r}")
        if "=" not in value:
            raise click.BadParameter(f"{value!r} has no name; {_form_that_works('mine', value)}")
        if not (name and words):
            raise click.BadParameter(f"{value!r} is not like mine=./a.out")

        # The "=" may be the command's own, as in `java -Dx=y Main` or `SEED=1 ./a.out`.
        lacks_name = " " in name.strip() or (name.isupper() and len(words) > 1)
        if lacks_name and not shutil.which(words[0]):
            _hint(f"{value!r} seems to have no name; {_form_that_works('mine', value)}")
        elif syntax := _shell_syntax_in(command):
            _hint(
                f"no shell is used, so {syntax!r} is plain text; {_form_that_works(name, command)}"
            )
        programs.append((name, words))
    return programs


def _shell_syntax_in(command: str) -> str:
    match = _SHELL_SYNTAX.search(re.sub(r"""\\.|'[^']*'|"[^"]*\"""", "''", command))
    return match[0].strip() if match else ""


def _form_that_works(name: str, command: str) -> str:
    if _shell_syntax_in(command):
        command = shlex.join(["cmd", "/c", command] if os.name == "nt" else ["sh", "-c", command])
    value = f"{name}={command}"
    # Double quotes are easier to read around single ones, but they do not protect everything.
    quoted = f'"{value}"' if re.fullmatch(r'[^"$`\\!]*', value) else shell_command([value])
    return f"try --program {printable(quoted)}"


def _hint_at_missing_quotes(programs: list[tuple[str, Any]], paths: tuple[Path, ...]) -> None:
    """In `--program mine=python3 mine.py`, the second word of the command passes for a board."""
    strays = [path for path in paths if language_of(path) or not os.path.lexists(path)]
    for name, words in programs:
        if strays and isinstance(words, list) and len(words) == 1 and os.sep not in words[0]:
            form = _form_that_works(name, f"{words[0]} {strays[0]}")
            _hint(f"{printable(str(strays[0]))} is taken for a board; {form}")


def _hint(message: str) -> None:
    click.echo(f"hint: {message}", err=True)


@click.command("compare")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=PATH)
@click.option(
    "--engine",
    "engines",
    type=ENGINE,
    multiple=True,
    metavar="ENGINE",
    help=f"Time this engine; repeat the option for more. {ENGINE_HELP}  [default, without "
    "--program: cpsat and backtracking; under rules, cpsat and cpsat-textbook]",
)
@click.option(
    "--program",
    "programs",
    multiple=True,
    callback=_parse_programs,
    metavar="FILE|FOLDER|NAME=COMMAND",
    help="Time your own program; repeat the option for more. Give a source file such as mine.cpp, "
    "a folder of them, or a command such as mine=./a.out, which is run without a shell. It gets "
    "the board on standard input, and must print the count.",
)
@click.option("--time-limit", type=SECONDS, default=10, help="Stop each run after this long.")
@memory_limit_option
@click.option(
    "--repeat",
    type=COUNT,
    default=1,
    metavar="N",
    help="Run each engine and program N times on each board.",
)
@click.option(
    "--jobs",
    type=COUNT,
    metavar="N",
    help="Make N runs at a time, which is quicker but gives noisier times.  [default: 1; on "
    "a cluster, one for each worker thread]",
)
@click.option(
    "--out",
    type=PATH,
    metavar="FILE",
    help="Save the runs in this CSV file. If it exists, only the missing runs are made.",
)
@click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Make the runs on the Dask cluster whose scheduler has this address.",
)
@trust_option
@input_options
def command(
    paths: tuple[Path, ...],
    engines: tuple[str, ...],
    programs: list[tuple[str, list[str] | Path]],
    inputs: Inputs,
    out: Path | None,
    jobs: int | None,
    **options: Any,
) -> int:
    """Time engines and programs against each other.

    \b
    Example:
      cpmodel generate --size 4-10 --out boards
      cpmodel compare boards

    PATH is a board file or a folder of them. The answers are checked against each other, and
    against any .ans or .out file beside a board. A wrong answer exits 1. A timeout or a crash is
    recorded as the outcome of that run, and the exit code stays 0.
    """
    from cpmodel.cli.findings import LiveRows, print_findings
    from cpmodel.experiments.comparing import Comparison
    from cpmodel.experiments.planning.contestants import require_distinct
    from cpmodel.experiments.planning.instances import board_for_weights, read_instances
    from cpmodel.experiments.running.runner import is_from_this_machine
    from cpmodel.experiments.runs.store import replaced_file
    from cpmodel.experiments.runs.table import disagreements

    _hint_at_missing_quotes(programs, paths)
    require_distinct([*engines, *(name for name, _ in programs)])
    contestants = {engine: engine for engine in engines} | dict(programs)
    with Progress("reading"):
        boards = read_instances(paths, inputs.format, inputs.blocked, out, inputs.weights)
        chosen_rules = inputs.other_rules
        if inputs.weights:
            chosen_rules = inputs.rules_on(board_for_weights(boards.instances))
        comparison = Comparison(boards, contestants or None, chosen_rules, out, **options)

    for message in comparison.missing_protections():
        click.echo(f"warning: {message}", err=True)
    rows_are_shown = sys.stderr.isatty() and sys.stdout.isatty() and options["repeat"] == 1
    logging.disable()  # Dask logs tracebacks for failures that get a message from us.
    try:
        with Progress("comparing") as progress:
            rows = LiveRows(comparison, progress)
            comparison.run(jobs, lambda *counts: progress.update(None, *counts), rows.add)
    except KeyboardInterrupt:
        if runs := comparison.finished():
            print_findings(comparison, rows_are_shown)
            advice = "The same command" if out else "With --out FILE, the same command"
            done = f"{len(runs)} of {len(comparison.plan)} runs"
            click.echo(f"\nStopped after {done}. {advice} goes on where it stopped.", err=True)
        raise

    if comparison.reused:
        reused = f"{len(comparison.reused)} of {plural(len(comparison.plan), 'run')}"
        click.echo(f"reused {reused} from {printable(str(out))}", err=True)
        if elsewhere := sum(not is_from_this_machine(run) for run in comparison.reused):
            click.echo(f"{elsewhere} of those came from another machine.", err=True)
    if out and comparison.replaced:
        moved = plural(comparison.replaced, "run")
        file = printable(str(replaced_file(out)))
        click.echo(f"moved {moved} that no longer counted to {file}", err=True)
    print_findings(comparison, rows_are_shown)
    # The findings are of the whole run file, but the exit code is about this call alone.
    for message in (start_failures := comparison.start_failures()):
        complain(message)
    if start_failures:
        return BAD_INPUT
    return CHECK_FAILED if disagreements(comparison.rows()) else DONE
