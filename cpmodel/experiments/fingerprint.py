"""A hash of what a user's function does, so that an edited one is run afresh on resuming.

Its pickle would not do: that also changes with the file, the line and the notebook cell.
"""

import hashlib
import inspect
from collections.abc import Iterator
from functools import partial
from types import CodeType
from typing import Any

import numpy as np


def fingerprint(function: Any) -> str:
    """Covers the code, and the data and helpers from its own module that it refers to."""
    inner = function.func if isinstance(function, partial) else function
    home = getattr(inner, "__module__", None)
    seen: dict[int, Any] = {}  # Holds each object too, so that its id is not used again.

    def essence(thing: Any) -> Any:
        if isinstance(thing, str | bytes | int | float | None):
            return thing
        if isinstance(thing, tuple):
            return [essence(item) for item in thing]
        if isinstance(thing, set | frozenset):
            return sorted(repr(essence(item)) for item in thing)
        if inspect.iscode(thing):
            return thing.co_code, thing.co_names, essence(thing.co_consts)
        if id(thing) in seen:
            return "again"
        seen[id(thing)] = thing
        return essence(_parts(thing, home))

    return "sha256-" + hashlib.sha256(repr(essence(function)).encode()).hexdigest()[:8]


def _parts(thing: Any, home: str | None) -> Any:
    if isinstance(thing, list):
        return tuple(thing)
    if isinstance(thing, dict):
        return tuple(thing.items())
    if isinstance(thing, np.ndarray):
        return thing.tolist() if thing.dtype.hasobject else thing.tobytes()
    if isinstance(thing, partial):
        return thing.func, thing.args, thing.keywords
    if inspect.ismethod(thing):
        return thing.__func__, thing.__self__
    if isinstance(thing, property):
        return thing.fget
    if inspect.ismodule(thing) or getattr(thing, "__module__", None) != home:
        return getattr(thing, "__name__", type(thing).__name__)
    if inspect.isfunction(thing):
        scope = thing.__globals__
        used = [scope[name] for name in _names(thing.__code__) if name in scope]
        enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
        return thing.__code__, thing.__defaults__, thing.__kwdefaults__, used, enclosed
    if inspect.isclass(thing):
        members = vars(thing).items()
        own = [value for name, value in members if callable(value) or not name.startswith("__")]
        return thing.__bases__, own
    return getattr(thing, "__wrapped__", None) or (type(thing), getattr(thing, "__dict__", None))


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _names(constant)
