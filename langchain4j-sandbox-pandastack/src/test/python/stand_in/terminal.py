"""`GET /v1/sandboxes/{id}/exec/pty`, after the upgrade to a WebSocket."""

import contextlib
import json
import os
import select
import socket
import struct
import threading
import time
from io import BufferedIOBase

from stand_in.machine import Machine

CONTINUATION, TEXT, BINARY, CLOSE, PING = 0, 1, 2, 8, 9
MESSAGE_BYTES = 4096
PING_SECONDS = 20


def read_available(master: int) -> list[bytes]:
    """Several messages' worth, since one write for each would make large transfers slow."""
    chunks = []
    try:
        for _ in range(32):
            chunks.append(os.read(master, MESSAGE_BYTES))
    except OSError as error:
        if not chunks and not isinstance(error, BlockingIOError):
            raise
    return chunks


def frame(kind: int, data: bytes) -> bytes:
    size = bytes([len(data)]) if len(data) < 126 else struct.pack(">BH", 126, len(data))
    return bytes([0x80 | kind]) + size + data


class Terminal:
    """The server does not say that a shell has ended. It hangs up when it next fails to write."""

    def __init__(self, connection: socket.socket, incoming: BufferedIOBase, budget: float) -> None:
        self.muted = False
        self.cut_off = False
        self._budget = budget  # How many bytes it carries before a test's fault cuts it.
        self._connection = connection
        self._incoming = incoming
        self._sending = threading.Lock()
        self._closing = False
        self._shell_ended = False

    def refuse(self, error: object) -> None:
        self._send(TEXT, json.dumps({"error": error}).encode())

    def cut(self) -> None:
        self.cut_off = True
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)

    def serve(self, machine: Machine) -> None:
        master, shell = machine.open_shell()
        os.set_blocking(master, False)
        output = threading.Thread(target=self._copy_output, args=[master], daemon=True)
        output.start()
        with contextlib.suppress(OSError, EOFError):
            self._copy_input(master)
        self._closing = True
        with contextlib.suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)
        output.join()
        os.close(master)
        shell.wait()

    def _copy_output(self, master: int) -> None:
        readable = select.poll()
        readable.register(master, select.POLLIN)
        readable.register(self._connection, select.POLLRDHUP)
        ping_at = time.monotonic() + PING_SECONDS
        with contextlib.suppress(OSError):
            while not self._closing:
                if ready := dict(readable.poll(1000)):
                    if master not in ready:
                        break
                    self._send(BINARY, *read_available(master))
                if time.monotonic() > ping_at:
                    ping_at += PING_SECONDS
                    self._send(PING, b"")
        self._shell_ended = True

    def _copy_input(self, master: int) -> None:
        writable = select.poll()
        writable.register(master, select.POLLOUT)
        while True:
            kind, data = self._receive()
            if kind == CLOSE:
                self._send(CLOSE, data[:2])
                return
            rest = memoryview(data if kind in (BINARY, CONTINUATION) and not self.muted else b"")
            while rest:
                if self._shell_ended:
                    return
                try:
                    rest = rest[os.write(master, rest) :]
                except BlockingIOError:
                    writable.poll(1000)

    def _receive(self) -> tuple[int, bytes]:
        first, second = self._read(2)
        if not second & 0x80:
            raise EOFError("A client must mask its frames")
        length = second & 0x7F
        if length >= 126:
            length = int.from_bytes(self._read(2 if length == 126 else 8), "big")
        mask = (self._read(4) * (length // 4 + 1))[:length]
        data = int.from_bytes(self._read(length), "big") ^ int.from_bytes(mask, "big")
        self._spend(length)
        return first & 0x0F, data.to_bytes(length, "big")

    def _read(self, count: int) -> bytes:
        data = self._incoming.read(count)
        if len(data) < count:
            raise EOFError
        return data

    def _send(self, kind: int, *messages: bytes) -> None:
        data = b"".join(frame(kind, message) for message in messages)
        if not self.muted:
            with self._sending:
                self._connection.sendall(data)
        self._spend(len(data))

    def _spend(self, count: int) -> None:
        self._budget -= count
        if self._budget < 0:
            self.cut()
