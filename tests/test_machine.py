"""In a container, the cores and the memory are those of our control group."""

import math

import pytest

from cpmodel import machine

VERSION_1 = {
    "cpu,cpuacct/cpu.cfs_quota_us": "50000",
    "cpu,cpuacct/cpu.cfs_period_us": "100000",
    "memory/memory.limit_in_bytes": "1000",
}
NESTED = {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}
NESTED |= {"a/memory.max": "2000", "a/b/memory.max": "1000"}
UNLIMITED = {"cpu.max": "max 100000", "memory.max": "max"}


@pytest.mark.parametrize(
    ("own", "files", "cores", "memory"),
    [
        ("3:cpu,cpuacct:/docker/x\n2:memory:/docker/x", VERSION_1, 0.5, 1000),
        ("0::/a/b", NESTED, 0.5, 1000),
        ("0::/", UNLIMITED, math.inf, math.inf),
    ],
)
def test_the_tightest_quota_counts(own, files, cores, memory, tmp_path, monkeypatch):
    for name, text in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    on_the_host = machine.usable_cores()
    monkeypatch.setattr(machine, "OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "ALL_GROUPS", tmp_path)
    monkeypatch.setattr(machine, "_quota_of_cores", machine._quota_of_cores.__wrapped__)  # noqa: SLF001
    assert machine.memory_quota() == memory
    assert machine.usable_cores() == 1 if cores < 1 else machine.usable_cores() >= on_the_host
