"""The clock of a solve. No engine reads any other."""

import math
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import islice
from time import perf_counter
from typing import TypeVar

from cpmodel.errors import OutOfTimeError

Item = TypeVar("Item")

BLOCK = 1_000  # A guarded loop with fewer turns than this always runs to its end.


class Deadline:
    """When a solve began, and when it must end. A solve makes one, and hands it to every step."""

    clock = staticmethod(perf_counter)  # A test may put a fake clock here.

    def __init__(self, seconds: float = math.inf) -> None:
        self._began = self.clock()
        self._ends = self._began + seconds

    def elapsed(self) -> float:
        """The seconds since the solve began."""
        return self.clock() - self._began

    def remaining(self) -> float:
        """The seconds that are left. They are infinite without a limit, and negative after it."""
        return self._ends - self.clock()

    def has_passed(self) -> bool:
        """Whether the time is up."""
        return self.remaining() <= 0

    def share(self, fraction: float) -> "Deadline":
        """For a step that may take only this fraction of the time that is left."""
        return self.ending_in(fraction * self.remaining())

    def at_least(self, seconds: float) -> "Deadline":
        """For a step that may take this long even if the time is up."""
        return self.ending_in(max(seconds, self.remaining()))

    def ending_in(self, seconds: float) -> "Deadline":
        """For a step of the same solve that must end this long from now."""
        moved = copy(self)
        moved._ends = self.clock() + seconds  # noqa: SLF001
        return moved

    def end(self) -> None:
        """Make the time be up, for work that shares this deadline across threads."""
        self._ends = self.clock()

    def guard(self, items: Iterable[Item]) -> Iterator[Item]:
        """`items`, for a long loop that has no result until it ends; or an OutOfTimeError."""
        remaining = iter(items)
        while len(block := list(islice(remaining, BLOCK))) == BLOCK:
            yield from block
            if self.has_passed():
                raise OutOfTimeError("time ran out while the model was being prepared")
        yield from block


NO_DEADLINE = Deadline()
