"""Sends values and displays to the supervisor, within a cell's allowance."""

from __future__ import annotations

from sandbox_guest.kernel.link import link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_SIMPLE = (int, float, bool, str, bytes, complex)
_SPARE_TEXT_BYTES = 16 << 10


class Bundle:
    """One thing shown, by MIME type. It always has `text/plain`."""

    def __init__(self, parts: dict[str, bytes], label: str = "", summary: str = "") -> None:
        self.parts = parts
        self.label = label
        self.summary = summary

    def size(self) -> int:
        """Returns the bytes in all parts."""
        return sum(map(len, self.parts.values()))


def text_bytes(text: str) -> bytes:
    """Encodes text, even with half of a surrogate pair in it."""
    return text.encode("utf-8", "backslashreplace")


class _Allowance:
    """What the current cell may still show."""

    def __init__(self) -> None:
        self._request: object = None
        self.left = 0
        self.refused = 0
        """The size of the display that used up the allowance, or 0."""

    def renew(self) -> None:
        if link.request is not self._request:
            self._request = link.request
            self.left = (link.request or {}).get("outputBytes", 0)
            self.refused = 0


_allowance = _Allowance()
diversions: list[Callable[[Bundle], bool]] = []
"""Each may take a bundle for itself, as `%%capture` does."""


def room() -> int:
    """Returns how many bytes the current cell may still show."""
    _allowance.renew()
    return _allowance.left


def publish(render: Callable[[], Bundle | None], kind: str = "display") -> None:
    """Renders and sends one display. Past the allowance it is not even rendered."""
    if link.request is None:
        return
    _allowance.renew()
    if _allowance.refused and kind == "display":
        link.send({"type": "omitted", "bytes": _allowance.refused})  # The best estimate there is.
        return
    bundle = render()
    if bundle is None or any(take(bundle) for take in diversions):
        return
    size = bundle.size()
    if size > _allowance.left:
        # A bundle without a label can do without its richer forms, and a value is the cell's
        # answer, so some of its text always goes out.
        text = bundle.parts["text/plain"]
        if kind == "value" and not bundle.label:
            bundle = Bundle({"text/plain": _shorten(text, max(_allowance.left, _SPARE_TEXT_BYTES))})
        elif not bundle.label and len(text) <= _allowance.left:
            bundle = Bundle({"text/plain": text})
        else:
            if size <= link.request["outputBytes"]:  # One outsize display blocks no others.
                _allowance.refused = size
            link.send({"type": "omitted", "bytes": size})
            return
        _send(kind, bundle)
        link.send({"type": "omitted", "bytes": max(size - bundle.size(), 0)})
    else:
        _send(kind, bundle)


def _shorten(text: bytes, limit: int) -> bytes:
    if len(text) <= limit:
        return text
    half = limit // 2 - 3
    return (text[:half] + b" ... " + text[-half:]).decode("utf-8", "ignore").encode()


def _send(kind: str, bundle: Bundle) -> None:
    _allowance.left = max(_allowance.left - bundle.size(), 0)
    header = {"type": kind, "parts": [[mime, len(data)] for mime, data in bundle.parts.items()]}
    if bundle.label:
        header.update(label=bundle.label, summary=bundle.summary)
    link.send(header, b"".join(bundle.parts.values()), ordered=kind != "value")


def show_value(value: object, show_charts: Callable[[], None]) -> None:
    """Shows a cell's charts and then its value, unless the value only stands for a chart."""
    if type(value) in _SIMPLE and not (type(value) is int and value.bit_length() > 10_000):
        show_charts()
        publish(lambda: Bundle({"text/plain": text_bytes(repr(value))}), "value")
        return
    from sandbox_guest.kernel import bundles

    is_chart = bundles.show_if_chart(value)
    show_charts()
    if not is_chart:
        publish(lambda: bundles.of(value), "value")


class _Handle:
    """What `display(..., display_id=True)` returns. An update is one more display."""

    def display(self, value: object, **options: Any) -> None:
        display(value, **options)

    update = display


def display(*objects: Any, raw: bool = False, display_id: object = None, **_options: Any) -> Any:
    """Shows each object in its richest form. With `raw`, each is a dictionary by MIME type."""
    from sandbox_guest.kernel import bundles

    for value in objects:
        if raw:
            publish(lambda: bundles.from_mime(value))  # noqa: B023 (called at once)
        elif isinstance(value, str):
            publish(lambda: Bundle({"text/plain": text_bytes(value)}))  # noqa: B023
        elif not bundles.show_if_chart(value):
            publish(lambda: bundles.of(value))  # noqa: B023
    return _Handle() if display_id else None
