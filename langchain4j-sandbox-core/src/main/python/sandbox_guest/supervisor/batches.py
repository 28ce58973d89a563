"""Reads and writes many files in one transfer, as the records that docs/protocol.md describes."""

from __future__ import annotations

import errno
import fcntl
import json
import os
import signal
import stat
import struct
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress

from sandbox_guest.supervisor.changes import TICK_NS, Changes
from sandbox_guest.supervisor.workspace import Workspace

_HEADER = struct.Struct(">cQ")
_BLOCK_BYTES = 124 << 10  # Whole pages, which fit in a chunk with their header.
_ZEROS = bytes(_BLOCK_BYTES)
_MAX_RECORDS = 2000  # In one chunk, so that the loop is not held for long.
_MAX_FILE_BYTES = 64 << 30
# A file that is open for writing counts as finished once it has been left alone for this long.
_QUIET_NS = 1_000_000_000


class _Parents:
    """Opens the folders that files are in, and keeps the last one open for the next file."""

    def __init__(self, workspace: Workspace, *, create: bool) -> None:
        self._workspace = workspace
        self._create = create
        self._folder: str | None = None
        self._fd = -1

    def open(self, folder: str) -> int:
        if folder != self._folder:
            self.close()
            resolved = self._workspace.resolve(folder)
            self._fd = self._workspace.open_folder(resolved, create=self._create)
            self._folder = folder
        return self._fd

    def close(self) -> None:
        if self._folder is not None:
            self._folder = None
            os.close(self._fd)


def pack(workspace: Workspace, paths: list[str], chunk_bytes: int) -> Generator[bytes, None, None]:
    """Yields the files' records in order, in chunks of whole records."""
    chunk: list[bytes] = []
    length = 0
    with closing(_Parents(workspace, create=False)) as parents:
        for path in paths:
            for record in _records(parents, path):
                if length + len(record) > chunk_bytes or len(chunk) == _MAX_RECORDS:
                    yield b"".join(chunk)
                    chunk, length = [], 0
                chunk.append(record)
                length += len(record)
    if chunk:
        yield b"".join(chunk)


def _records(parents: _Parents, path: str) -> Iterator[bytes]:
    """A file's data and holes, and then whether they are the file as it was at one moment."""
    folder, name = os.path.split(path)
    try:
        fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parents.open(folder))
        try:
            before = os.fstat(fd)
            if not stat.S_ISREG(before.st_mode) or before.st_size > _MAX_FILE_BYTES:
                raise OSError(errno.EINVAL, "It is not a file that can be kept")
            busy = _is_being_written(fd, before)
            yield from _content(fd, before)
            after = os.fstat(fd)
        finally:
            os.close(fd)
    except OSError as error:
        yield _HEADER.pack(b"G" if error.errno == errno.ENOENT else b"U", 0)
        return
    same = (before.st_size, before.st_ctime_ns) == (after.st_size, after.st_ctime_ns)
    yield _HEADER.pack(b"W" if same and not busy else b"C", 0)


def _is_being_written(fd: int, status: os.stat_result) -> bool:
    age = abs(time.time_ns() - status.st_ctime_ns)
    return age < TICK_NS or (age < _QUIET_NS and _has_writer(fd))


def _has_writer(fd: int) -> bool:
    """Linux refuses a read lease on a file that is open for writing. Elsewhere it is not known."""
    try:
        # A writer that arrives during the lease causes a signal, and this one is ignored.
        fcntl.fcntl(fd, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        fcntl.fcntl(fd, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    except (OSError, AttributeError) as error:
        return isinstance(error, BlockingIOError)
    return False


def _content(fd: int, status: os.stat_result) -> Iterator[bytes]:
    size, position = status.st_size, 0
    sparse = status.st_blocks * 512 < size
    while position < size:
        start, end = _next_data(fd, position, size) if sparse else (position, size)
        if start > position:
            yield _HEADER.pack(b"H", start - position)
        for position in range(start, end, _BLOCK_BYTES):
            block = os.pread(fd, min(_BLOCK_BYTES, end - position), position)
            if not block:
                return  # It was truncated, which the caller sees from its size.
            if block == _ZEROS:
                yield _HEADER.pack(b"H", len(block))
            else:
                yield _HEADER.pack(b"D", len(block)) + block
        position = end


def _next_data(fd: int, position: int, size: int) -> tuple[int, int]:
    """Where the next run of data begins and ends."""
    try:
        start = os.lseek(fd, position, os.SEEK_DATA)
        end = max(start + 1, os.lseek(fd, start, os.SEEK_HOLE))
    except OSError as error:
        return (size if error.errno == errno.ENXIO else position), size
    return min(start, size), min(end, size)


def unpack(workspace: Workspace, changes: Changes) -> Generator[None, bytes | None, None]:
    """Takes chunks until None. What cannot be written whole is left out, and the rest goes on."""
    with closing(_Unpacker(workspace, changes)) as unpacker:
        while (chunk := (yield)) is not None:
            for kind, number, body in _parse(chunk):
                try:
                    unpacker.apply(kind, number, body)
                except OSError:
                    unpacker.discard()


def _parse(chunk: bytes) -> Iterable[tuple[bytes, int, bytes]]:
    position = 0
    while position < len(chunk):
        kind, number = _HEADER.unpack_from(chunk, position)
        start = position + _HEADER.size
        position = start if kind == b"H" else start + number
        yield kind, number, chunk[start:position]


class _Unpacker:
    def __init__(self, workspace: Workspace, changes: Changes) -> None:
        self._workspace = workspace
        self._changes = changes
        self._parents = _Parents(workspace, create=True)
        # The file that is being written, if `_fd` is not -1.
        self._fd = -1
        self._path = ""
        self._size = 0

    def apply(self, kind: bytes, number: int, body: bytes) -> None:
        if kind in b"MFL":
            self._begin(kind, *json.loads(body))
        elif self._fd < 0:
            return  # The rest of a file that has failed.
        elif kind == b"E":
            os.ftruncate(self._fd, self._size)
            self._changes.restored(self._path, os.fstat(self._fd))
            os.close(self._fd)
            self._fd = -1
        else:
            if kind == b"D" and os.pwrite(self._fd, body, self._size) < number:
                raise OSError(errno.ENOSPC, "The workspace is full")
            self._size += number

    def _begin(self, kind: bytes, path: str, original: str = "") -> None:
        if self._changes.unicode_names:
            self._changes.unicode_names.before_transfer(path, changes_it=True)
        if kind == b"M":
            self._parents.open(path)
            self._changes.created(path)
            return
        folder, name = os.path.split(path)
        parent = self._parents.open(folder)
        if kind == b"L":
            source = os.path.join(self._workspace.root, self._workspace.resolve(original))
            os.link(source, name, dst_dir_fd=parent)
            self._changes.restored(path, os.lstat(name, dir_fd=parent))
            return
        with suppress(FileNotFoundError):
            os.unlink(name, dir_fd=parent)  # A link that the set-up made.
        self._fd = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755, dir_fd=parent)
        self._path, self._size = path, 0

    def discard(self) -> None:
        """Removes the file that is being written, if there is one."""
        if self._fd >= 0:
            os.close(self._fd)
            self._fd = -1
            folder, name = os.path.split(self._path)
            with suppress(OSError):
                os.unlink(name, dir_fd=self._parents.open(folder))

    def close(self) -> None:
        self.discard()
        self._parents.close()
