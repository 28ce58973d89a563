"""The frame format of docs/protocol.md: two lengths, a JSON header, then raw bytes."""

from __future__ import annotations

import json
import struct

TYPE_CHECKING = False  # Importing typing would add milliseconds to every cold start.
if TYPE_CHECKING:
    from typing import Any

    Header = dict[str, Any]

MAX_HEADER_BYTES = 2 << 20
_LENGTHS = struct.Struct(">II")
# A cell takes nine headers. JSONEncoder would build this object anew for each, and with
# JSONDecoder.decode's search for white space that is a twentieth of a trivial cell's time.
_to_json = json.encoder.c_make_encoder(  # type: ignore[attr-defined]
    None, json.JSONEncoder().default, json.encoder.encode_basestring_ascii,
    None, ":", ",", False, False, True,
)  # fmt: skip
_from_json = json.JSONDecoder().raw_decode


class FrameError(Exception):
    """The bytes are not a frame within the bounds."""


def encode(header: Header, body: bytes = b"") -> bytes:
    """Returns one frame."""
    text = "".join(_to_json(header, 0)).encode("ascii")
    return b"".join((_LENGTHS.pack(len(text), len(body)), text, body))


class Decoder:
    """Cuts a byte stream into frames, however the stream was split."""

    def __init__(self, max_body_bytes: int) -> None:
        self._max_body_bytes = max_body_bytes
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[tuple[Header, bytes]]:
        """Returns the frames that `data` completes."""
        buffer = self._buffer
        buffer += data
        frames = []
        while len(buffer) >= _LENGTHS.size:
            header_bytes, body_bytes = _LENGTHS.unpack_from(buffer)
            if header_bytes > MAX_HEADER_BYTES or body_bytes > self._max_body_bytes:
                raise FrameError(f"a frame of {header_bytes} + {body_bytes} bytes is too large")
            body_start = _LENGTHS.size + header_bytes
            end = body_start + body_bytes
            if len(buffer) < end:
                break
            try:
                text = buffer[_LENGTHS.size : body_start].decode()
                header, length = _from_json(text)
            except (ValueError, RecursionError) as error:
                raise FrameError("a frame's header is not JSON") from error
            if length < len(text):
                raise FrameError("a frame's header is not JSON")
            if not isinstance(header, dict) or not isinstance(header.get("type"), str):
                raise FrameError("a frame's header has no type")
            frames.append((header, bytes(memoryview(buffer)[body_start:end])))
            del buffer[:end]
        return frames
