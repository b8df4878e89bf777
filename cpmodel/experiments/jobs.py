"""What one run is: a board, an engine, a repeat and the limits."""

import os
import platform
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import cloudpickle
import psutil

from cpmodel.board import Board
from cpmodel.engines import ENGINES
from cpmodel.errors import InputError, printable, require_choice
from cpmodel.experiments.fingerprint import fingerprint

Row: TypeAlias = dict[str, Any]
EngineSpec: TypeAlias = str | Callable[..., Any]


@dataclass(frozen=True)
class Contender:
    """One of our engines by name, or a user's function under a name."""

    name: str
    builtin: str | None = None
    pickled: bytes | None = None
    digest: str = ""


@dataclass(frozen=True)
class Job:
    instance: str
    board: Board
    contender: Contender
    repeat: int
    time_limit: float
    memory_limit: int | None

    def row(self) -> Row:
        """The columns that are known before the run."""
        return {
            "instance": self.instance,
            "engine": self.contender.name,
            "repeat": self.repeat,
            "rows": self.board.shape[0],
            "columns": self.board.shape[1],
            "usable": self.board.usable_count,
            "walls": self.board.wall_count,
            "board_hash": self.board.digest,
            "engine_hash": self.contender.digest,
            "time_limit": self.time_limit,
            "memory_limit_mb": self.memory_limit,
        }


def contenders(engines: Iterable[EngineSpec] | Mapping[str, EngineSpec]) -> list[Contender]:
    if isinstance(engines, str) or callable(engines):
        engines = [engines]
    if isinstance(engines, Mapping):
        named = [(str(name), engine) for name, engine in engines.items()]
    else:
        named = [(getattr(engine, "__name__", str(engine)), engine) for engine in engines]
    if not named:
        raise InputError("there is no engine to run")
    for name, uses in Counter(name for name, _ in named).items():
        if uses > 1:
            raise InputError(f"the engine {name!r} is given twice")
    return [_contender(printable(name), engine) for name, engine in named]


def _contender(name: str, engine: EngineSpec) -> Contender:
    if not callable(engine):
        require_choice("engine", engine, ENGINES)
        return Contender(name, builtin=engine)
    try:
        pickled = cloudpickle.dumps(engine)  # Unlike pickle, it takes a notebook's functions.
    except Exception as error:
        raise InputError(f"{name} cannot be sent to a worker process: {error}") from None
    return Contender(name, pickled=pickled, digest=fingerprint(engine))


@cache
def provenance() -> Row:
    """The columns that say where a run was made."""
    processor = platform.machine()
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if "model name" in line).partition(":")[2].strip()
    memory = psutil.virtual_memory().total / 2**30
    packages = [f"{name} {version(name)}" for name in ("cpmodel", "ortools", "numpy")]
    return {
        "versions": " / ".join([*packages, f"Python {platform.python_version()}"]),
        "host": platform.node(),
        "machine": f"{platform.system()} / {processor} / {os.cpu_count()} cores / {memory:.0f} GB",
    }
