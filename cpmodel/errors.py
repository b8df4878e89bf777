"""The errors that cpmodel raises on purpose, and the helpers that raise them.

Only `cli/` turns an error into an exit code.
"""

import reprlib
import shlex
import subprocess
import sys
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from importlib import import_module
from numbers import Integral
from types import ModuleType


class InputError(ValueError):
    """A board, file or argument that cannot be used. The message says where and why."""


class LineError(InputError):
    """A fault at a known line of a file. `naming` adds the name of the file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


class CellError(LineError):
    """A fault in one cell of a table whose shape is right."""


class TooLargeError(InputError):
    """A well-formed board that is past one of the size limits, which the message names."""


class OutOfMemoryError(TooLargeError, MemoryError):
    """A MemoryError that names the file."""


class ImpossibleRulesError(InputError):
    """Rules that a board's shape or its fixed bishops do not allow."""


class CheckError(RuntimeError):
    """The checker rejected an engine's answer. That is a fault in cpmodel, not in the input."""


class OutOfTimeError(TimeoutError):
    """Time ran out in a step that has no partial result. It never leaves the public API."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put the name of a file or board in front of every error that the block raises."""
    prefix = f"{printable(name)}: " if name else ""
    try:
        yield
    except LineError as error:
        raise InputError(f"{prefix}{error}") from None
    except InputError as error:
        raise type(error)(f"{prefix}{error}") from None
    except MemoryError:
        raise OutOfMemoryError(f"{prefix}there is not enough memory for it") from None
    except OSError as error:
        raise InputError(f"{prefix}{error.strerror or error}") from None


def shell_command(words: list[str]) -> str:
    """A command that the user can paste into this system's shell."""
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)


def import_extra(module: str) -> ModuleType:
    """Import an optional dependency, or say how to install it for this very interpreter."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        command = shell_command([sys.executable, "-m", "pip", "install", module.partition(".")[0]])
        raise MissingExtraError(f"{error.name} is not installed; run: {command}") from None


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    """Raise an InputError that lists the choices, unless `value` is one of them."""
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"unknown {what} {reprlib.repr(value)}; choose from {', '.join(choices)}")


def require_whole(what: str, value: object, least: int) -> None:
    """Raise an InputError unless `value` is an integer of at least `least`."""
    if not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number from {least} up, not {value!r}")


def quote(text: str) -> str:
    """A user's text as an error quotes it: short, and with control characters spelled out."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def printable(text: str) -> str:
    """A user's text as one line of valid Unicode that cannot control a terminal."""
    text = "".join(" " if unicodedata.category(char) == "Zs" else char for char in text)
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
