"""Kills the process that is about to exhaust the memory, where the kernel would kill them all.

With `memory.oom.group` set, as Kubernetes does on cgroup v2, the kernel's kill takes the supervisor
and the workspace too. A sandbox cannot change its cgroup and gets no warning from it, so this
polls. Each reading says how long the fastest allocator would need to use up what is free, and the
next one is taken then: a few a second while there is room, and up to a thousand near the limit.
"""

import contextlib
import os
import resource
import signal
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator

from sandbox_guest.frames import Header
from sandbox_guest.supervisor import memory, processes
from sandbox_guest.supervisor.loop import Loop
from sandbox_guest.supervisor.task import Task
from sandbox_guest.supervisor.worker import Worker

# About what one core fills with huge pages. With ordinary pages it is several times slower.
_BYTES_PER_CORE_SECOND = 10 << 30
_MIN_WAIT_SECONDS = 0.001
_EXIT_SECONDS = 1
_IDLE_SCAN_SECONDS = 5
_INTERRUPT_SECONDS = 2
_MAX_NAMED_JOBS = 8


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
        on_kill: Callable[[], None],
    ) -> None:
        self._loop = loop
        self._config = config
        self._workers = workers
        self._on_kill = on_kill
        self._limit: memory.GroupLimit | None = None
        self._polling = False
        self._task: Task | None = None
        self._killed_jobs: deque[str] = deque(maxlen=_MAX_NAMED_JOBS)  # No cell has been told yet.
        self._next_idle_scan = 0.0
        # The lowest reading since the last kill. A killed process may leave files behind.
        self._floor = 0

    def task_started(self, task: Task) -> None:
        self._task = task
        self._tell_of_killed_jobs()
        if not self._polling:
            self._polling = True
            self._loop.after(0, self._start)

    def task_ended(self) -> None:
        self._task = None
        self._loop.cancel(self._keep_interrupting)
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
        if self._task or "javascript" in self._workers:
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
                self._on_kill()
                self._report(job)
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
        busy = self._task.worker if self._task else None
        suspects = [
            (worker.language != "python", process.resident, process.pid)
            for worker in self._workers.values()
            if (process := everyone.get(worker.pid))
            and not process.exited
            and (worker is busy or process.resident >= worthwhile)
        ]
        return [[everyone[max(suspects)[2]]]] if suspects else []

    def _report(self, job: Job) -> None:
        """Marks whose it was: a worker itself, the running cell's, or an earlier cell's."""
        cell = self._cell()
        if worker := next((w for w in self._workers.values() if w.pid == job[0].pid), None):
            worker.killed_for_memory = True
        elif cell and str(job[0].pid) not in cell.older_processes:
            if not cell.out_of_memory:
                self._keep_interrupting()  # It may be waiting for the job for ever.
            cell.out_of_memory = True
        else:
            self._killed_jobs.append(max(job, key=lambda process: process.resident).name)
            self._tell_of_killed_jobs()

    def _cell(self) -> Task | None:
        return self._task if self._task and self._task.header["type"] == "cell" else None

    def _keep_interrupting(self) -> None:
        """A stopped process's signal goes to whichever thread wakes first, and may be missed."""
        task = self._task
        if task and task.worker and not task.stopped:
            task.worker.interrupt(task.id)
            self._loop.after(_INTERRUPT_SECONDS, self._keep_interrupting)

    def _tell_of_killed_jobs(self) -> None:
        while self._killed_jobs and (cell := self._cell()):
            name = self._killed_jobs.popleft()
            line = f"[The background process {name} was killed for running out of memory]\n"
            cell.output.text("stderr", line.encode())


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
    processes.send(-1, signal.SIGSTOP)
    try:
        yield
    finally:
        processes.send(-1, signal.SIGCONT)
