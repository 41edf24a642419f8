"""Copies the real workspace, mounted read-only, and later says how the copy has changed."""

import difflib
import filecmp
import itertools
import json
import os
import shutil
import stat

from .channel import Json
from .files import walk
from .workspace import ROOT

_ORIGINAL = "/original"
_MAX_ENTRIES = 20_000
_MAX_LISTED = 1000
_MAX_LIST_BYTES = 256 * 1024
_MAX_DIFFS = 20
_MAX_DIFFED_BYTES = 128 * 1024
_MAX_DIFF_CHARS = 2000
_PAGE_BYTES = 4096

_copied: dict[str, os.stat_result] = {}


def copy(max_bytes: int) -> bool:
    """Says whether all of it fitted. A file that does not is left as zeros, so its removal shows."""
    entries = list(itertools.islice(walk(_ORIGINAL), _MAX_ENTRIES + 1))
    is_whole = len(entries) <= _MAX_ENTRIES
    for source, status in entries:
        target = ROOT + source.removeprefix(_ORIGINAL)
        try:
            if stat.S_ISDIR(status.st_mode):
                os.mkdir(target)
            elif status.st_size + _PAGE_BYTES <= max_bytes:
                shutil.copy2(source, target, follow_symlinks=False)
                max_bytes -= status.st_size + _PAGE_BYTES
            else:
                is_whole = False
                with open(target, "wb") as file:
                    file.truncate(status.st_size)
        except OSError:
            is_whole = False
    os.makedirs(f"{ROOT}/out", exist_ok=True)
    _copied.update(walk(ROOT))
    return is_whole


def changes() -> Json:
    now = dict(walk(ROOT))
    found = {
        "created": [path for path in _leaves(now) if path not in _copied],
        "modified": [path for path in sorted(now) if path in _copied and _differs(path, now[path])],
        "deleted": [path for path in _leaves(_copied) if not os.path.lexists(path) and path != f"{ROOT}/out"],
    }
    listed = {kind: _list(kind, paths) for kind, paths in found.items()}
    return {**listed, "unlisted": sum(len(found[kind]) - len(listed[kind]) for kind in found)}


def _list(kind: str, paths: list[str]) -> list[dict[str, str]]:
    """Each kind has its own room, so that new files cannot hide deletions."""
    listed = []
    room = _MAX_LIST_BYTES
    for index, path in enumerate(paths[:_MAX_LISTED]):
        change = _describe(path, kind, index < _MAX_DIFFS)
        size = len(json.dumps(change))
        if size <= room:
            listed.append(change)
            room -= size
    return listed


def _leaves(entries: dict[str, os.stat_result]) -> list[str]:
    """Files, links and empty folders. Any other folder goes without saying."""
    parents = {os.path.dirname(path) for path in entries}
    return sorted(entries.keys() - parents)


def _original(path: str) -> str:
    return _ORIGINAL + path.removeprefix(ROOT)


def _differs(path: str, now: os.stat_result) -> bool:
    then = _copied[path]
    if now.st_mode != then.st_mode:
        return True
    if stat.S_ISDIR(now.st_mode) or (now.st_ctime_ns, now.st_size) == (then.st_ctime_ns, then.st_size):
        return False
    try:
        if stat.S_ISLNK(now.st_mode):
            return os.readlink(path) != os.readlink(_original(path))
        return not filecmp.cmp(path, _original(path), shallow=False)
    except OSError:
        return True


def _lines(path: str) -> list[str]:
    status = os.lstat(path)
    if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_DIFFED_BYTES:
        raise ValueError("not a small file")
    with open(path, encoding="utf-8") as file:
        text = file.read()
    if "\0" in text:
        raise ValueError("not text")
    return text.splitlines()


def _describe(path: str, kind: str, with_diff: bool) -> dict[str, str]:
    if not with_diff or kind == "deleted":
        return {"path": path}
    try:
        old = _lines(_original(path)) if kind == "modified" else []
        hunks = itertools.islice(difflib.unified_diff(old, _lines(path), n=2, lineterm=""), 2, None)
    except (OSError, ValueError):
        return {"path": path}
    diff = "\n".join(hunks)
    return {"path": path, "diff": diff if len(diff) <= _MAX_DIFF_CHARS else diff[:_MAX_DIFF_CHARS] + "\n..."}
