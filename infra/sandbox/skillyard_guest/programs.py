"""The ways to run code: a command that ends, and a resident program that answers requests or is a server."""

import asyncio
import contextlib
import os
import signal

from . import channel, files, processes, script
from .channel import Json, Refusal

_EXIT_GRACE_SECONDS = 1


class Resident:
    """Reads a line from descriptor 3 and answers with a line on descriptor 4, again and again."""

    def __init__(self, program: Json) -> None:
        (child_requests, requests), (self._reply_pipe, child_replies) = os.pipe(), os.pipe()
        self.program = program
        self.process = processes.Process(**program, descriptors=[child_requests, child_replies])
        self._request_pipe = open(requests, "wb", buffering=0)  # noqa: SIM115 (the transport closes it)

    async def connect(self) -> None:
        loop = asyncio.get_running_loop()
        self._requests, _ = await loop.connect_write_pipe(asyncio.Protocol, self._request_pipe)
        self._replies = await channel.lines_from(self._reply_pipe)

    async def request(self, request: str) -> str:
        self.send(request)
        reading = asyncio.ensure_future(self._replies.readline())
        either: list[asyncio.Future[Json]] = [reading, self.process.exited]
        await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        if self.process.exited.done():
            # Something that it started may be holding the pipe open.
            processes.kill_all()
        try:
            reply = await reading
        except ValueError:
            raise Refusal("too_large", f"The reply is over {channel.MAX_LINE_BYTES} bytes.") from None
        if not reply.endswith(b"\n"):
            code = await self.process.exited
            raise Refusal("process_exited", f"The program exited with code {code} before it answered.", code)
        self.process.flush()
        try:
            return reply.decode()
        except UnicodeDecodeError:
            raise Refusal("sandbox_failed", "The program's reply is not UTF-8.") from None

    def send(self, line: str) -> None:
        """Writes a line of JSON. Node's readline would split it at a raw U+2028 or U+2029."""
        escaped = line.replace("\u2028", "\\u2028").replace("\u2029", "\\u2029")
        self._requests.write(escaped.encode() + b"\n")

    async def relay_lines(self) -> None:
        """Passes on what a server writes, one line at a time, until the server is gone."""
        self.process.exited.add_done_callback(lambda _: processes.kill_all())
        try:
            while line := await self._replies.readline():
                if line.lstrip().startswith(b"{"):
                    await channel.request("line", text=line.decode())
                else:
                    # Many servers print a banner where only messages belong.
                    channel.notify("output", stream="stdout", data=channel.encode(line))
            await asyncio.wait([self.process.exited], timeout=_EXIT_GRACE_SECONDS)
            processes.kill_all()
            what = f"exited with code {await self.process.exited}"
        except UnicodeDecodeError:
            what = "wrote a message that is not UTF-8"
        except ValueError:
            what = f"wrote a message of over {channel.MAX_LINE_BYTES} bytes"
        self.process.flush()
        if _resident is self:
            channel.notify("exited", what=what)

    def hang_up(self) -> None:
        self._requests.close()


_resident: Resident | None = None
_is_suspended = False


async def run(python: str | None = None, **command: Json) -> int:
    folder = command["cwd"] if command["file_bytes"] > 0 else None
    with contextlib.nullcontext() if python is None else script.saved(python, folder) as saved:
        process = processes.Process(**command, python=saved)
        code = await process.exited
        if not _resident:
            processes.kill_all()
    process.close()
    return code


async def request_resident(program: Json, request: str, may_restart: bool) -> str:
    global _resident
    if _resident and may_restart and (_resident.program != program or _resident.process.exited.done()):
        await stop_resident()
    if not _resident:
        _resident = Resident(program)
        if not may_restart:
            _resident.process.exited.add_done_callback(_report_exit)
        await _resident.connect()
    _resume()
    try:
        return await _resident.request(request)
    except Refusal:
        await stop_resident()
        raise


def _report_exit(exited: asyncio.Future[int]) -> None:
    if _resident:
        channel.notify("exited", what=f"exited with code {exited.result()}")


async def start_server(program: Json) -> None:
    """A resident that reads its standard input and writes its standard output, in any order."""
    global _resident
    argv = ["sh", "-c", 'exec "$@" <&3 >&4 3<&- 4>&-', "sh", *program["argv"]]
    _resident = Resident({**program, "argv": argv})
    await _resident.connect()
    channel.in_background(_resident.relay_lines())


def send(line: str) -> None:
    _resume()
    if _resident:
        _resident.send(line)


def interrupt() -> None:
    """As Ctrl-C would."""
    if _resident:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(_resident.process.pid, signal.SIGINT)


async def stop_resident() -> None:
    """Ends the resident's input, and gives it a moment to clean up."""
    global _resident
    leaving, _resident = _resident, None
    if leaving:
        leaving.hang_up()
        processes.signal_all(signal.SIGCONT)
        await asyncio.wait([leaving.process.exited], timeout=_EXIT_GRACE_SECONDS)
        processes.kill_all()
        leaving.process.close()


def _resume() -> None:
    """Only after `suspend`, since any other pause is the meter's."""
    global _is_suspended
    if _is_suspended:
        _is_suspended = False
        processes.signal_all(signal.SIGCONT)


def suspend() -> None:
    """Between calls nothing runs: a resident is frozen, and without one nothing is left behind."""
    global _is_suspended
    if _resident:
        _is_suspended = True
        processes.signal_all(signal.SIGSTOP)
        return
    for folder in ("/tmp", "/dev/shm"):
        with contextlib.suppress(FileNotFoundError):
            files.empty(folder)
