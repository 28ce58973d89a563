"""Sets, gets and lists the namespace's variables for the application."""

from __future__ import annotations

import contextlib
import io
import json
import keyword
import sys
import unicodedata

from sandbox_guest.kernel import cells, imports, json_values
from sandbox_guest.kernel.errors import UsageError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from sandbox_guest.frames import Header

_MAX_LISTED = 1000
_MAX_STALL_SECONDS = 15


def handle(request: Header, body: bytes, namespace: dict[str, Any]) -> bytes:
    """Carries out a request about variables, and returns the body of the reply."""
    kind = request["type"]
    if kind == "variables":
        listed = [
            {"name": name, "type": type(value).__name__[:200], "shape": _shape(value)}
            for name, value in cells.user_variables()[:_MAX_LISTED]
        ]
        return json.dumps(listed).encode()
    if kind in ("save", "restore"):
        return _checkpoint(request, body)
    if kind not in ("set", "get"):
        raise UsageError(f"the Python worker knows no request {kind!r}")
    name = request["name"]
    if not name.isidentifier() or keyword.iskeyword(name):
        raise ValueError(f"{name!r} is not a valid name for a Python variable")
    name = unicodedata.normalize("NFKC", name)  # As the compiler does.
    if kind == "set":
        namespace[name] = json.loads(body)
        return b""
    if name not in namespace:
        raise NameError(f"there is no variable named {name!r}")
    return _encode(name, namespace[name], request["outputBytes"])


def _checkpoint(request: Header, body: bytes) -> bytes:
    with imports.WithoutWorkspace("sandbox_guest.checkpoint.saving"):
        from sandbox_guest.checkpoint import restoring, saving

    stall_seconds = min(_MAX_STALL_SECONDS, request["timeoutMillis"] / 1000 / 4)
    if request["type"] == "save":
        return saving.save(body, stall_seconds)
    with contextlib.redirect_stderr(io.StringIO()):  # Or it would show in the next cell.
        return restoring.restore(body, stall_seconds)


def _encode(name: str, value: object, limit: int) -> bytes:
    try:
        plain = json_values.Converter(limit).convert(value)
        text = json.dumps(plain, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
        data = text.encode("utf-8", "backslashreplace")
        if len(data) <= limit:
            return data
    except json_values.TooLargeError:
        pass
    except RecursionError:
        raise ValueError(f"{name} contains itself or is nested too deeply for JSON") from None
    except TypeError as error:
        raise TypeError(f"{name} cannot be written as JSON: {error}") from None
    raise ValueError(f"{name} is over {limit} bytes as JSON; write it to a file instead")


def _shape(value: Any) -> list[int]:
    try:
        if isinstance(value, str | bytes | bytearray | list | tuple | dict | set | frozenset):
            return [len(value)]
        if hasattr(type(value), "shape") and isinstance(shape := value.shape, tuple):
            return [min(int(size), sys.maxsize) for size in shape[:32]]
    except Exception:
        pass  # A user's property can fail in any way.
    return []
