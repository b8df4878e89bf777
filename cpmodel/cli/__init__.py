"""The command: arguments in, text and exit codes out.

A command's module imports anything slow inside the command, so that `--help` stays quick.
"""

import glob
import io
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from cpmodel.cli.exits import INTERRUPTED


def main() -> NoReturn:
    interrupted = False

    def on_interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, on_interrupt)
    if sys.platform != "win32":  # If our parent ignores it, children's exit codes are lost.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    else:  # There click expands wildcards, and would take the file "b[1].txt" for "b1.txt".
        sys.argv[1:] = [glob.escape(w) if os.path.lexists(w) else w for w in sys.argv[1:]]
    # With PYTHONUNBUFFERED set, Python drops whatever a write leaves over, as on a full disk.
    if sys.stdout and isinstance(raw := sys.stdout.buffer, io.RawIOBase):
        buffered = io.BufferedWriter(raw)
        sys.stdout = io.TextIOWrapper(buffered, sys.stdout.encoding, line_buffering=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        from cpmodel.cli.group import group

        group.main(prog_name="cpmodel")
    except BaseException:
        if not interrupted:  # During an extension's import, Ctrl-C arrives as some other error.
            raise

    # click ends every run with SystemExit, so only Ctrl-C gets this far.
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(INTERRUPTED)  # A normal exit would wait for any solver that is slow to stop.
