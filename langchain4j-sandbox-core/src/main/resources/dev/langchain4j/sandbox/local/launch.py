"""Becomes bubblewrap, after the steps that neither it nor the JVM can take. Runs on the host.

Arguments: the files that join a cgroup, "--", then bubblewrap's command line. In that, the
option `--text CONTENT PATH` stands for a file with that content.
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


def check(result: int, action: str) -> None:
    if result != 0:
        number = ctypes.get_errno()
        raise OSError(number, f"{action}: {os.strerror(number)}")


def mount(source: str, target: str, kind: str, flags: int) -> None:
    names = [os.fsencode(name) for name in (source, target, kind)]
    check(libc.mount(*names, ctypes.c_ulong(flags), None), f"mount {target}")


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


def leave_root(command: list[str]) -> None:
    """Root mapped into a user namespace still owns /proc/sys and root's files, so become nobody.

    Nobody cannot reach an interpreter under /root, so that is first bound to a place in the open.
    """
    sources = [index + 1 for index, word in enumerate(command) if word == "--ro-bind"]
    hidden = [index for index in sources if not anyone_can_reach(command[index])]
    if hidden:
        check(libc.unshare(CLONE_NEWNS), f"make a mount namespace to reach {command[hidden[0]]}")
        mount("none", "/", "", MS_REC | MS_SLAVE)
        mount("tmpfs", STAGE, "tmpfs", 0)
    for index in hidden:
        staged = f"{STAGE}/{index}"
        if os.path.isdir(command[index]):
            os.mkdir(staged)
        else:
            os.close(os.open(staged, os.O_CREAT))
        mount(command[index], staged, "", MS_BIND | MS_REC)
        command[index] = staged
    os.setgroups([])
    os.setresgid(NOBODY, NOBODY, NOBODY)
    os.setresuid(NOBODY, NOBODY, NOBODY)


def main(arguments: list[str]) -> None:
    split = arguments.index("--")
    command = arguments[split + 1 :]
    for path in arguments[:split]:
        with open(path, "wb", buffering=0) as members:
            members.write(b"0")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.umask(0o022)
    while "--text" in command:
        at = command.index("--text")
        command[at : at + 2] = "--perms", "0444", "--file", descriptor_of(command[at + 1].encode())
    if calls := DENIED_CALLS.get(os.uname().machine):
        command[1:1] = "--seccomp", descriptor_of(system_call_filter(*calls))
    if os.geteuid() == 0:
        leave_root(command)
    os.execve(command[0], command, {})


try:
    main(sys.argv[1:])
except OSError as error:
    sys.exit(f"Could not launch bubblewrap: {error}")
