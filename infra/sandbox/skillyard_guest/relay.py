"""A loopback port whose connections are carried to the worker, which is the web proxy behind it."""

import asyncio
import base64
import contextlib
import itertools

from . import channel

_CHUNK_BYTES = 64 * 1024

_ids = itertools.count()
_connections: dict[int, asyncio.StreamWriter] = {}


async def listen(port: int) -> asyncio.Server:
    return await asyncio.start_server(_carry, "127.0.0.1", port)


async def send(connection: int, data: str) -> None:
    if writer := _connections.get(connection):
        writer.write(base64.b64decode(data))
        await writer.drain()


def close(connection: int) -> None:
    if writer := _connections.pop(connection, None):
        writer.close()


async def _carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    connection = next(_ids)
    _connections[connection] = writer
    channel.notify("connect", connection=connection)
    with contextlib.suppress(OSError):
        while data := await reader.read(_CHUNK_BYTES):
            await channel.request("receive", connection=connection, data=channel.encode(data))
    channel.notify("disconnect", connection=connection)
    close(connection)
