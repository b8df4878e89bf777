"""The command's entry point, where every way of ending becomes an exit code.

A command's module imports anything slow inside the command, so that `--help` stays quick.
"""

import io
import os
import signal
import sys
import threading
from contextlib import suppress
from typing import NoReturn

DONE = 0
CHECK_FAILED = 1
BAD_INPUT = 2
UNPROVEN = 3
INTERRUPTED = 130
PIPE_CLOSED = 141


def main() -> NoReturn:
    interrupted = False

    def on_interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, on_interrupt)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from cpmodel.cli.group import run

        code = run(sys.argv[1:])
    except BrokenPipeError:
        # Python flushes standard output once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = PIPE_CLOSED
    except BaseException:
        if not interrupted:  # During an extension's import, Ctrl-C arrives as some other error.
            raise
        code = INTERRUPTED
        if any(thread.name.startswith("cpmodel-cpsat") for thread in threading.enumerate()):
            with suppress(OSError):
                sys.stdout.flush()
            os._exit(code)  # A normal exit would wait for CP-SAT to finish loading its model.
    sys.exit(code)
