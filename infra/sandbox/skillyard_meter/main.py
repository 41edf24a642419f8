import ctypes
import json
import os
import resource
import select

from .meter import Meter, send
from .processes import Processes

SANDBOX_USER = 1000
METER_USER = 65533
READ_BYTES = 4096
PR_SET_KEEPCAPS = 8


def main(root: str, proc: str) -> None:
    if proc == "/proc":
        # Linux lets no process change the scheduling of one that is permitted a capability that it lacks.
        ctypes.CDLL(None).prctl(PR_SET_KEEPCAPS, 1, 0, 0, 0)
        # It reads as the sandbox's user does, but a signal needs the real or saved user to match.
        os.setresuid(METER_USER, SANDBOX_USER, METER_USER)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    meter = Meter(root, Processes(proc))
    unread = b""
    while True:
        if select.select([0], [], [], meter.poll_seconds())[0]:
            if not (received := os.read(0, READ_BYTES)):
                return
            *lines, unread = (unread + received).split(b"\n")
            for request in map(json.loads, lines):
                send(id=request["id"], result=getattr(meter, request["method"])(**request["params"]))
        if meter.ceiling is not None:
            meter.poll()
