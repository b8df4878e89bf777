"""The cores and the memory that this process may use. In a container, they are not the host's."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

OWN_GROUPS = Path("/proc/self/cgroup")
ALL_GROUPS = Path("/sys/fs/cgroup")


def usable_cores() -> int:
    cores = os.cpu_count() or 1
    if hasattr(os, "sched_getaffinity"):
        cores = len(os.sched_getaffinity(0))
    return math.ceil(min(cores, _quota_of_cores()))


def memory_quota() -> float:
    """The most bytes that our control groups allow. It is infinite if they set no limit."""
    names = ("memory.max", "memory.limit_in_bytes")
    limits = [each for group in _groups("memory") for each in _numbers(group, *names)]
    return min(limits, default=math.inf)


@cache
def _quota_of_cores() -> float:
    quotas = [math.inf]
    for group in _groups("cpu"):
        numbers = _numbers(group, "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
        if len(numbers) == 2:  # Without a quota, there is only the period.
            quotas.append(numbers[0] / numbers[1])
    return min(quotas)


def _groups(controller: str) -> Iterator[Path]:
    """The folders of our control group and of those above it, in version 1 and in version 2."""
    with suppress(OSError):
        for line in OWN_GROUPS.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (ALL_GROUPS / controllers / each for each in (own, *own.parents))


def _numbers(group: Path, *names: str) -> list[int]:
    """The numbers in those of these files that exist. "max" and -1 stand for no limit."""
    words = []
    for name in names:
        with suppress(OSError):
            words += (group / name).read_text().split()
    return [int(word) for word in words if word.isdigit()]
