"""Builds a source program as a judge would: alone in an empty folder, and only once."""

import re
import tempfile
from pathlib import Path
from threading import Lock

from cpmodel.errors import InputError
from cpmodel.experiments.processes import Supervisor
from cpmodel.experiments.programs import run_program
from cpmodel.experiments.runs import RunStatus
from cpmodel.experiments.sources import SourceProgram

COMPILE_SECONDS = 120
# This runs the rest of the command with a stack of 256 MB, or with the most that is allowed.
_AS_AT_A_JUDGE = [
    "sh",
    "-c",
    'ulimit -s 262144 2>/dev/null || ulimit -s "$(ulimit -Hs)"; export ONLINE_JUDGE=1; exec "$@"',
    "sh",
]


class Builder:
    """Keeps the programs that it has built until it is closed. Any thread may use it."""

    def __init__(self, supervisor: Supervisor) -> None:
        self._supervisor = supervisor
        self._root = tempfile.TemporaryDirectory(prefix="cpmodel-", ignore_cleanup_errors=True)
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

    def close(self) -> None:
        self._root.cleanup()

    def _build(self, program: SourceProgram) -> tuple[list[str], str]:
        if program.fault:
            raise InputError(program.fault)
        folder = Path(tempfile.mkdtemp(dir=self._root.name))
        for name, text in program.files:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text)
        try:
            outcome = run_program(
                self._supervisor, program.compile, "", COMPILE_SECONDS, folder=str(folder)
            )
        except InputError:
            raise InputError(f"its compiler, {program.compile[0]}, is not installed") from None
        if outcome.failure in (RunStatus.CRASH, RunStatus.TIMEOUT):
            lines = outcome.stderr.replace(f"{folder}/", "").splitlines()
            causes = [line.strip() for line in lines if re.search(r"(?i)error|line \d|:\d", line)]
            raise InputError(f"compile error: {'; '.join(causes[:2]) or outcome.detail}")
        words = [_main_class(folder) if word == "CLASS" else word for word in program.run]
        return [*_AS_AT_A_JUDGE, *words], str(folder)


def _main_class(folder: Path) -> str:
    """The name of the compiled Java class that has a main method, with its package."""
    for file in sorted(folder.rglob("*.class"), key=lambda file: (file.stem != "Main", file)):
        compiled = file.read_bytes()
        if b"\x00\x04main" in compiled and b"([Ljava/lang/String;)V" in compiled:
            return ".".join(file.relative_to(folder).with_suffix("").parts)
    raise InputError("compile error: no class has the method main(String[])")
