"""Finds, pauses and kills the processes that cells started, wherever they moved."""

import functools
import os
import signal
import time

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
_KILL_SECONDS = 2


def prctl(option: int, value: int) -> bool:
    """Sets a property of this process. Returns False where that cannot be done."""
    return _call_libc("prctl", option, value, 0, 0, 0) == 0


def release_free_memory() -> None:
    """Returns to the system what compiling the guest's modules used, which glibc would keep."""
    _call_libc("malloc_trim", 0)


def _call_libc(name: str, *arguments: int) -> int | None:
    try:
        import _ctypes  # The ctypes package takes several times as long to import.

        class Function(_ctypes.CFuncPtr):
            _flags_ = _ctypes.FUNCFLAG_CDECL

        class Libc:
            _handle = _ctypes.dlopen(None)  # type: ignore[arg-type]

        return int(Function((name, Libc))(*arguments))  # type: ignore[arg-type]
    except (ImportError, AttributeError, OSError):
        return None


def snapshot() -> set[str]:
    """The ids of the processes that are visible now."""
    try:
        return set(filter(str.isdigit, os.listdir("/proc")))
    except OSError:
        return set()


def cpu_seconds(pid: int, *, with_children: bool = False) -> float:
    """The processor time that a process has used. Zero where the kernel does not tell it.

    `with_children` adds that of the dead children that it has waited for.
    """
    try:
        fields = read_status(f"/proc/{pid}/stat").rpartition(b")")[2].split()
        return sum(map(int, fields[11 : 15 if with_children else 13])) / os.sysconf("SC_CLK_TCK")
    except (OSError, ValueError, IndexError):
        return 0.0


def descendants_cpu_seconds() -> float:
    """Less exact than a control group's count: it misses children that nobody waited for."""
    own = os.times()
    living = sum(cpu_seconds(pid, with_children=True) for pid in _family(set(), set()))
    return living + own.children_user + own.children_system


def newest_pid() -> bytes | None:
    """Changes whenever a process starts. None where the kernel does not tell it."""
    try:
        return os.pread(_kept_open("/proc/sys/kernel/ns_last_pid"), 32, 0)
    except OSError:
        return None


@functools.cache
def _kept_open(path: str) -> int:
    """For a file that is read after every cell. Opening it takes longer than reading it."""
    return os.open(path, os.O_RDONLY)


def read_status(path: str) -> bytes:
    """Reads one of the kernel's short files, with fewer system calls than `open` makes."""
    fd = os.open(path, os.O_RDONLY)
    try:
        return os.read(fd, 4096)
    finally:
        os.close(fd)


def send_to_group(pid: int, number: int) -> None:
    send(-pid, number)


def kill_descendants(workers: set[int], excluded: set[str]) -> int:
    """Kills this process's descendants, except the workers and each tree in `excluded`."""
    killed: set[int] = set()
    owns_namespace = os.getpid() == 1
    deadline = time.monotonic() + _KILL_SECONDS
    while time.monotonic() < deadline:
        if owns_namespace:
            send(-1, signal.SIGSTOP)  # A stopped fork loop adds no processes during the scan.
        targets = descendants(workers, excluded)
        for pid in targets:
            send(pid, signal.SIGKILL)
        if owns_namespace:
            send(-1, signal.SIGCONT)
        if not targets:
            break
        killed.update(targets)
        time.sleep(0.005)
    return len(killed)


def stop_descendants() -> None:
    """Stops them all, the workers too."""
    stopped: set[int] = set()
    deadline = time.monotonic() + _KILL_SECONDS
    # One may have forked between the scan and its signal.
    while (running := _family(set(), set()).keys() - stopped) and time.monotonic() < deadline:
        for pid in running:
            send(pid, signal.SIGSTOP)
        stopped |= running


def continue_descendants() -> None:
    for pid in _family(set(), set()):
        send(pid, signal.SIGCONT)


def reap_orphans(workers: set[int]) -> None:
    """Frees the process ids of dead orphans now, and leaves a dead worker to be noticed."""
    for pid in {int(name) for name in snapshot()} - workers:
        try:
            os.waitpid(pid, os.WNOHANG)
        except ChildProcessError:
            continue


def descendants(workers: set[int], excluded: set[str]) -> list[int]:
    """Those that live, except the workers and each tree in `excluded`."""
    return [pid for pid, alive in _family(workers, excluded).items() if alive]


def _family(workers: set[int], excluded: set[str]) -> dict[int, bool]:
    """The descendants, each with whether its main thread lives. Its others may outlive that."""
    children: dict[int, list[int]] = {}
    # Zombies stay in the tree: a child that was read just before its parent ended is below one.
    dead = set()
    for name in snapshot():
        try:
            state, parent = read_status(f"/proc/{name}/stat").rpartition(b")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        children.setdefault(int(parent), []).append(int(name))
        if state == b"Z":
            dead.add(int(name))
    found = []
    pending = children.pop(os.getpid(), [])
    while pending:
        pid = pending.pop()
        if pid not in workers:
            if str(pid) in excluded:
                continue
            found.append(pid)
        pending += children.pop(pid, [])
    return {pid: pid not in dead for pid in found}


def writable_mappings(folder: str) -> set[int]:
    """The inodes of the files in a folder that a descendant can change through its memory."""
    inodes: set[int] = set()
    prefix = os.fsencode(folder + "/")
    for pid in descendants(set(), set()):
        try:
            with open(f"/proc/{pid}/maps", "rb") as maps:
                shared = [line.split(maxsplit=5) for line in maps if b" rw-s " in line]
        except OSError:
            continue  # It has ended, or does not let itself be read.
        inodes.update(int(fields[4]) for fields in shared if fields[-1].startswith(prefix))
    return inodes


def send(pid: int, number: int) -> None:
    try:
        os.kill(pid, number)
    except OSError:
        return  # It has ended already.
