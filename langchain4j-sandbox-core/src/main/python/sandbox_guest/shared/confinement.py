"""What a worker gives up, for itself and all that it starts, where a pod's settings cannot."""

import ctypes
import errno
import os
import resource
import socket
import struct

from sandbox_guest.frames import Header

# By machine: its audit architecture, then its numbers for socket, ptrace and process_vm_writev.
_MACHINES = {"x86_64": (0xC000003E, 41, 101, 311), "aarch64": (0xC00000B7, 198, 117, 271)}
_IO_URING_SETUP, _PIDFD_GETFD = 425, 438
_LANDLOCK_CREATE, _LANDLOCK_ADD, _LANDLOCK_RESTRICT = 444, 445, 446
_LANDLOCK_REFER = 1 << 13
_X32_CALLS = 0x40000000
_PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS = 22, 38
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x15, 0x35, 0x06
_ALLOW, _REFUSE = 0x7FFF0000, 0x50000 | errno.EPERM
_LOCAL = (socket.AF_UNIX, socket.AF_NETLINK)
_INTERNET = (socket.AF_INET, socket.AF_INET6)

_libc = ctypes.CDLL(None, use_errno=True)


def confine(config: Header) -> None:
    """Raises OSError if it cannot, so that no code runs with less than was promised."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if config["ownUser"]:  # This limit counts all of a user's processes on the machine.
        resource.setrlimit(resource.RLIMIT_NPROC, (config["processes"], config["processes"]))
    _prctl(_PR_SET_NO_NEW_PRIVS, 1, 0)
    _keep_out_of_relays()
    if config["denySockets"] or config.get("denyVsock"):
        program = _socket_filter(_LOCAL if config["denySockets"] else _LOCAL + _INTERNET)
        code = ctypes.create_string_buffer(b"".join(program))
        header = ctypes.create_string_buffer(
            struct.pack("HP", len(program), ctypes.addressof(code))
        )
        _prctl(_PR_SET_SECCOMP, 2, ctypes.addressof(header))


def _socket_filter(families: tuple[int, ...]) -> list[bytes]:
    """Refuses sockets of all other families, and the ways to have another make one."""
    machine = os.uname().machine
    if machine not in _MACHINES:
        raise OSError(errno.ENOSYS, f"There is no socket filter for {machine}")
    architecture, socket_call, *detours = _MACHINES[machine]

    def step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
        return struct.pack("HBBI", code, if_true, if_false, value)

    refuse, allow = step(_RETURN, _REFUSE), step(_RETURN, _ALLOW)
    program = [step(_LOAD, 4), step(_IF_EQUAL, architecture, 1), refuse]
    program += [step(_LOAD, 0), step(_IF_AT_LEAST, _X32_CALLS, 0, 1), refuse]
    for call in (*detours, _IO_URING_SETUP, _PIDFD_GETFD):
        program += [step(_IF_EQUAL, call, 0, 1), refuse]
    program += [step(_IF_EQUAL, socket_call, 1), allow, step(_LOAD, 16)]
    for family in families:
        program += [step(_IF_EQUAL, family, 0, 1), allow]
    return [*program, refuse]


def _keep_out_of_relays() -> None:
    """A new relay is dumpable for a moment. From a Landlock domain it is out of reach even then.

    The domain restricts nothing else: its one kind of access is allowed everywhere.
    """
    handled = struct.pack("Q", _LANDLOCK_REFER)
    ruleset = _libc.syscall(_LANDLOCK_CREATE, handled, ctypes.c_size_t(len(handled)), 0)
    if ruleset < 0:
        return  # gVisor and kernels before 5.19 do not offer this.
    root = os.open("/", os.O_PATH)
    rule = struct.pack("=Qi", _LANDLOCK_REFER, root)
    if _libc.syscall(_LANDLOCK_ADD, ruleset, 1, rule, 0) == 0:
        _libc.syscall(_LANDLOCK_RESTRICT, ruleset, 0)
    os.close(root)
    os.close(ruleset)


def _prctl(option: int, first: int, second: int) -> None:
    if _libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))):
        raise OSError(ctypes.get_errno(), f"The kernel refused prctl {option}")
