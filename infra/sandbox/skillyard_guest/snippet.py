"""Makes a fork of the guest behave like `python -uc SOURCE`, without the cost of starting Python."""

import atexit
import contextlib
import gc
import io
import linecache
import signal
import sys
import threading
import traceback
import types

_NAME = "<code>"


def run(source: str) -> int:
    module = _become_new_interpreter()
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


def _become_new_interpreter() -> types.ModuleType:
    def unbuffered(descriptor: int) -> io.TextIOWrapper:
        raw = io.FileIO(descriptor, "w", closefd=False)
        return io.TextIOWrapper(raw, "utf-8", "backslashreplace", write_through=True)

    sys.stdout, sys.stderr = unbuffered(1), unbuffered(2)
    sys.path[0] = ""
    sys.set_asyncgen_hooks(None, None)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    return module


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
