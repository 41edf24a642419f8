"""Unbuffered Python drops the rest of a write to a pipe that a signal cuts short, as the meter's pause does.

This is also part of the `sitecustomize` of every Python in a sandbox.
"""

import io
import sys


def complete_writes() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(raw := getattr(stream, "buffer", None), io.FileIO):
            _complete_writes_to(raw)


def _complete_writes_to(raw: io.FileIO) -> None:
    def write(data: bytes) -> int | None:
        done: int | None = io.FileIO.write(raw, data)
        size = memoryview(data).nbytes
        # None means that the descriptor does not block, and is full.
        while done and done < size and (more := io.FileIO.write(raw, memoryview(data).cast("B")[done:])):
            done += more
        return done

    vars(raw)["write"] = write


if __name__ == "sitecustomize":
    complete_writes()
