"""Builds a source program once, and runs it as a judge would: confined, in a folder of its own."""

import os
import re
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cpmodel.errors import InputError
from cpmodel.experiments.processes import Supervisor
from cpmodel.experiments.programs import confinement
from cpmodel.experiments.programs.confinement import Confinement
from cpmodel.experiments.programs.failures import STACK_MB
from cpmodel.experiments.programs.one_run import Limits, Outcome, run_program
from cpmodel.experiments.programs.sources import SourceProgram, echo_program
from cpmodel.experiments.programs.tools import find_tool
from cpmodel.experiments.statuses import RunStatus

COMPILE_SECONDS = 120
STACK_BYTES = STACK_MB * 2**20
FILE_BYTES = 64 * 2**20
# Java needs the locale to find a class whose name is not ASCII. Python on Windows ignores it.
JUDGES_ENVIRONMENT = {"ONLINE_JUDGE": "1", "BOJ": "1", "LC_ALL": "C.UTF-8", "PYTHONUTF8": "1"}
NEEDED_BY_TOOLS = ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "SDKROOT", "DEVELOPER_DIR")
# The shell sets these limits, and then becomes the program. That can raise only its stack's again.
_LIMITS = (
    f"ulimit -c 0; ulimit -f {FILE_BYTES // 512}; "
    f'ulimit -S -s {STACK_BYTES // 1024} 2>/dev/null || ulimit -S -s "$(ulimit -H -s)"; '
)
_PROCESS_LIMIT = "ulimit -u {0} 2>/dev/null || ulimit -p {0} 2>/dev/null; "  # For bash, or dash.
_CAUSE = re.compile(
    r"error|line \d|:\d|undefined|multiple definition|referenced from", re.IGNORECASE
)
_ON_WINDOWS = {"cc": "gcc", "c++": "g++", "program": "program.exe", "./program": "./program.exe"}


class MachineError(InputError):
    """No program of some language can run here, so no student is to blame."""


class _Built(NamedTuple):
    folder: Path
    command: list[str]
    tools: tuple[str, ...]


class Builder:
    """Keeps the programs that it has built in its supervisor's folder. Any thread may use it."""

    def __init__(self, supervisor: Supervisor, wanted: Confinement | None) -> None:
        """Without a `wanted` confinement, the programs are trusted."""
        self._supervisor = supervisor
        self._wanted = wanted
        self.is_confined = wanted is not None and confinement.can_confine()
        self._built: dict[SourceProgram, _Built | InputError] = {}
        self._faults: dict[str, str] = {}  # By each language that was tried; "" if it works.
        self._find_tool = cache(find_tool)
        self._lock = Lock()

    def build(self, program: SourceProgram) -> _Built:
        """Build `program` unless that is done, or raise an InputError that says why not."""
        with self._lock:
            language = program.language
            if language.name not in self._faults:
                self._faults[language.name] = self._fault_of(echo_program(language))
            if fault := self._faults[language.name]:
                raise MachineError(f"no {language.name} program can run on this machine: {fault}")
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
        return self._run(self.build(program), text, limits)

    def _fault_of(self, echo: SourceProgram) -> str:
        """Why a trivial program of ours fails, or "" if it does not."""
        if self._wanted and self._wanted.is_required and not self.is_confined:
            return confinement.CANNOT_CONFINE
        names = _tool_names(echo)
        for name in names:
            if not self._find_tool(name):
                return f"its compiler, {name}, is not installed"
        try:
            outcome = self._run(self._build(echo), "7\n", Limits(COMPILE_SECONDS))
            if outcome.answer == 7:
                return ""
            tool, cause = names[-1], _cause_of(outcome)
        except InputError as error:
            tool, cause = names[0], str(error)
        advice = "it ran confined, and --trust (trust=True in Python) lifts that"
        if not self.is_confined:
            advice = "it was not confined, so --trust makes no difference"
        return f"{Path(tool).name} failed on a trivial one of ours ({cause}); {advice}"

    def _run(self, built: _Built, text: str, limits: Limits) -> Outcome:
        with tempfile.TemporaryDirectory(
            dir=self._supervisor.folder, ignore_cleanup_errors=True
        ) as folder:
            # The default way to copy a file calls a function that Wine lacks.
            shutil.copytree(
                built.folder, folder, symlinks=True, copy_function=shutil.copy, dirs_exist_ok=True
            )
            # Windows would look for "./program" in our own folder.
            command = [str(Path(folder, built.command[0])), *built.command[1:]]
            return self._start(command, text, limits, folder, built.tools)

    def _start(
        self,
        command: Sequence[str],
        text: str,
        limits: Limits,
        folder: str,
        tools: tuple[str, ...],
        is_linker: bool = False,
    ) -> Outcome:
        environment, script, confine = dict(os.environ), _LIMITS, None
        if self._wanted:
            environment = {name: os.environ[name] for name in NEEDED_BY_TOOLS if name in os.environ}
            environment["HOME"] = folder
            if most := confinement.most_processes():
                script += _PROCESS_LIMIT.format(most)
        if self._wanted and self.is_confined:
            work = self._wanted.work
            confine = partial(confinement.confine_this_thread, folder, tools, work, is_linker)
        environment |= JUDGES_ENVIRONMENT | dict.fromkeys(["TMPDIR", "TMP"], folder)
        if os.name != "nt":
            command = ["/bin/sh", "-c", script + 'exec "$@"', "sh", *command]
        return run_program(self._supervisor, command, text, limits, folder, environment, confine)

    def _build(self, program: SourceProgram) -> _Built:
        ways = list(map(_for_this_system, program.ways_to_compile))
        run = _for_this_system(program.run)
        paths = {name: self._find_tool(name) for name in _tool_names(program)}
        tools = tuple(filter(None, [*paths.values(), self._find_tool("cc")]))  # Rust links with cc.

        folder = Path(tempfile.mkdtemp(dir=self._supervisor.folder))
        for name, text in program.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)
        with suppress(OSError):  # At the judge, programs can read "./dev/stdin".
            (folder / "dev").mkdir()
            (folder / "dev" / "stdin").symlink_to("/dev/stdin")

        errors = []
        for compiler, *arguments in ways:
            command, limits = [paths[compiler] or compiler, *arguments], Limits(COMPILE_SECONDS)
            is_linker = run[0].startswith("./")
            outcome = self._start(command, "", limits, str(folder), tools, is_linker)
            if outcome.failure in (RunStatus.CRASH, RunStatus.TIMEOUT):
                errors.append(_cause_of(outcome))
            else:
                start = Path(program.files[-1][0]).stem
                words = [_main_class(folder, start) if word == "CLASS" else word for word in run]
                return _Built(folder, [paths.get(run[0]) or run[0], *words[1:]], tools)
        # If the start file only lacks its companions, the fault is in the try that has them.
        alone, *others = program.ways_to_compile
        lacks_companions = (
            "undefined" in errors[0].lower() and others and len(others[0]) > len(alone)
        )
        raise InputError(f"compile error: {errors[1 if lacks_companions else 0]}")


def _tool_names(program: SourceProgram) -> list[str]:
    """Its compiler, and then any interpreter."""
    commands = map(_for_this_system, (program.ways_to_compile[0], program.run))
    return [command[0] for command in commands if not command[0].startswith("./")]


def _cause_of(outcome: Outcome) -> str:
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
