"""Programs that are given as source files: their languages, and which files make one program."""

import os
import re
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from cpmodel.errors import InputError, naming


class Language(NamedTuple):
    """How a judge treats a language. docs/comparing.md shows this table."""

    name: str
    suffixes: str
    compile: str  # For a language that is not compiled, this checks the syntax.
    run: str


# SOURCES stands for all the files, MAIN for the one that starts, and CLASS for the class that does.
LANGUAGES = [
    Language("C", ".c", "cc -O2 -w -DONLINE_JUDGE -o program SOURCES -lm", "./program"),
    Language("C++", ".cpp .cc .cxx", "c++ -O2 -w -DONLINE_JUDGE -o program SOURCES", "./program"),
    Language("Python", ".py", "python -m py_compile SOURCES", "python MAIN"),
    Language(
        "Java",
        ".java",
        "javac -encoding UTF-8 -d . SOURCES",
        "java -Xss256m -DONLINE_JUDGE=true -cp . CLASS",
    ),
    Language("JavaScript", ".js .mjs .cjs", "node --check MAIN", "node --stack-size=200000 MAIN"),
    Language(
        "Rust",
        ".rs",
        "rustc -O -A warnings --edition 2021 --cfg ONLINE_JUDGE -o program MAIN",
        "./program",
    ),
]
_LANGUAGE_OF = {suffix: each for each in LANGUAGES for suffix in each.suffixes.split()}
_HEADERS = (".h", ".hpp")
_HAS_MAIN = re.compile(rb"\b(int|void|fn)\s+main\s*\(|__main__|require\.main")
_JAVA_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
_PUBLIC_CLASS = re.compile(rb"\bpublic\s+(?:final\s+|abstract\s+)*class\s+(\w+)")


class SourceProgram(NamedTuple):
    """A copy of a program's files. It is built from these alone, so it depends on no others."""

    files: tuple[tuple[str, bytes], ...] = ()  # Their names and contents.
    compile: tuple[str, ...] = ()
    run: tuple[str, ...] = ()
    fault: str = ""  # Why its folder holds no one program.


def language_of(path: Path) -> Language | None:
    return _LANGUAGE_OF.get(path.suffix.lower())


def is_source_file(word: str) -> bool:
    """Whether the first word of a command names a source file that cannot run by itself."""
    if not (language_of(Path(word)) and os.path.isfile(word)):
        return False
    # On some disks every file is executable, so a script must also say what runs it.
    with naming(word), Path(word).open("rb") as file:
        return not (shutil.which(word) and file.read(2) == b"#!")


def programs_in(folder: Path) -> list[Path]:
    """The source files in a folder, and the subfolders that hold any."""
    with naming(str(folder)):
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
        programs = [path for path in entries if any(map(language_of, _files_of(path)))]
        if not programs:
            raise InputError("this folder holds no source files")
    return programs


def read_program(path: Path, arguments: Sequence[str] = ()) -> SourceProgram:
    """The program in a source file, or in the source files of a folder."""
    base = path if path.is_dir() else path.parent
    with naming(str(path)):
        files = {file.relative_to(base): file.read_bytes() for file in _files_of(path)}
    sources = mains = [file for file in files if language_of(file)]
    if len(sources) > 1:
        mains = [file for file in sources if file.stem.lower() == "main"]
        mains = mains or [file for file in sources if _HAS_MAIN.search(files[file])]
        # A script needs no main function, but no other file mentions the one that starts.
        words = {word for text in files.values() for word in re.findall(rb"\w+", text)}
        mains = mains or [file for file in sources if os.fsencode(file.stem) not in words]
    language = language_of(sources[0])
    if language is None or len(mains) != 1 or set(map(language_of, sources)) != {language}:
        listed = ", ".join(map(str, sources[:5]))
        return SourceProgram(
            fault=f"its folder holds more than one program: {listed}; call the one to start main"
        )

    names = {file: _name_to_compile(file, text) for file, text in files.items()}
    meanings = {
        "SOURCES": [names[file] for file in sources],
        "MAIN": [names[mains[0]]],
        "python": [sys.executable],
    }
    compile, run = (
        tuple(each for word in command.split() for each in meanings.get(word, [word]))
        for command in (language.compile, language.run)
    )
    copies = tuple((names[file], text) for file, text in files.items())
    return SourceProgram(copies, compile, (*run, *arguments))


def _files_of(path: Path) -> list[Path]:
    """`path` itself, or the sources and headers under a folder."""
    if not path.is_dir():
        return [path] if path.is_file() else []
    return [
        file
        for file in sorted(path.rglob("*"))
        if (language_of(file) or file.suffix in _HEADERS)
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(path).parts)
    ]


def _name_to_compile(file: Path, text: bytes) -> str:
    """Java wants a file named after its public class, and compilers want suffixes in lower case."""
    if file.suffix.lower() == ".java":
        code = _JAVA_COMMENT.sub(b"", text)
        for public in _PUBLIC_CLASS.finditer(code):
            if code.count(b"{", 0, public.start()) == code.count(b"}", 0, public.start()):
                file = file.with_stem(public[1].decode())
    if file.suffix.lower() == ".rs":  # A crate is named after its file, and takes no spaces.
        file = file.with_stem(re.sub(r"\W", "_", file.stem))
    return f"./{file.with_suffix(file.suffix.lower())}"  # No name can then pass for an option.
