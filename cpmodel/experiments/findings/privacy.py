"""The page is handed to a class, so the findings hold no absolute path of the teacher's."""

import re
from collections import Counter
from collections.abc import Iterable

_ROOT = r"(?:[A-Za-z]:|\\\\\w+|~)?[/\\]"
# A folder's name may have spaces, as in "/home/Jane Doe/class/".
_FOLDERS = re.compile(
    rf"""(?<![\w./\\])(?:file://)?{_ROOT}(?:(?:[^\s/\\"']+ )*?[^\s/\\"']+[/\\]+)+(?=[^\s/\\])"""
)


def without_paths(text: str, kept: int = 0) -> str:
    """`text` with only the file's name left of each absolute path, and `kept` folders before it."""

    def last_folders(path: re.Match[str]) -> str:
        folders = re.findall(r"[^/\\]+[/\\]", path[0])
        return "".join(folders[max(0, len(folders) - kept) :])

    return _FOLDERS.sub(last_folders, text)


def public_names(names: Iterable[str]) -> dict[str, str]:
    """Each name without its absolute paths, but with as many folders as tell it from the others."""
    shown = {name: without_paths(name) for name in names}
    for kept in range(1, 10):
        uses = Counter(shown.values())
        shown |= {name: without_paths(name, kept) for name in shown if uses[shown[name]] > 1}
    return shown
