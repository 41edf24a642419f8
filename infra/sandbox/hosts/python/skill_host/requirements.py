"""Installs what the skill in the current folder requires. Libraries that the sandbox has are not fetched."""

import email
import os
import re
import sys
import tomllib
from pathlib import Path

# These are ours to provide.
_FRAMEWORKS = re.compile(rb"^[ \t]*(feral([-_](sdk|ai))?|fliiq)(?![\w-]).*$", re.IGNORECASE | re.MULTILINE)


def _listed() -> bytes:
    for path in (Path("requirements.txt"), Path("scripts/requirements.txt")):
        if path.exists():
            return path.read_bytes()
    lines: list[str] = []
    for path in Path().glob("*.dist-info/METADATA"):
        lines += email.message_from_bytes(path.read_bytes()).get_all("Requires-Dist", [])
    for path in Path().glob("pyproject.toml"):
        lines += tomllib.loads(path.read_text("utf-8-sig")).get("project", {}).get("dependencies", [])
    return "\n".join(lines).encode()


def main() -> None:
    wanted = _FRAMEWORKS.sub(b"", _listed())
    if not wanted.strip():
        return
    # Beside the original, whose lines may name other files.
    Path(".requirements").write_bytes(wanted)
    options = [
        "--user",
        "--break-system-packages",
        "--no-cache-dir",
        "--no-input",
        "--no-warn-script-location",
    ]
    os.execv(
        sys.executable,
        [sys.executable, "-m", "pip", "install", *options, "--retries=1", "-r", ".requirements"],
    )


main()
