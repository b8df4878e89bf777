"""Waits for other threads a moment at a time, since on Windows an endless wait ignores Ctrl-C."""

from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

Value = TypeVar("Value")

MOMENT = 0.02  # In seconds.


def done_in_a_moment(futures: Iterable[Future[Value]]) -> set[Future[Value]]:
    """Those that are done, as soon as one is. After a moment, that may be none."""
    return wait(futures, MOMENT, FIRST_COMPLETED).done


def wait_for(future: Future[Any], unless: Callable[[], bool]) -> bool:
    """Wait until `future` is done or `unless()` is true, and say whether it is done."""
    while not (future.done() or unless()):
        done_in_a_moment([future])
    return future.done()
