"""Reads and signals a sandbox's processes through its /proc."""

import contextlib
import ctypes
import os
import signal
import socket
import time
from collections.abc import Callable, Iterator

STOP_SECONDS = 1
PIDFD_SEND_SIGNAL = 424
POD_ADDRESS = "\0skillyard"


def read(path: str) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return file.read()


def has_exited(task: str) -> bool:
    """It has no memory left. Its descriptors are then closed to everyone but root."""
    try:
        return read(f"{task}/statm").startswith(b"0 ")
    except (FileNotFoundError, ProcessLookupError):
        return True


class Processes:
    """All but the sandbox's first process and the meter."""

    def __init__(self, proc: str) -> None:
        self.is_inside = proc == "/proc"
        # No signal crosses from one container to another, so there the sandbox's first process sends them.
        self.first_process = socket.socket(socket.AF_UNIX) if proc == "pod" else None
        if self.first_process:
            self.first_process.connect(POD_ADDRESS)
            [proc_handle] = socket.recv_fds(self.first_process, 1, 1)[1]
        else:
            # Held open, since the path may hold a process id that another process gets later.
            proc_handle = os.open(proc, os.O_RDONLY | os.O_DIRECTORY)
        self.proc = f"/proc/self/fd/{proc_handle}"
        self.network = None if self.is_inside or self.first_process else f"{self.proc}/1/ns/net"

    def read_run_times(self) -> dict[str, int]:
        """Each thread's processor time, in nanoseconds."""
        return {task: int(facts.split()[0]) for task, facts in self._read_threads("schedstat")}

    def is_any_running(self) -> bool:
        return any(facts.rpartition(b") ")[2].startswith(b"R") for _, facts in self._read_threads("stat"))

    def _read_threads(self, name: str) -> Iterator[tuple[str, bytes]]:
        for process in self.list_folders():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                for thread in os.listdir(f"{process}/task"):
                    yield thread, read(f"{process}/task/{thread}/{name}")

    def stop(self, number: signal.Signals, give_up: Callable[[], bool] = lambda: False) -> bool:
        """Whether it gave up. A thread stops only once it is scheduled, or has finished a long write."""
        deadline = time.monotonic() + STOP_SECONDS
        self.signal_all(number)
        while self.is_any_running() and time.monotonic() < deadline:
            if give_up():
                return True
            time.sleep(0.001)
            self.signal_all(number)
        return False

    def list_folders(self) -> list[str]:
        spared = ("1", str(os.getpid())) if self.is_inside else ("1",)
        return [f"{self.proc}/{pid}" for pid in os.listdir(self.proc) if pid.isdigit() and pid not in spared]

    def signal_all(self, number: signal.Signals) -> None:
        if self.first_process:
            self.first_process.send(bytes([number]))
            self.first_process.recv(1)
            return
        if self.is_inside:
            with contextlib.suppress(ProcessLookupError):
                os.kill(-1, number)
            return
        for process in self.list_folders():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                handle = os.open(process, os.O_RDONLY)
                # Not every build of Python has `signal.pidfd_send_signal`.
                ctypes.CDLL(None).syscall(PIDFD_SEND_SIGNAL, handle, int(number), None, 0)
                os.close(handle)
