"""Where a board's or a program's file lies, in a form that gives no name away.

A location is the path from the run file's folder, with a hash in place of each name, such as
"../h5c1e07aa31/h09f3b2c4d8". So every spelling of a path has the same location, and a course's
folder can be moved together with its run file.
"""

import hashlib
import os
import posixpath
from contextlib import suppress
from pathlib import Path, PurePosixPath


class Locations:
    """The locations of files, as seen from one run file."""

    def __init__(self, run_file: Path | None) -> None:
        self.folder = Path(os.path.realpath(run_file)).parent if run_file else Path.cwd()
        self._hashed_folder = _hashed_path(self.folder)
        self._entries: dict[Path, dict[str, Path]] = {}

    def of(self, path: Path, within: Path = Path()) -> str:
        """The location of `path / within`. A link to a file lies where the link does."""
        if os.path.isdir(path):
            real = Path(os.path.realpath(path))
        else:
            real = Path(os.path.realpath(path.parent), path.name)
        return posixpath.relpath(_hashed_path(real / within), self._hashed_folder)

    def is_within(self, location: str, name: str, folders: dict[str, str]) -> bool:
        """Whether a file is one of the `folders`, or lies anywhere below one.

        `folders` has their names, by their locations. A file that is no longer at its `location`,
        perhaps because the run file was moved, goes by its `name` too.
        """
        if not location:
            return False
        path = PurePosixPath(posixpath.normpath(posixpath.join(self._hashed_folder, location)))
        for each in (path, *path.parents):
            if posixpath.relpath(each, self._hashed_folder) in folders:
                return True
        is_named_so = any(Path(name).is_relative_to(each) for each in folders.values())
        return is_named_so and not self.exists(location)

    def exists(self, location: str) -> bool:
        """Whether there is still a file at `location`."""
        path: Path | None = self.folder if location else None
        for part in location.split("/"):
            if path is None:
                break
            path = path.parent if part == ".." else self._entries_of(path).get(part)
        return path is not None

    def _entries_of(self, folder: Path) -> dict[str, Path]:
        if folder not in self._entries:
            self._entries[folder] = {}
            with suppress(OSError):
                self._entries[folder] = {_hashed(each.name): each for each in folder.iterdir()}
        return self._entries[folder]


def _hashed_path(path: Path) -> str:
    return "/" + "/".join(map(_hashed, path.parts))


def _hashed(name: str) -> str:
    return "h" + hashlib.sha256(os.fsencode(os.path.normcase(name))).hexdigest()[:10]
