"""Measures the memory, and turns running out of it into a MemoryError, which keeps variables."""

import errno
import os
import resource
from collections import deque

from sandbox_guest.supervisor.processes import read_status, snapshot

_PAGE = resource.getpagesize()
_OOM_COUNTERS = ("/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control")
_GVISOR_BUILD = b"#1 SMP Sun Jan 10 15:06:54 PST 2016"
_LEAST_HEADROOM = 16 << 20
_CGROUP = "/sys/fs/cgroup/memory."
_RECLAIMABLE = (b"active_file", b"inactive_file", b"slab_reclaimable")
_DIRECTORY_ENTRY_BYTES = 192
# Whether the sandbox has a cgroup of version 2. Only then can `group_limit` return one.
MAY_KILL_GROUP = os.getpid() == 1 and os.path.exists(_CGROUP + "oom.group")


class GroupLimit:
    """A memory limit at which the kernel kills the whole sandbox, and the levels kept below it."""

    def __init__(self, limit: int, folders: list[str]) -> None:
        self._folders = folders
        self.margin = max(limit // 16, min(limit // 8, 64 << 20))
        # Python's allocations fail here, which loses nothing.
        self.budget = limit - self.margin * 3 // 2
        # A process is killed here.
        self.threshold = limit - self.margin
        # The threshold never rises above this.
        self.ceiling = limit - self.margin // 4

    def used(self) -> int:
        """What the cgroup holds, less the caches that the kernel would drop before it kills."""
        # Of two readings the lower counts, or a cache that is dropped in between would seem used.
        before = int(read_status(_CGROUP + "current"))
        words = read_status(_CGROUP + "stat").split()
        current = min(before, int(read_status(_CGROUP + "current")))
        caches = sum(int(words[words.index(key) + 1]) for key in _RECLAIMABLE if key in words)
        # The names of files in memory are listed as reclaimable, and are not.
        files = sum(stats.f_files - stats.f_ffree for stats in map(os.statvfs, self._folders))
        return current - caches + files * _DIRECTORY_ENTRY_BYTES


def group_limit(folders: list[str]) -> GroupLimit | None:
    """None where the kernel kills a single process. Read anew, since it can be set at any time."""
    if not MAY_KILL_GROUP or read_status(_CGROUP + "oom.group").strip() != b"1":
        return None
    limit = read_status(_CGROUP + "max").strip()
    return GroupLimit(int(limit), folders) if limit.isdigit() else None


def require_room(size: int, folders: list[str]) -> None:
    """Raises OSError if writing this much to a file in memory would get a process killed."""
    limit = group_limit(folders)
    if limit and limit.used() + size > limit.threshold - limit.margin // 4:
        raise OSError(errno.ENOSPC, "The sandbox's memory, which holds its files, is full")


class MemoryGuard:
    """Keeps the Python worker's RLIMIT_DATA just under what the sandbox has left.

    That limit counts reserved memory, and numeric libraries and threads reserve far more than they
    touch. So it is moved up by what has stayed untouched over the last few readings; one reading
    alone would also count an allocation that is still being filled.
    """

    def __init__(self, limit: int, folders: list[str]) -> None:
        self._budget = limit - max(limit // 16, 32 << 20)
        self._folders = folders
        self._untouched: deque[int] = deque(maxlen=4)
        # A cell keeps the headroom that it began with, even if variables have used up the budget.
        self._floor = 0

    def adjust(self, python: int, others: list[int], *, idle: bool) -> None:
        """Sets the limit. `idle` says that no allocation is under way."""
        try:
            reserved, used = _usage(python)
            elsewhere = sum(_usage(pid)[1] for pid in others) + self._in_files()
            if idle:
                self._untouched.clear()
            self._untouched.append(max(0, reserved - used))
            group = group_limit(self._folders)
            budget = min(self._budget, group.budget) if group else self._budget
            with_headroom = reserved + _LEAST_HEADROOM
            self._floor = with_headroom if idle else min(self._floor, with_headroom)
            limit = max(budget - elsewhere + min(self._untouched), self._floor)
            hard = resource.prlimit(python, resource.RLIMIT_DATA)[1]
            resource.prlimit(python, resource.RLIMIT_DATA, (max(limit, 64 << 20), hard))
        except (OSError, ValueError, IndexError):
            return  # The worker has just ended, or has set limits of its own.

    def unused(self) -> int:
        """How much of the budget all visible processes and the files leave."""
        return self._budget - resident([int(pid) for pid in snapshot()]) - self._in_files()

    def _in_files(self) -> int:
        total = 0
        for folder in self._folders:
            stats = os.statvfs(folder)
            total += (stats.f_blocks - stats.f_bfree) * stats.f_frsize
        return total


def resident(pids: list[int]) -> int:
    """The private memory that these processes hold."""
    total = 0
    for pid in pids:
        try:
            total += _usage(pid)[1]
        except (OSError, ValueError, IndexError):
            continue  # It has just ended.
    return total


def oom_kills() -> int | None:
    """How many processes the kernel has killed here for lack of memory, if it says."""
    for path in _OOM_COUNTERS:
        try:
            words = read_status(path).split()
            return int(words[words.index(b"oom_kill") + 1])
        except (OSError, ValueError):
            continue
    return None


def is_gvisor() -> bool:
    """gVisor counts no kills, and shows a process that its host killed as exiting with 1."""
    try:
        return _GVISOR_BUILD in read_status("/proc/version")
    except OSError:
        return False


def _usage(pid: int) -> tuple[int, int]:
    """The private memory that a process has reserved, and how much of it is resident."""
    fields = [int(field) * _PAGE for field in read_status(f"/proc/{pid}/statm").split()]
    return fields[5], fields[1] - fields[2]
