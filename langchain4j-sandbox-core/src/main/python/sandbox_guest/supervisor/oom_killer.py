"""Kills the process that is about to exhaust the memory, where the kernel would kill them all.

With `memory.oom.group` set, as Kubernetes does on cgroup v2, the kernel's kill takes the supervisor
and the workspace too. A sandbox cannot change its cgroup and gets no warning from it, so this
polls. Each reading says how long the fastest allocator would need to use up what is free, and the
next one is taken then: a few a second while there is room, and up to a thousand near the limit.
"""

from __future__ import annotations

import contextlib
import os
import resource
import signal
import time
from collections.abc import Callable, Collection, Iterator

from sandbox_guest.frames import Header
from sandbox_guest.supervisor import memory, processes
from sandbox_guest.supervisor.loop import Loop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sandbox_guest.supervisor.worker import Worker

# About what one core fills with huge pages. With ordinary pages it is several times slower.
_BYTES_PER_CORE_SECOND = 10 << 30
_MIN_WAIT_SECONDS = 0.001
_EXIT_SECONDS = 1
_IDLE_SCAN_SECONDS = 5


class Process:
    """What /proc says of a process. Raises OSError or ValueError if it has ended."""

    def __init__(self, pid: int) -> None:
        start, _, rest = processes.read_status(f"/proc/{pid}/stat").rpartition(b")")
        state, parent, *fields = rest.split()
        self.pid = pid
        self.name = start.partition(b"(")[2].decode(errors="replace")
        self.parent = int(parent)
        self.resident = int(fields[19]) * resource.getpagesize()
        # A process keeps its memory until the last of its threads has ended.
        self.exited = state == b"Z" and int(fields[15]) <= 1


# A process, followed by its descendants.
Job = list[Process]


class OomKiller:
    """Watches the memory while a task runs, or anything that cells left behind can allocate."""

    def __init__(
        self,
        loop: Loop,
        config: Header,
        workers: dict[str, Worker],
        on_kill: Callable[[Job], None],
    ) -> None:
        self._loop = loop
        self._config = config
        self._workers = workers
        self._on_kill = on_kill
        self._limit: memory.GroupLimit | None = None
        self._polling = False
        self._busy_worker: Worker | None = None
        self._next_idle_scan = 0.0
        # The lowest reading since the last kill. A killed process may leave files behind.
        self._floor = 0

    def task_started(self, worker: Worker) -> None:
        self._busy_worker = worker
        if not self._polling:
            self._polling = True
            self._loop.after(0, self._start)

    def task_ended(self) -> None:
        self._busy_worker = None
        self._next_idle_scan = 0.0

    def _start(self) -> None:
        self._limit = memory.group_limit(self._config["memoryFolders"])
        self._check()

    def _check(self) -> None:
        limit = self._limit
        if limit is None:
            self._polling = False
            return
        used = limit.used()
        self._floor = min(self._floor, used)
        if used > self._threshold(limit):
            self._kill_one(limit)
            used = self._floor = limit.used()
        elif not self._may_allocate():
            self._polling = False
            return
        free = self._threshold(limit) - used + limit.margin // 4
        seconds = free / _BYTES_PER_CORE_SECOND / self._config["threads"]
        self._loop.after(max(seconds, _MIN_WAIT_SECONDS), self._check)

    def _threshold(self, limit: memory.GroupLimit) -> int:
        """It rises while files fill the memory, so that a cell can still run to delete them."""
        return min(max(limit.threshold, self._floor + limit.margin // 8), limit.ceiling)

    def _may_allocate(self) -> bool:
        """An idle shell only reads, and Python's threads are held by its RLIMIT_DATA."""
        if self._busy_worker or "javascript" in self._workers:
            return True
        if (now := time.monotonic()) < self._next_idle_scan:
            return True
        self._next_idle_scan = now + _IDLE_SCAN_SECONDS
        return bool(processes.descendants({w.pid for w in self._workers.values()}, set()))

    def _kill_one(self, limit: memory.GroupLimit) -> None:
        with _all_stopped():
            jobs = self._choose(worthwhile=limit.margin // 8)
            victims = [process for job in jobs for process in job]
            for victim in victims:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(victim.pid, signal.SIGKILL)
            for job in jobs:
                self._on_kill(job)
            # A stop does not interrupt a system call, so another process may still be allocating.
            danger = max(limit.ceiling, limit.used() + limit.margin // 16)
            deadline = time.monotonic() + _EXIT_SECONDS
            while victims and limit.used() < danger and time.monotonic() < deadline:
                time.sleep(_MIN_WAIT_SECONDS)
                victims = [p for p in _read([v.pid for v in victims]) if not p.exited]

    def _choose(self, worthwhile: int) -> list[Job]:
        """Jobs go before workers, which hold variables, and the Python worker goes last."""
        everyone = {p.pid: p for p in _read([int(name) for name in processes.snapshot()])}
        jobs = _jobs(everyone.values(), {worker.pid for worker in self._workers.values()})
        if jobs:
            largest = max(jobs, key=_resident)
            # If none is worth killing for its size, one of them may be writing files.
            return [largest] if _resident(largest) >= worthwhile else jobs
        suspects = [
            (worker.language != "python", process.resident, process.pid)
            for worker in self._workers.values()
            if (process := everyone.get(worker.pid))
            and not process.exited
            and (worker is self._busy_worker or process.resident >= worthwhile)
        ]
        return [[everyone[max(suspects)[2]]]] if suspects else []


def _jobs(everyone: Collection[Process], workers: set[int]) -> list[Job]:
    """Each process that a worker started or that was orphaned, with its live descendants."""
    children: dict[int, list[Process]] = {}
    for process in everyone:
        if process.pid not in workers:
            children.setdefault(process.parent, []).append(process)
    jobs = []
    for root in [child for pid in (os.getpid(), *workers) for child in children.pop(pid, [])]:
        tree = [root]
        for process in tree:
            tree.extend(children.pop(process.pid, []))
        if alive := [process for process in tree if not process.exited]:
            jobs.append(alive)
    return jobs


def _resident(job: Job) -> int:
    return sum(process.resident for process in job)


def _read(pids: list[int]) -> list[Process]:
    found = []
    for pid in pids:
        with contextlib.suppress(OSError, ValueError):
            found.append(Process(pid))
    return found


@contextlib.contextmanager
def _all_stopped() -> Iterator[None]:
    """Stops every other process of the PID namespace, which is the supervisor's own."""
    with contextlib.suppress(OSError):
        os.kill(-1, signal.SIGSTOP)
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            os.kill(-1, signal.SIGCONT)
