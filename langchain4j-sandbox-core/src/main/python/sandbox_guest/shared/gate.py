"""Admits relays, and refuses the sandbox's own code."""

from __future__ import annotations

import os
import socket
import struct
from collections.abc import Callable
from typing import NamedTuple

from sandbox_guest.supervisor.loop import READ, Loop

_MAX_WAITING = 16
_CREDENTIALS = struct.Struct("iII")


class Stream(NamedTuple):
    """A relay's socket, whose closing ends it, and the descriptors that it handed over."""

    relay: socket.socket
    reading: int
    writing: int


class Gate:
    """Calls `admit` with each relay's greeting and stream."""

    def __init__(self, loop: Loop, listener: int, admit: Callable[[str, Stream], None]) -> None:
        self._loop = loop
        self._admit = admit
        self._waiting: list[socket.socket] = []
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, 0, listener)
        self._listener.setblocking(False)
        loop.watch(listener, READ, self._accept)

    def _accept(self) -> None:
        try:
            peer = self._listener.accept()[0]
        except OSError:
            return
        peer.setblocking(False)
        # gVisor's SO_PEERCRED names the caller, so the credentials come with the message.
        peer.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        if len(self._waiting) == _MAX_WAITING:
            self._take(self._waiting[0]).close()
        self._waiting.append(peer)
        self._loop.watch(peer.fileno(), READ, lambda: self._examine(self._take(peer)))

    def _take(self, peer: socket.socket) -> socket.socket:
        self._waiting.remove(peer)
        self._loop.forget(peer.fileno())
        return peer

    def _examine(self, peer: socket.socket) -> None:
        room = socket.CMSG_SPACE(_CREDENTIALS.size) + socket.CMSG_SPACE(8)
        try:
            greeting, ancillary, _, _ = peer.recvmsg(128, room)
        except OSError:
            greeting, ancillary = b"", []
        fds: list[int] = []
        pid = 0
        for _, kind, data in ancillary:
            if kind == socket.SCM_RIGHTS:
                fds += memoryview(data).cast("i")
            elif kind == socket.SCM_CREDENTIALS and len(data) == _CREDENTIALS.size:
                pid = _CREDENTIALS.unpack(data)[0]
        if len(fds) == 2 and _came_from_outside(pid):
            self._admit(greeting.decode("ascii", "replace"), Stream(peer, *fds))
            return
        for fd in fds:
            os.close(fd)
        peer.close()


def _came_from_outside(pid: int) -> bool:
    """A process that the container runtime started has no parent here. The code's all have one."""
    try:
        with open(f"/proc/{pid}/stat", "rb") as file:
            return pid > 1 and file.read().rpartition(b")")[2].split()[1] == b"0"
    except (OSError, IndexError):
        return False
