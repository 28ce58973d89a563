"""Runs pickling on a thread, so that an object which hangs cannot hold the kernel."""

from __future__ import annotations

import ctypes
import queue
import threading
from collections.abc import Callable, Iterator


class StalledError(Exception):
    """The job showed no progress for too long."""


class Job:
    """A function on a thread of its own, and the messages that it sends the main thread."""

    def __init__(self, work: Callable[[Job], None], stall_seconds: float) -> None:
        # The variable that it is working on.
        self.name = ""
        self._stall_seconds = stall_seconds
        self._messages: queue.Queue[bytes | None] = queue.Queue(2)
        self._replies: queue.Queue[bytes] = queue.Queue()
        self.failure: BaseException | None = None
        self._abandoned = False
        self._thread = threading.Thread(target=self._run, args=(work,), daemon=True)

    def messages(self) -> Iterator[bytes]:
        """Starts the job and yields its messages. Raises what it raised. Close it when done."""
        self._thread.start()
        while True:
            try:
                message = self._messages.get(timeout=self._stall_seconds)
            except queue.Empty:
                raise StalledError from None
            if message is None:
                break
            yield message
        self._thread.join()
        if self.failure:
            raise self.failure

    def reply(self, data: bytes) -> None:
        self._replies.put(data)

    def close(self) -> None:
        self._abandoned = True
        if self._thread.is_alive():
            # This ends a Python loop. A thread that sleeps or waits is left to it.
            ident = ctypes.c_ulong(self._thread.ident or 0)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ident, ctypes.py_object(SystemExit))

    def send(self, message: bytes | None) -> None:
        """Called by the job. Ends its thread if the job has been closed."""
        while not self._abandoned:
            try:
                self._messages.put(message, timeout=0.1)
                return
            except queue.Full:
                continue
        raise SystemExit

    def ask(self, message: bytes) -> bytes:
        self.send(message)
        while not self._abandoned:
            try:
                return self._replies.get(timeout=0.1)
            except queue.Empty:
                continue
        raise SystemExit

    def _run(self, work: Callable[[Job], None]) -> None:
        try:
            work(self)
        except BaseException as error:
            self.failure = error
        self.send(None)
