"""How much the workspace holds, and which files under /data/out a call wrote."""

import os
import shutil
import stat
import time
from typing import NamedTuple

from .channel import Json
from .files import unlock, walk

ROOT = "/data"
_OUT = f"{ROOT}/out"
_BLOCK_BYTES = 4096
_LONGEST_PATH_BYTES = 3800
_CHEAP_SECONDS = 0.002
_FRESH_SECONDS = 10
_DRIFT_BYTES = 4 * 1024 * 1024


class Measure(NamedTuple):
    size: int
    free: int
    good_until: float


_last = Measure(0, 0, 0)
_before: dict[str, tuple[int, int]] = {}


def usage(limit: int) -> int:
    """A workspace with many files is walked again only after a while, or once free space has moved."""
    global _last
    started, free = time.monotonic(), shutil.disk_usage(ROOT).free
    is_settled = abs(free - _last.free) < _DRIFT_BYTES < limit - _last.size
    if not (is_settled and started < _last.good_until):
        size = 0
        for path, status in walk(ROOT):
            size += max(status.st_size, status.st_blocks * 512, _BLOCK_BYTES)
            # What lies deeper cannot be named, so it cannot be measured: the workspace counts as full.
            if len(os.fsencode(path)) > _LONGEST_PATH_BYTES:
                size = max(size, limit + 1)
        is_cheap = time.monotonic() - started < _CHEAP_SECONDS
        _last = Measure(size, free, 0 if is_cheap else started + _FRESH_SECONDS)
    return _last.size


def begin(limit: int) -> int:
    global _before
    unlock(ROOT)
    if not os.path.lexists(_OUT):
        os.makedirs(_OUT, exist_ok=True)
    _before = _outputs()
    return usage(limit)


def end(limit: int) -> Json:
    written = [(path, mark[0]) for path, mark in sorted(_outputs().items()) if _before.get(path) != mark]
    return {"bytes": usage(limit), "written": [{"path": path, "size": size} for path, size in written]}


def _outputs() -> dict[str, tuple[int, int]]:
    if os.path.islink(_OUT):
        return {}
    return {path: (s.st_size, s.st_ctime_ns) for path, s in walk(_OUT) if stat.S_ISREG(s.st_mode)}
