"""Serves JVMs that have no stream to the sandbox, and reach it one request at a time."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import struct
import sys
import time
from collections.abc import Callable
from typing import cast

from sandbox_guest import frames
from sandbox_guest.shared.main import MAX_SESSIONS, SharedSupervisor
from sandbox_guest.shared.session import Session
from sandbox_guest.supervisor.loop import READ, Loop
from sandbox_guest.supervisor.main import Client

# A kind, the session, the bytes that the JVM has received and had sent, and how long it can wait.
_REQUEST = struct.Struct(">c36sQQI")
_BATCH_BYTES = 4 << 20
_ANSWER_BYTES = (5 << 20) - 1
_SOCKET_SECONDS = 10
# Longer than the first JVM waits for one call of its store during a restore.
_OWNER_SILENCE_SECONDS = 25
_CAN_WAIT = ("stdout", "stderr", "display", "value", "omitted", "queued", "started")


class PolledSession(Session):
    """Holds a request open until there is news that the JVM needs, or its time is up."""

    def __init__(self, loop: Loop, receive: Callable[[bytes], None]) -> None:
        super().__init__(loop, receive)
        self._request: socket.socket | None = None
        self._written = frames.Decoder(sys.maxsize)
        self._urgent_until = 0

    def serve(self, request: socket.socket, arrived: int, sent: int, data: bytes) -> None:
        """Passes on the part of the data that an earlier attempt did not bring."""
        self.answer()
        self._request = request
        self._acknowledged(max(arrived, self._kept_from))
        if fresh := data[self._received - sent :]:
            self._received += len(fresh)
            self._receive(fresh)

    def answer_within(self, seconds: float) -> None:
        self._loop.after(seconds, self.answer)
        self._answer_if_due()

    def _answer_if_due(self) -> None:
        if self._urgent_until > self._kept_from or self.kept_bytes >= _BATCH_BYTES:
            self._loop.after(0, self.answer)

    def write(self, data: bytes) -> None:
        super().write(data)
        if any(header["type"] not in _CAN_WAIT for header, _ in self._written.feed(data)):
            self._urgent_until = self._kept_from + self.kept_bytes
        self._answer_if_due()

    def answer(self) -> None:
        self._loop.cancel(self.answer)
        if self._request:
            _reply(self._request, b"D" + self._kept[:_ANSWER_BYTES])
        self._request = None


class PolledSupervisor(SharedSupervisor):
    """Has no stream whose end would tell it that the first JVM died during the set-up.

    So it ends when another JVM waits to be greeted and the first has been silent for too long.
    """

    def __init__(self, loop: Loop, path: str) -> None:
        super().__init__(loop)
        self._owner_heard = time.monotonic()
        self._path = os.path.abspath(path)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(path + ".new")
        self._listener.listen(64)
        os.rename(path + ".new", path)  # So the path never names a socket that is not listening.
        loop.watch(self._listener.fileno(), READ, self._accept)

    def _accept(self) -> None:
        request = self._listener.accept()[0]
        request.settimeout(_SOCKET_SECONDS)
        try:
            with request.makefile("rb") as stream:
                kind, name, arrived, sent, millis = _REQUEST.unpack(stream.read(_REQUEST.size))
                data = stream.read()
        except (OSError, struct.error):
            request.close()
            return
        session = self._session(name.hex(), is_new=arrived == sent == 0)
        if session and kind == b"D":
            session.serve(request, arrived, sent, data)
            session.answer_within(millis / 1000)
            self._watch_owner(session)
            return
        _reply(request, b"G")
        if session:
            self._drop(name.hex())

    def _watch_owner(self, heard: Session) -> None:
        now = time.monotonic()
        if self._owner and self._owner.channel is heard:
            self._owner_heard = now
        elif self._ungreeted and now - self._owner_heard > _OWNER_SILENCE_SECONDS:
            self._expire("abandoned")

    def _session(self, name: str, *, is_new: bool) -> PolledSession | None:
        """The sessions are kept in order of use, and a new one displaces the least recent."""
        entry = self._sessions.pop(name, None)
        if entry is None and is_new:
            if len(self._sessions) >= MAX_SESSIONS:
                self._drop(next(iter(self._sessions)))
            session = PolledSession(self._loop, lambda data: self._on_data(name, data))
            entry = session, Client(session)
        if entry is None:
            return None
        self._sessions[name] = entry
        return cast(PolledSession, entry[0])

    def _expire(self, cause: str) -> None:
        """Leaves the cause in place of the socket, where the JVMs find it."""
        with open(self._path + ".new", "wb") as file:
            file.write(b"E" + cause.encode())
        os.rename(self._path + ".new", self._path)
        sys.exit(0)


def _reply(request: socket.socket, answer: bytes) -> None:
    with request, contextlib.suppress(OSError):
        request.sendall(answer)
        request.shutdown(socket.SHUT_RDWR)  # A worker that was just forked may hold it too.


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    path = sys.argv.pop()
    try:
        os.mkdir(path + ".lock")
    except FileExistsError:
        return
    loop = Loop()
    supervisor = PolledSupervisor(loop, path)
    try:
        loop.run()
    finally:
        supervisor.shut_down()
