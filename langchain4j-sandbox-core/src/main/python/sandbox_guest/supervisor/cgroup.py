"""Reads the counters of the sandbox's control group, which its code cannot change."""

from __future__ import annotations

import os

from sandbox_guest.supervisor.processes import read_status

_ROOT = "/sys/fs/cgroup"
# The files of the memory limit, the CPU time, the memory in use and its high-water mark.
_VERSION_2 = ("memory.max", "cpu.stat", "memory.current", "memory.peak")
_VERSION_1 = (
    "memory/memory.limit_in_bytes",
    "cpuacct/cpuacct.usage",
    "memory/memory.usage_in_bytes",
    "memory/memory.max_usage_in_bytes",
)


class Cgroup:
    """Keeps the files open, so a reading is one system call, and needs no free descriptor."""

    def __init__(self, cpu: str, memory: str, high_water: str) -> None:
        self._cpu = os.open(cpu, os.O_RDONLY)
        self._memory = os.open(memory, os.O_RDONLY)
        # Version 2 has had this file since Linux 5.19.
        self._high_water = os.open(high_water, os.O_RDONLY) if os.path.exists(high_water) else None
        self._unified = cpu.endswith("cpu.stat")

    def cpu_nanos(self) -> int:
        """The CPU time of all processes that are in it, or ever were."""
        text = os.pread(self._cpu, 64, 0)
        return int(text.split()[1]) * 1000 if self._unified else int(text)  # "usage_usec N"

    def memory_bytes(self) -> int:
        return int(os.pread(self._memory, 32, 0))

    def high_water_bytes(self) -> int:
        """The most memory that it has ever held. Zero where the kernel does not tell it."""
        return 0 if self._high_water is None else int(os.pread(self._high_water, 32, 0))


def find(memory_limit: int, root: str = _ROOT) -> Cgroup | None:
    """The group that holds this sandbox and nothing else, if it can be seen.

    A runtime that cannot make groups may show one that others share. So a group counts as the
    sandbox's own only if it has the sandbox's memory limit, which the kernel rounds to pages.
    """
    for folder, names in ((root, _VERSION_2), (root + _own_path(), _VERSION_2), (root, _VERSION_1)):
        limit, *counters = (f"{folder}/{name}" for name in names)
        try:
            if abs(int(read_status(limit)) - memory_limit) < 1 << 20:
                return Cgroup(*counters)
        except (OSError, ValueError):
            continue
    return None


def _own_path() -> str:
    """Where the group is in version 2, for a container that sees the host's whole hierarchy."""
    try:
        return read_status("/proc/self/cgroup").decode().partition("0::")[2].strip()
    except OSError:
        return ""
