"""What an engine is given besides the board."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cpmodel.rules import Rules


@dataclass(frozen=True)
class Request:
    deadline: float  # On `time.perf_counter`; infinite without a limit.
    threads: int
    rules: Rules  # Only an engine that takes CP-SAT's options gets any rules or parameters.
    parameters: Mapping[str, Any]
