"""The routes under `/v1/sandboxes` that the runtime uses, and `lifecycle`."""

import base64
import hashlib
import json
import math
import re
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from stand_in.service import Fault, Json, RefusalError, Sandbox, Service
from stand_in.terminal import Terminal

ROUTE = re.compile(r"/v1/sandboxes(?:/([^/]+)(/.+)?)?")
WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.service = Service()
        self.faults: list[Fault] = []
        self.terminal_budget = math.inf
        self.cuts = 0


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle_call(self) -> None:
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        path = self.path.partition("?")[0]
        fault = next((f for f in self.server.faults if f.strikes(f"{self.command} {path}")), None)
        try:
            if fault and fault.status:
                raise RefusalError(fault.status, fault.error, fault.retry_after)
            answer = self.route(
                self.server.service.admit(self.headers["Authorization"] or ""), path
            )
        except RefusalError as refusal:
            self.answer(refusal.status, refusal.body, refusal.retry_after)
            return
        if answer and not fault:
            self.answer(*answer)
        else:
            self.close_connection = True

    do_GET = do_POST = do_PATCH = do_DELETE = handle_call

    def route(self, workspace: str, path: str) -> tuple[int, object] | None:
        service = self.server.service
        if not (match := ROUTE.fullmatch(path)):
            raise RefusalError(404, "404 page not found")
        if not match[1] and self.command == "POST":
            return 201, service.create(workspace, self.json()).row()
        if not match[1]:
            rows = [sandbox.row() for sandbox in service.visible(workspace)]
            return 200, rows if rows or workspace != "default" else None
        sandbox = service.use(workspace, match[1])
        match self.command, match[2]:
            case "GET", None:
                return 200, sandbox.row()
            case "DELETE", None:
                service.delete(sandbox.id)
                return 204, None
            case "GET", "/lifecycle":
                return 200, sandbox.lifecycle()
            case "PATCH", "/lifecycle":
                ttl = self.json().get("ttl_seconds", sandbox.ttl_seconds)
                if ttl < 0:
                    raise RefusalError(400, "ttl_seconds must be non-negative")
                sandbox.ttl_seconds = ttl
                return 200, sandbox.lifecycle()
            case "POST", "/exec":  # The server reads `timeout_seconds`, and ignores it.
                if not (command := self.json().get("cmd")):
                    raise RefusalError(400, "cmd required")
                with sandbox.ssh_session() as machine:
                    return 200, machine.run(command)
            case "GET", "/exec/pty":
                self.serve_terminal(sandbox)
                return None
        raise RefusalError(404, "404 page not found")

    def serve_terminal(self, sandbox: Sandbox) -> None:
        key = self.headers["Sec-WebSocket-Key"]
        if not key or self.headers["Sec-WebSocket-Version"] != "13":
            raise RefusalError(400, "Bad Request")
        digest = hashlib.sha1((key + WEBSOCKET_GUID).encode()).digest()
        self.send_response(101)
        self.send_header("Upgrade", "websocket")
        self.send_header("Connection", "Upgrade")
        self.send_header("Sec-WebSocket-Accept", base64.b64encode(digest).decode())
        self.end_headers()
        terminal = Terminal(self.connection, self.rfile, self.server.terminal_budget)
        sandbox.terminals.append(terminal)
        try:
            with sandbox.ssh_session() as machine:
                terminal.serve(machine)
        except RefusalError as refusal:
            terminal.refuse(refusal.body["error"])
        finally:
            sandbox.terminals.remove(terminal)
            self.server.cuts += terminal.cut_off

    def json(self) -> Json:
        try:
            return dict(json.loads(self.body))
        except ValueError as error:
            raise RefusalError(400, str(error)) from error

    def answer(self, status: int, body: object, retry_after: int = 0) -> None:
        data = b"" if status == 204 else json.dumps(body).encode() + b"\n"
        self.send_response(status)
        if data:
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
        if retry_after:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *arguments: Any) -> None:
        """The tests' output has no use for a line about each call."""
