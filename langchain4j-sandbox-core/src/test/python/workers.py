"""Drives a real worker over real pipes, as the supervisor does."""

import contextlib
import json
import os
import select
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path

from sandbox_guest import frames

SOURCES = Path(frames.__file__).parents[1]
WAIT_SECONDS = 120
MAX_RESULT_BYTES = 100 << 20
TABLE = "application/vnd.langchain4j.table+json"

# Puts the two pipes on descriptors 3 and 4, then becomes the worker.
_LAUNCH = """
import fcntl, os, sys
given = [int(fd) for fd in sys.argv[1:3]]
moved = [fcntl.fcntl(fd, fcntl.F_DUPFD_CLOEXEC, 100) for fd in given]
for fd in given:
    os.close(fd)
os.dup2(moved[0], 3)
os.dup2(moved[1], 4)
os.execvp(sys.argv[3], sys.argv[3:])
"""


def python_command(python=sys.executable):
    start = f"import sys; sys.path[0] = {str(SOURCES)!r}; import sandbox_guest.kernel.worker as w"
    return [str(python), "-B", "-c", f"{start}; w.main()"]


@dataclass
class Result:
    events: list = field(default_factory=list)
    done: dict = field(default_factory=dict)
    body: bytes = b""
    size: int = 0

    def of(self, *kinds):
        return [content for kind, content in self.events if kind in kinds]

    @property
    def stdout(self):
        return b"".join(self.of("stdout")).decode()

    @property
    def stderr(self):
        return b"".join(self.of("stderr")).decode()

    @property
    def shown(self):
        return self.of("display", "value")

    @property
    def value(self):
        assert self.error is None, self.error["traceback"]
        values = self.of("value")
        return values[0]["text/plain"].decode() if values else None

    @property
    def error(self):
        return self.done.get("error")

    @property
    def text(self):
        """All that was written or shown, in order."""
        return b"".join(
            content if isinstance(content, bytes) else content["text/plain"] + b"\n"
            for content in self.of("stdout", "stderr", "display", "value")
        ).decode()

    def json(self):
        assert self.error is None, self.error["traceback"]
        return json.loads(self.body)


class Worker:
    def __init__(self, command, folder, language="python", environment=None):
        self.folder = folder
        self.language = language
        self.id = 0
        requests, self._requests = os.pipe()
        self._messages, messages = os.pipe()
        self.process = subprocess.Popen(
            [sys.executable, "-SI", "-c", _LAUNCH, str(requests), str(messages), *command],
            cwd=folder,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=(requests, messages),
            start_new_session=True,
        )
        os.close(requests)
        os.close(messages)
        self._outputs = {
            self.process.stdout.fileno(): "stdout",
            self.process.stderr.fileno(): "stderr",
        }
        self._decoder = frames.Decoder(1 << 30)
        self._result = Result()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        with self.process:
            os.close(self._messages)
            self.end_requests()

    def end_requests(self):
        if self._requests is not None:
            os.close(self._requests)
            self._requests = None

    def send(self, header, body=b""):
        with open(self._requests, "wb", closefd=False) as pipe:
            pipe.write(frames.encode(header, body))

    def begin(self, kind, body=b"", **fields):
        self.id += 1
        self._result = Result()
        self.send({"type": kind, "id": self.id, "outputBytes": 16 << 20, **fields}, body)
        return self

    def start(self, code, **fields):
        fields = {"language": self.language, "input": False, **fields}
        return self.begin("cell", code.encode(), **fields)

    def run(self, code, **fields):
        return self.start(code, **fields).wait()

    def ask(self, kind, body=b"", **fields):
        return self.begin(kind, body, **fields).wait()

    def interrupt(self):
        self.send({"type": "interrupt", "id": self.id})
        os.killpg(self.process.pid, signal.SIGINT)
        return self

    def until_printed(self, text):
        self.wait(lambda result: text in result.stdout)
        return self

    def wait(self, condition=lambda result: result.done):
        deadline = time.monotonic() + WAIT_SECONDS
        while not condition(self._result):
            left = max(deadline - time.monotonic(), 0)
            ready = select.select([*self._outputs, self._messages], [], [], left)[0]
            assert left, f"the wait ran out after {self._result.text[-2000:]!r}"
            data = self._read(self._messages) if self._messages in ready else b""
            for fd in select.select(list(self._outputs), [], [], 0)[0]:
                self._result.events.append((self._outputs[fd], self._read(fd)))
            if self._messages in ready:
                assert data, f"the worker ended after {self._result.text[-2000:]!r}"
                for header, body in self._decoder.feed(data):
                    self._take(header, body)
        return self._result

    def _read(self, fd):
        data = os.read(fd, 1 << 16)
        self._result.size += len(data)
        assert self._result.size < MAX_RESULT_BYTES, "the worker does not stop writing"
        return data

    def _take(self, header, body):
        if header["type"] == "done":
            assert header["id"] == self.id
            assert not self._result.done
            self._result.done, self._result.body = header, body
            return
        for mime, length in header.get("parts", ()):
            header[mime], body = body[:length], body[length:]
        assert not body
        self._result.events.append((header["type"], header))
