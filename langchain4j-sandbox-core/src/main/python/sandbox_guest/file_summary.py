"""What a model should know about an uploaded file before it parses it."""

from __future__ import annotations

import codecs
import html
import re
import zipfile
from typing import Any, BinaryIO

from sandbox_guest import text_encoding

_HEAD_BYTES = 256 << 10
_LINES = 5
_MAX_LINES = 8
_LINE_CHARACTERS = 200
_MAX_SHEETS = 50
_SHEET_CHARACTERS = 100
_MAX_XML_BYTES = 16 << 20
_MAX_ZIP_READ_BYTES = 1 << 20


def summarize(file: BinaryIO) -> dict[str, Any]:
    """Returns `encoding`, `guessed` and `lines` for text, `sheets` for a workbook, else nothing.

    The file must be seekable. It is untrusted: the work is bounded, and nothing is raised.
    """
    try:
        file.seek(0)
        head = file.read(_HEAD_BYTES)
        if head.startswith(b"PK\x03\x04"):
            sheets = _sheets(file)
            return {"sheets": sheets} if sheets else {}
        detected = text_encoding.detect(file) if head else None
        if detected is None:
            return {}
        encoding, guessed = detected
        text = codecs.getincrementaldecoder(encoding)("replace").decode(head)
        summary: dict[str, Any] = {"encoding": encoding, "lines": _first_lines(text)}
        if guessed:
            summary["guessed"] = True
        return summary
    except Exception:
        return {}


def _first_lines(text: str) -> list[str]:
    lines = re.split(r"\r\n|\r|\n", text, maxsplit=_MAX_LINES)
    if not lines[-1]:
        lines.pop()
    lines = lines[:_MAX_LINES]
    # Titles and blank lines above a table have fewer fields than its rows, and do not count.
    fields = [len(re.findall(r"[^,;\t|]+", line[:2000].strip())) for line in lines]
    widest = max(fields, default=0)
    preamble = next((i for i, count in enumerate(fields) if 2 * count > widest), _MAX_LINES)
    return [line[:_LINE_CHARACTERS] for line in lines[: _LINES + preamble]]


class _BoundedReads:
    """Refuses a large read, which is how `zipfile` would load a directory of millions of names."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def read(self, size: int = -1) -> bytes:
        if size > _MAX_ZIP_READ_BYTES:
            raise ValueError("the archive's directory is too large")
        return self._file.read(size if size >= 0 else _MAX_ZIP_READ_BYTES)


def _sheets(file: BinaryIO) -> list[str]:
    bounded: Any = _BoundedReads(file)
    with zipfile.ZipFile(bounded) as archive:
        members = archive.namelist()
        if "xl/workbook.xml" in members:
            return _names(archive, "xl/workbook.xml", "sheet")
        if "mimetype" in members:
            with _open(archive, "mimetype") as kind:
                if b"opendocument.spreadsheet" in kind.read(100):
                    return _names(archive, "content.xml", "table")
    return []


def _open(archive: zipfile.ZipFile, member: str) -> Any:
    # With any other method, zipfile unpacks a block whole, however large it grows.
    if archive.getinfo(member).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("no workbook is compressed this way")
    return archive.open(member)


def _names(archive: zipfile.ZipFile, member: str, element: str) -> list[str]:
    """Returns the `name` of each such element. A search is far quicker than parsing every cell."""
    tag = re.compile(rb"<(?:\w{1,20}:)?%b\s[^<]{0,2000}" % element.encode())
    with _open(archive, member) as xml:
        data = xml.read(_MAX_XML_BYTES)
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data[:_MAX_ZIP_READ_BYTES].decode("utf-16", "replace").encode()
    names = []
    for match, _ in zip(tag.finditer(data), range(_MAX_SHEETS), strict=False):
        if name := re.search(rb"""\s(?:\w+:)?name\s*=\s*(["'])(.*?)\1""", match[0]):
            names.append(html.unescape(name[2].decode("utf-8", "replace"))[:_SHEET_CHARACTERS])
    return names
