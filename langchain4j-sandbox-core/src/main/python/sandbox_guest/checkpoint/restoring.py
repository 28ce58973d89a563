"""Loads the stream that `saving` wrote. It is untrusted, so only a sandbox ever does this."""

import gc
import importlib
import importlib.util
import io
import json
import pickle
import sys
import warnings
from contextlib import closing, suppress
from typing import Any

from sandbox_guest.checkpoint import copied_functions, unloaded
from sandbox_guest.checkpoint.chunks import Chunks
from sandbox_guest.checkpoint.job import Job, StalledError
from sandbox_guest.checkpoint.partial_unpickler import TOO_LARGE, PartialUnpickler
from sandbox_guest.kernel import cells

_MAX_RETRIES = 3
_HUNG = "it hung while being loaded"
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


class _Loader:
    """Passes over a stream: first fast and all or nothing, then slow and skipping what fails."""

    def __init__(self, index: dict[str, Any], stall_seconds: float) -> None:
        self.values: dict[str, object] = {}
        self.failed: dict[str, str] = {}
        self._stall_seconds = stall_seconds
        self._names: list[str] = list(index["names"])
        self.wanted = set(index.get("wanted", self._names))
        while self._names and self._names[-1] not in self.wanted:
            self._names.pop()
        self._same_python = index["bytecode"] == importlib.util.MAGIC_NUMBER.hex()
        # An older checkpoint holds older copies of the classes that are in use.
        self._live_classes = _classes_from_cells() if "wanted" in index else []
        self._lenient = not self._same_python or bool(self._live_classes)
        self._given_up: dict[str, str] = {}

    def load(self) -> None:
        chunks = Chunks()
        while not self._try_pass(chunks):
            self._lenient = True
            self.values.clear()
            gc.collect()  # The failure's traceback holds what that pass had loaded.
            chunks.rewind()
        chunks.rewind()

    def _try_pass(self, chunks: Chunks) -> bool:
        self.values, self.failed = {}, dict(self._given_up)
        with closing(Job(self._read, self._stall_seconds)) as job:
            try:
                for message in job.messages():
                    if message == _MORE:
                        job.reply(chunks.get())
                return True
            except (StalledError, MemoryError) as error:
                hung = isinstance(error, StalledError)
                # If this thread ran out of memory, it may have lost its place among the chunks.
                if job.name not in self._names or not (hung or error is job.failure):
                    self.values.clear()
                    raise
                self._give_up(job.name, _HUNG if hung else TOO_LARGE)
            except (Exception, SystemExit):
                if self._lenient:
                    raise
        return False

    def _give_up(self, name: str, reason: str) -> None:
        """Has the next pass skip a variable or, if that has not helped, stop before it."""
        if name in self._given_up or len(self._given_up) >= _MAX_RETRIES:
            position = self._names.index(name)
            for later in self._names[position + 1 :]:
                self._given_up.setdefault(later, f"loading stopped at {name}")
            del self._names[position:]
        self._given_up[name] = reason

    def _read(self, job: Job) -> None:
        values, failed = self.values, self.failed  # A pass that hung must not reach a later one's.
        file = io.BufferedReader(_Stream(job))
        partial = PartialUnpickler(file, self._live_classes, runs_bytecode=self._same_python)
        unpickler = None if self._lenient else pickle.Unpickler(file)
        for job.name in list(self._names):
            job.send(_HEARTBEAT)
            value = unpickler.load() if unpickler else partial.next_variable(failed.get(job.name))
            if partial.failure:
                failed[job.name] = partial.failure
            else:
                values[job.name] = value


def _classes_from_cells() -> list[type]:
    """The classes that cloudpickle would give a pickle of them, in place of new ones."""
    module = sys.modules.get("cloudpickle.cloudpickle")
    return list(getattr(module, "_DYNAMIC_CLASS_TRACKER_BY_CLASS", ()))


def restore(index_json: bytes, stall_seconds: float) -> bytes:
    """Binds the variables that load. Returns JSON with their names, and why the others failed."""
    index = json.loads(index_json)
    stored = index.get("stored", index["names"])
    unloaded.expect(stored)
    values: dict[str, object] = {}
    skipped: dict[str, str] = {}
    if "bytecode" in index:
        loader = _Loader(index, stall_seconds)
        loader.load()
        values = {name: value for name, value in loader.values.items() if name in loader.wanted}
        skipped = {name: why for name, why in loader.failed.items() if name in loader.wanted}
        if index.get("keepBound"):
            values |= {name: cells.namespace[name] for name in values if name in cells.namespace}
        cells.namespace.update(values)
        copied_functions.update()
        unloaded.supersede(values)
        _import_all(index["submodules"])
    report = {
        "names": list(values),
        "skipped": skipped if "wanted" in index else {**index["skipped"], **skipped},
        "unloaded": unloaded.among(stored),
    }
    return json.JSONEncoder().encode(report).encode()


def _import_all(modules: list[str]) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name in modules:
            with suppress(Exception):
                importlib.import_module(name)
