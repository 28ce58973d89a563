"""Loads the stream that `saving` wrote. It is untrusted, so only a sandbox ever does this."""

import importlib
import importlib.util
import io
import json
import pickle
import warnings
from contextlib import closing, suppress
from typing import Any

from sandbox_guest.checkpoint import copied_functions
from sandbox_guest.checkpoint.chunks import Chunks
from sandbox_guest.checkpoint.job import Job, StalledError
from sandbox_guest.checkpoint.partial_unpickler import PartialUnpickler
from sandbox_guest.kernel import cells

_MAX_HANGS = 3
_MORE = b"more"
_HEARTBEAT = b""


class _Stream(io.RawIOBase):
    def __init__(self, job: Job) -> None:
        self._job = job
        self._chunk = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, target: Any) -> int:
        if not self._chunk:
            self._chunk = memoryview(self._job.ask(_MORE))
        count = min(len(target), len(self._chunk))
        target[:count] = self._chunk[:count]
        self._chunk = self._chunk[count:]
        return count


class _Attempt:
    """One pass over the stream: fast and all or nothing, or slow and skipping what fails."""

    def __init__(self, index: dict[str, Any], failed: dict[str, str], *, lenient: bool) -> None:
        self.values: dict[str, object] = {}
        self.failed = dict(failed)
        self._index = index
        self._same_python = index["bytecode"] == importlib.util.MAGIC_NUMBER.hex()
        self.lenient = lenient or not self._same_python

    def run(self, job: Job) -> None:
        file = io.BufferedReader(_Stream(job))
        partial = PartialUnpickler(file, runs_bytecode=self._same_python)
        unpickler = pickle.Unpickler(file)
        for job.name in self._index["names"]:
            job.send(_HEARTBEAT)
            if not self.lenient:
                self.values[job.name] = unpickler.load()
                continue
            value = partial.next_variable(self.failed.get(job.name, ""))
            if partial.failure:
                self.failed[job.name] = partial.failure
            else:
                self.values[job.name] = value


def restore(index_json: bytes, stall_seconds: float) -> bytes:
    """Binds the variables that load. Returns JSON with their names, and why the others failed."""
    index = json.loads(index_json)
    chunks = Chunks()
    hung: dict[str, str] = {}
    lenient = False
    while True:
        attempt = _Attempt(index, hung, lenient=lenient)
        with closing(Job(attempt.run, stall_seconds)) as job:
            try:
                for message in job.messages():
                    if message == _MORE:
                        job.reply(chunks.get())
                break
            except StalledError:
                if job.name in hung or len(hung) == _MAX_HANGS:
                    raise TimeoutError(f"{job.name} hung while being loaded") from None
                hung[job.name] = "it hung while being loaded"
            except MemoryError:
                attempt.values.clear()
                raise
            except (Exception, SystemExit):
                if attempt.lenient:
                    raise
        lenient = True
        chunks.rewind()
    chunks.rewind()
    cells.namespace.update(attempt.values)
    copied_functions.update()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in index["submodules"]:
            with suppress(Exception):
                importlib.import_module(name)
    skipped = {**index["skipped"], **attempt.failed}
    return json.dumps({"names": list(attempt.values), "skipped": skipped}).encode()
