"""Asks the kernel which Unix sockets are bound in the workspace, since their paths can mislead."""

import contextlib
import ctypes
import fcntl
import os
import re
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

from .processes import read

# From linux/netlink.h, linux/unix_diag.h and linux/nsfs.h.
NETLINK_SOCK_DIAG, SOCK_DIAG_BY_FAMILY, DUMP_REQUEST, NS_GET_USERNS = 4, 20, 0x301, 0xB701
ANY_STATE, SHOW_NAME_AND_FILE, NAME, FILE = 0xFFFFFFFF, 3, 0, 1
REQUEST = struct.pack(
    "IHH8xB3xI4xI8x", 40, SOCK_DIAG_BY_FAMILY, DUMP_REQUEST, socket.AF_UNIX, ANY_STATE, SHOW_NAME_AND_FILE
)
MESSAGE, ATTRIBUTE = struct.Struct("IH10x"), struct.Struct("HH")
SOCKET_FACTS_BYTES = 16
REPLY_BYTES = 32768


class BoundSocket(NamedTuple):
    # Only its low 32 bits.
    inode: int
    path: bytes


class Sockets:
    def __init__(self, workspace: int, network: str | None) -> None:
        """`network` names the sandbox's network namespace, if the meter is outside it."""
        self.link: socket.socket | None = None
        # gVisor has no such link, and lets no socket be bound in a workspace.
        with contextlib.suppress(OSError):
            self.link = _open_link_in(network) if network else _open_link()
            self.device = _read_device(workspace)

    def list_bound(self) -> list[BoundSocket]:
        files = ((struct.unpack("II", facts[FILE]), facts[NAME]) for facts in self._dump() if FILE in facts)
        return [
            BoundSocket(inode, os.path.normpath(path.rstrip(b"\0")))
            for (inode, device), path in files
            if device == self.device
        ]

    def _dump(self) -> Iterator[dict[int, bytes]]:
        if not self.link:
            return
        self.link.send(REQUEST)
        while True:
            for kind, body in _split(self.link.recv(REPLY_BYTES), MESSAGE):
                if kind != SOCK_DIAG_BY_FAMILY:
                    return
                yield dict(_split(body[SOCKET_FACTS_BYTES:], ATTRIBUTE))


def _split(data: bytes, header: struct.Struct) -> Iterator[tuple[int, bytes]]:
    offset = 0
    while offset < len(data):
        length, kind = header.unpack_from(data, offset)
        yield kind, data[offset + header.size : offset + length]
        offset += (length + 3) & ~3


def _read_device(handle: int) -> int:
    """As the kernel numbers it. `stat` gives another number on Btrfs and overlays."""
    [mount] = re.findall(rb"mnt_id:\s*(\d+)", read(f"/proc/self/fdinfo/{handle}"))
    [(major, minor)] = re.findall(rb"(?m)^%s \d+ (\d+):(\d+) " % mount, read("/proc/self/mountinfo"))
    return int(major) << 20 | int(minor)


def _open_link() -> socket.socket:
    return socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, NETLINK_SOCK_DIAG)


def _open_link_in(network: str) -> socket.socket | None:
    """By way of a child, since no process can leave a user namespace."""
    ours, theirs = socket.socketpair()
    if not (child := os.fork()):
        try:
            libc, namespace = ctypes.CDLL(None), os.open(network, os.O_RDONLY)
            libc.setns(fcntl.ioctl(namespace, NS_GET_USERNS), 0)
            if libc.setns(namespace, 0) == 0:
                socket.send_fds(theirs, [b"."], [_open_link().detach()])
        finally:
            os._exit(0)
    theirs.close()
    os.waitpid(child, 0)
    with ours:
        return next((socket.socket(fileno=handle) for handle in socket.recv_fds(ours, 1, 1)[1]), None)
