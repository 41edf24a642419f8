"""Installs the packages in the list that is its argument. Libraries that the sandbox has are not fetched."""

import codecs
import email
import os
import re
import sys
import tomllib
from pathlib import Path

# These are ours to provide.
_FRAMEWORKS = re.compile(rb"^[ \t]*(feral([-_](sdk|ai))?|fliiq)(?![\w-]).*$", re.IGNORECASE | re.MULTILINE)


def _listed(path: Path) -> bytes:
    if path.name == "METADATA":
        lines = email.message_from_bytes(path.read_bytes()).get_all("Requires-Dist", [])
    elif path.name == "pyproject.toml":
        lines = tomllib.loads(path.read_text("utf-8-sig")).get("project", {}).get("dependencies", [])
    else:
        return path.read_bytes().removeprefix(codecs.BOM_UTF8)
    return "\n".join(lines).encode()


def main(path: Path) -> None:
    wanted = _FRAMEWORKS.sub(b"", _listed(path))
    if not wanted.strip():
        return
    # Beside the original, whose lines may name other files.
    filtered = path.with_name(".requirements")
    filtered.write_bytes(wanted)
    options = [
        "--user",
        "--break-system-packages",
        "--no-cache-dir",
        "--no-input",
        "--no-warn-script-location",
    ]
    os.execv(
        sys.executable,
        [sys.executable, "-m", "pip", "install", *options, "--retries=1", "-r", str(filtered)],
    )


main(Path(sys.argv[1]))
