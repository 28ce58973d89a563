"""Pickles the variables one after another with one memo, so that shared references are kept."""

import importlib
import importlib.util
import io
import json
import pickle
import sys
import types
from collections.abc import Callable
from contextlib import closing
from typing import Any

from sandbox_guest.checkpoint import unloaded
from sandbox_guest.checkpoint.chunks import CHUNK_BYTES, Chunks
from sandbox_guest.checkpoint.job import Job, StalledError
from sandbox_guest.kernel import cells

MAX_VARIABLES = 2000
_MAX_SUBMODULES = 200
_HUNG = "it hung while being saved"
# These may be the fault of the moment, so what was stored of such a variable before is kept.
_PASSING_FAILURES = (_HUNG, "MemoryError")
# What IPython adds to the namespace.
_IPYTHON_NAMES = {"In", "Out", "get_ipython", "exit", "quit", "_ih", "_oh", "_dh", "_", "___"}
_FILE_TYPES = (io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.FileIO)

try:
    _Base: Any = importlib.import_module("cloudpickle").Pickler
except ImportError:
    _Base = pickle.Pickler


class _Namespace:
    """Stands for the globals of a function from a cell, which must be the live ones again."""

    def __reduce__(self) -> tuple[Any, ...]:
        return vars, (cells.module,)


class _Pickler(_Base):  # type: ignore[misc]
    def __init__(self, write: Callable[[Any], None]) -> None:
        super().__init__(types.SimpleNamespace(write=write), protocol=5)
        if _Base is not pickle.Pickler:
            self.globals_ref[id(cells.namespace)] = _Namespace()

    def reducer_override(self, value: Any) -> Any:
        kind = type(value)
        if issubclass(kind, types.ModuleType) and sys.modules.get(value.__name__) is value:
            return importlib.import_module, (vars(value)["__name__"],)
        if _Base is pickle.Pickler:
            if issubclass(kind, type | types.FunctionType) and value.__module__ == "__main__":
                raise pickle.PicklingError("code from a cell needs the package cloudpickle")
            return NotImplemented
        reduced = super().reducer_override(value)
        from_cell = kind is types.FunctionType and value.__globals__ is cells.namespace
        if from_cell and reduced is not NotImplemented:
            # The globals that it uses are variables of their own, and may be skipped on their own.
            reduced[2][1]["__globals__"] = {}
        return reduced


def save(stored_json: bytes, stall_seconds: float) -> bytes:
    """Streams the pickles, and returns the JSON that `restore` needs with them.

    It is given the names that the store has, and says which of them the store must keep.
    """
    stored = json.loads(stored_json or b"[]")
    still_wanted = set(unloaded.among(stored))
    everything = {
        name: value
        for name, value in list(cells.namespace.items())
        if _is_kept(name) and name not in still_wanted and not _is_closed_file(value)
    }
    values = dict(list(everything.items())[:MAX_VARIABLES])
    skipped = dict.fromkeys(list(everything)[MAX_VARIABLES:][:100], "too many variables")
    chunks = Chunks()
    checked_each = False
    while failure := _dump(values, chunks.put, stall_seconds):
        name, why = failure
        skipped[name] = why
        del values[name]
        if not checked_each:
            # Finds the others without sending anything, so that there are two passes, not one each.
            checked_each = True
            for name in list(values):
                if other := _dump({name: values[name]}, lambda _: None, stall_seconds):
                    skipped[name] = other[1]
                    del values[name]
        chunks.rewind()
    chunks.rewind()
    still_wanted.update(
        name
        for name, why in skipped.items()
        if why.startswith(_PASSING_FAILURES) and unloaded.is_same_object(name)
    )
    unloaded.supersede(values)
    index = {
        "names": list(values),
        "skipped": skipped,
        "unloaded": [name for name in stored if name in still_wanted],
        "submodules": _submodules(values),
        "bytecode": importlib.util.MAGIC_NUMBER.hex(),
    }
    return json.JSONEncoder().encode(index).encode()  # A cell may have replaced `json.dumps`.


def _is_kept(name: object) -> bool:
    if type(name) is not str or name.startswith("__") or len(name) > 100:
        return False
    return name not in _IPYTHON_NAMES or "IPython" not in sys.modules


def _is_closed_file(value: Any) -> bool:
    """What `with open(...) as file` leaves. It holds nothing, so it is no loss to report."""
    try:
        return type(value) in _FILE_TYPES and value.closed is True  # A subclass may hold more.
    except Exception:
        return False  # It is detached, or wraps an object of the cell's.


def _dump(
    values: dict[str, object], send: Callable[[bytes], None], stall_seconds: float
) -> tuple[str, str] | None:
    """Returns the first variable that could not be pickled, and why."""

    def work(job: Job) -> None:
        def write(data: Any) -> None:
            view = data.raw() if isinstance(data, pickle.PickleBuffer) else memoryview(data)
            for start in range(0, len(view), CHUNK_BYTES):
                job.send(bytes(view[start : start + CHUNK_BYTES]))

        pickler = _Pickler(write)
        for job.name, value in values.items():
            pickler.dump(value)

    pending = bytearray()
    with closing(Job(work, stall_seconds)) as job:
        try:
            for data in job.messages():
                if len(pending) + len(data) > CHUNK_BYTES:
                    send(bytes(pending))
                    pending.clear()
                pending += data
        except StalledError:
            return job.name, _HUNG
        except (Exception, SystemExit) as error:
            if not job.name:
                raise
            return job.name, f"{type(error).__name__}: {error}"[:120]
    send(bytes(pending))
    return None


def _submodules(values: dict[str, object]) -> list[str]:
    """`import a.b` binds only `a`, and importing `a` again need not bring `b` back."""
    roots = {value.__name__ for value in values.values() if isinstance(value, types.ModuleType)}
    found = [
        name
        for name in list(sys.modules)
        if name.partition(".")[0] in roots and 0 < name.count(".") < 3 and "._" not in name
    ]
    return sorted(found, key=lambda name: name.count("."))[:_MAX_SUBMODULES]
