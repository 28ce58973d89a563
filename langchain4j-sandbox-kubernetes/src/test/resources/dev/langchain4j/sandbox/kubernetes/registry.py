"""An image registry that misbehaves as the repository's name says. It runs on the node's loopback.

What it serves is the node's own largest image, from the blobs mounted at /blobs.
"""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

BLOBS = Path("/blobs")
OUTAGE_SECONDS = 5
ERRORS = {
    "absent": (404, "MANIFEST_UNKNOWN"),
    "private": (403, "DENIED"),
    "down": (503, "UNAVAILABLE"),
    "limited": (429, "TOOMANYREQUESTS"),
}
first_requests: dict[str, float] = {}


def count_layers(blob: Path) -> int:
    if blob.stat().st_size > 100_000:
        return 0
    try:
        return len(json.loads(blob.read_bytes()).get("layers", ()))
    except ValueError:
        return 0


class Registry(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        _, _, repository, _, reference = self.path.split("/")
        age = time.monotonic() - first_requests.setdefault(repository, time.monotonic())
        behaviour = repository.partition("-")[0]
        if behaviour == "recovering" and age < OUTAGE_SECONDS:
            behaviour = "down"
        if behaviour in ERRORS:
            status, code = ERRORS[behaviour]
            self.answer(status, json.dumps({"errors": [{"code": code}]}).encode(), {})
            return
        by_digest = BLOBS / reference.removeprefix("sha256:")
        blob = by_digest if by_digest.exists() else max(BLOBS.iterdir(), key=count_layers)
        headers = {"Docker-Content-Digest": f"sha256:{blob.name}"}
        if count_layers(blob):
            headers["Content-Type"] = json.loads(blob.read_bytes())["mediaType"]
        self.answer(200, blob.read_bytes(), headers)

    def do_HEAD(self) -> None:
        self.do_GET()

    def answer(self, status: int, body: bytes, headers: dict[str, str]) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": str(len(body))}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)


server = ThreadingHTTPServer(("127.0.0.1", 0), Registry)
print(f"port {server.server_port}", flush=True)
server.serve_forever()
