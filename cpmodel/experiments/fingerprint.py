"""A hash of what a function or a program would do, so that a changed one is run again.

The hash covers the pickle or the command, and every source file and executable under the working
folder. It also covers every file, module and environment variable whose name appears in the pickle,
in the command, or in a text file that is itself so named, and the source files beside such code.

It looks only for names, so it needs to understand no language, and it errs towards running again.
"""

import hashlib
import os
import re
import shutil
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from cpmodel.formats.folders import is_run_file

SOURCE_SUFFIXES = {
    *(".c", ".cc", ".cpp", ".h", ".hpp", ".go", ".rs", ".so", ".dll", ".dylib", ".pyd", ".wasm"),
    *(".class", ".jar", ".java", ".kt", ".cs", ".js", ".cjs", ".mjs", ".ts"),
    *(".py", ".pl", ".pm", ".rb", ".php", ".lua", ".jl", ".r", ".sh", ".bash", ".bat", ".exe"),
}
MOST_FILES = 200_000  # With more than this in a folder, we give up, and nothing is reused.
LARGEST_READ = 10_000_000  # A larger file goes by its size and its date.
LARGEST_DATA_FOLLOWED = 1_000_000  # No names are looked for in a larger file that is not code.
_STANDARD_LIBRARY = Path(os.__file__).resolve().parent
_LIBRARIES = (f"{_STANDARD_LIBRARY}{os.sep}", f"{Path(__file__).resolve().parents[1]}{os.sep}")
_WORD = re.compile(r"[\w./+-]+")
_QUOTED = re.compile(r"""(?=["']([^"'\n]{1,200})["'])""")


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


def of_function(pickled: bytes, strings: Iterable[str]) -> Identity:
    """The identity of a function, from its pickle and the strings in that."""
    setting = sys.version_info[:3], sys.getrecursionlimit(), version("ortools"), version("numpy")
    # The pickle holds all that the function uses of the script that calls `compare`.
    script = getattr(sys.modules["__main__"], "__file__", "")
    names = [string for string in strings if string != script]
    return _identity((pickled, setting), names, sys.path, [], leave_out=Path(script).resolve())


def of_program(command: Sequence[str]) -> Identity:
    """The identity of a program. Only in a command do folders, and names on the PATH, count."""
    words = {word for text in command for word in _words(text)}
    folders = [Path(word) for word in words if os.path.isdir(word) and word != "/"]
    executables = list(filter(None, map(shutil.which, words)))
    module_path = [*sys.path, *_module_path_of(executables)]
    return _identity(command, [*command, *executables], module_path, folders)


def _module_path_of(executables: list[str]) -> Iterator[str]:
    """Where the virtual environment of a program finds its modules, editable installs included."""
    for executable in executables:
        for packages in Path(executable).parent.parent.glob("lib/python*/site-packages"):
            yield str(packages)
            for links in packages.glob("*.pth"):
                yield from filter(os.path.isdir, links.read_text(errors="replace").splitlines())


def unknown_identity() -> Identity:
    """One that matches no other."""
    return Identity("unique-" + uuid.uuid4().hex[:12])


def _identity(
    own: object,
    texts: list[str],
    module_path: list[str],
    folders: list[Path],
    leave_out: Path | None = None,
) -> Identity:
    here = Path.cwd()
    try:
        named, variables = _follow_names(texts, here, module_path)
        beside = {path.parent for path in named if _is_code(path) and not _is_installed(path)}
        nearby = {path for folder in {here, *folders} for path in _code_under(folder.resolve())}
        nearby |= {path for folder in beside for path in folder.iterdir() if _is_code(path)}
        files = sorted(named | (nearby - {leave_out}))
        stamps = tuple((path, _stamp(path)) for path in files if path.is_file())
        contents = [(str(path).removeprefix(str(here)), _contents(path)) for path in files]
    except OSError:
        return unknown_identity()
    return Identity(digest((own, contents, sorted(variables.items()))), stamps)


def _follow_names(
    texts: list[str], here: Path, module_path: list[str]
) -> tuple[set[Path], dict[str, str]]:
    """The files and the environment variables that `texts` name, and that those files name."""
    module_folders = {Path(entry).resolve() for entry in module_path} - {_STANDARD_LIBRARY}
    listing = cache(_by_module_name)
    files: set[Path] = set()
    variables: dict[str, str] = {}
    waiting = [(set().union(*map(_words, texts)), here)]
    while waiting:
        words, folder = waiting.pop()
        # The shell changes the variable `_` with every command.
        variables |= {word: os.environ[word] for word in words & os.environ.keys() - {"_"}}
        found = _existing(words, (here, folder), os.path.isfile)

        # A path may be put together from parts, as in `Path("data") / "table.txt"`.
        folder_names = {word for word in words if word.strip("./")}
        named_folders = _existing(folder_names, (here, folder, folder.parent), os.path.isdir)
        named_folders = set(filter(_may_hold_code, named_folders))
        for base in named_folders:
            found.update(entry for entry in base.iterdir() if entry.name in words)

        for entry in _modules(words, (here, folder), named_folders | module_folders, listing):
            if not entry.is_dir():
                found.add(entry)
            elif _is_library(entry / "__init__.py"):
                files.add(entry)  # No names are looked for in an installed package.
            else:
                found.update(_code_under(entry))

        for file in {path.resolve() for path in found if os.path.isfile(path)} - files:
            if file.parts[1] not in ("proc", "sys") and not _is_our_output(file):
                files.add(file)
                waiting.append((_words(_text_to_follow(file)), file.parent))
    return files, variables


def _modules(
    words: set[str],
    bases: Sequence[Path],
    module_folders: set[Path],
    listing: Callable[[Path], dict[str, list[Path]]],
) -> Iterator[Path]:
    """The code that words name without a suffix, as in `import aid` or `require("./lib/h")`."""
    names_by_path = defaultdict(set)
    for word in words:
        path, _, module = word.rpartition("/")
        names_by_path[path].add(module.partition(".")[0])
    for path, names in names_by_path.items():
        folders = _existing({path}, bases, os.path.isdir) if path else {*bases, *module_folders}
        for folder in folders:
            entries = listing(folder)
            for name in names & entries.keys():
                yield from entries.pop(name)  # Each is wanted only once.


def _existing(words: set[str], bases: Iterable[Path], exists: Callable[[str], bool]) -> set[Path]:
    """The paths that the words name, as they stand or within one of the folders `bases`."""
    places = [word for word in words if os.sep in word]  # These may be absolute.
    for base in set(bases):
        with suppress(OSError):  # One listing is far quicker than a look for every word.
            starts = {"", ".", "..", *(entry.name.lower() for entry in base.iterdir())}
            places += [f"{base}/{word}" for word in words if word.split("/")[0].lower() in starts]
    return {Path(place).absolute() for place in places if exists(place)}


def _words(text: str) -> set[str]:
    """Whatever in `text` could be a name: its words, what it quotes, and all of it."""
    option_value = text.partition("=")[2]
    words = {text, option_value, *_WORD.findall(text), *_QUOTED.findall(text)}
    return {word for word in words if 0 < len(word) < 1000 and word.isprintable()}


def _by_module_name(folder: Path) -> dict[str, list[Path]]:
    """The source files and the folders in a folder, under their names without any suffix."""
    entries: dict[str, list[Path]] = {}
    with suppress(OSError):
        for path in folder.iterdir():
            name = path.name.partition(".")[0]
            if name.isidentifier() and (path.suffix in SOURCE_SUFFIXES or _may_hold_code(path)):
                entries.setdefault(name, []).append(path)
    return entries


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
    is_executable = path.suffix in ("", ".out", ".bin") and os.access(path, os.X_OK)
    return (path.suffix.lower() in SOURCE_SUFFIXES or is_executable) and os.path.isfile(path)


def _is_library(path: Path) -> bool:
    """Whether a file belongs to Python, or to an installed package."""
    is_in_package = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    return is_in_package or str(path).startswith(_LIBRARIES)


def _is_installed(path: Path) -> bool:
    """Whether a file is of a library, or of a folder such as /usr/bin with many unrelated ones."""
    return _is_library(path) or path.parent.name in ("bin", "sbin", "Scripts")


def _is_our_output(path: Path) -> bool:
    """A run file, or the file that our own messages go to, changes without changing anybody."""
    for descriptor in (1, 2):
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                return True
    return path.suffix not in SOURCE_SUFFIXES and path.stat().st_size > 0 and is_run_file(path)


def _text_to_follow(path: Path) -> str:
    """The text of a file in which to look for further names, or "" if it is no user's text."""
    largest = LARGEST_READ if path.suffix in SOURCE_SUFFIXES else LARGEST_DATA_FOLLOWED
    if (_is_library(path) and path.suffix == ".py") or not 0 < path.stat().st_size < largest:
        return ""
    with suppress(PermissionError):
        data = path.read_bytes()
        return "" if b"\0" in data else data.decode(errors="replace")
    return ""


def _contents(path: Path) -> object:
    if path.is_dir():  # An installed package goes by the sizes and the dates of its files.
        folders = (entry for entry in os.walk(path) if not entry[0].endswith("__pycache__"))
        return digest(
            [_stamp(f"{folder}/{name}") for folder, _, names in folders for name in names]
        )
    size, _, mode = _stamp(path)
    if size > LARGEST_READ or _is_installed(path) or not os.access(path, os.R_OK):
        return _stamp(path)
    return mode, size and hashlib.sha256(path.read_bytes()).hexdigest()


def _stamp(path: Path | str) -> tuple[int, int, int]:
    with suppress(OSError):
        stat = os.stat(path)  # noqa: PTH116 (pathlib is slow for thousands of files)
        return stat.st_size, stat.st_mtime_ns, stat.st_mode
    return 0, 0, 0
