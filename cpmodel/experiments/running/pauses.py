"""Notices when this process was suspended, as by Ctrl-Z or a laptop's sleep."""

from threading import Event, Lock, Thread
from time import time  # Unlike the other clocks, this one runs on while the machine sleeps.

BEAT_SECONDS = 0.05
PAUSE_SECONDS = 0.5  # A thread that misses its beats for this long was not merely kept waiting.


class Pauses:
    """Counts the gaps in a heartbeat."""

    def __init__(self) -> None:
        self._count, self._last_beat = 0, time()
        self._lock, self._closed = Lock(), Event()
        Thread(target=self._beat, daemon=True).start()

    def count(self) -> int:
        """How many pauses there have been until now."""
        with self._lock:
            before, self._last_beat = self._last_beat, time()
            self._count += self._last_beat - before > PAUSE_SECONDS
            return self._count

    def close(self) -> None:
        self._closed.set()

    def _beat(self) -> None:
        while not self._closed.wait(BEAT_SECONDS):
            self.count()
