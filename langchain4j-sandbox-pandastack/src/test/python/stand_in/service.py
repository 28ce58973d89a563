"""The server's sandboxes, keys, rate limit and reaper."""

import contextlib
import re
import threading
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from stand_in.machine import TEMPLATES, Machine
from stand_in.terminal import Terminal

Json = dict[str, Any]

# The workspace "default" sees every sandbox, and its empty list is `null`.
WORKSPACES = {"pds_acme-secret": "acme", "pds_other-secret": "other", "pds_admin": "default"}
BURST, CALLS_PER_SECOND = 50, 25
DEFAULT_TTL_SECONDS = 300

# The server answers a create before it has stored the row.
ROW_DELAY_SECONDS = 0.02

# All of a sandbox's commands and terminals share one SSH connection. This is sshd's default.
MAX_SSH_SESSIONS = 10


class RefusalError(Exception):
    def __init__(self, status: int, error: object, retry_after: int = 0, **more: str) -> None:
        self.status = status
        self.body = {"error": error, **more}
        self.retry_after = retry_after


@dataclass
class Sandbox:
    id: str
    template: str
    metadata: dict[str, str]
    ttl_seconds: int
    machine: Machine
    stored_at: float
    created_at: float = field(default_factory=time.time)
    active_at: float = field(default_factory=time.monotonic)
    ssh_is_up: bool = False
    terminals: list[Terminal] = field(default_factory=list)
    sessions: threading.Semaphore = field(
        default_factory=lambda: threading.Semaphore(MAX_SSH_SESSIONS)
    )

    def row(self) -> Json:
        """A stored row has its time in whole seconds."""
        return {
            "id": self.id,
            "template": self.template,
            "cpu": 2,
            "memory_mb": 2048,
            "status": "running" if self.machine.alive else "failed",
            "guest_ip": "192.0.2.2",
            "boot_mode": "snapshot-natid",
            "created_at": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(self.created_at)),
            "metadata": {k: v for k, v in self.metadata.items() if not k.startswith("secret.")},
        }

    def lifecycle(self) -> Json:
        idle = int(time.monotonic() - self.active_at)
        return {"ttl_seconds": self.ttl_seconds, "persistent": False, "idle_seconds": idle}

    @contextlib.contextmanager
    def ssh_session(self) -> Iterator[Machine]:
        """The first finds that sshd is not up yet."""
        was_up, self.ssh_is_up = self.ssh_is_up, True
        if not was_up or not self.machine.alive:
            raise RefusalError(500, "dial tcp 192.0.2.2:22: connect: connection refused")
        if not self.sessions.acquire(blocking=False):
            raise RefusalError(500, "ssh: rejected: connect failed (open failed)")
        try:
            yield self.machine
        finally:
            self.sessions.release()


class Service:
    def __init__(self) -> None:
        self.sandboxes: dict[str, Sandbox] = {}
        self.row_delay = ROW_DELAY_SECONDS
        self._buckets: dict[str, tuple[float, float]] = {}
        self._lock = threading.Lock()

    def admit(self, authorization: str) -> str:
        """Returns the key's workspace."""
        scheme, _, key = authorization.partition(" ")
        if scheme.lower() != "bearer" or key not in WORKSPACES:
            detail = "invalid api token" if key else "missing bearer token"
            raise RefusalError(401, "unauthorized", detail=detail)
        workspace = WORKSPACES[key]
        with self._lock:
            now = time.monotonic()
            tokens, since = self._buckets.get(workspace, (BURST, now))
            tokens = min(BURST, tokens + (now - since) * CALLS_PER_SECOND)
            self._buckets[workspace] = tokens - (tokens >= 1), now
        if tokens < 1:
            limit = f"rate limit: {BURST} req/burst, {CALLS_PER_SECOND}/sec sustained per workspace"
            raise RefusalError(429, limit, retry_after=1, workspace=workspace)
        return workspace

    def create(self, workspace: str, request: Json) -> Sandbox:
        template = request.get("template", "")
        metadata = request.get("metadata") or {}
        ttl = request.get("ttl_seconds", DEFAULT_TTL_SECONDS)
        if template and template not in TEMPLATES:
            raise RefusalError(400, f'unknown template "{template}": not in the template catalog')
        if not isinstance(ttl, int) or not all(isinstance(v, str) for v in metadata.values()):
            raise RefusalError(400, "json: cannot unmarshal a field of CreateRequest")
        if not template:
            raise RefusalError(500, "either template or from_snapshot must be provided")
        if ttl < 0:
            raise RefusalError(500, "ttl_seconds must be non-negative")
        if workspace != "default":
            metadata["workspace"] = workspace
        name = str(uuid.uuid4())
        machine = Machine(name, template)
        sandbox = Sandbox(name, template, metadata, ttl, machine, time.monotonic() + self.row_delay)
        self.sandboxes[name] = sandbox
        return sandbox

    def visible(self, workspace: str) -> list[Sandbox]:
        """The newest comes first. There is no filter and no paging."""
        return [
            sandbox
            for sandbox in reversed(list(self.sandboxes.values()))
            if sandbox.stored_at <= time.monotonic()
            and workspace in ("default", sandbox.metadata.get("workspace"))
        ]

    def use(self, workspace: str, name: str) -> Sandbox:
        """Each HTTP call about a sandbox restarts its TTL. An open terminal does not."""
        for sandbox in self.visible(workspace):
            if sandbox.id == name:
                sandbox.active_at = time.monotonic()
                return sandbox
        raise RefusalError(404, "not found")

    def delete(self, name: str) -> None:
        if sandbox := self.sandboxes.pop(name, None):
            sandbox.machine.stop()

    def reap(self, seconds_from_now: float = 0) -> None:
        for sandbox in list(self.sandboxes.values()):
            if time.monotonic() + seconds_from_now - sandbox.active_at > sandbox.ttl_seconds:
                self.delete(sandbox.id)


@dataclass
class Fault:
    """An answer that a test puts in place of the next few to calls like `POST /v1/sandboxes`."""

    call: str
    times: int
    status: int  # With 0, the call is served and its answer is lost.
    error: object = ""
    retry_after: int = 0

    def strikes(self, call: str) -> bool:
        if self.times > 0 and re.fullmatch(self.call, call):
            self.times -= 1
            return True
        return False
