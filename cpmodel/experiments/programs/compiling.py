"""Builds a source program once, and runs it as a judge would: confined, in a folder of its own."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cpmodel.errors import InputError
from cpmodel.experiments.programs.confinement import can_confine, confine_this_thread, find_tool
from cpmodel.experiments.programs.one_run import Limits, Outcome, run_program
from cpmodel.experiments.programs.sources import SourceProgram
from cpmodel.experiments.running.processes import Supervisor
from cpmodel.experiments.runs.records import RunStatus

COMPILE_SECONDS = 120
STACK_BYTES = 256 * 2**20
FILE_BYTES = 64 * 2**20
# Java needs the locale to find a class whose name is not ASCII. Python on Windows ignores it.
JUDGES_ENVIRONMENT = {"ONLINE_JUDGE": "1", "BOJ": "1", "LC_ALL": "C.UTF-8", "PYTHONUTF8": "1"}
NEEDED_BY_TOOLS = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "SDKROOT", "DEVELOPER_DIR")
# The shell sets limits that the program cannot raise again, and then becomes the program.
_WITH_LIMITS = (
    f"ulimit -c 0; ulimit -f {FILE_BYTES // 512}; "
    f'ulimit -s {STACK_BYTES // 1024} 2>/dev/null || ulimit -s "$(ulimit -H -s)"; exec "$@"'
)
_CAUSE = re.compile(
    r"error|line \d|:\d|undefined|multiple definition|referenced from", re.IGNORECASE
)
_ON_WINDOWS = {"cc": "gcc", "c++": "g++", "program": "program.exe", "./program": "./program.exe"}


class _Built(NamedTuple):
    folder: Path
    command: list[str]
    tools: list[str]


class Builder:
    """Keeps the programs that it has built in its supervisor's folder. Any thread may use it."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._built: dict[SourceProgram, _Built | InputError] = {}
        self._lock = Lock()

    def build(self, program: SourceProgram) -> _Built:
        """Build `program` unless that is done, or raise an InputError that says why not."""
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

    def run(self, program: SourceProgram, text: str, limits: Limits) -> Outcome:
        """Run `program` in a copy of its folder as the compiler left it."""
        built = self.build(program)
        with tempfile.TemporaryDirectory(
            dir=self._supervisor.folder, ignore_cleanup_errors=True
        ) as folder:
            # The default way to copy a file calls a function that Wine lacks.
            shutil.copytree(
                built.folder, folder, symlinks=True, copy_function=shutil.copy, dirs_exist_ok=True
            )
            # Windows would look for "./program" in our own folder.
            command = [str(Path(folder, built.command[0])), *built.command[1:]]
            return self._run_confined(command, text, limits, folder, built.tools)

    def _run_confined(
        self, command: Sequence[str], text: str, limits: Limits, folder: str, tools: list[str]
    ) -> Outcome:
        environment = {name: os.environ[name] for name in NEEDED_BY_TOOLS if name in os.environ}
        environment |= JUDGES_ENVIRONMENT | dict.fromkeys(["HOME", "TMPDIR", "TMP"], folder)
        if os.name != "nt":
            command = ["/bin/sh", "-c", _WITH_LIMITS, "sh", *command]
        confine = partial(confine_this_thread, folder, tools) if can_confine() else None
        return run_program(self._supervisor, command, text, limits, folder, environment, confine)

    def _build(self, program: SourceProgram) -> _Built:
        ways = list(map(_for_this_system, program.ways_to_compile))
        run = _for_this_system(program.run)
        paths = {name: find_tool(name) for name in (ways[0][0], run[0]) if name[:2] != "./"}
        for name, path in paths.items():
            if not path:
                raise InputError(f"its compiler, {name}, is not installed")
        tools = list(filter(None, [*paths.values(), find_tool("cc")]))  # Rust links with cc.

        folder = Path(tempfile.mkdtemp(dir=self._supervisor.folder))
        for name, text in program.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)
        with suppress(OSError):  # At the judge, programs can read "./dev/stdin".
            (folder / "dev").mkdir()
            (folder / "dev" / "stdin").symlink_to("/dev/stdin")

        errors = []
        for compiler, *arguments in ways:
            errors.append(self._compile([paths[compiler] or compiler, *arguments], folder, tools))
            if not errors[-1]:
                start = Path(program.files[-1][0]).stem
                words = [_main_class(folder, start) if word == "CLASS" else word for word in run]
                return _Built(folder, [paths.get(run[0]) or run[0], *words[1:]], tools)
        # If the start file only lacks its companions, the fault is in the try that has them.
        alone, *others = program.ways_to_compile
        lacks_companions = (
            "undefined" in errors[0].lower() and others and len(others[0]) > len(alone)
        )
        raise InputError(f"compile error: {errors[1 if lacks_companions else 0]}")

    def _compile(self, command: Sequence[str], folder: Path, tools: list[str]) -> str:
        """What went wrong, or "" if nothing did."""
        outcome = self._run_confined(command, "", Limits(COMPILE_SECONDS), str(folder), tools)
        if outcome.failure not in (RunStatus.CRASH, RunStatus.TIMEOUT):
            return ""
        lines = outcome.stderr.splitlines()
        causes = [line.strip() for line in lines if _CAUSE.search(line)]
        return "; ".join(causes[:2] or lines[-1:]) or outcome.detail


def _for_this_system(command: Sequence[str]) -> list[str]:
    """On Windows the compilers have other names, and it is the linker that sets the stack."""
    if os.name != "nt":
        return list(command)
    stack = [f"-Wl,--stack,{STACK_BYTES}"] if command[0] in ("cc", "c++") else []
    return [_ON_WINDOWS.get(word, word) for word in command] + stack


def _main_class(folder: Path, public: str) -> str:
    """The compiled Java class to start, with its package: the public one, if that has a main."""
    classes = folder.rglob("*.class")
    for file in sorted(classes, key=lambda file: (file.stem != public, file.stem != "Main", file)):
        compiled = file.read_bytes()
        if b"\x00\x04main" in compiled and b"([Ljava/lang/String;)V" in compiled:
            return ".".join(file.relative_to(folder).with_suffix("").parts)
    raise InputError("compile error: no class has the method main(String[])")
