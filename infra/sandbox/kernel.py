"""An IPython kernel. It reads a cell from descriptor 3 and answers on 4; what a cell prints is its output."""

import base64
import importlib
import json
import os
import shutil
import signal
import site
import sys
import traceback
from types import FrameType
from typing import Any

from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

Json = Any  # Whatever JSON can hold.

FIGURES = "/tmp/.figures"
IMAGE_TYPES = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/svg+xml": "svg"}
MAX_ERROR_CHARS = 2000

# A cell's images with their extensions. A figure that is also the last expression is kept once.
images: dict[bytes, str] = {}
# IPython only prints some errors, such as those of `%run` and of drawing a figure.
shown_errors: list[BaseException] = []
is_running = False


def show(formats: dict[str, Json]) -> None:
    for media_type, extension in IMAGE_TYPES.items():
        if image := formats.get(media_type):
            if isinstance(image, str):
                image = image.encode() if extension == "svg" else base64.b64decode(image)
            images[image] = extension
            return
    text = formats.get("text/plain", "")
    # For Markdown and HTML objects the plain form is only the class's name.
    if text.startswith("<IPython.core.display."):
        text = formats.get("text/markdown") or formats.get("text/html") or text
    if text:
        # One write, since each becomes a message to the worker.
        sys.stdout.write(f"{text}\n")


class Publisher(DisplayPublisher):
    def publish(self, data: dict[str, Json], *_: Json, **__: Json) -> None:
        show(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class LastExpression(DisplayHook):
    def write_output_prompt(self) -> None:
        pass

    def write_format_data(self, format_dict: dict[str, Json], md_dict: Json = None) -> None:
        show(format_dict)


def is_from_rich_form(error: BaseException) -> bool:
    """If `_repr_html_` or the like fails, the value is still shown as text."""
    return any(
        frame.f_code.co_name.startswith("_repr_") for frame, _ in traceback.walk_tb(error.__traceback__)
    )


class Shell(InteractiveShell):
    def enable_gui(self, gui: Json = None) -> None:
        pass

    def ask_exit(self) -> None:
        raise SystemExit

    def showtraceback(self, *args: Json, **options: Json) -> None:
        error = sys.exception()
        if error is not None and not is_from_rich_form(error):
            shown_errors.append(error)
        if not isinstance(error, SystemExit):
            super().showtraceback(*args, **options)

    def _showtraceback(self, etype: Json, evalue: Json, stb: Json) -> None:
        print(self.InteractiveTB.stb2text(stb).rstrip(), file=sys.stderr)


def start_shell() -> InteractiveShell:
    config = Config()
    config.HistoryManager.enabled = False
    return Shell.instance(
        config=config,
        colors="nocolor",
        xmode="Plain",
        # The risk check reads a line as a command only if it is marked as one.
        automagic=False,
        # IPython would keep every shown value, so that `del frame` freed nothing.
        cache_size=0,
        displayhook_class=LastExpression,
        display_pub_class=Publisher,
    )


def on_interrupt(_: int, __: FrameType | None) -> None:
    if is_running:
        raise KeyboardInterrupt


def describe(error: BaseException | None) -> Json:
    if error is None or (isinstance(error, SystemExit) and not error.code):
        return None
    message = f"{type(error).__name__}: {error}".removesuffix(": ")[:MAX_ERROR_CHARS]
    return {"message": message, "isMemory": isinstance(error, MemoryError)}


def save_images() -> list[str]:
    shutil.rmtree(FIGURES, ignore_errors=True)
    paths = []
    for number, (image, extension) in enumerate(images.items(), 1):
        os.makedirs(FIGURES, exist_ok=True)
        paths.append(f"{FIGURES}/figure-{number}.{extension}")
        with open(paths[-1], "wb") as file:
            file.write(image)
    images.clear()
    return paths


def run(shell: InteractiveShell, code: str, env: dict[str, str]) -> Json:
    global is_running
    os.environ.update(env)
    # Packages may have been installed since the last cell, by this kernel or by another call.
    importlib.invalidate_caches()
    try:
        is_running = True
        result = shell.run_cell(code, store_history=True)  # type: ignore[no-untyped-call]
        is_running = False
        error = result.error_before_exec or result.error_in_exec or next(iter(shown_errors), None)
    except KeyboardInterrupt as interrupt:
        is_running = False
        error = interrupt
    for name in env:
        os.environ.pop(name, None)
    # The traceback would keep the failed cell's variables in memory.
    shown_errors.clear()
    sys.last_traceback = sys.last_value = sys.last_exc = shell.last_execution_result = None  # type: ignore[assignment]
    return {"error": describe(error), "figures": save_images()}


def main() -> None:
    signal.signal(signal.SIGINT, on_interrupt)
    # Python leaves the folder out if it does not exist yet.
    if (packages := site.getusersitepackages()) not in sys.path:
        sys.path.insert(min(map(sys.path.index, set(site.getsitepackages()) & set(sys.path))), packages)
    shell = start_shell()
    sys.path.insert(0, "")
    kernel = os.getpid()
    with open(3, "rb") as requests, open(4, "w") as replies:
        for descriptor in (3, 4):
            os.set_inheritable(descriptor, False)
        for line in requests:
            reply = run(shell, **json.loads(line))
            # A cell's `os.fork` returns here twice.
            if os.getpid() != kernel:
                os._exit(0)
            print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
