"""Builds a source program as a judge would: alone in an empty folder, and only once."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock

from cpmodel.errors import InputError
from cpmodel.experiments.programs.one_run import JUDGES_STACK, run_program
from cpmodel.experiments.programs.sources import SourceProgram
from cpmodel.experiments.running.processes import Supervisor
from cpmodel.experiments.runs.records import RunStatus

COMPILE_SECONDS = 120
_CAUSE = re.compile(
    r"error|line \d|:\d|undefined|multiple definition|referenced from", re.IGNORECASE
)
_ON_WINDOWS = {"cc": "gcc", "c++": "g++", "program": "program.exe"}


class Builder:
    """Keeps the programs that it has built in its supervisor's folder. Any thread may use it."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._built: dict[SourceProgram, tuple[list[str], str] | InputError] = {}
        self._lock = Lock()

    def command_and_folder(self, program: SourceProgram) -> tuple[list[str], str]:
        """How and where to run `program`, or an InputError that says why it cannot be built."""
        with self._lock:
            if program not in self._built:
                try:
                    self._built[program] = self._build(program)
                except InputError as error:
                    self._built[program] = error
        built = self._built[program]
        if isinstance(built, InputError):
            raise built
        return built

    def _build(self, program: SourceProgram) -> tuple[list[str], str]:
        folder = Path(tempfile.mkdtemp(dir=self._supervisor.folder))
        for name, text in program.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)
        with suppress(OSError):  # At the judge, programs can read "./dev/stdin".
            (folder / "dev").mkdir()
            (folder / "dev" / "stdin").symlink_to("/dev/stdin")

        errors = []
        for command in program.ways_to_compile:
            errors.append(self._compile(_for_this_system(command), folder))
            if not errors[-1]:
                start = Path(program.files[-1][0]).stem
                words = [_main_class(folder, start) if w == "CLASS" else w for w in program.run]
                if words[0] == "./program":  # Windows would look for it in our own folder.
                    words[0] = str(folder / _for_this_system(["program"])[0])
                return words, str(folder)
        # If the start file only lacks its companions, the fault is in the try that has them.
        alone, *others = program.ways_to_compile
        lacks_companions = (
            "undefined" in errors[0].lower() and others and len(others[0]) > len(alone)
        )
        raise InputError(f"compile error: {errors[1 if lacks_companions else 0]}")

    def _compile(self, command: Sequence[str], folder: Path) -> str:
        """What went wrong, or "" if nothing did."""
        if not shutil.which(command[0]):
            raise InputError(f"its compiler, {command[0]}, is not installed")
        outcome = run_program(
            self._supervisor, command, "", COMPILE_SECONDS, folder=str(folder), as_at_a_judge=True
        )
        if outcome.failure not in (RunStatus.CRASH, RunStatus.TIMEOUT):
            return ""
        lines = outcome.stderr.replace(f"{folder}{os.sep}", "").splitlines()
        causes = [line.strip() for line in lines if _CAUSE.search(line)]
        return "; ".join(causes[:2] or lines[-1:]) or outcome.detail


def _for_this_system(command: Sequence[str]) -> list[str]:
    """On Windows the compilers have other names, and it is the linker that sets the stack."""
    if os.name != "nt":
        return list(command)
    stack = [f"-Wl,--stack,{JUDGES_STACK}"] if command[0] in ("cc", "c++") else []
    return [_ON_WINDOWS.get(word, word) for word in command] + stack


def _main_class(folder: Path, public: str) -> str:
    """The compiled Java class to start, with its package: the public one, if that has a main."""
    classes = folder.rglob("*.class")
    for file in sorted(classes, key=lambda file: (file.stem != public, file.stem != "Main", file)):
        compiled = file.read_bytes()
        if b"\x00\x04main" in compiled and b"([Ljava/lang/String;)V" in compiled:
            return ".".join(file.relative_to(folder).with_suffix("").parts)
    raise InputError("compile error: no class has the method main(String[])")
