"""Finds the application's packages before any others, so that no file of a user's hides one.

The kernel imports this. A copy beside the packages is the `sitecustomize` of each Python that the
code starts, so it must need only the standard library.
"""

from __future__ import annotations

import os
import sys
from _frozen_importlib_external import FileFinder, PathFinder, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec


class Finder:
    """An import hook. It keeps no listing, since packages may arrive after Python has started."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def find_spec(self, name: str, path: object = None, _: object = None) -> ModuleSpec | None:
        if path is not None:
            return None
        return FileFinder(self._folder, (SourceFileLoader, [".py"])).find_spec(name)


def _run_next_sitecustomize(folder: str) -> None:
    """Runs the one that this hides. Any that comes earlier on the path has called this one."""
    from importlib.util import module_from_spec

    later = sys.path[sys.path.index(folder) + 1 :] if folder in sys.path else []
    spec = PathFinder.find_spec("sitecustomize", later)
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, Finder(os.path.dirname(__file__)))
    _run_next_sitecustomize(os.path.dirname(__file__))
