"""What one run is: a board, a contestant, the rules, a repeat and the limits."""

import os
import platform
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeAlias

import psutil

from cpmodel.board import Board
from cpmodel.experiments.contestants import Contestant
from cpmodel.experiments.fingerprint import digest
from cpmodel.rules import Rules

Row: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Job:
    instance: str
    board: Board
    contestant: Contestant
    rules: Rules
    repeat: int
    time_limit: float
    memory_limit: int | None

    def row(self) -> Row:
        """The columns that are known before the run."""
        return {
            "instance": self.instance,
            "engine": self.contestant.name,
            "kind": self.contestant.kind,
            "repeat": self.repeat,
            "rows": self.board.shape[0],
            "columns": self.board.shape[1],
            "usable": self.board.usable_count,
            "walls": self.board.wall_count,
            "board_hash": self.board.digest,
            "engine_hash": self.contestant.identity.hash,
            "rules": _rules_text(self.rules),
            "time_limit": self.time_limit,
            "memory_limit_mb": self.memory_limit,
        }


@lru_cache(maxsize=1)
def _rules_text(rules: Rules) -> str:
    """Run files store this, so it must never change."""
    given = rules.given | ({"weights": digest(rules.weights)} if rules.weights else {})
    return " ".join(f"{name}={value}" for name, value in given.items())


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
