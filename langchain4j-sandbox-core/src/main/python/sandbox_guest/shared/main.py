"""Serves every JVM that attaches, until the lease runs out or one of them ends it."""

import contextlib
import json
import os
import signal
import socket
import sys

from sandbox_guest.frames import Header
from sandbox_guest.shared.gate import Gate, Stream
from sandbox_guest.shared.session import PACKET, Session
from sandbox_guest.shared.turns import Turns
from sandbox_guest.supervisor.loop import Loop
from sandbox_guest.supervisor.main import PROTOCOL_VERSION, TASKS, Client, Supervisor
from sandbox_guest.supervisor.tasks import Tasks

MAX_SESSIONS = 48
_CHECKS = 8  # In one period of silence.
_SPARE_BYTES = 32 << 20


class SharedSupervisor(Supervisor):
    """The first JVM owns the sandbox until it has set it up. Only then are others greeted."""

    def __init__(self, loop: Loop) -> None:
        super().__init__(loop)
        self._sessions: dict[str, tuple[Session, Client]] = {}
        self._owner: Client | None = None
        self._ungreeted: list[Client] = []
        self._turns: Turns | None = None
        self._ready = False
        self._shareable = False

    def admit(self, greeting: str, stream: Stream) -> None:
        name, _, arrived = greeting.partition(" ")
        if name not in self._sessions and arrived == "0" and len(self._sessions) < MAX_SESSIONS:
            session = Session(self._loop, lambda data: self._on_data(name, data))
            self._sessions[name] = session, Client(session)
        if name in self._sessions and arrived.isdigit():
            self._sessions[name][0].carry_on(stream, int(arrived))
            return
        with contextlib.suppress(OSError):
            os.write(stream.writing, PACKET.pack(b"G", 0, 0))
        os.close(stream.reading)
        os.close(stream.writing)
        stream.relay.close()

    def _on_data(self, name: str, data: bytes) -> None:
        if data:
            self.receive(self._sessions[name][1], data)
        else:
            self._drop(name)

    def _start(self, client: Client, config: Header) -> None:
        self._owner = client
        super()._start(client, config)
        self._drop_the_silent()
        nowhere = os.open(os.devnull, os.O_RDWR)
        for fd in (0, 1, 2):  # The last two are the container's log.
            os.dup2(nowhere, fd)
        os.close(nowhere)

    def _dispatch(self, client: Client, tasks: Tasks, header: Header, body: bytes) -> None:
        turns = self._turns = self._turns or Turns(self._loop, tasks)
        kind = header["type"]
        if kind in TASKS:
            turns.submit(client.channel, header, body)
        elif kind == "interrupt":
            turns.interrupt(header["id"])
        elif kind == "start":
            self._ungreeted.append(client)
        elif kind == "ready":
            self._ready = True
        elif kind == "stop":
            _stop_another(client, tasks, header["id"])
        elif kind == "quit":
            self._expire("quit")
        else:
            super()._dispatch(client, tasks, header, body)
        while self._ready and self._ungreeted:
            hello = {"type": "hello", "version": PROTOCOL_VERSION, "attached": True}
            self._ungreeted.pop().channel.send(self._accounting.with_totals(hello))

    def _on_task_end(self) -> None:
        super()._on_task_end()
        if self._turns:
            self._turns.after_task()

    def _renew(self, lease: Header) -> None:
        super()._renew(lease)
        self._shareable = lease["shareable"]

    def _drop_the_silent(self) -> None:
        most_kept = 2 * self._config["frameBytes"] + _SPARE_BYTES
        for name, (session, _) in list(self._sessions.items()):
            session.silent_checks += 1
            if session.silent_checks > _CHECKS or session.kept_bytes > most_kept:
                self._drop(name)
        self._loop.after(self._config["silenceMillis"] / 1000 / _CHECKS, self._drop_the_silent)

    def _drop(self, name: str) -> None:
        """Its running task goes on, since it may be half-way through something that matters."""
        session, client = self._sessions.pop(name)
        session.close()
        if client is self._owner and not (self._shareable and self._ready):
            self._expire("abandoned")
        if client in self._ungreeted:
            self._ungreeted.remove(client)
        if client.transfers:
            client.transfers.close()
        if self._listeners:
            self._listeners.forget(session)
        if self._turns:
            self._turns.forget(session)

    def _clients(self) -> list[Client]:
        return [client for _, client in self._sessions.values()]


def _stop_another(client: Client, tasks: Tasks, request_id: str) -> None:
    task = tasks.running
    stopped = task is not None and task.channel is not client.channel
    if task and stopped:
        tasks.interrupt(task.id)
    client.channel.send({"type": "data", "id": request_id}, json.dumps(stopped).encode())
    client.channel.send({"type": "reply", "id": request_id})


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    listener, relay, reading, writing = map(int, sys.argv[1:5])
    greeting = sys.argv[5]
    del sys.argv[1:]
    loop = Loop()
    supervisor = SharedSupervisor(loop)
    first = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET, 0, relay)
    supervisor.admit(greeting, Stream(first, reading, writing))
    Gate(loop, listener, supervisor.admit)
    loop.run()
