"""Decides when to walk the workspace, and when to pause or kill the sandbox's programs."""

import json
import os
import signal
import time
from collections.abc import Callable, Iterator

from .processes import Processes
from .sockets import Sockets
from .tally import BLOCK_BYTES, Tally

MIB = 1024 * 1024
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
# Files that are deleted elsewhere can hide a write from the free space.
IDLE_CHECK_SECONDS = 2
# Programs that run during this many paused walks in a row are waking themselves.
PAUSE_ATTEMPTS = 5
ENTRIES_BETWEEN_POLLS = 256
# Large, since other tenants' writes count towards it.
MOST_HIDDEN_BYTES = 256 * MIB


def send(**message: object) -> None:
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


class Meter:
    def __init__(self, root: str, processes: Processes) -> None:
        self.root = root
        self.processes = processes
        self.handle = os.open(root, os.O_PATH)
        self.sockets = Sockets(self.handle, processes.network)
        self.ceiling: int | None = None
        self.is_in_use = False
        self.idle_free = 0
        self.idle_checked_at = 0.0
        self.run_times: dict[str, int] = {}
        self.is_cached = False
        self.has_stopped_programs = False
        self.tally = Tally(root)
        self.walked_at = self.walk_seconds = self.fresh_until = 0.0
        self.free_at_walk = 0
        # A size and the free space at a moment when no program was running.
        self.exact = (0, 0)
        # The size and the free space from which hidden files are estimated.
        self.baseline: tuple[int, int] | None = None
        # Their sum at the last measure in which nothing could be hidden.
        self.size_and_free: int | None = None

    def begin(self, limit: int) -> object:
        if not self._has_run_idle():
            # Nothing more is hidden, whatever the file system has lost meanwhile.
            self.baseline = None
        self._measure_unless_fresh(limit)
        self._resume()
        self.exact = self.baseline = (self.tally.size, self._free())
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
        self.idle_free, self.run_times = self._free(), self.processes.read_run_times()
        self.idle_checked_at = time.monotonic()
        if not self.processes.list_folders():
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
        needs_pause = is_due and not self.is_in_use and self._may_have_written_idle()
        if is_due and self.is_in_use:
            size_before = self.tally.size
            self._measure(break_off=self._may_be_full)
            if self.tally.size != size_before:
                # A walk that met the programs at work says little of how they leave the workspace.
                self.fresh_until = 0
            # It can also count too much, so only a paused walk ends a call.
            needs_pause = self._is_full()
        if not (needs_pause or self._may_be_full()):
            return
        self._measure_paused(ends_if_full=True)
        self._kill_if_full()
        if self.is_in_use:
            self._resume()
        elif self.ceiling is not None:
            self.run_times = self.processes.read_run_times()
            send(method="measured_idle", params=self._reading())

    def _may_have_written_idle(self) -> bool:
        """Whether threads have run, which is looked at when free space falls, and now and then."""
        free, now = self._free(), time.monotonic()
        self.idle_free = max(free, self.idle_free)
        if self.idle_free - free <= NOISE_BYTES and now < self.idle_checked_at + IDLE_CHECK_SECONDS:
            return False
        self.idle_free, self.idle_checked_at = free, now
        return self._has_run_idle()

    def _has_run_idle(self) -> bool:
        """A frozen program can have a timer send it SIGCONT. With hidden files, `end` itself stopped it."""
        before, now = self.run_times, self.processes.read_run_times()
        allowed = 0 if self.tally.has_hidden_files else FREEZE_NANOSECONDS
        return now.keys() != before.keys() or sum(now.values()) - sum(before.values()) > allowed

    def _measure_undisturbed(self, break_off: Callable[[], bool] = lambda: False) -> bool:
        """Whether the walk ended with no thread having run, which could have moved files out of its way."""
        before = self.processes.read_run_times()
        # A running thread's time is brought up to date only now and then.
        return (
            self._measure(break_off)
            and not self.processes.is_any_running()
            and self.processes.read_run_times() == before
        )

    def _measure_paused(self, ends_if_full: bool = False) -> None:
        """Leaves the programs stopped, or kills them if they will not stay so."""
        self.has_stopped_programs = True
        for _ in range(PAUSE_ATTEMPTS):
            # Only SIGKILL breaks off a long write, so the size is watched while one goes on.
            was_full = self.processes.stop(
                signal.SIGSTOP, lambda: ends_if_full and self._measure() and self._is_full()
            )
            if was_full or self._measure_undisturbed() or (ends_if_full and self._is_full()):
                break
        else:
            send(method="unstoppable", params={})
            self.processes.stop(signal.SIGKILL)
            self._measure()
        self.exact = (self.tally.size, self.free_at_walk)

    def _resume(self) -> None:
        if self.has_stopped_programs:
            self.has_stopped_programs = False
            self.processes.signal_all(signal.SIGCONT)

    def _is_full(self) -> bool:
        return self.ceiling is not None and self.tally.size > self.ceiling

    def _kill_if_full(self) -> None:
        if self._is_full():
            send(method="full", params=self._reading())
            self.processes.signal_all(signal.SIGKILL)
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
        if self.is_cached or (
            self._measure_undisturbed(self._may_be_full) and not self.tally.has_hidden_files
        ):
            return
        self._measure_paused()

    def _measure(self, break_off: Callable[[], bool] = lambda: False) -> bool:
        started, free, tally = time.monotonic(), self._free(), Tally(self.root)
        sockets = self.sockets.list_bound()
        for count, _ in enumerate(self._steps(tally), 1):
            if count % ENTRIES_BETWEEN_POLLS == 0 and break_off():
                return False
        tally.add_sockets(sockets)
        self._estimate(tally, free, bool(sockets))
        # An estimate adds up each call's loss, so no call's end may be skipped.
        may_cache = len(tally.inodes) >= MANY_FILES and not (sockets or tally.has_hidden_files)
        self.fresh_until = started + FRESH_SECONDS if may_cache else 0
        tally.inodes.clear()
        self.tally, self.free_at_walk, self.walked_at = tally, free, time.monotonic()
        self.walk_seconds = self.walked_at - started
        return True

    def _estimate(self, tally: Tally, free: int, has_sockets: bool) -> None:
        """What cannot be seen is taken to be all that the file system has lost since the call began."""
        is_hiding = tally.has_hidden_files or tally.is_too_deep
        if is_hiding and self.baseline:
            size_then, free_then = self.baseline
            tally.add_unseen(max(0, size_then + free_then - free - tally.size))
        elif is_hiding:
            tally.add_unseen(self.tally.unseen)
        # Any socket could hide folders, and space freed elsewhere can offset one call's loss after another.
        if not (is_hiding or has_sockets) or self.size_and_free is None:
            self.size_and_free = tally.size + free
        elif self.ceiling is not None and self.size_and_free - free > self.ceiling + MOST_HIDDEN_BYTES:
            tally.add_unseen(max(0, self.size_and_free - free - tally.size))

    def _steps(self, tally: Tally) -> Iterator[None]:
        yield from tally.walk()
        for process in self.processes.list_folders():
            yield from tally.add_held_files(process)

    def _reading(self) -> object:
        return {
            "bytes": self.tally.size,
            "unlinkedBytes": self.tally.unlinked,
            "isEstimate": self.tally.unseen > 0,
            "isTooDeep": self.tally.is_too_deep,
            "isFinal": self.ceiling is None and not self.is_cached,
        }
