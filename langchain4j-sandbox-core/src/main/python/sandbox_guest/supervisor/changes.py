"""Finds the files that a cell created, changed or deleted."""

from __future__ import annotations

import os
import stat
import time

from sandbox_guest.supervisor.workspace import Workspace, is_private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from sandbox_guest.supervisor.unicode_names import UnicodeNames

MAX_ENTRIES = 100_000
_MAX_SECONDS = 2
_MAX_LISTED = 1000
_MAX_LISTED_CHARACTERS = 200_000
# What tools keep for themselves. None of it is a result to offer to the user.
_SKIPPED = {
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis", ".coverage"),
    *(".ipynb_checkpoints", ".tox", ".nox", ".venv", ".cache", ".git"),
    *("node_modules", ".npm", ".eslintcache"),
}
# File times move in ticks, so a file this recent can change again and keep its time.
TICK_NS = 20_000_000
_MAX_HASHED_BYTES = 256 << 10
# Some file systems keep times in steps of up to two seconds.
_STABLE_NS = 2_000_000_000
_MAX_STABLE = 100


class Changes:
    """Compares the workspace with how it was at the last scan, in time linear in its files."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: dict[str, tuple[int, int, int]] = {}
        self._recent: dict[str, int | None] = {}
        # The last scan's files and folders with their change times, if none was recent.
        self._stable: dict[str, int] | None = None
        self.unicode_names: UnicodeNames | None = None

    def created(self, path: str) -> None:
        """Notes a new file or folder, whoever made it."""
        if not path.isascii():
            from sandbox_guest.supervisor.unicode_names import UnicodeNames

            self.unicode_names = self.unicode_names or UnicodeNames(self._workspace)
            self.unicode_names.add(path)

    def written(self, path: str, status: os.stat_result) -> None:
        """Notes that the application wrote this file, not a cell."""
        self.restored(path, status)
        self._recent[path] = self._content(path) if status.st_size <= _MAX_HASHED_BYTES else None

    def restored(self, path: str, status: os.stat_result) -> None:
        """As `written`, where no cell can follow within the clock's tick."""
        self.created(path)
        self._known[path] = _signature(status)
        self._recent.pop(path, None)

    def deleted(self, path: str) -> None:
        """Notes that the application deleted this file or folder."""
        if self.unicode_names:
            self.unicode_names.remove(path)
        if self._known.pop(path, None) is None:
            inside = path + "/"
            self._known = {k: v for k, v in self._known.items() if not k.startswith(inside)}

    def since_last_scan(self) -> tuple[list[tuple[str, str, int]], int]:
        """Returns the first changes as (kind, path, size), and how many more there are."""
        if self.unicode_names:
            self.unicode_names.after_cell()
        if self._is_untouched():
            return [], 0
        found, complete = self._scan()
        recent_after = time.time_ns() - TICK_NS
        changes = []
        recent = {}
        for path, signature in found.items():
            size, changed_at, _ = signature
            before = self._known.pop(path, None)
            if before is None:
                self.created(path)
            content = self._recent.get(path)
            if before != signature or (content is not None and content != self._content(path)):
                changes.append(("created" if before is None else "changed", path, size))
            if changed_at > recent_after and size <= _MAX_HASHED_BYTES:
                recent[path] = self._content(path)
        if complete:
            changes += [("deleted", path, 0) for path in self._known if not _is_skipped(path)]
            self._known = found
        else:
            self._known.update(found)
        self._recent = recent
        changes.sort(key=lambda change: change[1])
        listed = characters = 0
        while listed < min(len(changes), _MAX_LISTED) and characters < _MAX_LISTED_CHARACTERS:
            characters += len(ascii(changes[listed][1]))
            listed += 1
        return changes[:listed], len(changes) - listed

    def _is_untouched(self) -> bool:
        """Answers with one system call an entry, where listing a folder takes eight."""
        if self._stable is None:
            return False
        try:
            for path, ns in self._stable.items():
                if os.lstat(path).st_ctime_ns != ns:
                    return False
        except OSError:
            return False
        return True

    def _scan(self) -> tuple[dict[str, tuple[int, int, int]], bool]:
        found: dict[str, tuple[int, int, int]] = {}
        deadline = time.monotonic() + _MAX_SECONDS
        stable_before = time.time_ns() - _STABLE_NS
        self._stable = None
        try:
            times = {"": os.lstat(self._workspace.root).st_ctime_ns}
            for path, status in self._workspace.walk(".", skip=_SKIPPED):
                if len(found) == MAX_ENTRIES or time.monotonic() > deadline:
                    return found, False
                if stat.S_ISREG(status.st_mode):
                    found[path] = _signature(status)
                if len(times) <= _MAX_STABLE:
                    times[path] = status.st_ctime_ns
        except OSError:
            return found, False
        if len(times) <= _MAX_STABLE and max(times.values()) < stable_before:
            self._stable = {f"{self._workspace.root}/{path}": ns for path, ns in times.items()}
        return found, True

    def _content(self, path: str) -> int | None:
        try:
            fd = self._workspace.open_file(path)
        except OSError:
            return None
        try:
            return hash(os.read(fd, _MAX_HASHED_BYTES))
        finally:
            os.close(fd)


def _signature(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_size, status.st_mtime_ns, status.st_ino


def _is_skipped(path: str) -> bool:
    return is_private(path) or not _SKIPPED.isdisjoint(path.split("/"))
