"""Keeps the application's packages and skills, read-only, in a folder outside the workspace."""

import os
import shutil
import sys
from collections.abc import Generator

from sandbox_guest import frames

_FOLDER = os.environ.get("SANDBOX_APPLICATION", "")
_KINDS = ("python", "skills")
_MAX_FILE_BYTES = 16 << 20
_HOOK = "sitecustomize"


def installed(folder: str = _FOLDER) -> list[str]:
    """The packages and skills in a folder, such as `python/acme` and `skills/invoices`."""
    return [
        f"{kind}/{name}"
        for kind in _KINDS
        if os.path.isdir(f"{folder}/{kind}")
        for name in os.listdir(f"{folder}/{kind}")
    ]


def install(upload: str) -> Generator[None, bytes | None, None]:
    """Takes the chunks of a frame for each file until None. Each package or skill appears whole."""
    staging = f"{_FOLDER}-{upload}"
    decoder = frames.Decoder(_MAX_FILE_BYTES)
    os.mkdir(staging)
    try:
        while (chunk := (yield)) is not None:
            for header, body in decoder.feed(chunk):
                _write(os.path.join(staging, header["path"]), body)
        if os.path.isdir(f"{staging}/python"):
            _check_names(os.listdir(f"{staging}/python"))
            source = __spec__.loader.get_source("sandbox_guest.kernel.application_packages")  # type: ignore[union-attr]
            _write(f"{staging}/python/{_HOOK}.py", source.encode())
        unlock()
        for path in set(installed(staging)) - set(installed()):
            os.renames(f"{staging}/{path}", f"{_FOLDER}/{path}")
    finally:
        shutil.rmtree(staging, ignore_errors=True)
        _set_folder_modes(0o555)


def unlock() -> None:
    """Lets files be added and deleted."""
    _set_folder_modes(0o755)


def _set_folder_modes(mode: int) -> None:
    for path, _, _ in os.walk(_FOLDER):
        os.chmod(path, mode)


def _write(path: str, content: bytes) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    # All are executable, since a jar does not say which of a skill's files are scripts.
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o555), "wb") as file:
        file.write(content)


def _check_names(files: list[str]) -> None:
    for name in (file.removesuffix(".py") for file in files):
        if name in sys.stdlib_module_names or name == _HOOK:
            raise ValueError(f"Python has a module of its own named {name}. Rename the package")
