"""Prepares a mounted workspace, and finds the files under /data/out that a call wrote."""

import contextlib
import os
import shlex
import shutil
import stat

from . import syscalls
from .channel import Json
from .files import discard_abandoned_uploads, unlock, walk

ROOT = "/data"
_OUT = f"{ROOT}/out"
_PROGRAMS = "/sandbox/.bin"

_before: dict[str, tuple[int, int]] = {}


def confine() -> None:
    """Forbids preallocation. The `fallocate` program goes on working, by writing."""
    syscalls.forbid_preallocation()
    if real := shutil.which("fallocate"):
        os.mkdir(_PROGRAMS)
        with open(script := f"{_PROGRAMS}/fallocate", "w") as file:
            file.write('#!/bin/sh\n{0} "$@" 2>/dev/null || exec {0} --posix "$@"\n'.format(shlex.quote(real)))
        os.chmod(script, 0o755)
        os.environ["PATH"] = f"{_PROGRAMS}:{os.environ['PATH']}"


def begin() -> None:
    global _before
    unlock(ROOT)
    discard_abandoned_uploads(ROOT)
    with contextlib.suppress(FileExistsError):
        os.mkdir(_OUT)
    _before = _outputs()


def written() -> Json:
    outputs = sorted(_outputs().items())
    return [
        {"path": path, "size": size, "version": str(changed_ns)}
        for path, (size, changed_ns) in outputs
        if _before.get(path) != (size, changed_ns)
    ]


def _outputs() -> dict[str, tuple[int, int]]:
    if os.path.islink(_OUT):
        return {}
    return {path: (s.st_size, s.st_ctime_ns) for path, s in walk(_OUT) if stat.S_ISREG(s.st_mode)}
