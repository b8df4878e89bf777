"""Calls that Ctrl-C and a time limit can end, though the function itself heeds neither.

OR-Tools' flows hold the interpreter until they return. So a call that may take long runs
in a process that can be killed. That process is started afresh, which takes about 0.2 s. A fork
would be quicker, but it can hang for good while another thread is in a NumPy matrix product.
"""

import pickle
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

from cpmodel.stopping.deadline import Deadline
from cpmodel.stopping.waiting import wait_for

Answer = TypeVar("Answer")

_PROGRAM = """
import pickle, sys
sys.path[:] = sys.argv[1:]
pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)
"""


def call(function: Callable[[], Answer], may_take_long: bool, deadline: Deadline) -> Answer | None:
    """What `function` returns, or None if time runs out first. It must be fit for pickling."""
    if deadline.has_passed():
        return None
    if not may_take_long:
        return function()
    import_path = [*map(str, sys.path), str(Path(__file__).parents[2])]
    command = [sys.executable, "-P", "-c", _PROGRAM, *import_path]
    pipe = subprocess.PIPE
    with (
        subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process,
        ThreadPoolExecutor(1) as thread,
    ):
        try:
            talking = thread.submit(process.communicate, pickle.dumps(function))
            if not wait_for(talking, unless=deadline.has_passed):
                return None
        finally:
            process.kill()
    output, error_output = talking.result()
    if process.returncode or not output:
        errors = error_output.decode(errors="replace")
        if not errors or "MemoryError" in errors:  # The system kills a process without a word.
            raise MemoryError("the solver's process died, most likely for lack of memory")
        raise RuntimeError(f"the solver's process failed:\n{errors}")
    answer: Answer = pickle.loads(output)
    return answer
