import random
import struct

import pytest

from sandbox_guest import frames


@pytest.mark.parametrize("seed", range(20))
def test_frames_survive_any_split(seed):
    rng = random.Random(seed)
    sent = [
        (
            {"type": "t", "text": "".join(rng.choices('a"\\\n\0é😀\ud800', k=rng.randrange(20)))},
            rng.randbytes(rng.choice((0, 1, 8, 500))),
        )
        for _ in range(20)
    ]
    stream = b"".join(frames.encode(*frame) for frame in sent)
    decoder, received = frames.Decoder(500), []
    while stream:
        size = rng.choice((1, 3, 8, 100, 2000))
        received += decoder.feed(stream[:size])
        stream = stream[size:]
    assert received == sent


@pytest.mark.parametrize("seed", range(10))
def test_damage_gives_frames_or_a_frame_error(seed):
    rng = random.Random(seed)
    refused = 0
    for _ in range(200):
        stream = bytearray(frames.encode({"type": "cell", "id": 1}, b"code") * 2)
        stream[rng.randrange(len(stream))] = rng.randrange(256)
        try:
            decoded = frames.Decoder(100).feed(bytes(stream))
        except frames.FrameError:
            refused += 1
        else:
            assert all(isinstance(h["type"], str) and len(body) <= 100 for h, body in decoded)
    assert refused


@pytest.mark.parametrize("lengths", [(frames.MAX_HEADER_BYTES + 1, 0), (2, 101)])
def test_an_oversized_frame_is_refused_before_it_arrives(lengths):
    with pytest.raises(frames.FrameError, match="too large"):
        frames.Decoder(100).feed(struct.pack(">II", *lengths))


@pytest.mark.parametrize(
    "header", [b"", b"[]", b'{"type":1}', b'{"type":"a"}x', b"\xff", b"[" * 100_000], ids=len
)
def test_a_header_must_be_an_object_with_a_type(header):
    with pytest.raises(frames.FrameError):
        frames.Decoder(0).feed(struct.pack(">II", len(header), 0) + header)
