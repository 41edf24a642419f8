"""The entry point of a pod's sandbox container. Its first argument is the source of `boot.py`.

A container's own streams go to the node's logs, so it first takes the streams of an exec from `attach.py`.
"""

import contextlib
import fcntl
import os
import select
import signal
import socket
import sys
import time

ADDRESS = "\0skillyard"
ATTACH_SECONDS = 600
# A cluster applies a NetworkPolicy some time after a pod starts.
POLICY_SECONDS = 15
PROBES, PROBE_SECONDS = 3, 0.3
NOT_ISOLATED = (
    "it can reach the cluster's API, so no NetworkPolicy cuts it off. The sandbox namespace needs a policy "
    "that denies all traffic, and the cluster needs a network plugin that enforces it."
)


def reaches_api() -> bool:
    address = (os.environ["KUBERNETES_SERVICE_HOST"], int(os.environ["KUBERNETES_SERVICE_PORT"]))
    family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
    with contextlib.ExitStack() as stack:
        # Several, since one lost packet or one dead API server must not pass for a policy.
        probes = [stack.enter_context(socket.socket(family)) for _ in range(PROBES)]
        for probe in probes:
            probe.setblocking(False)
            probe.connect_ex(address)
        while probes and (answered := select.select([], probes, [], PROBE_SECONDS)[1]):
            for probe in answered:
                probes.remove(probe)
                with contextlib.suppress(OSError):
                    return bool(probe.getpeername())
    return False


def wait_for_isolation() -> None:
    deadline = time.monotonic() + POLICY_SECONDS
    while reaches_api():
        if time.monotonic() > deadline:
            sys.exit(NOT_ISOLATED)
        time.sleep(0.1)


def raise_sigio(connection: socket.socket) -> int:
    """Gives a bare descriptor, which no fork closes again after its number is reused."""
    descriptor = connection.detach()
    fcntl.fcntl(descriptor, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(descriptor, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    return descriptor


class MeterLink:
    """The meter is in the pod's other container. It gets this container's /proc, and has signals sent for it.

    It is served from a signal handler, so that it never waits for the guest's event loop.
    """

    def __init__(self, listener: socket.socket) -> None:
        self._meter: int | None = None
        signal.signal(signal.SIGIO, lambda *_: self._serve())
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGIO, signal.SIG_DFL))
        self._listener = raise_sigio(listener)

    def _serve(self) -> None:
        with contextlib.suppress(OSError):
            if self._meter is None:
                self._accept()
            elif number := os.read(self._meter, 1):
                with contextlib.suppress(ProcessLookupError):
                    os.kill(-1, number[0])
                os.write(self._meter, number)

    def _accept(self) -> None:
        with socket.socket(fileno=os.dup(self._listener)) as listener:
            connection = listener.accept()[0]
        os.close(self._listener)
        self._meter = raise_sigio(connection.dup())
        with connection:
            socket.send_fds(connection, [b"p"], [proc := os.open("/proc", os.O_RDONLY)])
        os.close(proc)


def main(boot: str, has_meter: str) -> None:
    listener = socket.create_server(ADDRESS, family=socket.AF_UNIX)
    listener.settimeout(ATTACH_SECONDS)
    attached = listener.accept()[0]
    for number, descriptor in enumerate(socket.recv_fds(attached, 1, 3)[1]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    # It stays open until this process ends, which is how `attach.py` learns of the end.
    attached.detach()
    if has_meter:
        MeterLink(listener)
    else:
        listener.close()
    # After the exec has come through the API, so the API is known to be up.
    wait_for_isolation()
    for name in [name for name in os.environ if name.startswith("KUBERNETES_")]:
        del os.environ[name]
    exec(boot, {"__name__": "__main__"})


if __name__ == "__main__":
    main(*sys.argv[1:])
