"""What the sync and the async client share: the parts of requests and replies that need no I/O."""

import json
import random
import re
import warnings
from collections.abc import Mapping
from typing import Any, TypedDict
from urllib.parse import quote

import httpx

from ._error import SkillyardError, create_error

PASSING_TROUBLE = ("unreachable", "unavailable", "too_many_unfinished", "tenant_busy")


class Options(TypedDict, total=False):
    headers: Mapping[str, str]


class KeyedOptions(Options, total=False):
    idempotency_key: str | None


class RequestOptions(KeyedOptions, total=False):
    params: Mapping[str, Any]
    """The values for the path's `{name}` parts."""
    query: Mapping[str, Any]
    body: Any
    """Bytes and files are sent as they are, anything else as JSON."""
    form: Mapping[str, Any]
    """The fields of a multipart upload. Those that are bytes go as files."""


class CallOptions(TypedDict, total=False):
    user: str | None
    session: str | None
    timeout_ms: int | None
    dry_run: bool | None
    idempotency_key: str | None
    """Generated unless given. Give your own to get the same call back after your process restarts."""


def if_unchanged(etag: str | None) -> dict[str, str]:
    """The headers of an edit that must start from this version. None stands for a thing that was absent."""
    return {"if-none-match": "*"} if etag is None else {"if-match": etag}


def drop_none(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def jitter(seconds: float) -> float:
    return seconds * (0.5 + random.random())


def check_options(options: RequestOptions) -> None:
    for name in options.keys() - RequestOptions.__annotations__.keys():
        known = ", ".join(RequestOptions.__annotations__)
        raise TypeError(f"{name} is not an option of a request. The options are {known}.")
    if options.get("form") and options.get("body") is not None:
        raise TypeError("A request takes either body or form.")


def fill_path(template: str, params: Mapping[str, Any]) -> str:
    # A `user` that is dropped here would turn a request about one user into one about the tenant.
    for unused in drop_none(params).keys() - set(re.findall(r"\{(\w+)\}", template)):
        raise create_error(
            "invalid_request", f"{template} has no {{{unused}}}. It may belong in query or body."
        )

    def fill(match: re.Match[str]) -> str:
        name = match[1]
        if params.get(name) in (None, ""):
            raise create_error("invalid_request", f'{template} needs params["{name}"].')
        # A file's path is the only parameter that spans segments.
        return quote(str(params[name]), safe="/" if name == "path" else "")

    path = re.sub(r"\{(\w+)\}", fill, template)
    # A URL resolves these, even escaped, so a name or a file's path could lead to another route.
    if re.search(r"/(\.|%2e){1,2}([/?]|$)", path, re.IGNORECASE):
        raise create_error("invalid_request", f'"." and ".." cannot be part of a path or a name: {path}')
    return "/" + path.lstrip("/")


def address_file(path: str, user: str | None) -> RequestOptions:
    return {"params": {"path": re.sub(r"^/(data/)?", "", path)}, "query": {"user": user}}


def read_error(response: httpx.Response) -> SkillyardError:
    status = response.status_code
    try:
        problem = response.json()
        return create_error(problem.get("code", "http_error"), problem["error"], status, problem)
    except (ValueError, LookupError, AttributeError):
        # Without a problem body, the answer came from a proxy in front of the gateway.
        return create_error("unreachable" if status >= 502 else "http_error", f"HTTP {status}", status)


class EventReader:
    """Reads the gateway's server-sent events. httpx's `iter_lines` would also split at U+2028 inside JSON."""

    def __init__(self) -> None:
        self._rest = b""

    def feed(self, chunk: bytes) -> list[dict[str, Any]]:
        *frames, self._rest = (self._rest + chunk).split(b"\n\n")
        events = [dict(line.split(": ", 1) for line in frame.decode().split("\n")) for frame in frames]
        for event in events:
            if event.get("", "").startswith("warning: "):
                warnings.warn(f"Skillyard {event['']}", stacklevel=2)
        return [{**event, "data": json.loads(event["data"])} for event in events if "data" in event]
