"""Programs that are given as source files: which files make one program, and how to build it."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cpmodel.errors import InputError, naming, printable
from cpmodel.experiments.names import public_name
from cpmodel.experiments.programs.languages import (
    Language,
    as_utf8,
    code_of,
    language_of,
    name_to_compile,
)

OTHER_LANGUAGES = (".cs", ".go", ".kt", ".pas")  # The user compiles these.
ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz")
_HEADERS = (".h", ".hh", ".hpp", ".hxx", ".inc", ".inl", ".ipp", ".tpp")
_NOT_THE_STUDENTS = {"CMakeFiles", "node_modules", "__pycache__", "__MACOSX"}
_PYTEST_FILE = re.compile(r"(test_.*|.*_test|conftest)\.py")
_MAIN_FUNCTION = re.compile(r"\bmain\s*\([^;{]*\{")
_RUNS_BY_ITSELF = re.compile(rb"__main__|require\.main|stdin|input\s*\(|open\(0")


class SourceProgram(NamedTuple):
    """A copy of a program's files. It is built from these alone, so it depends on no others."""

    files: tuple[tuple[str, bytes], ...]  # Their names and contents. The last one starts.
    ways_to_compile: tuple[tuple[str, ...], ...]  # The first command that succeeds is enough.
    run: tuple[str, ...]

    @property
    def language(self) -> Language:
        language = language_of(Path(self.files[-1][0]))
        assert language
        return language


def echo_program(language: Language) -> SourceProgram:
    """A trivial program of ours, which is built and run just as a student's is."""
    file = Path("Main" + language.suffixes.split()[0])
    return _program(file, {file: language.echo.encode()}, ())


def is_source_file(word: str) -> bool:
    """Whether the first word of a command names a source file, executable or not."""
    return bool(language_of(Path(word))) and os.path.isfile(word)


def is_source(word: str) -> bool:
    """Whether it names a source file or a folder. A command wins over a folder of its name."""
    return is_source_file(word) or (os.path.isdir(word) and not shutil.which(word))


def programs_of(path: Path, arguments: Sequence[str] = ()) -> dict[Path, SourceProgram]:
    """The program in a source file, or each program in a student's folder, by its entry file.

    A file called main is the program. Without one, each file with an entry point is a program.
    """
    files = _read(path)
    sources = [file for file in files if language_of(file)]
    starts = [file for file in sources if file.stem.lower() == "main"]
    starts = starts or [file for file in sources if _could_start(file, files)] or sources
    return {start: _program(start, files, arguments) for start in starts}


def possible_starts(path: Path) -> list[Path]:
    """The files in a student's folder that could be a program, whether or not we can run them."""
    files = _read(path)
    return [
        file
        for file in files
        if file.suffix in OTHER_LANGUAGES or (language_of(file) and _could_start(file, files))
    ]


def _read(path: Path) -> dict[Path, bytes]:
    base = path if path.is_dir() else path.parent
    with naming(str(path)):
        files = _files_of(path)
        files = [file for file in files if not _PYTEST_FILE.fullmatch(file.name)] or files
        return {file.relative_to(base): as_utf8(file, file.read_bytes()) for file in files}


def _files_of(path: Path) -> list[Path]:
    """`path` itself, or the sources and headers in a folder, less build output and libraries."""
    if not path.is_dir():
        is_code = language_of(path) or path.suffix in _HEADERS + OTHER_LANGUAGES
        return [path] if path.is_file() and is_code else []
    names = {entry.name for entry in path.iterdir()}
    is_build_folder = "CMakeCache.txt" in names and "CMakeLists.txt" not in names
    if path.name in _NOT_THE_STUDENTS or is_build_folder or names & {"pyvenv.cfg", "conda-meta"}:
        return []
    entries = [path / name for name in sorted(names) if not name.startswith(".")]
    # A link could lead to an answer file, or to a classmate's source.
    return [file for each in entries if not each.is_symlink() for file in _files_of(each)]


def _could_start(file: Path, files: dict[Path, bytes]) -> bool:
    """Whether it has a main function or, as a script, is anything more than another's module."""
    language = language_of(file)
    assert language
    if not language.is_script:
        return bool(_MAIN_FUNCTION.search(code_of(files[file])))
    imports = re.compile(
        rb"(import|from|require)\b.*\b" + re.escape(os.fsencode(file.stem)) + rb"\b"
    )
    is_module = file.stem == "__init__" or any(
        imports.search(files[other]) for other in files if other != file
    )
    return not is_module or bool(_RUNS_BY_ITSELF.search(files[file]))


def _program(start: Path, files: dict[Path, bytes], arguments: Sequence[str]) -> SourceProgram:
    language = language_of(start)
    assert language
    names = {file: name_to_compile(file, text) for file, text in files.items()}
    if language.name == "Python" and start.stem in sys.stdlib_module_names:
        names[start] = f"./{start.with_name('Main.py')}"  # As queue.py, it would import itself.
    # Two tries at a Java class have the same name. The one that is called so already is kept.
    kept = {names[file]: file for file in sorted(files, key=lambda f: Path(names[f]) == f)}
    others = [file for name, file in kept.items() if name != names[start]]
    header_folders = sorted({f"./{file.parent}" for file in files if file.suffix in _HEADERS})
    includes = [f"-idirafter{folder}" for folder in header_folders]
    # Java allows a main method in any class, while a second main function spoils C and C++.
    companions = [
        file
        for file in others
        if language_of(file) is language
        and (language.name == "Java" or not _could_start(file, files))
    ]

    def command(template: str, sources: list[Path], standard: str = "") -> tuple[str, ...]:
        meanings = {
            "SOURCES": [names[file] for file in sources],
            "MAIN": [names[start]],
            "STANDARD": [f"-std={standard}", *includes],
            "python": [sys.executable],
        }
        return tuple(each for word in template.split() for each in meanings.get(word, [word]))

    # The fewest files come first, so that a spare one cannot spoil a program that does without it.
    ways = [
        command(language.compile, [start, *more], standard)
        for standard in language.standards.split() or [""]
        for more in ([], _mentioned(start, companions, files), companions)
    ]
    copies = tuple((names[file], files[file]) for file in [*others, start])
    return SourceProgram(
        copies, tuple(dict.fromkeys(ways)), (*command(language.run, []), *arguments)
    )


def _mentioned(start: Path, companions: list[Path], files: dict[Path, bytes]) -> list[Path]:
    """The companions whose names occur in `start`, or in any file that is mentioned in turn."""
    reached = [start]
    for file in reached:
        words = set(re.findall(r"\w+", files[file].decode(errors="replace")))
        reached += [other for other in files if other.stem in words and other not in reached]
    return [file for file in companions if file in reached]


def cannot_run(name: str, cause: str | None) -> InputError:
    """The error for a command that does not start, with advice on the likely mistake."""
    advice = ""
    if Path(name).suffix.lower() in ARCHIVES:
        cause, advice = "it is an archive", "; unpack it first"
    elif Path(name).suffix.lower() in OTHER_LANGUAGES:
        advice = "; this is source code: compile it, and give the command that runs the result"
    elif os.path.isfile(name) and os.sep not in name and Path(name).stat().st_mode & 0o111:
        advice = f"; try ./{name}, or put its interpreter before it"
    elif os.path.isfile(name):
        advice = "; put its interpreter before it"
    elif " " in name:
        advice = "; no shell is used, so give each word as an argument of its own"
    return InputError(f"cannot run '{printable(public_name(name))}': {cause}{advice}")
