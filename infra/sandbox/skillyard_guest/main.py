import asyncio
import gc
import os
import resource
import signal
import sys

from . import channel, files, fonts, processes, programs, rehearsal, relay, sockets, syscalls, workspace


def main(env: dict[str, str], rlimits: dict[str, tuple[int, int]], proxy_port: int, is_mounted: bool) -> None:
    os.environ.update(env)
    fonts.watch_imports()
    # Programs can write to the folder that the guest came from, so no later import may look there.
    sys.path[0] = os.devnull
    syscalls.forbid_user_namespaces()
    if is_mounted:
        workspace.confine()
        syscalls.forbid_slowing_guest()
    for name, limits in {**rlimits, "CORE": (0, 0)}.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), limits)
    processes.set_traceable(False)
    # A namespace's first process gets no signal from inside that it has no handler for.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    asyncio.new_event_loop().run_until_complete(_serve(proxy_port))


def _suspend() -> None:
    files.discard_uploads()
    programs.suspend()


async def _serve(proxy_port: int) -> None:
    asyncio.get_running_loop().add_signal_handler(signal.SIGCHLD, processes.reap)
    relay.listen(proxy_port)
    sockets.intercept()
    # Forks then share these pages instead of copying them at each collection.
    gc.freeze()
    await channel.serve(
        {
            "run": programs.run,
            "resident.request": programs.request_resident,
            "resident.interrupt": programs.interrupt,
            "server.start": programs.start_server,
            "server.send": programs.send,
            "resident.stop": programs.stop_resident,
            "interrupt": processes.kill_all,
            "suspend": _suspend,
            "file.read": files.read,
            "file.write": files.write,
            "file.remove": files.remove,
            "file.size": files.size,
            "workspace.begin": workspace.begin,
            "workspace.written": workspace.written,
            "rehearsal.copy": rehearsal.copy,
            "rehearsal.changes": rehearsal.changes,
            "relay.send": relay.send,
            "relay.close": relay.close,
            "relay.flush": relay.flush,
            "tcp.available": sockets.is_intercepting,
        }
    )
    # The worker is gone. Everything else here ends with this process.
    os._exit(0)
