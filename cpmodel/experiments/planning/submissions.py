"""Programs that are given by a path: one file, a student's folder, or the folder of a class."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cpmodel.errors import InputError, naming, printable
from cpmodel.experiments.planning.fingerprint import digest
from cpmodel.experiments.programs.sources import (
    ARCHIVES,
    SourceProgram,
    possible_starts,
    programs_of,
)


class Submission(NamedTuple):
    """One program."""

    program: SourceProgram | Path  # A path is a command of one word.
    file: str  # The `file_id` of its path, unless the user gave it a name of its own.
    is_untrusted: bool = False


def file_id(path: str | Path) -> str:
    """The same for every spelling of a path. It is a hash, so that it tells nobody the path."""
    return digest(os.path.realpath(path))


class Submissions:
    """Opens paths. A program keeps the name under which the run file already knows its file."""

    def __init__(self, stored: Iterable[tuple[str, str]], trust: bool) -> None:
        """`stored` has the name and the `file_id` of each earlier program. Old runs lack the id."""
        self._name_of = {file or file_id(name): name for name, file in stored}
        self._trust = trust
        self.not_graded: dict[str, list[str]] = {}  # By the `file_id` of each class's folder.

    def open(self, name: str, path: Path) -> list[tuple[str, Submission]]:
        """Each program at `path`, with its name. Any name but the path itself is kept as it is."""
        is_unnamed = Path(name) == path
        if is_unnamed and path.resolve().is_relative_to(Path.cwd()) and not path.is_symlink():
            name = str(path.resolve().relative_to(Path.cwd()))

        def named(within: Path, program: SourceProgram | Path) -> tuple[str, Submission]:
            file = file_id(path / within) if is_unnamed else ""
            submission = Submission(
                program, file, is_untrusted=bool(within.parts) and not self._trust
            )
            return self._name_of.get(file, str(name / within)), submission

        if is_unnamed and self._starts_a_known_folder(path):
            return self.open(str(path.parent), path.parent)
        if not os.path.isdir(path):
            return [named(Path(), path)] if is_unnamed else [(name, Submission(path, ""))]
        with naming(str(path)):
            entries = sorted(each for each in path.iterdir() if not each.name.startswith("."))
        # A folder is one student's if it was graded so, or if it has one program and its helpers.
        sources = [each for each in entries if each.is_file() and programs_of(each)]
        if file_id(path) in self._name_of or len(possible_starts(path)) == 1 < len(sources):
            entries = [path]
        found, not_graded = [], self.not_graded.setdefault(file_id(path), [])
        for entry in entries:
            within, programs = entry.relative_to(path), programs_of(entry)
            reasons = {within: "it is in no language that we run"}
            if programs:
                left_out = sorted(set(possible_starts(entry)) - set(programs))
                reasons = {within / f: f"we took {min(programs)} for the program" for f in left_out}
            not_graded += [_not_graded(name / file, reason) for file, reason in reasons.items()]
            for start, program in programs.items():
                found.append(named(within / start if len(programs) > 1 else within, program))
        if not found:
            advice = "; unpack its archives" * any(
                each.suffix.lower() in ARCHIVES for each in entries
            )
            raise InputError(f"{printable(str(path))}: this folder holds no source files{advice}")
        return found

    def _starts_a_known_folder(self, path: Path) -> bool:
        """Whether this is the file that starts a student's folder, which was graded as a whole."""
        is_in_one = os.path.isfile(path) and file_id(path.parent) in self._name_of
        return is_in_one and list(programs_of(path.parent)) == [Path(path.name)]


def _not_graded(path: Path, reason: str) -> str:
    advice = "if it is a program, give it as a command: --program NAME=COMMAND"
    if path.suffix.lower() in ARCHIVES:
        reason, advice = "it is an archive", "unpack it first"
    return printable(f"{path} is not graded, since {reason}; {advice}")
