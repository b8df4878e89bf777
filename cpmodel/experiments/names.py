"""Names that are fit to hand to a class: none tells where the teacher keeps the files."""

import os
import re
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path, PurePath, PureWindowsPath


def is_private(path: str) -> bool:
    """Whether a path is absolute or goes through "..", on Windows or on any other system."""
    parsed = PureWindowsPath(path)  # It takes both kinds of slash for a separator.
    return bool(parsed.root) or ".." in parsed.parts


def public_name(path: str) -> str:
    """A private path is cut to its last part, so "/home/Jane Doe/class" becomes "class"."""
    if not is_private(path):
        return path
    if PureWindowsPath(path).name == "..":
        path = os.path.realpath(path)
    return PureWindowsPath(path).name or path


def without_folders(text: str, folders: Iterable[PurePath] = ()) -> str:
    """`text` without these folders, Python's own, and the working, temporary and home folders.

    For example, a traceback's "/home/jane/course/mine.py" becomes "mine.py".
    """
    home = os.path.expanduser("~")  # noqa: PTH111 (pathlib raises if there is no home folder)
    usual = map(Path, [str(Path.cwd()), sys.prefix, sys.base_prefix, tempfile.gettempdir(), home])
    spellings = {spelling for folder in [*folders, *usual] for spelling in _spellings(folder)}
    longest_first = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    # A folder counts only where a path starts, and only as a whole.
    return re.sub(
        rf"(?<![\w.)/\\])(?:{longest_first})(?:(?P<separator>[/\\]+)|(?![\w.-]))",
        lambda match: "" if match["separator"] else ".",
        text,
    )


def _spellings(folder: PurePath) -> set[str]:
    """The ways in which a program may print a folder: plainly, as a string literal, or as a URL."""
    if not folder.is_absolute() or not folder.name:
        return set()
    spellings = {str(folder), folder.as_posix(), repr(str(folder))[1:-1]}
    if isinstance(folder, Path):
        spellings |= {folder.as_uri(), os.path.realpath(folder)}
    return spellings
