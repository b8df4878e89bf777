"""A time limit for the long loops that build or read a model.

    with stopping_at(deadline):
        for line in until_the_deadline(lines):  # This may raise an OutOfTimeError.
            ...

A search reads the clock itself, since it has a result to give. These loops have none until they
end, and run deep inside functions that are mostly called without any limit.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from time import perf_counter
from typing import TypeVar

from cpmodel.errors import OutOfTimeError

Item = TypeVar("Item")

BLOCK = 1_000  # A loop with fewer turns than this always runs to its end.

_deadline = ContextVar("deadline", default=math.inf)


@contextmanager
def stopping_at(deadline: float) -> Iterator[None]:
    """Set the deadline, on `time.perf_counter`, for this thread and the length of the block."""
    token = _deadline.set(deadline)
    try:
        yield
    finally:
        _deadline.reset(token)


def until_the_deadline(items: Iterable[Item]) -> Iterator[Item]:
    """`items`, with a look at the clock after every `BLOCK` of them."""
    remaining = iter(items)
    while len(block := list(islice(remaining, BLOCK))) == BLOCK:
        yield from block
        if perf_counter() > _deadline.get():
            raise OutOfTimeError("time ran out while the model was being prepared")
    yield from block
