"""Programs that are given by a path: one file, a student's folder, or the folder of a class."""

import os
from pathlib import Path
from typing import NamedTuple

from cpmodel.errors import InputError, naming, printable
from cpmodel.experiments.locations import Locations
from cpmodel.experiments.names import public_name
from cpmodel.experiments.programs.sources import (
    ARCHIVES,
    SourceProgram,
    possible_starts,
    programs_of,
)
from cpmodel.wording import distinct


class Submission(NamedTuple):
    """One program."""

    program: SourceProgram | Path  # A path is a command of one word.
    file: str  # Its location.
    is_in_a_class: bool = False


class LeftOut(NamedTuple):
    """An entry of a folder that is not graded."""

    name: str
    reason: str


class Submissions:
    """Opens paths, and names their programs so that the run file knows each by one name."""

    def __init__(self, stored_names: dict[str, str], locations: Locations) -> None:
        """`stored_names` has the name of each program of earlier calls, by its location."""
        self._name_of = stored_names
        self._locations = locations
        self._found: set[str] = set()
        self._left_out: dict[str, LeftOut] = {}
        self.folders: dict[str, str] = {}  # The name of each that was opened, by its location.

    def not_graded(self) -> dict[str, LeftOut]:
        """The entries that were left out, and were not given by themselves, by their locations."""
        return {file: each for file, each in self._left_out.items() if file not in self._found}

    def open(self, name: str, path: Path) -> list[tuple[str, Submission]]:
        """Each program at `path`, with its name. Any `name` but the path itself is kept."""
        is_unnamed = Path(name) == path
        if is_unnamed and self._starts_a_known_folder(path):
            return self.open(str(path.parent), path.parent)
        start = Path(public_name(str(path) if is_unnamed else name))
        # One file may race under two names, so a name of the user's own stands in for the path.
        origin = path if is_unnamed else self._locations.folder / f"{name}="

        programs: dict[Path, SourceProgram | Path] = {Path(): path}
        if os.path.isdir(path):
            self.folders[self._locations.of(origin)] = str(start)
            programs, reasons = _in_folder(path, self._locations.of(origin) in self._name_of)
            for within, reason in reasons.items():
                left_out = LeftOut(printable(str(start / within)), reason)
                self._left_out[self._locations.of(origin, within)] = left_out
        elif not is_unnamed:
            return [(public_name(name), Submission(path, ""))]

        found = []
        for within, program in programs.items():
            file = self._locations.of(origin, within)
            # Two folders of one name may hold different students.
            shown = distinct([*self._names_of_others(file), str(start / within)], "{} ({})")[-1]
            if not within.parts:  # A student who is graded alone keeps the name from the class.
                shown = self._name_of.get(file, shown)
            if file not in self._found:
                self._found.add(file)
                found.append((shown, Submission(program, file, is_in_a_class=bool(within.parts))))
        return found

    def _names_of_others(self, file: str) -> set[str]:
        """Those of earlier calls' programs whose files are still there."""
        others = (other for other in self._name_of if other != file)
        return {self._name_of[other] for other in others if self._locations.exists(other)}

    def _starts_a_known_folder(self, path: Path) -> bool:
        """Whether this is the file that starts a student's folder, which was graded as a whole."""
        is_in_one = os.path.isfile(path) and self._locations.of(path.parent) in self._name_of
        return is_in_one and list(programs_of(path.parent)) == [Path(path.name)]


def _in_folder(
    folder: Path, is_one_students: bool
) -> tuple[dict[Path, SourceProgram | Path], dict[Path, str]]:
    """Its programs, and why each other entry is not graded. Both go by the path within it."""
    with naming(str(folder)):
        entries = sorted(each for each in folder.iterdir() if not each.name.startswith("."))
    # A folder is also one student's if it has one program and its helpers.
    sources = [each for each in entries if each.is_file() and programs_of(each)]
    if is_one_students or len(possible_starts(folder)) == 1 < len(sources):
        entries = [folder]

    found: dict[Path, SourceProgram | Path] = {}
    reasons = {}
    advice = "if it is a program, give it as a command: --program NAME=COMMAND"
    for entry in entries:
        within, programs = entry.relative_to(folder), programs_of(entry)
        for start, program in programs.items():
            found[within / start if len(programs) > 1 else within] = program
        if programs:
            for file in sorted(set(possible_starts(entry)) - set(programs)):
                reasons[within / file] = f"we took {min(programs)} for the program; {advice}"
        elif entry.suffix.lower() in ARCHIVES:
            reasons[within] = "it is an archive; unpack it first"
        else:
            reasons[within] = f"it is in no language that we run; {advice}"
    if not found:
        has_archives = any(each.suffix.lower() in ARCHIVES for each in entries)
        advice = "; unpack its archives" if has_archives else ""
        raise InputError(f"{printable(str(folder))}: this folder holds no source files{advice}")
    return found, reasons
