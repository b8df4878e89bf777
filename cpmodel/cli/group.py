"""The list of commands, and errors as messages."""

from importlib import import_module

import click

from cpmodel.cli import BAD_INPUT, CHECK_FAILED, DONE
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


@click.group(
    cls=_Commands,
    commands=[import_module(f"cpmodel.cli.{name}").command for name in COMMANDS],
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="Exit codes: 0 done and proven, 1 a check failed, 2 bad input or usage, "
    "3 stopped before proof, 130 Ctrl-C.",
)
@click.version_option(package_name="cpmodel")
def group() -> None:
    """The most bishops that fit on a board, none attacking another (BOJ 1799)."""


def run(arguments: list[str]) -> int:
    # Not `group.main`, which gives Ctrl-C and a closed pipe the code of a failed check.
    try:
        with group.make_context("cpmodel", arguments) as context:
            return group.invoke(context) or DONE
    except click.exceptions.Exit as leaving:
        return leaving.exit_code
    except click.ClickException as error:
        error.show()
    except CheckError as error:
        complain(f"{error}; this is a fault in cpmodel")
        return CHECK_FAILED
    except (InputError, MissingExtraError) as error:
        complain(str(error))
    except MemoryError:
        complain("there is not enough memory for this")
    except BrokenPipeError:
        raise
    except OSError as error:
        complain(f"{printable(str(error.filename or 'output'))}: {error.strerror or error}")
    return BAD_INPUT
