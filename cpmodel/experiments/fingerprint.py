"""Hashes of what a function or a program would do, so that resuming runs a changed one afresh.

Nothing is skipped: where some part cannot be read, the hash is one that matches no other. A pickle
would not do, since it changes with the notebook cell, and leaves out the modules that it names.
"""

import copyreg
import dis
import hashlib
import inspect
import shutil
import sys
import uuid
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from types import CodeType, MappingProxyType
from typing import Any, NamedTuple

from cpmodel.experiments.sources import Sources, nested, stamp

_CLASS_NOISE = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def digest(value: object) -> str:
    return "sha256-" + hashlib.sha256(repr(value).encode()).hexdigest()[:12]


class Identity(NamedTuple):
    hash: str
    stamps: tuple[tuple[str, tuple[int, ...]], ...] = ()  # Of the files whose contents are in it.

    def has_changed(self) -> bool:
        return any(stamp(path) != then for path, then in self.stamps)


def of_function(function: Any) -> Identity:
    """Its code, the values that it refers to, and the modules and files that it names."""
    setting = sys.version_info[:3], sys.getrecursionlimit(), version("ortools"), version("numpy")
    return _identity(lambda sources: (_Reader(sources).value(function), setting))


def of_program(command: Sequence[str]) -> Identity:
    """Its words, and the executables, files and folders of code that they name."""
    if not shutil.which(command[0]):  # It is on the cluster alone.
        return Identity(_unique())
    return _identity(lambda sources: (command, list(map(sources.run_by, command))))


def _identity(read: Callable[[Sources], object]) -> Identity:
    sources = Sources()
    try:
        return Identity(digest(read(sources)), tuple(sources.stamps.items()))
    except Exception:
        return Identity(_unique())


def is_importable(thing: Any) -> bool:
    """Then a worker gets the function or class from its module, and not as a copy of ours."""
    module = getattr(thing, "__module__", None) or "__main__"
    found: Any = None if module == "__main__" else sys.modules.get(module)
    if getattr(found, "__spec__", None) is None:
        return False
    for name in getattr(thing, "__qualname__", "").split("."):
        found = getattr(found, name, None)
    return found is thing


def _unique() -> str:
    return "unique-" + uuid.uuid4().hex[:12]


class _Reader:
    """Turns things into nested tuples whose repr is the same only if they are."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._seen: dict[int, tuple[int, Any]] = {}  # Holds each thing, lest its id be used again.

    def value(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in (bytes, int, float, complex, bool) or thing is None or thing is ...:
            return hex(thing) if kind is int else thing
        if kind is str or isinstance(thing, Path):
            return kind.__name__, str(thing), self._sources.named_by(str(thing))
        if kind is tuple:
            return tuple(map(self.value, thing))
        if kind in (set, frozenset):
            return kind.__name__, [self.value(item) for item in sorted(thing, key=repr)]
        if id(thing) in self._seen:
            return "again", self._seen[id(thing)][0]
        self._seen[id(thing)] = len(self._seen), thing
        return kind.__name__, self._parts(thing)

    def _parts(self, thing: Any) -> Any:
        if type(thing) is list:
            return list(map(self.value, thing))
        if type(thing) in (dict, MappingProxyType):
            return self.value(tuple(thing.items()))
        if inspect.iscode(thing):
            return self._code(thing)
        if inspect.ismodule(thing):  # One without a spec was made by hand, and is sent whole.
            return (
                self._sources.module(thing.__name__) if thing.__spec__ else self.value(vars(thing))
            )
        if is_importable(thing):
            return thing.__qualname__, self._sources.module(thing.__module__)
        if inspect.isfunction(thing):
            scope = thing.__globals__
            used = {name: scope[name] for name in _globals(thing.__code__) if name in scope}
            enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
            defaults = thing.__defaults__, thing.__kwdefaults__
            return self.value((thing.__code__, defaults, vars(thing), used, enclosed))
        if inspect.isclass(thing):
            own = {name: value for name, value in vars(thing).items() if name not in _CLASS_NOISE}
            is_builtin = thing.__module__ == "builtins"
            return thing.__name__, () if is_builtin else self.value((thing.__bases__, own))
        if isinstance(thing, property):
            return self.value((thing.fget, thing.fset, thing.fdel))
        if isinstance(thing, cached_property):
            return self.value(thing.func)
        if inspect.ismethod(thing):
            return self.value((thing.__func__, thing.__self__))
        if inspect.isroutine(thing) and hasattr(thing, "__wrapped__"):
            return self.value(thing.__wrapped__)  # A cache, a static method or a class method.
        reduce = copyreg.dispatch_table.get(type(thing))
        parts = reduce(thing) if reduce else thing.__reduce_ex__(4)  # All that pickle would send.
        if isinstance(parts, str):
            return parts, self.value(type(thing))
        return self.value(tuple(list(p) if isinstance(p, Iterator) else p for p in parts))

    def _code(self, code: CodeType) -> Any:
        arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
        body = code.co_code, code.co_exceptiontable, code.co_names, self.value(code.co_consts)
        return arguments, body, self._sources.imported_by(code)


def _globals(code: CodeType) -> list[str]:
    steps = (step for each in nested(code) for step in dis.get_instructions(each))
    return [
        step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL")
    ]
