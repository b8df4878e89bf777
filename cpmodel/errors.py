"""The errors that we raise on purpose, and words for messages. Only `cli` makes exit codes."""

from collections.abc import Collection
from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """A board, file or argument that cannot be used. The message says where and why."""


class TooLargeError(InputError):
    """A well-formed board that is past a stated limit."""


class OutOfMemoryError(TooLargeError, MemoryError):
    """A MemoryError that names the file."""


class ImpossibleRulesError(InputError):
    """Rules that a board's shape or its fixed bishops do not allow."""


class CheckError(RuntimeError):
    """The checker rejected an engine's proposal, which is a fault in cpmodel."""


class MissingExtraError(ImportError):
    """An optional dependency is not installed."""


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f'{error.name} is not installed; in the cpmodel checkout, run: pip install ".[{extra}]"'
        ) from None


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"unknown {what} {value!r}; choose from {', '.join(choices)}")


def quote(text: str) -> str:
    """Users' text for a message: short, and with control characters spelled out."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def printable(text: str) -> str:
    """A name as one line of valid Unicode that cannot drive a terminal."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:.0f} s"
