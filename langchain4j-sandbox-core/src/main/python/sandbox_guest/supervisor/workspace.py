"""Opens files without leaving the workspace, whatever links the code makes meanwhile."""

import errno
import os
import stat
from collections.abc import Callable, Container, Iterator

# The library's own files: a folder at the top, and uploads under way. They are never reported.
PRIVATE_FOLDER = ".sandbox"
UPLOAD_PREFIX = ".sandbox-upload-"
_MAX_PATH_BYTES = 4096
_MAX_NAME_BYTES = 255
_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Workspace:
    def __init__(self, root: str) -> None:
        self.root = os.path.realpath(root)

    def resolve(self, path: str, *, follow: bool = True) -> str:
        """The path with its links resolved, relative to the workspace."""
        folder, name = (path, "") if follow else os.path.split(path)
        real = os.path.realpath(os.path.join(self.root, folder))
        if not (real + "/").startswith(self.root + "/"):
            raise OSError(errno.EXDEV, "It leads out of the workspace")
        return os.path.normpath(os.path.join(os.path.relpath(real, self.root), name))

    def open_folder(self, resolved: str, *, create: bool = False) -> int:
        """Opens a resolved path. A link that has appeared in it since is an error."""
        fd = os.open(self.root, _FOLDER)
        for name in filter(None, resolved.split("/")):
            try:
                if create and not os.access(name, os.F_OK, dir_fd=fd):
                    os.mkdir(name, dir_fd=fd)
                inner = os.open(name, _FOLDER, dir_fd=fd)
            finally:
                os.close(fd)
            fd = inner
        return fd

    def open_file(self, path: str) -> int:
        folder, name = os.path.split(self.resolve(path))
        parent = self.open_folder(folder)
        try:
            # Opening a named pipe would otherwise wait for a writer.
            fd = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
        finally:
            os.close(parent)
        if not stat.S_ISREG(os.fstat(fd).st_mode):
            os.close(fd)
            raise OSError(errno.EISDIR, "It is not a regular file")
        return fd

    def delete(self, path: str) -> str:
        """Deletes a file, a link or a whole folder. Returns its resolved path."""
        resolved = self.resolve(path, follow=False)
        folder, name = os.path.split(resolved)
        parent = self.open_folder(folder)
        try:
            _delete(name, parent)
        finally:
            os.close(parent)
        return resolved

    def walk(
        self,
        resolved: str,
        *,
        skip: Container[str] = (),
        on_unreadable: Callable[[str], None] | None = None,
    ) -> Iterator[tuple[str, os.stat_result]]:
        """Yields the files and folders below a folder, but not private ones or those in `skip`.

        `on_unreadable` hears of each folder that is there but could not be listed whole. Without
        it, that is an error for the first folder, and the others are passed over.
        """
        pending = [resolved]
        while pending:
            folder = pending.pop()
            try:
                for path, status in self._entries(folder, skip):
                    yield path, status
                    if stat.S_ISDIR(status.st_mode):
                        pending.append(path)
            except OSError as error:
                if not on_unreadable and folder == resolved:
                    raise
                if on_unreadable and error.errno != errno.ENOENT:
                    on_unreadable(folder)

    def _entries(self, folder: str, skip: Container[str]) -> Iterator[tuple[str, os.stat_result]]:
        """Yields all that it can of one folder, and then raises if that was not all."""
        prefix = "" if folder == "." else folder + "/"
        room = _MAX_PATH_BYTES - len(os.fsencode(prefix))
        failure = None
        fd = self.open_folder(prefix)
        try:
            with os.scandir(fd) as entries:
                for entry in entries:
                    name, path = entry.name, prefix + entry.name
                    if name in skip or path == PRIVATE_FOLDER or name.startswith(UPLOAD_PREFIX):
                        continue
                    try:
                        if room < _MAX_NAME_BYTES and len(os.fsencode(name)) > room:
                            raise OSError(errno.ENAMETOOLONG, "It is too deep")
                        status = entry.stat(follow_symlinks=False)
                    except OSError as error:
                        failure = failure if error.errno == errno.ENOENT else error
                        continue
                    if stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode):
                        yield path, status
        finally:
            os.close(fd)
        if failure:
            raise failure


def is_private(path: str) -> bool:
    return (path + "/").startswith(PRIVATE_FOLDER + "/") or "/" + UPLOAD_PREFIX in "/" + path


def _delete(name: str, parent: int) -> None:
    if not stat.S_ISDIR(os.lstat(name, dir_fd=parent).st_mode):
        os.unlink(name, dir_fd=parent)
        return
    fd = os.open(name, _FOLDER, dir_fd=parent)
    try:
        for inner in os.listdir(fd):
            _delete(inner, fd)
    finally:
        os.close(fd)
    os.rmdir(name, dir_fd=parent)
