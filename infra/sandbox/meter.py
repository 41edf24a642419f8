"""Measures one sandbox's workspace, and kills the sandbox's programs if it passes a ceiling.

It is given to `python3 -c`, and runs apart from the guest, where code in the sandbox can neither signal nor
trace it. It speaks JSON-RPC with the worker. Its arguments are the workspace and the sandbox's /proc, or
`pod` if the sandbox is the other container of a pod.
"""

import contextlib
import ctypes
import errno
import json
import os
import resource
import select
import signal
import socket
import stat
import sys
import time
from collections.abc import Callable, Iterator

MIB = 1024 * 1024
BLOCK_BYTES = 4096
LONGEST_PATH_BYTES = 3800
SANDBOX_USER = 1000
METER_USER = 65533
# The file system's free space is polled so often that this rate cannot use up the room in between.
FASTEST_WRITE_BYTES = 4096 * MIB
POLL_SECONDS = (0.005, 0.1)
# The free space also moves for other reasons, so a smaller change is no cause to pause the programs.
NOISE_BYTES = 4 * MIB
# A workspace with fewer files is walked at the start and end of every call.
MANY_FILES = 500
FRESH_SECONDS = 10
WALK_PAUSE_SECONDS = 0.2
WALK_PAUSE_FACTOR = 20
# The processor time that programs may use between the end of a call and their freeze.
FREEZE_NANOSECONDS = 2_000_000
# Programs that run during this many paused walks in a row are waking themselves.
PAUSE_ATTEMPTS = 5
STOP_SECONDS = 1
ENTRIES_BETWEEN_POLLS = 256
PIDFD_SEND_SIGNAL = 424
POD_ADDRESS = "\0skillyard"
FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def open_folder(name: str, parent: int | None = None) -> int:
    """Never follows a link. A folder that was closed to its owner is opened again."""
    handle = os.open(name, os.O_PATH | FOLDER, dir_fd=parent)
    try:
        try:
            return os.open(".", FOLDER, dir_fd=handle)
        except PermissionError:
            os.chmod(f"/proc/self/fd/{handle}", os.fstat(handle).st_mode | stat.S_IRUSR | stat.S_IXUSR)
            return os.open(".", FOLDER, dir_fd=handle)
    finally:
        os.close(handle)


class Tally:
    """One measure. A file counts once, as the largest of its length, its blocks and one block."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.device = os.stat(root).st_dev
        self.size = 0
        self.unlinked = 0
        # The part of `unlinked` that is an estimate for hidden files.
        self.unseen = 0
        self.is_too_deep = False
        # A process holds a file in a way that hides the file's size.
        self.has_hidden_files = False
        self.inodes: set[int] = set()

    def add(self, status: os.stat_result) -> None:
        is_new = status.st_ino not in self.inodes
        self.size += max(status.st_size, status.st_blocks * 512, BLOCK_BYTES) if is_new else BLOCK_BYTES
        self.inodes.add(status.st_ino)

    def walk(self) -> Iterator[None]:
        """Yields after each entry, so that the caller can break off."""
        top = open_folder(self.root)
        # A folder keeps its size when it is emptied.
        self.size += max(0, os.fstat(top).st_size - BLOCK_BYTES)
        folders = [(top, os.scandir(top), 0)]
        try:
            while folders:
                folder, entries, length = folders[-1]
                if not (entry := next(entries, None)):
                    os.close(folders.pop()[0])
                    continue
                try:
                    self.add(status := entry.stat(follow_symlinks=False))
                    path_length = length + 1 + len(os.fsencode(entry.name))
                    if path_length > LONGEST_PATH_BYTES:
                        self.is_too_deep = True
                    elif stat.S_ISDIR(status.st_mode):
                        child = open_folder(entry.name, folder)
                        folders.append((child, os.scandir(child), path_length))
                except (FileNotFoundError, NotADirectoryError):
                    pass
                except OSError as error:
                    self.is_too_deep |= error.errno == errno.EMFILE
                    self.has_hidden_files = True
                yield
        finally:
            for folder, entries, _ in folders:
                entries.close()
                os.close(folder)

    def add_held_files(self, process: str) -> Iterator[None]:
        """Unlinked files and folders: open in any thread, running, mapped, or in transit on a socket."""
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            is_mapped = False
            for thread in os.listdir(f"{process}/task"):
                task = f"{process}/task/{thread}"
                try:
                    for number in os.listdir(f"{task}/fd"):
                        self._add_descriptor(task, number)
                        yield
                    self._add_linked(f"{task}/cwd")
                    self._add_linked(f"{task}/exe")
                    # Threads share their mappings, but one that has exited shows none.
                    is_mapped = is_mapped or self._add_mappings(task)
                except (FileNotFoundError, ProcessLookupError):
                    pass
                except OSError:
                    self.has_hidden_files |= not has_exited(task)

    def _add_descriptor(self, task: str, number: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            if stat.S_ISSOCK(self._add_linked(f"{task}/fd/{number}").st_mode):
                facts = read(f"{task}/fdinfo/{number}")
                self.has_hidden_files |= b"scm_fds:" in facts and b"scm_fds: 0\n" not in facts

    def _add_linked(self, link: str) -> os.stat_result:
        status = os.stat(link)
        if status.st_dev != self.device or status.st_ino in self.inodes:
            return status
        path = os.readlink(link)
        # Another mount of the workspace gives its files other paths.
        if path.startswith("/data/") or status.st_nlink == 0:
            before = self.size
            self.add(status)
            self.unlinked += self.size - before
            # The kernel also keeps the removed folders above it.
            self.has_hidden_files |= not os.path.isdir(
                self.root + os.path.dirname(path).removeprefix("/data")
            )
        return status

    def _add_mappings(self, task: str) -> bool:
        maps = read(f"{task}/maps")
        device = b" %02x:%02x " % (os.major(self.device), os.minor(self.device))
        for line in maps.splitlines() if b" (deleted)" in maps else ():
            if line.endswith(b" (deleted)") and (b" /data/" in line or device in line):
                self.has_hidden_files |= int(line.split()[4]) not in self.inodes
        return bool(maps)


def read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def has_exited(task: str) -> bool:
    """It has no memory left. Its descriptors are then closed to everyone but root."""
    try:
        return read(f"{task}/statm").startswith(b"0 ")
    except (FileNotFoundError, ProcessLookupError):
        return True


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Meter:
    def __init__(self, root: str, proc: str) -> None:
        self.root = root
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
        self.handle = os.open(root, os.O_PATH)
        self.ceiling: int | None = None
        self.is_in_use = False
        self.idle_free = 0
        self.run_times: dict[str, int] = {}
        self.is_cached = False
        self.has_stopped_programs = False
        self.tally = Tally(root)
        self.walked_at = self.walk_seconds = self.fresh_until = 0.0
        self.free_at_walk = 0
        # A size and the free space at a moment when no program was running.
        self.exact = (0, 0)
        # The measure and the free space from which hidden files are estimated.
        self.baseline: tuple[Tally, int] | None = None

    def begin(self, limit: int) -> object:
        if not self._has_run_idle():
            # Nothing more is hidden, whatever the file system has lost meanwhile.
            self.baseline = None
        self._measure_unless_fresh(limit)
        self._resume()
        self.exact, self.baseline = (self.tally.size, self._free()), (self.tally, self._free())
        if self.tally.is_too_deep:
            self.tally.size = max(self.tally.size, limit + 1)
        self.ceiling, self.is_in_use = max(limit, self.tally.size), True
        return self._reading()

    def watch(self, ceiling: int) -> object:
        if self.is_in_use:
            self.ceiling = ceiling
        return self._reading()

    def end(self) -> object:
        """Programs that outlive a call should be frozen, but are still watched."""
        self._measure_unless_fresh(self.ceiling if self.is_in_use and self.ceiling else 0)
        self.is_in_use = False
        self.idle_free, self.run_times = self._free(), self._read_run_times()
        if not self._processes():
            self.ceiling = None
        return self._reading()

    def watch_idle(self, ceiling: int) -> object:
        if not self.is_in_use and self.ceiling is not None:
            self.ceiling = ceiling
            self._kill_if_full()
        return self._reading()

    def poll_seconds(self) -> float | None:
        if self.ceiling is None:
            return None
        shortest, longest = POLL_SECONDS
        room = self.ceiling - self.exact[0] - (self.exact[1] - self._free())
        return min(max(room / FASTEST_WRITE_BYTES, shortest), longest) if self.is_in_use else longest

    def poll(self) -> None:
        pause = max(WALK_PAUSE_SECONDS, self.walk_seconds * WALK_PAUSE_FACTOR)
        is_due = time.monotonic() > self.walked_at + pause
        has_woken = is_due and not self.is_in_use and self._may_have_written_idle()
        if is_due and self.is_in_use:
            self._measure(break_off=self._may_be_full)
            self._kill_if_full()
        if not (has_woken or self._may_be_full()):
            return
        self._measure_paused(ends_if_full=True)
        self._kill_if_full()
        if self.is_in_use:
            self._resume()
        elif self.ceiling is not None:
            self.run_times = self._read_run_times()
            send(method="measured_idle", params=self._reading())

    def _may_have_written_idle(self) -> bool:
        """Whether free space fell and threads have run."""
        free = self._free()
        self.idle_free = max(free, self.idle_free)
        if self.idle_free - free <= NOISE_BYTES:
            return False
        self.idle_free = free
        return self._has_run_idle()

    def _has_run_idle(self) -> bool:
        """A frozen program can have a timer send it SIGCONT. With hidden files, `end` itself stopped it."""
        before, now = self.run_times, self._read_run_times()
        allowed = 0 if self.tally.has_hidden_files else FREEZE_NANOSECONDS
        return now.keys() != before.keys() or sum(now.values()) - sum(before.values()) > allowed

    def _read_run_times(self) -> dict[str, int]:
        """Each thread's processor time, in nanoseconds."""
        return {task: int(facts.split()[0]) for task, facts in self._read_threads("schedstat")}

    def _is_running(self) -> bool:
        return any(facts.rpartition(b") ")[2].startswith(b"R") for _, facts in self._read_threads("stat"))

    def _read_threads(self, name: str) -> Iterator[tuple[str, bytes]]:
        for process in self._processes():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                for thread in os.listdir(f"{process}/task"):
                    yield thread, read(f"{process}/task/{thread}/{name}")

    def _measure_still(self, break_off: Callable[[], bool] = lambda: False) -> bool:
        """Whether the walk ended with no thread having run, which could have moved files out of its way."""
        before = self._read_run_times()
        # A running thread's time is brought up to date only now and then.
        return self._measure(break_off) and not self._is_running() and self._read_run_times() == before

    def _measure_paused(self, ends_if_full: bool = False) -> None:
        """Leaves the programs stopped, or kills them if they will not stay so."""
        self.has_stopped_programs = True
        for _ in range(PAUSE_ATTEMPTS):
            # Only SIGKILL breaks off a long write, so the size is watched while one goes on.
            self._stop(signal.SIGSTOP, lambda: ends_if_full and self._measure() and self._is_full())
            if (ends_if_full and self._is_full()) or self._measure_still():
                break
        else:
            send(method="unstoppable", params={})
            self._stop(signal.SIGKILL)
            self._measure()
        self.exact = (self.tally.size, self.free_at_walk)

    def _stop(self, number: signal.Signals, give_up: Callable[[], bool] = lambda: False) -> None:
        """A thread stops only once it is scheduled, or has finished a long write."""
        deadline = time.monotonic() + STOP_SECONDS
        self._signal_all(number)
        while self._is_running() and time.monotonic() < deadline and not give_up():
            time.sleep(0.001)
            self._signal_all(number)

    def _resume(self) -> None:
        if self.has_stopped_programs:
            self.has_stopped_programs = False
            self._signal_all(signal.SIGCONT)

    def _is_full(self) -> bool:
        return self.ceiling is not None and self.tally.size > self.ceiling

    def _kill_if_full(self) -> None:
        if self._is_full():
            send(method="full", params={})
            self._signal_all(signal.SIGKILL)
            self.ceiling, self.is_in_use = None, False

    def _may_be_full(self) -> bool:
        size, free_then = self.exact
        free = self._free()
        self.exact = (size, max(free, free_then))
        return self.ceiling is not None and free_then - free > max(self.ceiling - size, NOISE_BYTES)

    def _free(self) -> int:
        """Empty files use no blocks, so free inodes count too."""
        status = os.statvfs(self.handle)
        return status.f_bfree * status.f_frsize + status.f_ffree * BLOCK_BYTES

    def _measure_unless_fresh(self, limit: int) -> None:
        """A workspace with many files is walked again only after a while, or once free space has moved."""
        is_settled = abs(self._free() - self.free_at_walk) < NOISE_BYTES < limit - self.tally.size
        self.is_cached = is_settled and time.monotonic() < self.fresh_until
        if self.is_cached or (self._measure_still(self._may_be_full) and not self.tally.has_hidden_files):
            return
        self._measure_paused()

    def _measure(self, break_off: Callable[[], bool] = lambda: False) -> bool:
        started, free, tally = time.monotonic(), self._free(), Tally(self.root)
        for count, _ in enumerate(self._steps(tally), 1):
            if count % ENTRIES_BETWEEN_POLLS == 0 and break_off():
                return False
        if tally.has_hidden_files or tally.is_too_deep:
            # What cannot be seen is taken to be all that the file system has lost since the call began.
            earlier, free_then = self.baseline or (None, 0)
            tally.unseen = (
                max(0, earlier.size + free_then - free - tally.size) if earlier else self.tally.unseen
            )
            tally.size += tally.unseen
            tally.unlinked += tally.unseen
        self.fresh_until = started + FRESH_SECONDS if len(tally.inodes) >= MANY_FILES else 0
        tally.inodes.clear()
        self.tally, self.free_at_walk, self.walked_at = tally, free, time.monotonic()
        self.walk_seconds = self.walked_at - started
        return True

    def _steps(self, tally: Tally) -> Iterator[None]:
        yield from tally.walk()
        for process in self._processes():
            yield from tally.add_held_files(process)

    def _processes(self) -> list[str]:
        spared = ("1", str(os.getpid())) if self.is_inside else ("1",)
        return [f"{self.proc}/{pid}" for pid in os.listdir(self.proc) if pid.isdigit() and pid not in spared]

    def _signal_all(self, number: signal.Signals) -> None:
        if self.first_process:
            self.first_process.send(bytes([number]))
            self.first_process.recv(1)
            return
        if self.is_inside:
            with contextlib.suppress(ProcessLookupError):
                os.kill(-1, number)
            return
        for process in self._processes():
            with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                handle = os.open(process, os.O_RDONLY)
                # Not every build of Python has `signal.pidfd_send_signal`.
                ctypes.CDLL(None).syscall(PIDFD_SEND_SIGNAL, handle, int(number), None, 0)
                os.close(handle)

    def _reading(self) -> object:
        return {
            "bytes": self.tally.size,
            "unlinkedBytes": self.tally.unlinked,
            "isTooDeep": self.tally.is_too_deep,
            "isFinal": self.ceiling is None and not self.is_cached,
        }


def main(root: str, proc: str) -> None:
    if proc == "/proc":
        # It reads as the sandbox's user does, but a signal needs the real or saved user to match.
        os.setresuid(METER_USER, SANDBOX_USER, METER_USER)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    meter = Meter(root, proc)
    unread = b""
    while True:
        if select.select([0], [], [], meter.poll_seconds())[0]:
            if not (received := os.read(0, BLOCK_BYTES)):
                return
            *lines, unread = (unread + received).split(b"\n")
            for request in map(json.loads, lines):
                send(id=request["id"], result=getattr(meter, request["method"])(**request["params"]))
        if meter.ceiling is not None:
            meter.poll()


if __name__ == "__main__":
    main(*sys.argv[1:])
