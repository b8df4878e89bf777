"""The files that code depends on: the modules that it imports, and what its strings name."""

import dis
import hashlib
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.machinery import PathFinder
from itertools import islice
from pathlib import Path
from types import CodeType
from typing import Any

from cpmodel.formats.folders import is_run_file

MOST_FILES = 20_000  # In one folder or package.
# With these, code can reach other code that its text does not name.
_OPAQUE = {"__import__", "import_module", "run_path", "run_module", "spec_from_file_location"}
_CODE = {".py", ".so", ".pyd", ".class", ".jar", ".js"}
_INSTALLED = {"site-packages", "dist-packages"}
_STDLIB = str(Path(sysconfig.get_path("stdlib")).parent)


def stamp(path: str | Path) -> tuple[int, ...]:
    with suppress(OSError):
        stat = Path(path).stat()
        return stat.st_size, stat.st_mtime_ns
    return ()


def nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


class Sources:
    """Each method gives a value that changes if the files do, or raises LookupError."""

    def __init__(self) -> None:
        self.stamps: dict[str, tuple[int, ...]] = {}  # Of each file that was read.
        self._packages: set[str] = set()
        self._folders: list[str] = []  # Those of scripts, which import their neighbours.

    def imported_by(self, code: CodeType) -> Any:
        if _OPAQUE.intersection(code.co_names):
            raise LookupError
        steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
        # A relative import, whose level comes two steps before, stays in a package that is read.
        return [
            self.module(step.argval)
            for at, step in enumerate(steps)
            if step.opname == "IMPORT_NAME" and not steps[at - 2].argval
        ]

    def module(self, name: str) -> Any:
        """The whole top-level package: the user's own by its text, others by their files' dates."""
        top = name.partition(".")[0]
        if top in self._packages or top in sys.builtin_module_names:
            return name
        self._packages.add(top)
        spec = PathFinder.find_spec(top, self._folders)
        if not (spec and spec.origin):  # A bare folder of that name yields to any real package.
            spec = importlib.util.find_spec(top) or spec
        origin = Path(str(spec.origin) if spec and spec.has_location else _STDLIB)
        if top in sys.stdlib_module_names and origin.is_relative_to(_STDLIB):
            return name
        if spec is None:  # It must come from a path that is added while running.
            raise LookupError
        folders = spec.submodule_search_locations or []
        files = [file for folder in folders for file in _code_in(folder)] or [origin]
        if top == "cpmodel" or _INSTALLED.intersection(files[0].parts):
            return name, list(map(stamp, files))
        return name, [(file.name, self._file(file)) for file in files]

    def named_by(self, text: str) -> Any:
        """The variable of the environment, and the files, that a string names."""
        if len(text) > 1000 or not text.isprintable():
            return None
        files = []
        for word in _words(text):
            files.append(Path(word))
            # `python -m mine` and `java boj.Main` name their files without a suffix.
            stem = word.replace(".", "/")
            ends = [end for end in (".py", ".class", "/__main__.py") if os.path.isfile(stem + end)]
            if ends and all(part.isidentifier() for part in word.split(".")):
                files += [Path(stem + ends[0]), *_code_in(stem.partition("/")[0])]
                files += sorted(Path().glob("*.class")) if ".class" in ends else []
        found = [file for file in files if os.path.isfile(file) and not is_run_file(file)]
        return os.environ.get(text), list(map(self._file, found))

    def run_by(self, argument: str) -> Any:
        """As `named_by`, but in a command a folder or a program on the path counts too."""
        words = _words(argument)
        files = [file for word in words if os.path.isdir(word) for file in _code_in(word)]
        files += [Path(found) for found in map(shutil.which, words) if found]
        return self.named_by(argument), list(map(self._file, files))

    def _file(self, path: Path) -> Any:
        if (key := os.path.realpath(path)) in self.stamps:
            return "again"
        self.stamps[key] = stamp(key)
        with path.open("rb") as stream:
            first_line = stream.readline(200)
            contents = first_line, hashlib.file_digest(stream, "sha256").hexdigest()
        is_script = first_line.startswith(b"#!") or path.suffix == ".sh"
        if path.suffix == ".py" or (is_script and b"python" in first_line):
            _drop_stale_bytecode(path)
            self._folders.append(str(Path(key).parent))
            codes = list(nested(compile(path.read_bytes(), "", "exec", dont_inherit=True)))
            texts = [text for code in codes for text in _strings(code.co_consts)]
            return contents, list(map(self.imported_by, codes)), list(map(self.named_by, texts))
        if is_script:  # It may start other files, where we are or beside itself.
            words = re.findall(r"[\w./+-]+", path.read_text(errors="replace"))
            beside = [str(path.parent / word.lstrip("/")) for word in words]
            return contents, list(map(self.named_by, words + beside))
        return contents


def _strings(constants: tuple[Any, ...]) -> Iterator[str]:
    for constant in constants:
        if isinstance(constant, tuple):
            yield from _strings(constant)
        elif isinstance(constant, str):
            yield constant


def _words(text: str) -> list[str]:
    """The whole, and its parts, as in --table=data or a class path."""
    return [word for word in dict.fromkeys([text, *re.split(r"[\s=:;]", text)]) if word]


def _code_in(folder: str) -> list[Path]:
    if len(files := list(islice(Path(folder).rglob("*"), MOST_FILES))) == MOST_FILES:
        raise LookupError
    return sorted(file for file in files if file.suffix in _CODE and file.is_file())


def _drop_stale_bytecode(source: Path) -> None:
    """Python misses an edit within the same second that keeps the size, and runs the old code."""
    with suppress(OSError):
        cached = Path(importlib.util.cache_from_source(str(source)))
        if cached.stat().st_mtime_ns <= source.stat().st_mtime_ns:
            cached.unlink()
