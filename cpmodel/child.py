"""Makes sure that child processes, and whatever they start, end when we do.

Each inherits a tag in its environment, so it can be found after it has left its process group. Run
as a script, this file is the guardian that does the killing when we are killed ourselves.
"""

import os
import signal
import subprocess
import sys
import uuid
from contextlib import suppress

import psutil

TAG = "CPMODEL_PROCESS_TAG"


class Family:
    """The processes started with `environment`, and the process group of the current leader."""

    def __init__(self) -> None:
        self._tag = uuid.uuid4().hex
        self._leader = 0
        self.environment = {TAG: self._tag}
        self._guardian = subprocess.Popen(
            [sys.executable, "-P", __file__, self._tag],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def adopt(self, leader: int) -> None:
        """Follow a process that leads its own group; 0 for none."""
        self._leader = leader
        assert self._guardian.stdin
        with suppress(OSError, ValueError):
            self._guardian.stdin.write(b"%d\n" % leader)

    def kill_group(self) -> None:
        _kill_group(self._leader)
        self.adopt(0)  # The number may go to a stranger now.

    def kill_strays(self) -> None:
        """Slower than `kill_group`, as it looks at every process."""
        _kill_tagged(self._tag)

    def close(self) -> None:
        self.kill_group()
        self.kill_strays()
        self._guardian.kill()
        self._guardian.communicate()


def _kill_group(leader: int) -> None:
    if leader:
        with suppress(OSError):
            if sys.platform == "win32":
                os.kill(leader, signal.SIGTERM)
            else:
                os.killpg(leader, signal.SIGKILL)


def _kill_tagged(tag: str) -> None:
    for _ in range(10):  # Again, in case one of them started another meanwhile.
        found = False
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if process.environ().get(TAG) == tag:
                    process.kill()
                    found = True
        if not found:
            return


if __name__ == "__main__":
    last_leader = 0
    for line in sys.stdin:  # It ends when the parent does, however that happens.
        last_leader = int(line)
    _kill_group(last_leader)
    _kill_tagged(sys.argv[1])
