"""Turns Python values, including those of the data libraries, into what strict JSON can hold."""

from __future__ import annotations

import datetime
import decimal
import enum
import math
import numbers
import os
import sys
from collections.abc import Collection, Mapping

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class TooLargeError(Exception):
    """The value cannot fit, so converting the rest would only waste memory."""


def is_a(value: object, module: str, name: str) -> bool:
    """Tests for a library's class without importing the library."""
    kind = getattr(sys.modules.get(module), name, None)
    return isinstance(kind, type) and isinstance(value, kind)


def scalar(value: Any) -> Any:
    """Returns a JSON scalar, or NotImplemented. What is missing or not finite becomes None."""
    if value is None or type(value) in (bool, int, str):
        return value
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, enum.Enum):
        return scalar(value.value)
    if type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return None
    if is_a(value, "numpy", "datetime64") or is_a(value, "numpy", "timedelta64"):
        if str(value) == "NaT":
            return None
        return str(value) if value.dtype.kind == "M" else scalar(value.astype("m8[us]").item())
    if is_a(value, "numpy", "bool_"):
        return bool(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, decimal.Decimal):
        if not value.is_finite():
            return None
        # Text where a float would lose digits: JSON readers can still take it as a decimal.
        return float(value) if decimal.Decimal(repr(float(value))) == value else str(value)
    if isinstance(value, numbers.Real) or is_a(value, "sympy", "Float"):
        return scalar(float(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        seconds = f"{value.total_seconds():f}".rstrip("0").rstrip(".")
        return f"PT{seconds}S"
    if isinstance(value, str | os.PathLike) or type(value).__name__ in _AS_TEXT:
        return str(value)
    return NotImplemented


_AS_TEXT = ("UUID", "Period", "Interval")


class Converter:
    """Converts one value, and gives up once its JSON must be longer than a limit."""

    def __init__(self, max_bytes: int) -> None:
        self._left = max_bytes

    def _require(self, size: int) -> None:
        if size > self._left:
            raise TooLargeError

    def convert(self, value: Any) -> Any:
        """Returns dictionaries, lists and scalars. A table becomes a list of records."""
        plain = scalar(value)
        self._left -= len(plain) if isinstance(plain, str) else 1
        self._require(0)
        if plain is not NotImplemented:
            return plain
        if isinstance(shape := getattr(value, "shape", None), tuple):
            self._require(math.prod(shape))
        value = _unwrap(value)
        if isinstance(value, Mapping):
            return {_key(key): self.convert(item) for key, item in value.items()}
        if isinstance(value, Collection) and not isinstance(value, bytes | bytearray):
            return [self.convert(item) for item in value]
        if (plain := scalar(value)) is not NotImplemented:
            return plain
        raise TypeError(f"it holds a value of type {type(value).__name__}")


def _key(key: object) -> str:
    plain = scalar(key)
    if plain is None or isinstance(plain, bool):
        return {None: "null", True: "true", False: "false"}[plain]
    return str(key if plain is NotImplemented else plain)


def _unwrap(value: Any) -> Any:
    if is_a(value, "pandas", "DataFrame"):
        names, columns = pandas_columns(value)
        if len(set(names)) < len(names):
            raise TypeError("its column names are not unique")
        return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]
    if is_a(value, "pandas", "Series"):
        labelled = _has_labels(value.index) and value.index.is_unique
        return value.to_dict() if labelled else value.tolist()
    if is_a(value, "polars", "DataFrame"):
        return value.to_dicts()
    if is_a(value, "pyarrow", "Table"):
        return value.to_pylist()
    if is_a(value, "numpy", "ndarray"):
        if value.dtype.kind in "mM":  # tolist() would give nanoseconds as plain integers.
            return list(value) if value.ndim else value[()]
        return value.tolist()
    if hasattr(type(value), "__dataclass_fields__"):
        fields = sys.modules["dataclasses"].fields(value)
        return {field.name: getattr(value, field.name) for field in fields}
    return value


def _has_labels(index: Any) -> bool:
    """Whether a pandas index says more than which rows these were."""
    return any(name is not None for name in index.names) or index.dtype.kind not in "iu"


def pandas_columns(frame: Any, index: Any = None) -> tuple[list[str], list[Any]]:
    """Returns names and columns. An index with labels becomes the first columns."""
    names = [_column_name(column) for column in frame.columns]
    columns = [frame.iloc[:, position] for position in range(len(names))]
    if _has_labels(frame.index) or (index is not None and _is_relabelled(index)):
        levels = range(frame.index.nlevels)
        default = "index" if len(levels) == 1 else "level_{}"
        names[:0] = [
            default.format(level) if name is None else _column_name(name)
            for level, name in enumerate(frame.index.names)
        ]
        columns[:0] = [frame.index.get_level_values(level) for level in levels]
    return names, columns


def _is_relabelled(index: Any) -> bool:
    """Whether integer labels differ from positions, as after a filter or with years."""
    return list(index) != list(range(len(index)))


def _column_name(column: object) -> str:
    if isinstance(column, tuple):
        return " ".join(filter(None, map(str, column)))
    return str(column)
