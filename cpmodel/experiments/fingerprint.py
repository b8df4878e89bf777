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
import re
import shutil
import sys
import sysconfig
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from importlib.machinery import PathFinder
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from types import CodeType, MappingProxyType
from typing import Any, NamedTuple

from cpmodel.formats.folders import is_run_file

# With these, code can reach other code that its text does not name.
_OPAQUE = {"__import__", "import_module", "run_path", "run_module", "spec_from_file_location"}
_CODE = {".py", ".so", ".pyd", ".class", ".jar", ".js"}
_STDLIB = str(Path(sysconfig.get_path("stdlib")).parent)
MOST_FILES = 20_000  # In one folder or package.
_CLASS_NOISE = {"__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "_abc_impl"}


def digest(value: object) -> str:
    return "sha256-" + hashlib.sha256(repr(value).encode()).hexdigest()[:12]


class Identity(NamedTuple):
    hash: str
    stamps: tuple[tuple[str, tuple[int, ...]], ...] = ()  # Of the files whose contents are in it.

    def has_changed(self) -> bool:
        return any(_stamp(path) != stamp for path, stamp in self.stamps)


def of_function(function: Any) -> Identity:
    """Its code, the values that it refers to, and the modules and files that it names."""
    setting = sys.version_info[:3], sys.getrecursionlimit(), version("ortools"), version("numpy")
    return _identity(lambda reader: (reader.value(function), setting))


def of_program(command: Sequence[str]) -> Identity:
    """Its words, and the executables, files and folders of code that they name."""
    if not shutil.which(command[0]):  # It is on the cluster alone.
        return Identity(_unique())
    return _identity(lambda reader: (command, [reader.command(word) for word in command]))


def _identity(read: Callable[["_Reader"], object]) -> Identity:
    reader = _Reader()
    try:
        return Identity(digest(read(reader)), tuple(reader.stamps.items()))
    except Exception:
        return Identity(_unique())


def _stamp(path: str | Path) -> tuple[int, ...]:
    with suppress(OSError):
        stat = Path(path).stat()
        return stat.st_size, stat.st_mtime_ns
    return ()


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
        self.stamps: dict[str, tuple[int, ...]] = {}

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

    def command(self, text: str) -> Any:
        """What the words of a command name. Unlike in a function's strings, a folder counts."""
        words = _words(text)
        folders = [
            self._file(file) for word in words if os.path.isdir(word) for file in _code_in(word)
        ]
        executables = [self._file(Path(found)) for found in map(shutil.which, words) if found]
        return self._named_by(text), folders, executables

    def _file(self, path: Path) -> Any:
        if (key := os.path.realpath(path)) in self.stamps:
            return "again"
        self.stamps[key] = _stamp(key)
        with path.open("rb") as stream:
            first_line = stream.readline(200)
            contents = first_line, hashlib.file_digest(stream, "sha256").hexdigest()
        is_script = first_line.startswith(b"#!") or path.suffix == ".sh"
        if path.suffix == ".py" or (is_script and b"python" in first_line):
            _drop_stale_bytecode(path)
            self._folders.append(str(Path(key).parent))
            return contents, self.value(compile(path.read_bytes(), "", "exec", dont_inherit=True))
        if is_script:  # It may start other files, where we are or beside itself.
            words = re.findall(r"[\w./+-]+", path.read_text(errors="replace"))
            beside = [str(path.parent / word.lstrip("/")) for word in words]
            return contents, list(map(self._named_by, words + beside))
        return contents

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
            used = {name: scope[name] for name in _globals(thing.__code__) if name in scope}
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
        if isinstance(thing, cached_property):
            return self.value(thing.func)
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
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        # A relative import, whose level comes two steps before, stays in a package that is read.
        imported = [
            step.argval
            for at, step in enumerate(steps)
            if step.opname == "IMPORT_NAME" and not steps[at - 2].argval
        ]
        arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
        body = code.co_code, code.co_exceptiontable, code.co_names, self.value(code.co_consts)
        return arguments, body, list(map(self._module, imported))

    def _module(self, name: str) -> Any:
        """The whole top-level package: the user's own by its text, others by their files' dates."""
        top = name.partition(".")[0]
        if ("module", top) in self._seen or top in sys.builtin_module_names:
            return name
        self._seen["module", top] = len(self._seen), top
        spec = PathFinder.find_spec(top, self._folders)
        if not (spec and spec.origin):  # A bare folder of that name yields to any real package.
            spec = importlib.util.find_spec(top) or spec
        if top in sys.stdlib_module_names and not (
            spec and spec.has_location and not str(spec.origin).startswith(_STDLIB)
        ):
            return name
        if spec is None:  # It must come from a path that is added while running.
            raise LookupError
        folders = spec.submodule_search_locations
        files = (
            [file for folder in folders for file in _code_in(folder)]
            if folders
            else [Path(str(spec.origin))]
        )
        if top == "cpmodel" or any(
            {"site-packages", "dist-packages"} & set(f.parts) for f in files[:1]
        ):
            return name, digest(list(map(_stamp, files)))
        return name, [(file.name, self._file(file)) for file in files]

    def _named_by(self, text: str) -> Any:
        """The variable of the environment, and the files, that a string names."""
        if len(text) > 1000 or not text.isprintable():
            return None
        files = []
        for word in _words(text):
            files.append(Path(word))
            # `python -m mine` and `java boj.Main` name their files without a suffix.
            if all(part.isidentifier() for part in word.split(".")) and len(word) < 200:
                stem = word.replace(".", "/")
                files.append(Path(f"{stem}.py"))
                if any(Path(stem + end).is_file() for end in (".py", ".class", "/__main__.py")):
                    files += _code_in(stem.partition("/")[0])
                if Path(f"{stem}.class").is_file():
                    files += sorted(Path().glob("*.class"))
        found = [file for file in files if os.path.isfile(file) and not is_run_file(file)]
        return os.environ.get(text), list(map(self._file, found))


def _words(text: str) -> list[str]:
    """The whole, and its parts, as in --table=data or a class path."""
    return [word for word in dict.fromkeys([text, *re.split(r"[\s=:;]", text)]) if word]


def _code_in(folder: str) -> list[Path]:
    if len(files := list(islice(Path(folder).rglob("*"), MOST_FILES))) == MOST_FILES:
        raise LookupError
    return sorted(file for file in files if file.suffix in _CODE and file.is_file())


def _globals(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL"):
            yield step.argval
    for constant in code.co_consts:
        if inspect.iscode(constant):
            yield from _globals(constant)


def _drop_stale_bytecode(source: Path) -> None:
    """Python misses an edit within the same second that keeps the size, and runs the old code."""
    with suppress(OSError):
        cached = Path(importlib.util.cache_from_source(str(source)))
        if cached.stat().st_mtime_ns <= source.stat().st_mtime_ns:
            cached.unlink()
