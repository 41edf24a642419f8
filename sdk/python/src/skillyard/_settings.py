import json
import os
from enum import Enum
from pathlib import Path

DEFAULT_URL = "http://127.0.0.1:9090"


class Unset(Enum):
    UNSET = "unset"


def _read_from_home(path: str) -> str | None:
    file = Path(os.environ.get("SKILLYARD_HOME") or Path.home() / ".skillyard", path)
    return file.read_text("utf-8").strip() if file.exists() else None


def find_gateway(url: str | None, key: str | None | Unset) -> tuple[str, str | None]:
    """The local home's admin key goes only to that home's server, and never stands in for `key=None`."""
    url = url or os.environ.get("SKILLYARD_URL")
    given = key if isinstance(key, str) else os.environ.get("SKILLYARD_KEY")
    if url:
        return url, given
    local_url = json.loads(_read_from_home("server.json") or "{}").get("url")
    if local_url and given is None and key is Unset.UNSET:
        return local_url, _read_from_home("keys/admin")
    return local_url or DEFAULT_URL, given
