"""Pickles of users' functions: one to send to a worker, and one to tell whether they changed."""

import functools
import io
import sys
from collections.abc import Callable
from pathlib import PurePath
from types import CodeType
from typing import Any

import cloudpickle


def to_send(function: Callable[..., Any]) -> bytes:
    """A pickle from which a worker can load the function."""
    pickled = io.BytesIO()
    _Pickler(pickled).dump(function)
    return pickled.getvalue()


def to_compare(function: Callable[..., Any]) -> tuple[bytes, set[str]]:
    """A pickle that is the same in any interpreter and notebook cell, and the strings in it."""
    pickled = io.BytesIO()
    pickler = _SteadyPickler(pickled)
    pickler.dump(function)
    return pickled.getvalue(), pickler.strings


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle sends functions from scripts and notebooks. This adds three cases it lacks."""

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, type(functools.cache(len))) and not _is_importable(thing):
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, functools.cached_property):
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, type) and thing.__name__ == "pybind11_type":
            # The metaclass of OR-Tools' solution callbacks cannot be imported by its name.
            return _or_tools_metaclass, ()
        return super().reducer_override(thing)


class _SteadyPickler(_Pickler):
    """Leaves out what differs between two pickles of one function. Its output is never loaded."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.strings: set[str] = set()

    def persistent_id(self, thing: Any) -> Any:
        if type(thing) is str:
            self.strings.add(thing)
            return sys.intern(thing)  # A pickle shows whether two equal strings are one object.
        if isinstance(thing, PurePath):  # Its pickle has only its parts.
            self.strings.add(str(thing))
        if type(thing) in (set, frozenset):
            return sorted(thing, key=repr)
        return None

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # Where the code stands in its file is of no account.
            code = thing.replace(co_filename="", co_firstlineno=1, co_linetable=b"")
            return self.dispatch_table[CodeType](code)
        reduced = super().reducer_override(thing)
        if isinstance(reduced, tuple) and reduced[0].__name__.startswith("_make_skeleton"):
            maker, arguments, *rest = reduced
            return maker, arguments[:-2], *rest  # This drops the random number of a class.
        if reduced is NotImplemented and isinstance(getattr(thing, "__module__", None), str):
            self.strings.add(thing.__module__)  # It is pickled by the name of its module.
        return reduced


def _is_importable(thing: Any) -> bool:
    """Whether a worker gets the function from its module, and not as a copy of ours."""
    found: Any = None if thing.__module__ == "__main__" else sys.modules.get(thing.__module__)
    if getattr(found, "__spec__", None) is None:
        return False
    for name in thing.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is thing


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _or_tools_metaclass() -> type:
    from ortools.sat.python import cp_model

    return type(cp_model.CpSolverSolutionCallback)
