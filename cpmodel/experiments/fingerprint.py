"""Hashes of what a function or a program would do, so that resuming runs a changed one afresh.

Nothing is skipped: where some part cannot be read, the hash is one that matches no other. A pickle
would not do, since it changes with the notebook cell, and leaves out the modules that it names.
"""

import copyreg
import dis
import hashlib
import importlib.util
import inspect
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.metadata import version
from pathlib import Path
from types import CodeType, MappingProxyType
from typing import Any

# With these, code can reach other code that its text does not name.
_OPAQUE = {"__import__", "import_module", "run_path", "run_module", "spec_from_file_location"}
_CLASS_NOISE = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def digest(value: object) -> str:
    return "sha256-" + hashlib.sha256(repr(value).encode()).hexdigest()[:12]


def function_hash(function: Any) -> str:
    """Its code, the values that it refers to, and the modules and files that it names."""
    setting = sys.version_info[:3], sys.getrecursionlimit(), version("ortools"), version("numpy")
    with suppress(Exception):
        return digest((_Reader().value(function), setting))
    return _unique()


def program_hash(command: Sequence[str]) -> str:
    """Its words, its executable, the files that they name, and what a Python script imports."""
    reader, folders = _Reader(), [Path(), *filter(os.path.isdir, map(Path, command[1:]))]
    # `java Main` and `python -m mine` name a file without its suffix.
    implied = [
        file
        for folder in folders
        for word in command[1:]
        for suffix, pattern in ((".class", "*.class"), (".py", f"{word}.py"))
        if word.isidentifier() and (folder / (word + suffix)).is_file()
        for file in sorted(folder.glob(pattern))
    ]
    with suppress(Exception):
        if executable := shutil.which(command[0]):
            return digest(
                (reader.value(list(command)), list(map(reader.file, [Path(executable), *implied])))
            )
    return _unique()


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

    def __init__(self) -> None:
        self._seen: dict[Any, tuple[int, Any]] = {}  # Holds each thing, lest its id be used again.
        self._folders: list[str] = []  # Those of scripts, which import their neighbours.

    def value(self, thing: Any) -> Any:
        kind = type(thing)
        if kind in (bytes, int, float, complex, bool) or thing is None or thing is ...:
            return hex(thing) if kind is int else thing
        if kind is str or isinstance(thing, Path):
            return kind.__name__, str(thing), self._named_by(str(thing))
        if kind is tuple:
            return tuple(map(self.value, thing))
        if kind in (set, frozenset):
            return kind.__name__, [self.value(item) for item in sorted(thing, key=repr)]
        if id(thing) in self._seen:
            return "again", self._seen[id(thing)][0]
        self._seen[id(thing)] = len(self._seen), thing
        return kind.__name__, self._parts(thing)

    def file(self, path: Path) -> Any:
        if (key := os.path.realpath(path)) in self._seen:
            return "again", self._seen[key][0]
        self._seen[key] = len(self._seen), path
        with path.open("rb") as stream:
            contents = hashlib.file_digest(stream, "sha256").hexdigest()
        if path.suffix != ".py":
            return contents
        _drop_stale_bytecode(path)
        self._folders.append(str(path.parent))
        return contents, self.value(compile(path.read_bytes(), "", "exec", dont_inherit=True))

    def _parts(self, thing: Any) -> Any:
        if type(thing) is list:
            return list(map(self.value, thing))
        if type(thing) in (dict, MappingProxyType):
            return self.value(tuple(thing.items()))
        if inspect.iscode(thing):
            return self._code(thing)
        if inspect.ismodule(thing):  # One without a spec was made by hand, and is sent whole.
            return self._module(thing.__name__) if thing.__spec__ else self.value(vars(thing))
        if is_importable(thing):
            return thing.__qualname__, self._module(thing.__module__)
        if inspect.isfunction(thing):
            scope = thing.__globals__
            used = {name: scope[name] for name in _names(thing.__code__) if name in scope}
            enclosed = [cell.cell_contents for cell in thing.__closure__ or ()]
            defaults = thing.__defaults__, thing.__kwdefaults__
            return self.value((thing.__code__, defaults, vars(thing), used, enclosed))
        if inspect.isclass(thing):
            own = {name: value for name, value in vars(thing).items() if name not in _CLASS_NOISE}
            return thing.__name__, self.value(
                (thing.__bases__, own if thing.__module__ != "builtins" else ())
            )
        if isinstance(thing, property):
            return self.value((thing.fget, thing.fset, thing.fdel))
        if (
            inspect.isroutine(thing)
            and hasattr(thing, "__wrapped__")
            and not inspect.ismethod(thing)
        ):
            return self.value(thing.__wrapped__)  # A cache, a static method or a class method.
        if inspect.ismethod(thing):
            return self.value((thing.__func__, thing.__self__))
        reduce = copyreg.dispatch_table.get(type(thing))
        parts = reduce(thing) if reduce else thing.__reduce_ex__(4)  # All that pickle would send.
        if isinstance(parts, str):
            return parts, self.value(type(thing))
        return self.value(tuple(list(p) if isinstance(p, Iterator) else p for p in parts))

    def _code(self, code: CodeType) -> Any:
        if _OPAQUE.intersection(code.co_names):
            raise LookupError
        imported = [
            step.argval for step in dis.get_instructions(code) if step.opname == "IMPORT_NAME"
        ]
        arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
        body = code.co_code, code.co_exceptiontable, code.co_names, self.value(code.co_consts)
        return arguments, body, list(map(self._module, imported))

    def _module(self, name: str) -> Any:
        """The whole top-level package: the user's own by its text, others by their files' dates."""
        top = name.partition(".")[0]
        if not top or ("module", top) in self._seen:
            return name
        self._seen["module", top] = len(self._seen), top
        spec = PathFinder.find_spec(top, self._folders) or importlib.util.find_spec(top)
        if spec is None or top in sys.stdlib_module_names:
            return name
        folders = spec.submodule_search_locations
        files = (
            [file for folder in folders for file in sorted(Path(folder).rglob("*"))]
            if folders
            else [Path(str(spec.origin))]
        )
        files = [file for file in files if file.suffix in (".py", ".so", ".pyd")]
        if top == "cpmodel" or any(
            {"site-packages", "dist-packages"} & set(f.parts) for f in files[:1]
        ):
            return name, digest([(stat.st_size, stat.st_mtime_ns) for stat in map(os.stat, files)])
        return name, [(file.name, self.file(file)) for file in files]

    def _named_by(self, text: str) -> Any:
        """The variable of the environment, or the files, that a string names."""
        if len(text) > 1000 or not text.isprintable():
            return None
        words = dict.fromkeys([text, *text.replace("=", " ").split()])
        return os.environ.get(text), [self.file(Path(w)) for w in words if os.path.isfile(w)]  # noqa: PTH113


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _names(constant)


def _drop_stale_bytecode(source: Path) -> None:
    """Python misses an edit within the same second that keeps the size, and runs the old code."""
    with suppress(OSError):
        cached = Path(importlib.util.cache_from_source(str(source)))
        if cached.stat().st_mtime_ns <= source.stat().st_mtime_ns:
            cached.unlink()
