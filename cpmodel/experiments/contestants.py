"""What `compare` times: one of our engines, a user's function, or a user's program."""

import functools
import io
import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle

from cpmodel.errors import InputError, printable, quote
from cpmodel.experiments.fingerprint import Identity, digest, is_importable, of_function, of_program
from cpmodel.experiments.programs import require_runnable
from cpmodel.solvers.engines import find_engine

Spec: TypeAlias = str | Callable[..., Any] | Sequence[str | os.PathLike[str]]
LONGEST_NAME = 10_000  # CSV readers cap the length of a cell.


@dataclass(frozen=True)
class Contestant:
    name: str
    kind: str  # "engine", "function" or "program"
    identity: Identity
    engine: str = ""
    pickled: bytes = b""
    recursion_limit: int = 0
    command: tuple[str, ...] = ()
    folder: str = ""  # Where the command was given.


def contestants(
    specs: Iterable[Spec] | Mapping[str, Spec], with_rules: bool, local: bool
) -> list[Contestant]:
    if isinstance(specs, str) or callable(specs):
        specs = [specs]
    pairs = specs.items() if isinstance(specs, Mapping) else ((_name(spec), spec) for spec in specs)
    named = [(stored_name(name), spec) for name, spec in pairs]
    if not named:
        raise InputError("there is no engine to run")
    for name, uses in Counter(name for name, _ in named).items():
        if uses > 1:
            raise InputError(f"the engine {name!r} is given twice")
    return [_contestant(name, spec, with_rules, local) for name, spec in named]


def stored_name(name: object) -> str:
    """As the run file gives it back."""
    if len(text := printable(str(name)).strip()) > LONGEST_NAME:
        raise InputError(f"the name {quote(text)} has more than {LONGEST_NAME:,} characters")
    return text


def _name(spec: Any) -> str:
    if isinstance(spec, list | tuple):
        return " ".join(map(str, spec))
    if isinstance(spec, functools.partial):
        given = [*map(_shown, spec.args), *(f"{k}={_shown(v)}" for k, v in spec.keywords.items())]
        return f"{_name(spec.func)}({', '.join(given)})"
    return getattr(spec, "__name__", None) or re.sub(r" at 0x\w+", "", str(spec))


def _shown(value: Any) -> str:
    return _name(value) if callable(value) else re.sub(r" at 0x\w+", "", repr(value))[:60]


def _contestant(name: str, spec: Any, with_rules: bool, local: bool) -> Contestant:
    if isinstance(spec, list | tuple):
        if not spec or not all(
            isinstance(word, str | os.PathLike) and "\0" not in str(word) for word in spec
        ):
            raise InputError(f"the program {name!r} needs a command, as a list of words")
        first = spec[0].absolute() if isinstance(spec[0], Path) and spec[0].is_file() else spec[0]
        command = tuple(map(os.fspath, (first, *spec[1:])))  # Path("./a.out") has lost its "./".
        if local:
            require_runnable(command)
        return Contestant(
            name, "program", of_program(command), command=command, folder=str(Path.cwd())
        )
    if not callable(spec):
        find_engine(spec, with_rules)
        return Contestant(
            name, "engine", Identity("" if name == spec else digest(spec)), engine=spec
        )
    try:
        _Pickler(data := io.BytesIO()).dump(spec)
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker process: {error}") from None
    depth = sys.getrecursionlimit()
    return Contestant(
        name, "function", of_function(spec), pickled=data.getvalue(), recursion_limit=depth
    )


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Unlike pickle, it takes a script's or a notebook's functions, those with a cache too."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, type(functools.cache(len))) and not is_importable(thing):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, functools.cached_property):
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, type) and thing.__name__ == "pybind11_type":
            return _or_tools_metaclass, ()  # That of a solution callback, which has no module.
        return super().reducer_override(thing)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _or_tools_metaclass() -> type:
    from ortools.sat.python import cp_model

    return type(cp_model.CpSolverSolutionCallback)
