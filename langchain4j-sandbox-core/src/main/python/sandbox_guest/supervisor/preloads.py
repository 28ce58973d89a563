"""Decides whether an upload has the Python worker load the data libraries ahead."""

import os

from sandbox_guest.frames import Header
from sandbox_guest.supervisor import memory

# The endings of tables' names, each with the module that pandas needs to read it, if any.
_READERS = {
    **dict.fromkeys(("csv", "tsv", "jsonl"), ""),
    **dict.fromkeys(("xlsx", "xlsm"), "openpyxl"),
    "xls": "xlrd",
    "ods": "odf.opendocument",
    "parquet": "pyarrow.parquet",
}
# Four times what the libraries take, so that they never crowd out the work itself.
_LEAST_FREE_BYTES = 400 << 20
# Loading counts as background work, and must not be what uses up the allowance.
_LEAST_IDLE_CPU_MILLIS = 10_000


def reader_of(path: str) -> str | None:
    """None if the file is no table, and an empty name if pandas reads it without help."""
    return _READERS.get(os.path.splitext(path.lower().removesuffix(".gz"))[1][1:])


def is_allowed(config: Header) -> bool:
    if not config.get("preload") or config["idleCpuMillis"] < _LEAST_IDLE_CPU_MILLIS:
        return False
    if "SANDBOX_PACKAGES" in os.environ:
        return False  # The code may install another version, which cannot replace a loaded one.
    if not config["confined"]:
        return True
    guard = memory.MemoryGuard(config["memoryBytes"], config["memoryFolders"])
    return guard.unused() >= _LEAST_FREE_BYTES
