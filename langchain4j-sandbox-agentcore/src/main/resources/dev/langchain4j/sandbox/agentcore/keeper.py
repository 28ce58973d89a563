"""Holds the supervisor's channel inside a session, since the service has no byte stream.

It runs as one of the service's background commands. Each cell or file request is a *call*, with the
id that its frames carry. A request numbers what it sends and says how much it has received, so the
JVM can repeat it safely, and any JVM can make it.
"""

from __future__ import annotations

import base64
import contextlib
import fcntl
import json
import os
import socket
import struct
import subprocess
import sys
import threading
import time
from typing import IO, Any

Fields = dict[str, Any]

_LENGTHS = struct.Struct(">II")
_INLINE_BYTES = 32 << 10  # The service documents no bound on a result, but one on a file.
_BATCH_BYTES = 4 << 20
_ANSWER_BYTES = 5 << 20
_FORSAKEN_SECONDS = 120
_REMEMBERED_CALLS = 4096
_QUEUED_TASKS = 64
_BUSY = "Another instance's cell held this sandbox for too long, so this one was not run"


def _frame(header: Fields) -> bytes:
    text = json.dumps(header).encode()
    return _LENGTHS.pack(len(text), 0) + text


class Call:
    """What was sent for one id, and what the JVM has yet to fetch."""

    def __init__(self, key: str, *, task: bool) -> None:
        self.key = key
        self.task = task
        self.sent = -1
        self.offset = 0
        self.unread = bytearray()
        self.held = b""
        self.asking = False
        self.finished = False
        self.forsaken = False
        self.began = self.used = time.monotonic()

    def finish(self, status: str, **fields: object) -> None:
        self.unread += _frame({"type": "result", "id": self.key, "status": status, **fields})
        self.held = b""
        self.finished = True


class Keeper:
    """Sorts the supervisor's frames by call, and lets one task through at a time."""

    def __init__(self, founder: str, to_supervisor: IO[bytes]) -> None:
        self._founder = founder
        self._to_supervisor = to_supervisor
        self._changed = threading.Condition()
        self._calls: dict[str, Call] = {}
        self._tasks: list[Call] = []
        self._hello = b""
        self._ended = ""

    def send(self, data: bytes) -> None:
        # It reads without waiting for its own writes. If it has ended, `listen` says so.
        with contextlib.suppress(OSError):
            self._to_supervisor.write(data)
            self._to_supervisor.flush()

    def listen(self, from_supervisor: IO[bytes]) -> None:
        try:
            while lengths := from_supervisor.read(_LENGTHS.size):
                header_bytes, body_bytes = _LENGTHS.unpack(lengths)
                text = from_supervisor.read(header_bytes)
                frame = lengths + text + from_supervisor.read(body_bytes)
                with self._changed:
                    self._sort(json.loads(text), frame)
                    self._changed.notify_all()
        finally:
            with self._changed:
                self._ended = self._ended or "died"
                self._changed.notify_all()

    def _sort(self, header: Fields, frame: bytes) -> None:
        kind = header["type"]
        call = self._calls.get(header.get("id", ""))
        if kind == "hello":
            self._hello = frame
        elif kind == "bye":
            self._ended = header["cause"]
        elif call:
            if not call.forsaken:
                call.unread += frame
            call.asking = kind == "input"
            call.finished |= kind in ("result", "reply")
            if kind == "result" and call in self._tasks:
                self._tasks.remove(call)
                if self._tasks:
                    held, self._tasks[0].held = self._tasks[0].held, b""
                    self.send(held)

    def answer(self, request: Fields) -> Fields:
        with self._changed:
            self._forget_forsaken()
            if "id" not in request:
                self._changed.wait_for(lambda: self._hello or self._ended, request["wait"])
                return {
                    "hello": base64.b64encode(self._hello).decode(),
                    "home": os.path.dirname(os.getcwd()),
                    "founder": self._founder,
                    "ended": self._ended,
                }
            key = request["id"]
            call = self._calls.setdefault(key, Call(key, task="patience" in request))
            call.used = time.monotonic()
            if call.forsaken:
                return {"forsaken": True}
            if request["number"] > call.sent:
                self._accept(call, _upload(request))
                call.sent = request["number"]
            if call.held and call.used - call.began >= request["patience"]:
                self._tasks.remove(call)
                call.finish("error", error={"name": "SandboxBusy", "message": _BUSY})
            return self._collect(call, request["offset"], request["wait"])

    def _accept(self, call: Call, data: bytes) -> None:
        call.asking = False
        if call.task and call.sent < 0:
            if len(self._tasks) >= _QUEUED_TASKS:
                call.finish("error", error={"name": "SandboxBusy", "message": _BUSY})
                return
            self._tasks.append(call)
            if len(self._tasks) > 1:
                call.held = data
                return
        if call.held and data:  # All that can follow a task that has not begun is its interrupt.
            self._tasks.remove(call)
            call.finish("interrupted")
        elif data:
            self.send(data)

    def _collect(self, call: Call, offset: int, wait: float) -> Fields:
        if offset > call.offset:
            del call.unread[: offset - call.offset]
            call.offset = offset
        self._changed.wait_for(
            lambda: self._ended or call.finished or call.asking or len(call.unread) >= _BATCH_BYTES,
            wait,
        )
        data = base64.b64encode(call.unread[:_ANSWER_BYTES])
        if len(data) > _INLINE_BYTES:
            with open(call.key + ".txt", "wb") as file:
                file.write(data)
            return {"inFile": True}
        ended = "" if data else self._ended
        return {"data": data.decode(), "waiting": bool(call.held), "ended": ended}

    def _forget_forsaken(self) -> None:
        """Frees what no JVM came back for. Its id is kept, so that a late repeat runs nothing."""
        now = time.monotonic()
        for call in list(self._calls.values()):
            if not call.forsaken and now - call.used > _FORSAKEN_SECONDS:
                if not (call.task or call.finished):
                    if now - call.used < 30 * _FORSAKEN_SECONDS:
                        continue  # The application's own stream may be slow.
                    self.send(_frame({"type": "cancel", "id": call.key}))
                if call.held:
                    self._tasks.remove(call)
                call.forsaken = True
                call.held = b""
                call.unread.clear()
                for suffix in (".bin", ".txt"):
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(call.key + suffix)
            if call.forsaken and call not in self._tasks and len(self._calls) > _REMEMBERED_CALLS:
                del self._calls[call.key]

    def serve(self, connection: socket.socket) -> None:
        with connection, connection.makefile("rb") as stream:
            answer = self.answer(json.loads(stream.readline(1 << 20)))
            connection.sendall(json.dumps(answer).encode() + b"\n")


def _upload(request: Fields) -> bytes:
    if "data" in request:
        return base64.b64decode(request["data"])
    return _take(request["id"] + ".bin")


def _take(name: str) -> bytes:
    with open(name, "rb") as file:
        os.unlink(name)
        return file.read()


def main(folder: str, founder: str) -> None:
    """Starts the supervisor from the founder's files, unless another JVM's keeper came first."""
    os.chdir(folder)
    try:
        fcntl.flock(os.open("lock", os.O_CREAT | os.O_WRONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return
    command = json.loads(_take(founder + ".json"))
    supervisor = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert supervisor.stdin
    keeper = Keeper(founder, supervisor.stdin)
    keeper.send(_take(founder + ".bin"))
    threading.Thread(target=keeper.listen, args=(supervisor.stdout,), daemon=True).start()
    if not keeper.answer({"wait": 60})["hello"]:
        sys.exit("The supervisor did not start")
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("unready")
        listener.listen(64)
        os.rename("unready", "socket")
        while True:
            threading.Thread(target=keeper.serve, args=(listener.accept()[0],), daemon=True).start()


if __name__ == "__main__":
    main(*sys.argv[1:])
