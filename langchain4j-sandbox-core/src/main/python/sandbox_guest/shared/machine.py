"""Root's command line on a virtual machine: starts the one supervisor there, confined.

The commands `state`, `retire` and `start` print the machine's state as JSON, and are safe to
repeat. `relay` turns a terminal into a stream to the supervisor. See docs/protocol.md.
"""

import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.stderr.write("Python 3.10 or later is needed, but this is " + sys.version.split()[0])
    sys.exit(127)

import ctypes
import fcntl
import json
import os
import tty
from pathlib import Path
from typing import Any

FOLDER = Path("/run/langchain4j-sandbox")
RECORD = FOLDER / "record.json"
LOG = FOLDER / "log"
ROOT = FOLDER / "root"
CGROUPS = Path("/sys/fs/cgroup")
CONTROLLERS = {"memory": "MEMORY", "cpu": "CPU", "pids": "PROCESSES"}
NOBODY = 65534
EXIT_UNSUPPORTED = 3

# No folder that holds the sockets of root's services is here, since those could reach the network.
SHARED = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt")
SHARED_CACHES = ("/var/cache/fontconfig", "/sys/devices/system/cpu")
DEVICES = ("null", "zero", "full", "random", "urandom", "tty")
LINKS = {
    "mnt/data": "/workspace",
    "dev/fd": "/proc/self/fd",
    "dev/stdin": "fd/0",
    "dev/stdout": "fd/1",
    "dev/stderr": "fd/2",
    "dev/ptmx": "pts/ptmx",
}

CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWPID, CLONE_NEWNET = 1 << 17, 1 << 27, 1 << 29, 1 << 30
MS_RDONLY, MS_NOSUID, MS_NODEV, MS_REMOUNT = 1, 2, 4, 32
MS_BIND, MS_REC, MS_PRIVATE = 1 << 12, 1 << 14, 1 << 18
READ_ONLY = MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV
PR_SET_NO_NEW_PRIVS = 38
SIOCSIFFLAGS, IFF_UP = 0x8914, 1

Fields = dict[str, Any]
libc = ctypes.CDLL(None, use_errno=True)


def call(name: str, *arguments: int | bytes) -> None:
    values = [ctypes.c_ulong(value) if isinstance(value, int) else value for value in arguments]
    if getattr(libc, name)(*values) != 0:
        raise OSError(f"{name}{arguments}: {os.strerror(ctypes.get_errno())}")


def mount(source: Path | str, target: Path, kind: str, flags: int, options: str = "") -> None:
    call("mount", os.fsencode(source), bytes(target), kind.encode(), flags, options.encode())


def inside(path: Path | str) -> Path:
    return ROOT / Path(path).relative_to("/")


def mount_new(kind: str, path: str, options: str) -> None:
    inside(path).mkdir(parents=True, exist_ok=True)
    mount(kind, inside(path), kind, MS_NOSUID, options)


def share(source: Path, path: Path | str) -> None:
    """Shows a folder of the machine inside, read-only."""
    if source.is_dir():
        inside(path).mkdir(parents=True, exist_ok=True)
        mount(source, inside(path), "", MS_BIND)
        mount("", inside(path), "", READ_ONLY)


def build_root(sizes: Fields, cgroups: dict[str, Path]) -> None:
    mount("", Path("/"), "", MS_REC | MS_PRIVATE)
    mount_new("tmpfs", "/", "mode=755")
    for path, (size, files) in sizes.items():
        owner = f"mode=755,uid={NOBODY},gid={NOBODY}"
        mount_new("tmpfs", path, f"size={size},nr_inodes={files},{owner}")
    mount_new("proc", "/proc", "")
    mount_new("devpts", "/dev/pts", "newinstance,ptmxmode=666")
    for path in (*SHARED, *SHARED_CACHES, sys.base_prefix, sys.prefix):
        if path in SHARED and os.path.realpath(path) == f"/usr{path}":
            inside(path).symlink_to(f"usr{path}")
        elif not inside(path).exists():
            share(Path(path), path)
    if group := cgroups.get("memory"):  # The supervisor reads the count of memory kills there.
        share(group, CGROUPS if (group / "memory.events").exists() else CGROUPS / "memory")
    for name in DEVICES:
        (ROOT / "dev" / name).touch()
        mount(f"/dev/{name}", ROOT / "dev" / name, "", MS_BIND)
    for path in ("mnt", "home", "var/tmp"):
        (ROOT / path).mkdir(parents=True, exist_ok=True)
    for link, target in LINKS.items():
        (ROOT / link).symlink_to(target)
    if inside("/etc/hosts").is_file():  # It is empty in a disk that was made from a Docker image.
        (FOLDER / "hosts").write_text(f"127.0.0.1 localhost {os.uname().nodename}\n")
        mount(FOLDER / "hosts", inside("/etc/hosts"), "", MS_BIND)
    mount("", ROOT, "", READ_ONLY)


def make_cgroups(memory: int, cpus: float, processes: int) -> dict[str, Path]:
    """Returns the limited group of each controller that this kernel has."""
    quota = max(1000, round(cpus * 100_000))
    limits: Fields
    if (CGROUPS / "cgroup.controllers").exists():
        offered = (CGROUPS / "cgroup.controllers").read_text().split()
        # systemd takes a controller from the root's children, unless one of them passes it on.
        group = CGROUPS / FOLDER.name / "sandbox"
        group.mkdir(parents=True)
        groups = {name: group for name in CONTROLLERS if name in offered}
        for parent in (CGROUPS, group.parent):
            (parent / "cgroup.subtree_control").write_text(" ".join(f"+{n}" for n in groups))
        limits = {"memory": ("memory.max", memory), "cpu": ("cpu.max", quota)}
    else:
        groups = {n: CGROUPS / n / FOLDER.name for n in CONTROLLERS if (CGROUPS / n).is_dir()}
        for group in groups.values():
            group.mkdir()
        limits = {"memory": ("memory.limit_in_bytes", memory), "cpu": ("cpu.cfs_quota_us", quota)}
    limits["pids"] = ("pids.max", min(processes, 1 << 22))
    for name, (file, value) in limits.items():
        if name in groups and (groups[name] / file).exists():
            (groups[name] / file).write_text(str(value))
        else:
            groups.pop(name, None)
    return groups


def become_supervisor(settings: Fields, sizes: Fields, cgroups: dict[str, Path]) -> None:
    import socket

    os.setsid()
    for group in cgroups.values():
        (group / "cgroup.procs").write_text("0")
    call("unshare", CLONE_NEWNS | CLONE_NEWIPC | CLONE_NEWNET)
    with socket.socket() as any_socket:
        request = b"lo".ljust(16, b"\0") + IFF_UP.to_bytes(2, sys.byteorder)
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, request.ljust(40, b"\0"))
    build_root(sizes, cgroups)
    # The call that started this returns only once nothing holds its streams.
    for fd, path in enumerate((os.devnull, os.devnull, str(LOG))):
        os.dup2(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), fd)
    os.chroot(ROOT)  # The kernel also refuses a user namespace to a process in a chroot.
    os.chdir("/")
    os.setgroups([])
    os.setresgid(NOBODY, NOBODY, NOBODY)
    os.setresuid(NOBODY, NOBODY, NOBODY)
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    environment = {name: os.environ[name] for name in ("PATH", "NODE_PATH") if name in os.environ}
    os.execve(sys.executable, [sys.executable, *settings["arguments"]], environment)


def start(settings: Fields) -> Fields:
    # An eighth is left to the kernel and to the service's own processes.
    room = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 8 * 7
    asked = settings["memoryBytes"]
    memory = min(asked, room)
    if memory < asked and settings["memoryChosen"]:
        raise OSError(f"it has room for {room >> 20} MB, and the spec asks for {asked >> 20} MB")
    sizes = {path: (size * memory // asked, n) for path, (size, n) in settings["mounts"].items()}
    (FOLDER / "machine.py").write_text(sys.orig_argv[sys.orig_argv.index("-c") + 1])
    cgroups = make_cgroups(memory, settings["cpus"], settings["processes"])
    call("unshare", CLONE_NEWPID)
    reading, writing = os.pipe()  # The child's exec closes it, and a failure is written to it.
    pid = os.fork()
    if pid == 0:
        try:
            become_supervisor(settings, sizes, cgroups)
        except Exception as error:
            os.write(writing, str(error).encode())
        finally:
            os._exit(1)
    os.close(writing)
    if failure := os.read(reading, 4096):
        raise OSError(failure.decode(errors="replace"))
    unenforced = [limit for name, limit in CONTROLLERS.items() if name not in cgroups]
    return {"pid": pid, "network": network_of(pid), "memoryBytes": memory, "unenforced": unenforced}


def network_of(pid: int) -> str | None:
    """Names a live process's network namespace, which tells it from a later one with its id."""
    try:
        return os.readlink(f"/proc/{pid}/ns/net")
    except OSError:
        return None


def state() -> Fields:
    if not RECORD.exists():
        return {"state": "UNUSED"}
    record = json.loads(RECORD.read_text() or "{}")
    if record.get("network") and network_of(record["pid"]) == record["network"]:
        return {"state": "RUNNING", **record}
    return {"state": "ENDED", "log": LOG.read_text(errors="replace")[-2000:] if record else ""}


def relay() -> None:
    """The relay stays root, so the sandbox's code can neither signal it nor open its stream."""
    tty.setraw(0)
    current = state()
    os.write(1, f"\0{current['state']}\n".encode())
    if current["state"] == "RUNNING":
        # The terminal carries only packets now, even if the supervisor ends and these steps fail.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        arguments = json.loads(sys.stdin.readline())
        for kind in ("net", "pid"):
            call("setns", os.open(f"/proc/{current['pid']}/ns/{kind}", os.O_RDONLY), 0)
        if os.fork() == 0:
            os.execv(sys.executable, [sys.executable, *arguments])
        os.wait()


def main(command: str) -> None:
    os.umask(0o022)
    FOLDER.mkdir(mode=0o700, exist_ok=True)
    fcntl.flock(os.open(FOLDER, os.O_RDONLY), fcntl.LOCK_EX)
    if command != "state" and not RECORD.exists():
        RECORD.touch()  # While it is empty, the machine counts as ended.
        if command == "start":
            RECORD.write_text(json.dumps(start(json.loads(sys.argv[2]))))
    print(json.dumps(state()))


if sys.argv[1] == "relay":
    relay()
else:
    try:
        main(sys.argv[1])
    except OSError as error:
        sys.stderr.write(str(error))
        sys.exit(EXIT_UNSUPPORTED)
