"""pandas and polars frames as text, HTML, typed rows and formatted rows."""

import decimal
import importlib
import json
import math
from collections.abc import Iterable, Sequence
from typing import Any

from sandbox_guest.kernel.json_values import is_a, pandas_columns, scalar
from sandbox_guest.kernel.publishing import Bundle, remaining_bytes, text_bytes

_MIME = "application/vnd.langchain4j.table+json"
_MAX_ROWS = 1000
_MAX_FORMATTED_ROWS = 100
_MAX_COLUMNS = 200
_MAX_CELLS = 20_000
_CELL_CHARACTERS = 1000
_MAX_BYTES = 1 << 20
_LONGEST_NUMBER = 10**999  # JSON readers refuse a number of over 1,000 digits.


def bundle(value: Any) -> Bundle | None:
    """Returns the bundle for a frame, a series or a styled frame, and None for anything else."""
    shown = value
    if is_a(value, "pandas.io.formats.style", "Styler"):
        value = value.data
    is_series = is_a(value, "pandas", "Series") or is_a(value, "polars", "Series")
    frame = value.to_frame() if is_series else value
    if is_a(frame, "pandas", "DataFrame"):
        head = frame.iloc[: _row_limit(frame), :_MAX_COLUMNS]
        names, columns = pandas_columns(head, frame.index[:_MAX_ROWS])
        formatted = [_pandas_texts(column) for column in columns]
    elif is_a(frame, "polars", "DataFrame"):
        head = frame[: _row_limit(frame), :_MAX_COLUMNS]
        names, columns = head.columns, [column.to_list() for column in head.get_columns()]
        formatted = [list(map(_polars_text, column[:_MAX_FORMATTED_ROWS])) for column in columns]
    else:
        return None
    room = min(_MAX_BYTES, remaining_bytes() // 2)
    table = b'{"columns":%b,"rows":%b,"formattedRows":%b,"totalRows":%d,"totalColumns":%d}' % (
        _dump(names),
        _rows(columns, room),
        _rows(formatted, room // 4),
        len(frame),
        len(names) + frame.shape[1] - head.shape[1],
    )
    parts = {"text/plain": text_bytes(repr(value)), _MIME: table}
    if not is_series and (html := shown._repr_html_()):
        parts["text/html"] = text_bytes(html)
    return Bundle(parts)


def _row_limit(frame: Any) -> int:
    width: int = frame.shape[1]
    return min(_MAX_ROWS, _MAX_CELLS // max(1, min(width, _MAX_COLUMNS)))


def _pandas_texts(column: Any) -> list[str]:
    """Formats a column as `print` would. Only text differs, which pandas would shorten."""
    values = column._values[:_MAX_FORMATTED_ROWS]
    texts = importlib.import_module("pandas.io.formats.format").format_array(values, None)
    return [
        value if isinstance(value, str) else text.strip()
        for value, text in zip(values, texts, strict=True)
    ]


def _polars_text(value: object) -> str:
    """Gives a float six decimals at most, as both libraries do."""
    if isinstance(value, float):
        return str(round(value, 6)) if value == 0 or 1e-4 <= abs(value) < 1e16 else f"{value:.6e}"
    return "null" if value is None else str(value)


def _rows(columns: Sequence[Iterable[object]], room: int) -> bytes:
    """Returns as many rows as fit in so many bytes of JSON."""
    kept = []
    for row in zip(*columns, strict=True):
        text = _dump(row)
        room -= len(text) + 1
        if room < 0:
            break
        kept.append(text)
    return b"[%b]" % b",".join(kept)


def _dump(values: Iterable[object]) -> bytes:
    cells = [_cell(value) for value in values]
    return json.dumps(cells, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "replace")


def _cell(value: Any) -> object:
    plain = scalar(value)
    if plain is None and _is_infinite(value):
        return {"infinity": 1 if value > 0 else -1}  # JSON has no such number.
    if plain is NotImplemented or (type(plain) is int and abs(plain) >= _LONGEST_NUMBER):
        plain = str(value)
    if isinstance(plain, str) and len(plain) > _CELL_CHARACTERS:
        return plain[: _CELL_CHARACTERS - 1] + "…"
    return plain


def _is_infinite(value: Any) -> bool:
    if isinstance(value, decimal.Decimal):
        return value.is_infinite()
    return (isinstance(value, float) or is_a(value, "numpy", "floating")) and math.isinf(value)
