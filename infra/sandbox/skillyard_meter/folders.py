"""Tells whether a held name may keep removed folders on the disk: the kernel keeps every folder above it."""

import contextlib
import ctypes
import functools
import os
import stat
import struct

DELETED = " (deleted)"
IN_OPEN = 0x20
EVENT = struct.Struct("iIII")
EVENT_BYTES = 65536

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
