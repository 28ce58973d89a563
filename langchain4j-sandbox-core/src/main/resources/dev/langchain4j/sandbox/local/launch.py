"""Becomes bubblewrap, after the steps that neither it nor the JVM can take. Runs on the host.

Arguments: the files that join a cgroup, "--", then bubblewrap's command line, with two more
options: `--text CONTENT PATH` for a file, and `--room BYTES FILES PATH` for a tmpfs.
"""

import ctypes
import os
import resource
import struct
import sys

NOBODY = 65534
STAGE = "/dev/shm"  # Covered in a private mount namespace; no interpreter lives there.
CLONE_NEWNS = 0x20000
MS_BIND, MS_REC, MS_SLAVE = 0x1000, 0x4000, 0x80000

# The user's keyring is inherited across namespaces. The others are large parts of the kernel that
# data analysis has no use for: bpf, perf_event_open, userfaultfd, syslog and io_uring.
# Each entry: the audit architecture, then add_key, request_key, keyctl and those calls.
DENIED_CALLS = {
    "x86_64": (0xC000003E, (248, 249, 250, 321, 298, 323, 103, 425, 426, 427)),
    "aarch64": (0xC00000B7, (217, 218, 219, 280, 241, 282, 116, 425, 426, 427)),
}

libc = ctypes.CDLL(None, use_errno=True)


def mount(source: str, target: str, kind: str, flags: int, options: str = "") -> None:
    names = [os.fsencode(name) for name in (source, target, kind)]
    if libc.mount(*names, ctypes.c_ulong(flags), options.encode()) != 0:
        raise OSError(f"mount {source} on {target}: {os.strerror(ctypes.get_errno())}")


def descriptor_of(content: bytes) -> str:
    reading, writing = os.pipe()
    os.write(writing, content)
    os.close(writing)
    os.set_inheritable(reading, True)
    return str(reading)


def system_call_filter(architecture: int, denied: tuple[int, ...]) -> bytes:
    """A seccomp program that answers ENOSYS, on which libraries take their other path."""
    load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
    count = len(denied)
    program = [
        (load, 0, 0, 4),
        (if_equal, 0, count + 3, architecture),  # Another ABI has other numbers.
        (load, 0, 0, 0),
        (if_at_least, count + 1, 0, 0x40000000),  # So has x32.
        *((if_equal, count - index, 0, call) for index, call in enumerate(denied)),
        (give, 0, 0, 0x7FFF0000),
        (give, 0, 0, 0x00050000 | 38),
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def anyone_can_reach(path: str) -> bool:
    parent = os.path.dirname(path)
    return parent == path or (bool(os.stat(parent).st_mode & 1) and anyone_can_reach(parent))


def make_stage() -> bool:
    """Gives this process a place for mounts that the host does not see, if it may mount."""
    if libc.unshare(CLONE_NEWNS) != 0:
        return False
    mount("none", "/", "", MS_REC | MS_SLAVE)
    mount("tmpfs", STAGE, "tmpfs", 0)
    return True


def reachable(path: str, staged: str) -> str:
    """The user nobody cannot reach an interpreter under /root, so that is bound in the open."""
    if anyone_can_reach(path):
        return path
    if os.path.isdir(path):
        os.mkdir(staged)
    else:
        os.close(os.open(staged, os.O_CREAT))
    mount(path, staged, "", MS_BIND | MS_REC)
    return staged


def room(size: str, files: str, staged: str) -> str:
    """A tmpfs with a limit on its files too, which bubblewrap cannot set."""
    os.mkdir(staged)
    options = f"size={size},nr_inodes={files},mode=755,uid={NOBODY},gid={NOBODY}"
    mount("tmpfs", staged, "tmpfs", 0, options)
    return staged


def translate(words: list[str], *, staging: bool) -> list[str]:
    command: list[str] = []
    rest = iter(words)
    for word in rest:
        staged = f"{STAGE}/{len(command)}"
        if word == "--text":
            command += "--perms", "0444", "--file", descriptor_of(next(rest).encode())
        elif word == "--room":
            size, files = next(rest), next(rest)
            command += (
                ["--bind", room(size, files, staged)] if staging else ["--size", size, "--tmpfs"]
            )
        elif word == "--ro-bind" and staging:
            command += word, reachable(next(rest), staged)
        else:
            command.append(word)
    return command


def main(arguments: list[str]) -> None:
    split = arguments.index("--")
    for path in arguments[:split]:
        with open(path, "wb", buffering=0) as members:
            members.write(b"0")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.umask(0o022)
    root = os.geteuid() == 0
    command = translate(arguments[split + 1 :], staging=root and make_stage())
    if calls := DENIED_CALLS.get(os.uname().machine):
        command[1:1] = "--seccomp", descriptor_of(system_call_filter(*calls))
    if root:  # Mapped into a user namespace, root would still own /proc/sys and its files.
        os.setgroups([])
        os.setresgid(NOBODY, NOBODY, NOBODY)
        os.setresuid(NOBODY, NOBODY, NOBODY)
    os.execve(command[0], command, {})


try:
    main(sys.argv[1:])
except OSError as error:
    sys.exit(f"Could not launch bubblewrap: {error}")
