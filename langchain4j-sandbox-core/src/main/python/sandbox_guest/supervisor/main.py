"""Serves the channel on stdin and stdout until it closes or the lease runs out."""

from __future__ import annotations

import gc
import os
import resource
import signal
import sys

from sandbox_guest import frames
from sandbox_guest.frames import Header
from sandbox_guest.supervisor import processes, settings
from sandbox_guest.supervisor.accounting import Accounting
from sandbox_guest.supervisor.changes import Changes
from sandbox_guest.supervisor.link import Channel, Link
from sandbox_guest.supervisor.loop import READ, Loop
from sandbox_guest.supervisor.tasks import Tasks
from sandbox_guest.supervisor.workspace import Workspace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sandbox_guest.services.listeners import Listeners
    from sandbox_guest.supervisor.transfers import Transfers

PROTOCOL_VERSION = 1
TASKS = ("cell", "set", "get", "variables", "save", "restore")
_MAX_BODY_BYTES = 1 << 30
_START_SECONDS = 120


class Client:
    """A JVM's channel, and what is under way on it."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.decoder = frames.Decoder(_MAX_BODY_BYTES)
        self.transfers: Transfers | None = None
        self.wants_usage = False


class Supervisor:
    """Sends each of the JVM's frames where it belongs, and keeps the lease."""

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._config: Header = {}
        self._tasks: Tasks | None = None
        self._client: Client | None = None
        self._listeners: Listeners | None = None
        self._idle_seconds = 0.0
        loop.after(_START_SECONDS, self._on_lifetime)

    def serve_standard_streams(self) -> None:
        client: Client = Client(Link(self._loop, 0, 1, lambda data: self.receive(client, data)))
        self._client = client

    def shut_down(self) -> None:
        if self._tasks and os.getpid() != 1:  # The kernel ends a namespace with its PID 1.
            self._tasks.kill_all()
        if self._config.get("scratch"):
            import shutil

            from sandbox_guest.supervisor import application

            application.unlock()
            shutil.rmtree(self._config["scratch"], ignore_errors=True)

    def receive(self, client: Client, data: bytes) -> None:
        if not data:
            sys.exit(0)
        received = client.decoder.feed(data)
        for header, body in received:
            if header["type"] == "start":
                client.wants_usage = header.get("reportUsage", False)
            if self._tasks is None:
                self._start(client, header)
            else:
                self._dispatch(client, self._tasks, header, body)
        # A JVM asks for the totals as it lets go of an idle sandbox, which must stay idle.
        if len(received) != 1 or received[0][0]["type"] != "usage":
            self._note_use()

    def _dispatch(self, client: Client, tasks: Tasks, header: Header, body: bytes) -> None:
        kind = header["type"]
        if kind in TASKS:
            tasks.submit(client.channel, header, body)
        elif kind == "interrupt":
            tasks.interrupt(header["id"])
        elif kind == "answer":
            tasks.answer(header, body)
        elif kind == "stream":
            self._listen().handle(client.channel, header, body)
        elif kind == "lease":
            self._renew(header)
            self._accounting.restart(header)
        elif kind == "usage":
            client.channel.send(self._accounting.with_totals(header))
        else:
            if kind == "summarize":
                self._accounting.idle.exempt_reader()
            if client.transfers is None:
                from sandbox_guest.supervisor.transfers import Transfers

                client.transfers = Transfers(
                    client.channel,
                    self._workspace,
                    self._changes,
                    self._loop,
                    self._config,
                    tasks.preload_for,
                )
            client.transfers.handle(header, body)
            if kind in ("end", "delete"):
                tasks.adjust_memory()

    def _clients(self) -> list[Client]:
        return [self._client] if self._client else []

    def _report_usage(self, report: Header) -> None:
        for client in self._clients():
            if client.wants_usage:
                client.channel.send(report)

    def _listen(self) -> Listeners:
        if self._listeners is None:
            from sandbox_guest.services.listeners import Listeners

            self._listeners = Listeners(self._loop, self._config, self._running_channel)
        return self._listeners

    def _running_channel(self) -> Channel | None:
        return self._tasks.running.channel if self._tasks and self._tasks.running else None

    def _start(self, client: Client, config: Header) -> None:
        self._config = config
        # Undumpable, so that code with the same user id cannot open the channel through /proc.
        if not processes.prctl(processes.PR_SET_DUMPABLE, 0) and config["confined"]:
            sys.exit("This Python cannot call prctl through ctypes, which guards the channel")
        if config["confined"]:  # Rootless Podman before 5.5 ignores a container's own ulimits.
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        processes.prctl(processes.PR_SET_CHILD_SUBREAPER, 1)
        settings.prepare(config)
        if config.get("services"):
            self._listen()
        self._workspace = Workspace(config["workspace"])
        self._changes = Changes(self._workspace)
        accounting = self._accounting = Accounting(self._loop, config, self._report_usage)
        tasks = self._tasks = Tasks(
            self._loop, config, self._changes, accounting, self._on_task_end
        )
        self._reap_on_signal(tasks)
        self._renew(config)
        gc.freeze()  # The Python worker's collections then leave the pages that it shares alone.
        processes.release_free_memory()
        tasks.warm_up()
        client.channel.send(accounting.with_totals({"type": "hello", "version": PROTOCOL_VERSION}))

    def _reap_on_signal(self, tasks: Tasks) -> None:
        reading, writing = os.pipe()
        os.set_blocking(reading, False)
        os.set_blocking(writing, False)
        signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

        def reap() -> None:
            os.read(reading, 1 << 16)
            tasks.reap()

        self._loop.watch(reading, READ, reap)

    def _on_task_end(self) -> None:
        self._note_use()

    def _note_use(self) -> None:
        if self._idle_seconds:
            self._loop.after(self._idle_seconds, self._on_idle)

    def _renew(self, lease: Header) -> None:
        self._loop.after(lease["lifetimeMillis"] / 1000, self._on_lifetime)
        self._idle_seconds = lease["idleMillis"] / 1000
        self._config["idleCpuMillis"] = lease["idleCpuMillis"]
        self._loop.cancel(self._on_idle)
        self._note_use()

    def _on_idle(self) -> None:
        if not (self._tasks and self._tasks.running):  # Its end sets the timer again.
            self._expire("idle")

    def _on_lifetime(self) -> None:
        self._expire("lifetime")

    def _expire(self, cause: str) -> None:
        bye = {"type": "bye", "cause": cause}
        for client in self._clients():
            client.channel.send(self._accounting.with_totals(bye) if self._tasks else bye)
        sys.exit(0)


def main() -> None:
    # PID 1 gets only the signals that it handles, and Python handles this one by default.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    loop = Loop()
    supervisor = Supervisor(loop)
    supervisor.serve_standard_streams()
    try:
        loop.run()
    finally:
        supervisor.shut_down()
