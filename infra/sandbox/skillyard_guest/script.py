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

from . import streams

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
    inherited = set(sys.modules)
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
    _finish(module, inherited)
    return code


def _become_new_interpreter(path: str) -> types.ModuleType:
    def unbuffered(descriptor: int) -> io.TextIOWrapper:
        raw = io.FileIO(descriptor, "w", closefd=False)
        return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)

    sys.stdout, sys.stderr = unbuffered(1), unbuffered(2)
    streams.complete_writes()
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


def _finish(module: types.ModuleType, inherited: set[str]) -> None:
    """The parts of Python's own shutdown that programs rely on: threads, exit hooks and unclosed files."""
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(Exception):
            if stream:
                stream.flush()
    for namespace in (vars(module), *_own_namespaces(inherited)):
        namespace.clear()
    # The collector may close a file before the buffer above it, and never reaches one that a library holds.
    _flush_files()
    if gc.collect():
        _flush_files()


def _own_namespaces(inherited: set[str]) -> list[dict[str, object]]:
    """Of the modules that the script imported from outside Python's libraries, each before those it uses."""
    return [
        vars(module)
        for name, module in reversed(sys.modules.copy().items())
        if name not in inherited
        and type(module) is types.ModuleType
        and isinstance(path := vars(module).get("__file__"), str)
        and not path.startswith(os.path.dirname(os.__file__))
        and "-packages/" not in path
    ]


def _flush_files() -> None:
    """Not pipes and sockets, on which a daemon thread may be blocked."""
    for file in gc.get_objects():
        if issubclass(type(file), (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)):
            with contextlib.suppress(Exception):
                if file.seekable():
                    file.flush()
