"""Gives programs ordinary sockets in a sandbox that has no network.

The kernel reports each `connect` to the guest. If the worker opens the address, the program's socket is
replaced by one that the relay carries. This is no barrier: a program that gets around it has only loopback.
"""

import asyncio
import contextlib
import ctypes
import errno
import fcntl
import ipaddress
import os
import socket
import struct

from . import channel, dns, relay, syscalls

_RECEIVE, _RESPOND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("QIIiIQ6Q")
_CONTINUE = _REPLACE = 1
_DNS_PORT = 53
_LOOPBACK = "127.0.0.1"

_libc_connect = ctypes.CDLL(None, use_errno=True).connect
_listener: int | None = None
_refused_local_ports: set[int] = set()


class _Attempt:
    """A program's `connect`, which waits for `finish` or `let_through`."""

    def __init__(self, listener: int) -> None:
        notification = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(listener, _RECEIVE, notification)
        self._listener = listener
        self._id, self._pid, _, _, _, _, descriptor, self._address, *_ = _NOTIFICATION.unpack(notification)
        self._descriptor = descriptor & 0xFFFFFFFF

    def read_destination(self) -> tuple[ipaddress.IPv4Address | ipaddress.IPv6Address, int] | None:
        with open(f"/proc/{self._pid}/mem", "rb", buffering=0) as memory:
            raw = os.pread(memory.fileno(), 24, self._address)
        (family,), (port,) = struct.unpack_from("H", raw), struct.unpack_from(">H", raw, 2)
        if family == socket.AF_INET:
            return ipaddress.IPv4Address(raw[4:8]), port
        if family == socket.AF_INET6:
            address = ipaddress.IPv6Address(raw[8:24])
            return address.ipv4_mapped or address, port
        return None

    def read_protocol(self) -> bytes:
        return os.getxattr(f"/proc/{self._pid}/fd/{self._descriptor}", "system.sockprotoname")[:3]

    def replace_socket(self, replacement: socket.socket) -> None:
        with open(f"/proc/{self._pid}/fdinfo/{self._descriptor}", "rb") as info:
            flags = int(info.read().split(b"flags:")[1].split()[0], 8)
        replacement.setblocking(not flags & os.O_NONBLOCK)
        request = (self._id, _REPLACE, replacement.fileno(), self._descriptor, flags & os.O_CLOEXEC)
        fcntl.ioctl(self._listener, _ADD_DESCRIPTOR, struct.pack("Q4I", *request))

    def finish(self, error: int = 0, flags: int = 0) -> None:
        # The program may have been killed or interrupted meanwhile.
        with contextlib.suppress(OSError):
            fcntl.ioctl(self._listener, _RESPOND, struct.pack("QqiI", self._id, 0, -error, flags))

    def let_through(self) -> None:
        self.finish(flags=_CONTINUE)


def intercept() -> None:
    """Call it before any program starts."""
    global _listener
    _listener = syscalls.report_connects()
    if _listener is not None:
        asyncio.get_running_loop().add_reader(_listener, _take, _listener, dns.listen())


def is_intercepting() -> bool:
    return _listener is not None


def _take(listener: int, name_server_port: int) -> None:
    try:
        attempt = _Attempt(listener)
    except OSError:
        return
    try:
        if _redirect(attempt, name_server_port):
            return
    except (OSError, ValueError, OverflowError, struct.error):
        # The kernel has the right answer to a bad descriptor or address.
        pass
    attempt.let_through()


def _redirect(attempt: _Attempt, name_server_port: int) -> bool:
    """Whether the attempt is taken care of."""
    if not (destination := attempt.read_destination()):
        return False
    (address, port), protocol = destination, attempt.read_protocol()
    if protocol == b"UDP" and port == _DNS_PORT:
        with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as client:
            _connect(client, name_server_port)
            attempt.replace_socket(client)
        attempt.finish()
        return True
    if protocol != b"TCP" or port == 0 or address.is_unspecified:
        return False
    if address.is_loopback and _is_served_here(str(address), port):
        if port in _refused_local_ports:
            _refused_local_ports.remove(port)
            channel.notify("tcp.local", port=port)
        return False
    channel.in_background(_open(attempt, *_make_pair(), str(address), port))
    return True


async def _open(
    attempt: _Attempt, theirs: socket.socket, ours: socket.socket, address: str, port: int
) -> None:
    connection = relay.Connection(ours)
    with theirs, contextlib.suppress(OSError):
        host = dns.find_name(address) or address
        if await channel.request("tcp.open", connection=connection.id, host=host, port=port):
            connection.start()
            attempt.replace_socket(theirs)
            attempt.finish()
            return
        await relay.close(connection.id)
    if address in (_LOOPBACK, "::1"):
        _refused_local_ports.add(port)
    attempt.finish(errno.ECONNREFUSED)


def _is_served_here(address: str, port: int) -> bool:
    """Whether a program here listens there. A client of `localhost` tries ::1 and then 127.0.0.1."""
    for host in (address, _LOOPBACK) if address == "::1" else (address,):
        try:
            with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind((host, port))
        except OSError as error:
            if error.errno == errno.EADDRINUSE:
                return True
    return False


def _make_pair() -> tuple[socket.socket, socket.socket]:
    """Real TCP sockets, since clients set TCP's options."""
    with socket.create_server((_LOOPBACK, 0)) as listener:
        client = socket.socket()
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _connect(client, listener.getsockname()[1])
        return client, listener.accept()[0]


def _connect(client: socket.socket, port: int) -> None:
    """The guest's own `connect`, which must not wait for the guest."""
    address = struct.pack("H", socket.AF_INET) + struct.pack(">H", port) + socket.inet_aton(_LOOPBACK)
    length = syscalls.UNREPORTED_ADDRESS_BYTES
    if _libc_connect(client.fileno(), address.ljust(length, b"\0"), length):
        raise OSError(ctypes.get_errno(), "The guest could not connect to itself.")
