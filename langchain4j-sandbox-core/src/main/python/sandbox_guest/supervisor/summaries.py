"""Answers `summarize`. A document is parsed in a process of its own, never in the supervisor."""

import binascii
import os
from collections.abc import Callable

from sandbox_guest.file_summary import formats
from sandbox_guest.frames import Header
from sandbox_guest.supervisor import memory
from sandbox_guest.supervisor.loop import Loop
from sandbox_guest.supervisor.worker import Worker
from sandbox_guest.supervisor.workspace import Workspace

# Well under the 20 s after which the JVM gives the sandbox up. The reader also has a CPU limit.
_TIMEOUT_SECONDS = 10
# Under gVisor a look at the memory costs far more, and memory is filled more slowly.
_WATCH_SECONDS = 0.05 if memory.is_gvisor() else 0.01
_MAX_MEMORY_BYTES = 256 << 20
_MIN_MEMORY_BYTES = 64 << 20
# What a cell can allocate between two looks at the memory.
_HEADROOM_BYTES = 32 << 20


class Summary:
    """One request. It collects the reader's facts, and answers with those that came in time.

    The kernel kills the largest process when memory runs out, which would be a cell's. So the
    reader gets only memory that is free, and is killed as soon as anything else needs it.
    """

    def __init__(self, loop: Loop, config: Header, answer: Callable[[Header], None]) -> None:
        self._loop = loop
        self._config = config
        self._answer = answer
        self._guard = memory.MemoryGuard(config["memoryBytes"], config["memoryFolders"])
        self._facts: Header = {}
        self._reader: _Reader | None = None

    def start(self, workspace: Workspace, path: str) -> None:
        with open(workspace.open_file(path), "rb") as file:
            head = file.read(formats.HEAD_BYTES)
        format_name = formats.identify(head)
        if format_name is None:
            self._answer({"head": binascii.b2a_base64(head, newline=False).decode()})
            return
        self._facts["format"] = format_name
        allowed = min(_MAX_MEMORY_BYTES, self._free_memory())
        if allowed < _MIN_MEMORY_BYTES:
            self._finish("memory")
            return

        def read() -> None:
            from sandbox_guest.file_summary.process import main

            main(workspace, path, format_name, allowed)

        self._reader = _Reader(self._loop, self._config, read, self._on_message)
        self._loop.after(_TIMEOUT_SECONDS, self._on_timeout)
        self._loop.after(_WATCH_SECONDS, self._watch)

    def close(self) -> None:
        self._loop.cancel(self._on_timeout, self._watch)
        reader, self._reader = self._reader, None
        if reader:
            reader.kill()
            reader.close()

    def _on_message(self, _reader: Worker, header: Header, _body: bytes) -> None:
        if self._reader is None:
            return
        if header["type"] == "facts" and isinstance(header.get("facts"), dict):
            self._facts.update(header["facts"])
        else:
            self._finish(None if header["type"] == "done" else "limit")

    def _watch(self) -> None:
        if self._free_memory() < 0:
            self._finish("memory")
        elif self._reader and memory.resident([self._reader.pid]) > _MAX_MEMORY_BYTES:
            self._finish("limit")  # gVisor does not enforce the reader's own limit.
        else:
            self._loop.after(_WATCH_SECONDS, self._watch)

    def _on_timeout(self) -> None:
        self._finish("busy")  # The file is not to blame, or the CPU limit would have come first.

    def _free_memory(self) -> int:
        if not self._config["confined"]:
            return _MAX_MEMORY_BYTES
        return self._guard.unused() - _HEADROOM_BYTES

    def _finish(self, problem: str | None) -> None:
        self.close()
        self._answer({"problem": problem, **self._facts} if problem else self._facts)


class _Reader(Worker):
    """A fork of the supervisor that is confined as a cell's worker is."""

    language = "reader"
    needs_ordering = False

    def __init__(
        self,
        loop: Loop,
        config: Header,
        read: Callable[[], None],
        on_message: Callable[[Worker, Header, bytes], None],
    ) -> None:
        self._read = read
        super().__init__(loop, config, on_message)

    def main(self) -> None:
        self._read()

    def receive(self, data: bytes) -> None:
        super().receive(data)
        if not data:
            self.on_message(self, {"type": "ended"}, b"")

    def kill(self) -> None:
        """The supervisor reaps every child, after which its id may be another process's."""
        try:
            if os.waitpid(self.pid, os.WNOHANG) == (0, 0):
                super().kill()
        except ChildProcessError:
            return
