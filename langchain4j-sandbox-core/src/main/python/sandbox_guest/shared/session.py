"""One JVM's channel, carried by one stream after another with no byte lost or repeated."""

from __future__ import annotations

import struct
from collections.abc import Callable

from sandbox_guest.shared.gate import Stream
from sandbox_guest.supervisor.link import Channel, Link
from sandbox_guest.supervisor.loop import READ, Loop

# A kind, how many of the other side's bytes have arrived, and the length of what follows.
PACKET = struct.Struct(">cQI")
_ACKNOWLEDGE_BYTES = 256 << 10


class Session(Channel):
    """Keeps what it has sent until the JVM acknowledges it."""

    def __init__(self, loop: Loop, receive: Callable[[bytes], None]) -> None:
        self.silent_checks = 0
        self.left = False
        self._loop = loop
        self._receive = receive
        self._link: Link | None = None
        self._stream: Stream | None = None
        self._unread = bytearray()
        self._received = 0
        self._announced = 0
        self._kept = bytearray()
        self._kept_from = 0

    @property
    def kept_bytes(self) -> int:
        return len(self._kept)

    def carry_on(self, stream: Stream, arrived: int) -> None:
        """Moves to a new stream, whose JVM has this many of our bytes."""
        self._hang_up()
        self._stream = stream
        self._link = Link(self._loop, stream.reading, stream.writing, self._on_bytes)
        self._loop.watch(stream.relay.fileno(), READ, self._hang_up)
        self._acknowledged(arrived)
        self._transmit(bytes(self._kept))

    def write(self, data: bytes) -> None:
        if not self.left:
            self._kept += data
            self._transmit(data)

    def close(self) -> None:
        self.left = True
        self._kept.clear()
        self._hang_up()

    def _transmit(self, data: bytes) -> None:
        if self._link:
            self._announced = self._received
            self._link.write(PACKET.pack(b"D", self._received, len(data)) + data)

    def _acknowledged(self, arrived: int) -> None:
        self.silent_checks = 0
        del self._kept[: arrived - self._kept_from]
        self._kept_from = arrived

    def _on_bytes(self, data: bytes) -> None:
        if not data:
            self._hang_up()
        unread = self._unread
        unread += data
        while len(unread) >= PACKET.size:
            kind, arrived, length = PACKET.unpack_from(unread)
            if len(unread) < PACKET.size + length:
                break
            payload = bytes(unread[PACKET.size : PACKET.size + length])
            del unread[: PACKET.size + length]
            self._acknowledged(arrived)
            self._received += length
            if kind == b"X":
                self.close()
                self._receive(b"")
            elif payload:
                self._receive(payload)
            if kind == b"P" or self._received - self._announced >= _ACKNOWLEDGE_BYTES:
                self._transmit(b"")

    def _hang_up(self) -> None:
        if self._link and self._stream:
            self._link.close()
            self._loop.forget(self._stream.relay.fileno())
            self._stream.relay.close()
        self._link = self._stream = None
        self._unread.clear()
