"""Adds up a workspace's files, and the unlinked files that processes hold."""

import contextlib
import errno
import os
import stat
from collections.abc import Iterator

from .folders import DELETED, is_at_top, is_folder_removed
from .processes import has_exited, read
from .sockets import BoundSocket

BLOCK_BYTES = 4096
LONGEST_PATH_BYTES = 3800
FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def open_folder(name: str, parent: int | None = None) -> int:
    """Never follows a link. A folder that was closed to its owner is opened again."""
    handle = os.open(name, os.O_PATH | FOLDER, dir_fd=parent)
    try:
        try:
            return os.open(".", FOLDER, dir_fd=handle)
        except PermissionError:
            os.chmod(f"/proc/self/fd/{handle}", os.fstat(handle).st_mode | stat.S_IRUSR | stat.S_IXUSR)
            return os.open(".", FOLDER, dir_fd=handle)
    finally:
        os.close(handle)


def _size_of(status: os.stat_result) -> int:
    return max(status.st_size, status.st_blocks * 512, BLOCK_BYTES)


class Tally:
    """One measure. A file counts once, as the largest of its length, its blocks and one block."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.device = os.stat(root).st_dev
        self.size = 0
        self.unlinked = 0
        # The part of `unlinked` that is an estimate for hidden files.
        self.unseen = 0
        self.is_too_deep = False
        # A process holds a file in a way that hides the file's size.
        self.has_hidden_files = False
        self.inodes: set[int] = set()
        self._probed: set[tuple[int, str]] = set()

    def add(self, status: os.stat_result) -> None:
        is_new = status.st_ino not in self.inodes
        self.size += _size_of(status) if is_new else BLOCK_BYTES
        self.inodes.add(status.st_ino)

    def walk(self) -> Iterator[None]:
        """Yields after each entry, so that the caller can break off."""
        top = open_folder(self.root)
        # A folder keeps its size when it is emptied, and its extended attributes take blocks.
        self.size += _size_of(os.fstat(top)) - BLOCK_BYTES
        folders = [(top, os.scandir(top), 0)]
        try:
            while folders:
                folder, entries, length = folders[-1]
                if not (entry := next(entries, None)):
                    os.close(folders.pop()[0])
                    continue
                try:
                    self.add(status := entry.stat(follow_symlinks=False))
                    path_length = length + 1 + len(os.fsencode(entry.name))
                    if path_length > LONGEST_PATH_BYTES:
                        self.is_too_deep = True
                    elif stat.S_ISDIR(status.st_mode):
                        child = open_folder(entry.name, folder)
                        folders.append((child, os.scandir(child), path_length))
                except (FileNotFoundError, NotADirectoryError):
                    pass
                except OSError as error:
                    self.is_too_deep |= error.errno == errno.EMFILE
                    self.has_hidden_files = True
                yield
        finally:
            for folder, entries, _ in folders:
                entries.close()
                os.close(folder)

    def add_held_files(self, process: str) -> Iterator[None]:
        """Unlinked files and folders: open in any thread, running, mapped, or in transit on a socket."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            is_mapped = False
            for thread in os.listdir(f"{process}/task"):
                task = f"{process}/task/{thread}"
                try:
                    for number in os.listdir(f"{task}/fd"):
                        self._add_descriptor(task, number)
                        yield
                    self._add_linked(f"{task}/cwd")
                    self._add_linked(f"{task}/exe")
                    # Threads share their mappings, but one that has exited shows none.
                    is_mapped = is_mapped or self._add_mappings(task)
                except (FileNotFoundError, ProcessLookupError):
                    pass
                except OSError:
                    self.has_hidden_files |= not has_exited(task)

    def add_sockets(self, sockets: list[BoundSocket]) -> None:
        """Call it after the walk. One that was unlinked from a folder keeps that folder."""
        if in_folders := {inode for inode, path in sockets if b"/" in path.removeprefix(b"/data/")}:
            self.has_hidden_files |= not in_folders <= {inode & 0xFFFFFFFF for inode in self.inodes}

    def add_unseen(self, size: int) -> None:
        self.unseen += size
        self.unlinked += size
        self.size += size

    def _add_descriptor(self, task: str, number: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            status = self._add_linked(f"{task}/fd/{number}")
            if stat.S_ISSOCK(status.st_mode):
                facts = read(f"{task}/fdinfo/{number}")
                self.has_hidden_files |= b"scm_fds:" in facts and b"scm_fds: 0\n" not in facts

    def _add_linked(self, link: str) -> os.stat_result:
        status = os.stat(link)
        if status.st_dev != self.device:
            return status
        path = os.readlink(link)
        # Another mount of the workspace gives its files other paths.
        if not path.startswith("/data/") and status.st_nlink > 0:
            return status
        if status.st_ino not in self.inodes:
            before = self.size
            self.add(status)
            self.unlinked += self.size - before
        # Each thread lists the same descriptors.
        if path.endswith(DELETED) and not self.has_hidden_files and (status.st_ino, path) not in self._probed:
            self._probed.add((status.st_ino, path))
            self.has_hidden_files = is_folder_removed(self.root, link, path)
        return status

    def _add_mappings(self, task: str) -> bool:
        maps = read(f"{task}/maps")
        device = b" %02x:%02x " % (os.major(self.device), os.minor(self.device))
        for line in maps.splitlines() if b" (deleted)" in maps else ():
            if line.endswith(b" (deleted)") and (b" /data/" in line or device in line):
                *_, inode, path = line.split(maxsplit=5)
                # A mapping cannot be opened, so nothing tells whether its folder was removed.
                self.has_hidden_files |= int(inode) not in self.inodes or not is_at_top(os.fsdecode(path))
        return bool(maps)
