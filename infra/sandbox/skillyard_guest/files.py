"""File operations for the worker. Each stays within a `root`, wherever symbolic links point."""

import base64
import contextlib
import errno
import os
import re
import shutil
import stat
import time
from collections.abc import Iterator
from typing import BinaryIO

from .channel import Json, Refusal, encode

_CODES = {
    errno.ENOENT: "not_found",
    errno.EACCES: "forbidden",
    errno.EROFS: "forbidden",
    errno.ENOSPC: "too_large",
    errno.ENAMETOOLONG: "invalid_request",
}

_UPLOAD_NAME = re.compile(r"\.upload-[0-9a-f]{16}")
# No transfer lasts longer.
_UPLOAD_SECONDS = 120

_uploads: dict[str, BinaryIO] = {}


@contextlib.contextmanager
def _resolved(root: str, path: str, follow: bool = True) -> Iterator[str]:
    shown = os.path.normpath(os.path.join(root, path))
    try:
        folder, name = os.path.split(shown)
        real = os.path.realpath(shown) if follow else os.path.join(os.path.realpath(folder), name)
        if os.path.commonpath([root, real]) != root:
            raise Refusal("forbidden", f"{shown} leads outside {root}.")
        yield real
    except OSError as error:
        raise Refusal(_CODES.get(error.errno or 0, "conflict"), f"{shown}: {error.strerror}.") from None
    except ValueError:
        raise Refusal("invalid_request", "The path holds a character that no file name can.") from None


def _assert_regular(path: str, status: os.stat_result) -> None:
    if not stat.S_ISREG(status.st_mode):
        kind = "a folder" if stat.S_ISDIR(status.st_mode) else "a special file"
        raise Refusal("conflict", f"{path} is {kind}, not a file.")


def read(root: str, path: str, offset: int, length: int) -> Json:
    with _resolved(root, path) as real:
        _assert_regular(real, status := os.stat(real))
        with open(real, "rb") as file:
            file.seek(offset)
            version = f"{status.st_ino}/{status.st_mtime_ns}"
            return {"data": encode(file.read(length)), "size": status.st_size, "version": version}


def write(root: str, path: str, data: str, last: bool, executable: bool) -> None:
    """Takes a file piece by piece. It appears, whole, with the last one."""
    with _resolved(root, path) as real:
        if path not in _uploads:
            if os.path.exists(real):
                _assert_regular(real, os.stat(real))
            os.makedirs(os.path.dirname(real), exist_ok=True)
            _uploads[path] = open(f"{root}/.upload-{os.urandom(8).hex()}", "xb")  # noqa: SIM115
        upload = _uploads[path]
        upload.write(base64.b64decode(data))
        if last:
            upload.close()
            if executable:
                os.chmod(upload.name, 0o755)
            elif os.path.exists(real):
                shutil.copymode(real, upload.name)
            os.replace(upload.name, real)
            del _uploads[path]


def discard_uploads() -> None:
    while _uploads:
        _, upload = _uploads.popitem()
        with contextlib.suppress(OSError):
            os.unlink(upload.name)
            upload.close()


def discard_abandoned_uploads(root: str) -> None:
    """Removes the uploads of killed sandboxes. A recent one may be another sandbox's, under way."""
    for name in filter(_UPLOAD_NAME.fullmatch, os.listdir(root)):
        with contextlib.suppress(OSError):
            if os.lstat(path := f"{root}/{name}").st_mtime < time.time() - _UPLOAD_SECONDS:
                os.unlink(path)


def size(root: str, path: str) -> int:
    with _resolved(root, path) as real:
        return os.path.getsize(real) if os.path.isfile(real) else 0


def remove(root: str, path: str) -> None:
    with _resolved(root, path, follow=False) as real:
        os.unlink(real)


def walk(root: str) -> Iterator[tuple[str, os.stat_result]]:
    """Everything under a folder, parents first. A folder that was closed to its owner is opened again."""
    folders = [root]
    while folders:
        folder = folders.pop()
        with contextlib.suppress(OSError):
            if not os.access(folder, os.R_OK | os.X_OK):
                os.chmod(folder, os.stat(folder).st_mode | stat.S_IRUSR | stat.S_IXUSR)
            for entry in list(os.scandir(folder)):
                with contextlib.suppress(FileNotFoundError):
                    status = entry.stat(follow_symlinks=False)
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(entry.path)
                    yield entry.path, status


def unlock(folder: str) -> None:
    """Gives a folder's owner back the rights that code may have taken away."""
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(folder, os.stat(folder).st_mode | stat.S_IRWXU)


def empty(folder: str) -> None:
    """Mounts stay, and the folders that lead to them, since bubblewrap's toolchain may be under /tmp."""
    unlock(folder)
    for entry in list(os.scandir(folder)):
        if not entry.is_dir(follow_symlinks=False):
            os.unlink(entry.path)
        elif entry.stat().st_uid == os.getuid() and not os.path.ismount(entry.path):
            empty(entry.path)
            if not os.listdir(entry.path):
                os.rmdir(entry.path)
