"""Lets the tasks of several JVMs run one after another, in the order of their arrival."""

import time
from typing import NamedTuple

from sandbox_guest.frames import Header
from sandbox_guest.supervisor.link import Channel
from sandbox_guest.supervisor.loop import Loop
from sandbox_guest.supervisor.tasks import Tasks

# Enough for a task with the same timeout to be stopped, and less than the JVM's own grace.
_GRACE_SECONDS = 4
_BUSY = "Another instance's cell kept the sandbox busy for too long, so this was not run. Try again"


class _Waiting(NamedTuple):
    channel: Channel
    header: Header
    body: bytes
    deadline: float


class Turns:
    """Each JVM sends one task at a time, which bounds the queue."""

    def __init__(self, loop: Loop, tasks: Tasks) -> None:
        self._loop = loop
        self._tasks = tasks
        self._queue: list[_Waiting] = []

    def submit(self, channel: Channel, header: Header, body: bytes) -> None:
        if not (self._tasks.running or self._queue):
            self._tasks.submit(channel, header, body)
            return
        deadline = time.monotonic() + header["timeoutMillis"] / 1000 + _GRACE_SECONDS
        self._queue.append(_Waiting(channel, header, body, deadline))
        channel.send({"type": "queued", "id": header["id"]})
        self.advance()

    def interrupt(self, task_id: str) -> None:
        self._tasks.interrupt(task_id)
        for waiting in [each for each in self._queue if each.header["id"] == task_id]:
            self._refuse(waiting, {"status": "interrupted"})

    def forget(self, channel: Channel) -> None:
        self._queue = [each for each in self._queue if each.channel is not channel]

    def after_task(self) -> None:
        if self._queue:
            self._loop.after(0, self.advance)

    def advance(self) -> None:
        """Starts the next task if none runs, and refuses those that have waited too long."""
        now = time.monotonic()
        for waiting in [each for each in self._queue if each.deadline <= now]:
            error = {"name": "SandboxBusy", "message": _BUSY, "traceback": _BUSY}
            self._refuse(waiting, {"status": "error", "error": error})
        while self._queue and not self._tasks.running:
            channel, header, body, _ = self._queue.pop(0)
            channel.send({"type": "started", "id": header["id"]})
            self._tasks.submit(channel, header, body)
        if self._queue:
            self._loop.after(min(each.deadline for each in self._queue) - now, self.advance)
        running = self._tasks.running
        if (
            running
            and _is_background(running.header)
            and not all(_is_background(each.header) for each in self._queue)
        ):
            self._tasks.interrupt(running.id)

    def _refuse(self, waiting: _Waiting, result: Header) -> None:
        self._queue.remove(waiting)
        waiting.channel.send({"type": "result", "id": waiting.header["id"], **result})


def _is_background(task: Header) -> bool:
    return bool(task["type"] == "save" and task["name"] == "background")
