"""A hash of what a contestant would do, so that a changed one is run again.

The hash covers the pickle or the command, each file that it names directly, and every source file
and executable under the working folder. For a function, it also covers the user's own modules.
comparing.py adds a safety net for what this misses.
"""

import hashlib
import os
import shutil
import sys
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.machinery import PathFinder
from importlib.metadata import version
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from cpmodel.formats.folders import is_our_table
from cpmodel.formats.output import own_stream

SOURCE_SUFFIXES = {
    *(".c", ".cc", ".cpp", ".h", ".hpp", ".go", ".rs", ".so", ".dll", ".dylib", ".pyd", ".wasm"),
    *(".class", ".jar", ".java", ".kt", ".cs", ".js", ".cjs", ".mjs", ".ts"),
    *(".py", ".pl", ".pm", ".rb", ".php", ".lua", ".jl", ".r", ".sh", ".bash", ".bat", ".exe"),
}
MOST_FILES = 200_000  # With more than this in a folder, we give up, and nothing is reused.
LARGEST_READ = 10_000_000  # A larger file goes by its size and its date.
_PACKAGE = Path(__file__).parents[2]
_STANDARD_LIBRARY = Path(os.__file__).parent
_LIBRARIES = (f"{_STANDARD_LIBRARY}{os.sep}", f"{_PACKAGE}{os.sep}")


def digest(value: object) -> str:
    """A short hash of a value's repr."""
    return "sha256-" + hashlib.sha256(repr(value).encode()).hexdigest()[:12]


class Identity(NamedTuple):
    """What a contestant is, beyond its name."""

    hash: str
    stamps: tuple[tuple[Path, object], ...] = ()  # The size and date of each file that was read.

    def has_changed(self) -> bool:
        """Whether one of those files has changed since."""
        return any(_stamp(path) != then for path, then in self.stamps)


def of_engine(engine: str) -> Identity:
    """The identity of one of our engines, with any parameters."""
    return Identity(digest((engine, _our_code())))


def _our_code() -> tuple[str, str]:
    """A hash of the package's source, which new workers will load, and OR-Tools' version."""
    sources = [path.read_text("utf-8") for path in sorted(_PACKAGE.rglob("*.py"))]
    return digest(sources), version("ortools")


def of_function(pickled: bytes, strings: set[str]) -> Identity:
    """The identity of a function, from its pickle and the strings in that."""
    setting = sys.version_info[:3], sys.getrecursionlimit(), _our_code(), version("numpy")
    modules = [
        getattr(module, "__dict__", {}).get("__file__") for module in [*sys.modules.values()]
    ]
    # A module that the function imports when it is called may not have been loaded yet.
    specs = map(PathFinder.find_spec, filter(str.isidentifier, strings))
    modules += [spec.origin for spec in specs if spec]
    own_modules = {path for path in modules if isinstance(path, str) and not _is_library(path)}
    # The pickle holds all that the function uses of the script that calls `compare`.
    script = getattr(sys.modules["__main__"], "__file__", "")
    return _identity((pickled, setting), strings | own_modules, leave_out=Path(script).resolve())


def of_program(command: Sequence[str]) -> Identity:
    """The identity of a command. The value of an option such as --table=k.txt is a name too."""
    values = [word.partition("=")[2] for word in command]
    return _identity(command, {*command, *values, shutil.which(command[0]) or ""})


def unknown_identity() -> Identity:
    """One that matches no other."""
    return Identity("unique-" + uuid.uuid4().hex[:12])


def _identity(own: object, names: set[str], leave_out: Path | None = None) -> Identity:
    here = Path.cwd()
    try:
        named = {Path(name).resolve() for name in names if os.path.isfile(name)}
        files = sorted({*filterfalse(_is_our_output, named), *_code_under(here)} - {leave_out})
        stamps = tuple((path, _stamp(path)) for path in files)
        contents = [(str(path).removeprefix(str(here)), _contents(path)) for path in files]
    except OSError:
        return unknown_identity()
    return Identity(digest((own, contents)), stamps)


def _code_under(folder: Path) -> Iterator[Path]:
    seen = 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if _may_hold_code(Path(parent, name))]
        seen += len(names)
        if seen > MOST_FILES:
            raise OSError("there are too many files")
        yield from filter(_is_code, (Path(parent, name) for name in names))


def _may_hold_code(path: Path) -> bool:
    """Whether this is a folder, but not a hidden one, a cache or a virtual environment."""
    is_passed_over = path.name.startswith((".", "__pycache__")) or path.parent == Path("/")
    is_readable = os.path.isdir(path) and os.access(path, os.R_OK)
    return is_readable and not is_passed_over and not os.path.isfile(path / "pyvenv.cfg")


def _is_code(path: Path) -> bool:
    # On Windows, `os.access` calls every file executable, while the mode goes by its suffix.
    is_executable = path.suffix in ("", ".out", ".bin") and bool(_stamp(path)[2] & 0o111)
    return (path.suffix.lower() in SOURCE_SUFFIXES or is_executable) and os.path.isfile(path)


def _is_library(path: str) -> bool:
    """Whether a file belongs to Python, or to an installed package."""
    return "site-packages" in path or "dist-packages" in path or path.startswith(_LIBRARIES)


def _is_our_output(path: Path) -> bool:
    """A run file, or the file that our own messages go to, changes without changing anybody."""
    if own_stream(path) is not None:
        return True
    return path.suffix not in SOURCE_SUFFIXES and path.stat().st_size > 0 and is_our_table(path)


def _contents(path: Path) -> object:
    size, _, mode = _stamp(path)
    if size > LARGEST_READ or not os.access(path, os.R_OK):
        return _stamp(path)
    return mode, size and hashlib.sha256(path.read_bytes()).hexdigest()


def _stamp(path: Path) -> tuple[int, int, int]:
    with suppress(OSError):
        stat = path.stat()
        return stat.st_size, stat.st_mtime_ns, stat.st_mode
    return 0, 0, 0
