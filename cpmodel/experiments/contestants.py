"""What `compare` times: one of our engines, a user's function, or a user's program."""

import functools
import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from cpmodel.errors import InputError, printable, quote
from cpmodel.experiments import pickling
from cpmodel.experiments.fingerprint import (
    Identity,
    digest,
    of_function,
    of_program,
    unknown_identity,
)
from cpmodel.solvers.engines import find_engine

# A contestant as the user gives it: an engine's name, a function, or the words of a command.
Spec: TypeAlias = str | Callable[..., Any] | Sequence[str | os.PathLike[str]]
LONGEST_NAME = 10_000  # CSV readers cap the length of a cell.
_TO_COMPILE = {".c", ".cc", ".cpp", ".cxx", ".c++", ".cs", ".go", ".java", ".kt", ".pas", ".rs"}


@dataclass(frozen=True)
class Contestant:
    """A contestant in a form that can be sent to another process or machine."""

    name: str
    kind: Literal["engine", "function", "program"]
    identity: Identity
    # For an engine:
    engine: str = ""
    # For a function:
    pickled: bytes = b""
    recursion_limit: int = 0
    # For a program:
    command: tuple[str, ...] = ()
    folder: str = ""  # Where the command was given.


def make_contestants(
    specs: Iterable[Spec] | Mapping[str, Spec], rules: list[str], local: bool
) -> list[Contestant]:
    """Name and check the contestants. `rules` has the names of the rules that apply."""
    if isinstance(specs, str) or callable(specs):
        specs = [specs]
    if isinstance(specs, Mapping):
        named = by_name(specs.items())
    else:
        named = by_name((_default_name(spec), spec) for spec in specs)
    if not named:
        raise InputError("there is no engine to run")

    contestants = []
    for name, spec in named.items():
        if isinstance(spec, list | tuple):
            contestants.append(_program(name, spec, local))
        elif callable(spec):
            contestants.append(_function(name, spec))
        else:
            contestants.append(_engine(name, spec, rules))

    # A program that cannot start fails alone, unless there is nobody else to run.
    if local and all(each.command and not shutil.which(each.command[0]) for each in contestants):
        executable = contestants[0].command[0]
        exists = os.sep in executable and os.path.lexists(executable)
        raise cannot_run(executable, "Permission denied" if exists else "No such file")
    return contestants


def by_name(pairs: Iterable[tuple[str, Spec]]) -> dict[str, Spec]:
    """A dict of the (name, contestant) pairs, or an InputError if two have the same name."""
    named = {}
    for given_name, spec in pairs:
        name = stored_name(given_name)
        if name in named:
            raise InputError(f"the engine {name!r} is given twice")
        named[name] = spec
    return named


def stored_name(name: object) -> str:
    """The name of a board or a contestant, as the run file will give it back."""
    text = printable(str(name)).strip()
    if len(text) > LONGEST_NAME:
        raise InputError(f"the name {quote(text)} has more than {LONGEST_NAME:,} characters")
    return text


def cannot_run(name: str, cause: str | None) -> InputError:
    """The error for a command that does not start, with advice on the likely mistake."""
    advice = ""
    if Path(name).suffix.lower() in _TO_COMPILE:
        advice = "; this is source code: compile it, and give the command that runs the result"
    elif os.path.isfile(name) and os.sep not in name and os.access(name, os.X_OK):
        advice = f"; try ./{name}, or put its interpreter before it"
    elif os.path.isfile(name):
        advice = "; put its interpreter before it"
    elif " " in name:
        advice = "; no shell is used, so give each word as an argument of its own"
    return InputError(f"cannot run {name!r}: {cause}{advice}")


def _default_name(spec: Any) -> str:
    """For example, "cpsat", "python3 mine.py", or for a partial function "capped(most=3)"."""
    if isinstance(spec, list | tuple):
        return " ".join(map(str, spec))
    if isinstance(spec, functools.partial):
        arguments = [_argument_text(value) for value in spec.args]
        arguments += [f"{key}={_argument_text(value)}" for key, value in spec.keywords.items()]
        return f"{_default_name(spec.func)}({', '.join(arguments)})"
    return getattr(spec, "__name__", None) or _without_addresses(str(spec))


def _argument_text(value: Any) -> str:
    if callable(value):
        return _default_name(value)
    return _without_addresses(repr(value))[:60]


def _without_addresses(text: str) -> str:
    """A name must be the same in the next interpreter, and a memory address is not."""
    return re.sub(r" at 0x\w+", "", text)


def _engine(name: str, engine: Any, rules: list[str]) -> Contestant:
    find_engine(engine, rules)
    # An engine under its own name needs no hash to tell it from the others.
    identity = Identity("" if name == engine else digest(engine))
    return Contestant(name, "engine", identity, engine=engine)


def _function(name: str, function: Callable[..., Any]) -> Contestant:
    try:
        pickled = pickling.to_send(function)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker process: {error}") from None
    identity = of_function(*pickling.to_compare(function))
    limit = sys.getrecursionlimit()
    return Contestant(name, "function", identity, pickled=pickled, recursion_limit=limit)


def _program(name: str, words: Sequence[Any], local: bool) -> Contestant:
    are_words = all(isinstance(word, str | os.PathLike) and "\0" not in str(word) for word in words)
    if not words or not are_words:
        raise InputError(f"the program {name!r} needs a command, as a list of words")
    first, *arguments = words
    if isinstance(first, Path) and first.is_file():
        first = first.absolute()  # Path("./a.out") drops the "./" that it needs to be found.
    command = tuple(map(os.fspath, (first, *arguments)))

    # A program that is not here may still be on a cluster, where we cannot see whether it changed.
    identity = of_program(command) if local or shutil.which(command[0]) else unknown_identity()
    return Contestant(name, "program", identity, command=command, folder=str(Path.cwd()))
