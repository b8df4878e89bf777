"""Calls that Ctrl-C and a time limit can end, though the function itself heeds neither.

OR-Tools' flows and PDLP hold the interpreter until they return. So a call that may take long runs
in a process that can be killed. That process is started afresh, which takes about 0.2 s. A fork
would be quicker, but it can hang for good while another thread is in a NumPy matrix product.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from cpmodel.stopping.deadline import Deadline

Answer = TypeVar("Answer")

_PROGRAM = """
import pickle, sys
sys.path[:] = sys.argv[1:]
pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)
"""


def call(function: Callable[[], Answer], may_take_long: bool, deadline: Deadline) -> Answer | None:
    """What `function` returns, or None if time runs out first. It must be fit for pickling."""
    seconds = deadline.remaining()
    if seconds <= 0:
        return None
    if not may_take_long:
        return function()
    import_path = [*map(str, sys.path), str(Path(__file__).parents[2])]
    try:
        done = subprocess.run(
            [sys.executable, "-P", "-c", _PROGRAM, *import_path],
            input=pickle.dumps(function),
            capture_output=True,
            timeout=seconds if seconds < 10**6 else None,  # A longer wait would overflow.
        )
    except subprocess.TimeoutExpired:
        return None
    if done.returncode or not done.stdout:
        errors = done.stderr.decode(errors="replace")
        if not errors or "MemoryError" in errors:  # The system kills a process without a word.
            raise MemoryError("the solver's process died, most likely for lack of memory")
        raise RuntimeError(f"the solver's process failed:\n{errors}")
    answer: Answer = pickle.loads(done.stdout)
    return answer
