"""Makes a fork of the guest behave like `python -u script.py`, without the cost of starting Python."""

import atexit
import contextlib
import gc
import io
import linecache
import os
import signal
import site
import sys
import threading
import traceback
import types
from collections.abc import Iterator
from typing import NamedTuple

_NAME = "<code>"
_SCRATCH = "/dev/shm"


class Script(NamedTuple):
    source: str
    path: str


@contextlib.contextmanager
def saved(source: str, cwd: str | None) -> Iterator[Script]:
    """Spawned processes need the script in a file. Code that reads `__file__` finds it beside its data."""
    name = f"script_{os.urandom(4).hex()}.py"
    path = f"{_SCRATCH}/{name}"
    if cwd and "__file__" in source and _save(f"{cwd}/{name}", source):
        path = f"{cwd}/{name}"
    else:
        _save(path, source)
    try:
        yield Script(source, path)
    finally:
        with contextlib.suppress(OSError):
            os.unlink(path)


def _save(path: str, source: str) -> bool:
    try:
        with open(path, "x", encoding="utf-8", errors="backslashreplace") as file:
            file.write(source)
    except OSError:
        return False
    return True


def run(script: Script) -> int:
    source = script.source.removeprefix("\ufeff")
    module = _become_new_interpreter(script.path)
    linecache.cache[_NAME] = (len(source), None, source.splitlines(keepends=True), _NAME)
    code = 0
    try:
        exec(compile(source, _NAME, "exec"), vars(module))
    except SystemExit as leaving:
        if isinstance(leaving.code, int):
            code = leaving.code & 0xFF
        elif leaving.code is not None:
            print(leaving.code, file=sys.stderr)
            code = 1
    except BaseException as error:
        traceback.print_exception(type(error), error, error.__traceback__ and error.__traceback__.tb_next)
        code = 1
    _finish(module)
    return code


def _become_new_interpreter(path: str) -> types.ModuleType:
    def unbuffered(descriptor: int) -> io.TextIOWrapper:
        raw = io.FileIO(descriptor, "w", closefd=False)
        return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)

    sys.stdout, sys.stderr = unbuffered(1), unbuffered(2)
    sys.argv = [path]
    sys.path[0] = os.getcwd()
    _add_user_packages()
    sys.set_asyncgen_hooks(None, None)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__ = path
    return module


def _add_user_packages() -> None:
    """Python looked for them when the guest started, which was without this command's environment."""
    site.USER_BASE = site.USER_SITE = None
    system = [folder for folder in sys.path if folder in site.getsitepackages()]
    sys.path[:] = [folder for folder in sys.path if folder not in system]
    site.addsitedir(site.getusersitepackages())
    sys.path += system


def _finish(module: types.ModuleType) -> None:
    """The parts of Python's own shutdown that programs rely on: threads, exit hooks and unclosed files."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(Exception):
            if stream:
                stream.flush()
    vars(module).clear()
    gc.collect()
