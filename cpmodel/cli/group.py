"""The list of commands, and errors as messages."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import NoReturn

import click

from cpmodel import __version__
from cpmodel.cli.exits import BAD_INPUT, CHECK_FAILED, DONE, INTERRUPTED, PIPE_CLOSED
from cpmodel.cli.terminal import complain
from cpmodel.errors import CheckError, InputError, MissingExtraError, printable

COMMANDS = [
    "solve",
    "verify",
    "count",
    "enumerate",
    "export",
    "generate",
    "compare",
    "report",
    "stress",
]


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _errors_as_exit_codes():  # The help is printed here.
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> NoReturn:
        with _errors_as_exit_codes():
            ctx.exit(super().invoke(ctx) or DONE)


@contextmanager
def _errors_as_exit_codes() -> Iterator[None]:
    """Left to click, Ctrl-C and a closed pipe would get the code of a failed check."""
    code = BAD_INPUT
    try:
        yield
        return
    except KeyboardInterrupt:
        code = INTERRUPTED
    except CheckError as error:
        complain(f"{error}; this is a fault in cpmodel")
        code = CHECK_FAILED
    except (InputError, MissingExtraError) as error:
        complain(str(error))
    except MemoryError:
        complain("there is not enough memory for this")
    except OSError as error:
        is_closed_on_windows = (
            os.name == "nt" and error.errno == errno.EINVAL and not error.filename
        )
        if isinstance(error, BrokenPipeError) or is_closed_on_windows:
            code = PIPE_CLOSED
        else:
            complain(f"{printable(str(error.filename or 'output'))}: {error.strerror or error}")
        # Python flushes standard output once more on its way out, which would fail again.
        with suppress(OSError, AttributeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    raise click.exceptions.Exit(code)


@click.group(
    cls=_Commands,
    commands=[import_module(f"cpmodel.cli.{name}").command for name in COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="Exit codes: 0 when done, 1 if a check failed, 2 for bad input, 3 if solve, "
    "verify or enumerate was stopped before it had a proof, and 130 after Ctrl-C.",
)
@click.version_option(__version__)
def group() -> None:
    """Find the most bishops that fit on a board, none attacking another, when some squares cannot
    be used. This is problem 1799 of the Baekjoon Online Judge (BOJ).

    \b
    Start with:
      cpmodel generate --size 8 | cpmodel solve --show

    Each command has a --help of its own.
    """
