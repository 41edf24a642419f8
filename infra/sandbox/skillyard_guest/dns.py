"""A name server that gives each name its own address, so that a connection shows which name was meant."""

import asyncio
import contextlib
import ipaddress
import socket
import struct

_LOOPBACK = "127.0.0.1"
# Set aside for benchmarks, so no real host has one.
_ADDRESSES = ipaddress.IPv4Network("198.18.0.0/15")
_HEADER_BYTES = 12
_TYPE_A = b"\0\1"
_REPLY_FLAGS = 0x8180
# The question's name, type A, class IN, a minute to live, and four bytes of address.
_RECORD = struct.pack(">HHHIH", 0xC000 | _HEADER_BYTES, 1, 1, 60, 4)

_by_name: dict[str, str] = {}
_by_address: dict[str, str] = {}


def listen() -> int:
    """Gives the server's UDP port."""
    server = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    server.bind((_LOOPBACK, 0))
    server.setblocking(False)

    def answer() -> None:
        with contextlib.suppress(OSError, IndexError, ValueError):
            query, client = server.recvfrom(1024)
            server.sendto(_reply(query), client)

    asyncio.get_running_loop().add_reader(server, answer)
    return int(server.getsockname()[1])


def find_name(address: str) -> str | None:
    return _by_address.get(address)


def _reply(query: bytes) -> bytes:
    labels, position = [], _HEADER_BYTES
    while length := query[position]:
        labels.append(query[position + 1 : position + 1 + length].decode("ascii").lower())
        position += 1 + length
    question = query[_HEADER_BYTES : position + 5]
    is_address = question[-4:-2] == _TYPE_A
    record = _RECORD + socket.inet_aton(_assign(".".join(labels))) if is_address else b""
    return query[:2] + struct.pack(">5H", _REPLY_FLAGS, 1, is_address, 0, 0) + question + record


def _assign(name: str) -> str:
    if name in ("localhost", socket.gethostname()):
        return _LOOPBACK
    if name not in _by_name:
        address = _by_name[name] = str(_ADDRESSES[len(_by_name) + 1])
        _by_address[address] = name
    return _by_name[name]
