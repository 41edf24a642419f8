"""Tells whether a held name may keep removed folders on the disk: the kernel keeps every folder above it."""

import contextlib
import ctypes
import functools
import os
import re
import stat
import struct

from .processes import read

DELETED = " (deleted)"
IN_OPEN = 0x20
EVENT = struct.Struct("iIII")
EVENT_BYTES = 65536
SCRATCH_FOLDERS = ("/tmp/", "/dev/shm/")

libc = ctypes.CDLL(None)


def is_at_top(path: str) -> bool:
    """The workspace's own folder cannot be removed."""
    return os.path.dirname(path) == "/data"


def is_folder_removed(root: str, link: str, path: str) -> bool:
    """For the unlinked name `path`, held through a link in /proc. True also if it cannot be told."""
    if is_at_top(path):
        return False
    handle = os.open(link, os.O_PATH)
    try:
        held, mode = f"/proc/self/fd/{handle}", os.fstat(handle).st_mode
        if os.readlink(held) != path:
            # The descriptor was closed, and its number used again.
            return False
        if stat.S_ISDIR(mode):
            return os.stat(f"{held}/..").st_nlink == 0
        folder, name = os.path.split(path.removeprefix("/data").removesuffix(DELETED))
        return not (stat.S_ISREG(mode) and _reports_opening(root + folder, name, held))
    finally:
        os.close(handle)


@functools.cache
def _open_watcher() -> int:
    """Raises when the user's inotify instances are used up, so that the failure is not remembered."""
    if (watcher := int(libc.inotify_init1(os.O_NONBLOCK))) < 0:
        raise OSError
    return watcher


def _reports_opening(folder: str, name: str, held: str) -> bool:
    """A new folder can take a removed one's path, but inotify reports a file only to its real folder."""
    try:
        watcher = _open_watcher()
    except OSError:
        return False
    if (watch := libc.inotify_add_watch(watcher, os.fsencode(folder), IN_OPEN)) < 0:
        return False
    try:
        os.close(os.open(held, os.O_RDONLY | os.O_NONBLOCK))
    finally:
        libc.inotify_rm_watch(watcher, watch)
    events = b""
    with contextlib.suppress(BlockingIOError):
        while True:
            events += os.read(watcher, EVENT_BYTES)
    offset = 0
    while offset < len(events):
        source, _, _, length = EVENT.unpack_from(events, offset)
        offset += EVENT.size + length
        if source == watch and events[offset - length : offset].rstrip(b"\0") == os.fsencode(name):
            return True
    return False


def read_socket_paths(task: str) -> dict[int, str]:
    """By inode, the paths that the sandbox's Unix sockets were bound to."""
    rows = re.findall(rb"(?m)^\w+:(?: +\w+){5} +(\d+) ([^@].*)$", read(f"{task}/net/unix"))
    return {int(inode): os.path.normpath(os.fsdecode(path)) for inode, path in rows}


def is_socket_removed(task: str, path: str) -> bool:
    """A relative path is taken from the process's folder, or else from the one in which it started."""
    return not any(
        _is_in_place(task, os.path.normpath(os.path.join(folder, path)))
        for folder in (os.readlink(f"{task}/cwd"), "/data")
    )


def _is_in_place(task: str, path: str) -> bool:
    if is_at_top(path) or path.startswith(SCRATCH_FOLDERS):
        return True
    try:
        return stat.S_ISSOCK(os.lstat(f"{task}/root{path}").st_mode)
    except OSError:
        return False
