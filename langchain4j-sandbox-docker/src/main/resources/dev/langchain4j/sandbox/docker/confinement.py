"""Prints what confines this process, as the JSON of `Confinement`. It runs as a cell."""

import ctypes
import fcntl
import json
import os
import re
import resource
import socket
import struct

PR_GET_NO_NEW_PRIVS = 39
SIOCGIFFLAGS = 0x8913
IFF_UP = 0x1
IFF_LOOPBACK = 0x8


def read(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def cgroup_numbers(controller: str, name: str) -> list[int]:
    """The numbers in a file of this process's cgroup; none if it is absent or says "max".

    The controller is "" for cgroup v2. An engine mounts either the whole tree or only this cgroup.
    """
    for line in read("/proc/self/cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if controller in controllers.split(","):
            tree = f"/sys/fs/cgroup/{controller}"
            words = (read(f"{tree}{path}/{name}") or read(f"{tree}/{name}")).split()
            return [int(word) for word in words] if all(map(str.isdigit, words)) else []
    return []


def cgroup_limit(controller: str, v1_name: str, v2_name: str) -> int | None:
    numbers = cgroup_numbers(controller, v1_name) or cgroup_numbers("", v2_name)
    return numbers[0] if numbers else None


def cpus() -> float | None:
    quota_and_period = cgroup_numbers("", "cpu.max") or [
        *cgroup_numbers("cpu", "cpu.cfs_quota_us"),
        *cgroup_numbers("cpu", "cpu.cfs_period_us"),
    ]
    return quota_and_period[0] / quota_and_period[1] if len(quota_and_period) == 2 else None


def memory_info(field: str) -> int:
    match = re.search(rf"^{field}:\s*(\d+) kB", read("/proc/meminfo"), re.MULTILINE)
    return int(match[1]) << 10 if match else 0


def swaps(memory_limit: int | None) -> bool:
    # Version 1 limits memory and swap together, and version 2 swap alone.
    limit = cgroup_limit("memory", "memory.memsw.limit_in_bytes", "memory.swap.max")
    return memory_info("SwapTotal") > 0 and (limit is None or limit not in (0, memory_limit))


def capabilities() -> int:
    mask = 0
    for digits in re.findall(r"^Cap\w+:\s*(\w+)", read("/proc/self/status"), re.MULTILINE):
        mask |= int(digits, 16)
    return mask


def interfaces() -> list[str]:
    """Some kernels put tunnel devices in every network namespace, but leave them down."""
    names = []
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        for _, name in socket.if_nameindex():
            answer = fcntl.ioctl(handle, SIOCGIFFLAGS, struct.pack("16s24x", name.encode()))
            if struct.unpack_from("H", answer, 16)[0] & (IFF_UP | IFF_LOOPBACK) == IFF_UP:
                names.append(name)
    return names


def mounts() -> dict[str, dict[str, int]]:
    found = {}
    for line in read("/proc/self/mounts").splitlines():
        fields = line.split(" ")
        path = re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), fields[1])
        if re.match(r"/(proc|sys|dev(?!/shm$))(/|$)", path):
            continue
        try:
            stats = os.statvfs(path)
        except OSError:
            continue  # Another mount hides it, or this user cannot reach it.
        # gVisor says that a mount is read-only in its options alone.
        read_only = bool(stats.f_flag & os.ST_RDONLY) or "ro" in fields[3].split(",")
        found[path] = {
            "readOnly": read_only,
            "writable": not read_only and os.access(path, os.W_OK),
            "bytes": min(stats.f_blocks * stats.f_frsize, 2**63 - 1),
        }
    return found


def report() -> dict[str, object]:
    memory_limit = cgroup_limit("memory", "memory.limit_in_bytes", "memory.max")
    return {
        "ids": sorted({*os.getresuid(), *os.getresgid()}),
        "capabilities": capabilities(),
        "noNewPrivileges": ctypes.CDLL(None).prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1,
        "coreDumps": resource.getrlimit(resource.RLIMIT_CORE)[1] != 0,
        "interfaces": interfaces(),
        "kernel": os.uname().release,
        "totalMemoryBytes": memory_info("MemTotal"),
        "memoryBytes": memory_limit,
        "swaps": swaps(memory_limit),
        "cpus": cpus(),
        "processes": cgroup_limit("pids", "pids.max", "pids.max"),
        "mounts": mounts(),
    }


print(json.dumps(report()))
