"""How a judge treats each language, and a source file that is pasted into its form."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote


class Language(NamedTuple):
    """docs/grading.md shows this table."""

    name: str
    suffixes: str
    compile: str  # For a language that is not compiled, this checks the syntax.
    run: str
    echo: str  # A program that prints the number that it reads, to show that the tools work.
    standards: str = ""  # The student picks one at the judge, so each is tried in turn.
    is_script: bool = False  # Whether any file can be started, with no main function.


# MAIN is the file that starts, SOURCES is that with those that it needs, and CLASS is its class.
_FLAGS = "-O2 -w -DONLINE_JUDGE -DBOJ -o program SOURCES"
LANGUAGES = [
    Language(
        "C",
        ".c",
        f"cc STANDARD -fpermissive {_FLAGS} -lm",
        "./program",
        '#include <stdio.h>\nint main() { int n; scanf("%d", &n); printf("%d", n); }',
        "gnu11",
    ),
    Language(
        "C++",
        ".cpp .cc .cxx .c++ .C",
        f"c++ STANDARD {_FLAGS}",
        "./program",
        "#include <iostream>\nint main() { int n; std::cin >> n; std::cout << n; }",
        "gnu++17 gnu++20 gnu++14",
    ),
    Language(
        "Python",
        ".py",
        "python -m py_compile MAIN",
        "python MAIN",
        "import math\nprint(input())",
        is_script=True,
    ),
    Language(
        "Java",
        ".java",
        "javac -encoding UTF-8 -d . SOURCES",
        "java -Xss256m -Djava.io.tmpdir=. -DONLINE_JUDGE=1 -DBOJ=1 -cp . CLASS",
        "class Main { public static void main(String[] words) {"
        " System.out.print(new java.util.Scanner(System.in).nextInt()); } }",
    ),
    Language(
        "JavaScript",
        ".js .mjs .cjs",
        "node --check MAIN",
        "node --stack-size=200000 MAIN",
        'console.log(require("fs").readFileSync(0, "utf8"));',
        is_script=True,
    ),
    Language(
        "Rust",
        ".rs",
        "rustc -O -A warnings --edition 2021 --cfg ONLINE_JUDGE --cfg BOJ -o program MAIN",
        "./program",
        "fn main() { let mut n = String::new();"
        ' std::io::stdin().read_line(&mut n); print!("{}", n); }',
    ),
]
_LANGUAGE_OF = {suffix: each for each in LANGUAGES for suffix in each.suffixes.split()}

_CODING_LINE = re.compile(rb"(.*\n)?[ \t]*#.*coding[:=] *(?! |utf)", re.IGNORECASE)
_COMMENT_OR_STRING = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])'""", re.DOTALL
)
_PUBLIC_CLASS = re.compile(r"\bpublic\s+(?:\w+\s+)*?(?:class|enum|interface|record)\s+([^\s{<(]+)")


def language_of(path: Path) -> Language | None:
    return _LANGUAGE_OF.get(path.suffix) or _LANGUAGE_OF.get(path.suffix.lower())


def as_utf8(file: Path, data: bytes) -> bytes:
    """A source, decoded as boards are. Python heeds a `coding` line by itself."""
    if file.suffix.lower() == ".py" and _CODING_LINE.match(data):
        return data
    return data.decode(json.detect_encoding(data), errors="replace").encode()


def code_of(source: bytes) -> str:
    """The text of a compiled language, without its comments and strings."""
    return _COMMENT_OR_STRING.sub(" ", source.decode(errors="replace"))


def name_to_compile(file: Path, source: bytes) -> str:
    """Java wants a file named after its public class, and compilers want suffixes in lower case."""
    if file.suffix.lower() == ".java":
        code = code_of(source)
        for public in _PUBLIC_CLASS.finditer(code):
            if code.count("{", 0, public.start()) == code.count("}", 0, public.start()):
                file = file.with_stem(re.sub(r"[/\\:]", "_", public[1])[:80])
    language = language_of(file)
    if os.name == "nt" and language and language.name in ("C", "C++"):
        file = file.with_stem(quote(file.stem, " "))  # MinGW finds only names in the code page.
    if file.suffix.lower() == ".rs":  # A crate is named after its file, and takes no spaces.
        file = file.with_stem(re.sub(r"\W", "_", file.stem))
    suffix = ".cpp" if file.suffix == ".C" else file.suffix.lower()
    return f"./{file.with_suffix(suffix)}"  # No name can then pass for an option.
