"""Folders of boards, and the answers beside them."""

import re
from contextlib import suppress
from pathlib import Path

from cpmodel.errors import InputError, LineError, naming, quote
from cpmodel.formats.cells import content_lines
from cpmodel.formats.decoding import open_text
from cpmodel.formats.values import whole_number
from cpmodel.wording import natural_order, plural

# What lies beside boards: answers, notes, and the files that our own commands write.
_NOT_BOARDS = {".ans", ".out", ".md", ".html", ".svg", ".png", ".pdf", ".lp", ".pbtxt", ".jsonl"}
_OUR_HEADERS = re.compile(rb"\W{0,4}(instance\W+engine|name\W+rows\W+columns\W+usable)\W")


def board_files(path: Path) -> list[Path]:
    """`path` itself, or the boards anywhere under a folder, with 9 sorted before 10."""
    if not path.is_dir():
        return [path]
    with naming(str(path)):
        files = [
            file
            for file in path.rglob("*")
            # Reading a pipe would hang. A broken link stays, so that it is reported.
            if (file.is_file() or not file.exists())
            and file.suffix.lower() not in _NOT_BOARDS
            and file.stem.lower() != "readme"
            and file.name.lower() not in ("desktop.ini", "thumbs.db")  # Windows hides these.
            and not file.name.startswith("~$")  # Excel's lock on a workbook that is open.
            and not any(part.startswith(".") for part in file.relative_to(path).parts)
            and not is_our_table(file)  # Last, since it opens the file.
        ]
        if not files:
            raise InputError("this folder holds no board files")
    return sorted(files, key=lambda file: list(map(natural_order, file.parts)))


def is_our_table(path: Path) -> bool:
    """Whether `path` is a table of timed runs or of results, which may well lie among boards."""
    if not path.is_file():
        return False
    with suppress(OSError), path.open("rb") as file:
        start = file.read(120).replace(b"\0", b"")  # PowerShell saves output as UTF-16.
        return _OUR_HEADERS.match(start) is not None
    return False


def known_answers(board_file: Path, boards: int) -> tuple[str, list[int]]:
    """The suffix of any file of answers beside a board file, and the optimum of each board.

    That is a `.ans` file, or a `.out` beside a `.in`.
    """
    suffixes = [".ans", ".ANS"] + [".out", ".OUT"] * (board_file.suffix.lower() == ".in")
    path = next(filter(Path.is_file, map(board_file.with_suffix, suffixes)), None)
    if path is None:
        return "", []
    answers = []
    with open_text(path) as file:
        for line, text in content_lines(file):
            if (answer := whole_number(text.strip(" \t,;"))) is not None:
                answers.append(answer)
            elif text.strip():
                raise LineError(line, f"expected a number of bishops, not {quote(text)}")
        if len(answers) != boards:
            raise InputError(
                f"holds {plural(len(answers), 'answer')} for {plural(boards, 'board')}"
            )
    return path.suffix.lower(), answers
