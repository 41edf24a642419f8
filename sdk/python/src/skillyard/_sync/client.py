# Generated from _async/client.py by `npm run docs`. Change that, not this file.
# ruff: noqa: E501, I001, UP028

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from time import monotonic
from typing import Any, Unpack, cast
from uuid import uuid4

from time import sleep

from .. import models
from .._error import SkillyardError, create_error
from .._wire import PASSING_TROUBLE, CallOptions, RequestOptions, address_file, drop_none, jitter
from .routes import Routes

POLL_MS = 25_000
RECONNECT_SECONDS = 0.5
INSTALL_POLL_SECONDS = 1


class Skillyard(Routes):
    """The client. Routes without a method of their own are reached with `get`, `post` and the like."""

    def tools(self, query: str | None = None) -> list[models.ToolListing]:
        return self._read_pages("/v1/tools", query={"q": query})

    def declarations(self, query: str | None = None) -> list[dict[str, str]]:
        """The tools as a program sees them: each `name` with its `declaration` in TypeScript."""
        return self._read_pages("/v1/tools", query={"q": query, "format": "typescript"})

    def call(
        self, tool: str, args: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> models.Call:
        """Waits until the call ends or is held for approval. A failed call is returned, not raised."""
        key = options["idempotency_key"] = options.get("idempotency_key") or str(uuid4())
        call = self.submit(tool, args, wait_ms=POLL_MS, **options)
        try:
            return call if call["status"] == "awaiting_approval" else self.wait(call)
        except SkillyardError as error:
            error.idempotency_key = key
            raise

    def run_code(
        self, code: str, args: Mapping[str, Any] | None = None, **options: Unpack[CallOptions]
    ) -> models.Call:
        """Runs a program, and waits through any approval of its calls. It returned `["data"]["result"]`."""
        return self.call("run_code", drop_none({"code": code, "args": args}), **options)

    def submit(
        self,
        tool: str,
        args: Mapping[str, Any] | None = None,
        *,
        wait_ms: int = 0,
        **options: Unpack[CallOptions],
    ) -> models.Call:
        """Starts a call, and waits at most `wait_ms`."""
        # A misspelt `dry_run` must not make a real call.
        for name in options.keys() - CallOptions.__annotations__.keys():
            raise TypeError(f"{name} is not an option of a call. The tool's arguments go in a dict.")
        body = {
            "tool": tool,
            "args": dict(args or {}),
            "waitMs": wait_ms,
            "user": options.get("user"),
            "session": options.get("session"),
            "timeoutMs": options.get("timeout_ms"),
            "dryRun": options.get("dry_run"),
        }
        key = options.get("idempotency_key") or str(uuid4())
        return self.post(
            "/v1/calls", body=cast(models.CallRequest, drop_none(body)), idempotency_key=key
        )

    def wait(self, call: models.Call | str) -> models.Call:
        """Waits until a call ends, through any approval and through a restart of the gateway."""
        if not isinstance(call, str) and call["finishedAt"]:
            return call
        call_id = call if isinstance(call, str) else call["id"]
        away_since = None
        while True:
            try:
                latest = self.get("/v1/calls/{id}", params={"id": call_id}, query={"waitMs": POLL_MS})
                if latest["finishedAt"]:
                    return latest
                away_since = None
            except SkillyardError as error:
                error.call_id = call_id
                away_since = away_since or monotonic()
                if error.code not in PASSING_TROUBLE or monotonic() - away_since >= self.outage_seconds:
                    raise
                sleep(jitter(RECONNECT_SECONDS))

    def get_call(self, call_id: str) -> models.Call:
        return self.get("/v1/calls/{id}", params={"id": call_id})

    def follow(self, call_id: str) -> Iterator[models.CallEvent]:
        """A call's statuses and output as they happen. Raises if the stream ends before the call does."""
        has_ended = False
        try:
            for event in self.events("/v1/calls/{id}/events", params={"id": call_id}):
                has_ended = has_ended or (event["event"] == "status" and bool(event["data"]["finishedAt"]))
                yield event
            if not has_ended:
                raise create_error(
                    "unreachable", f"The stream of the call {call_id} ended before the call did."
                )
        except SkillyardError as error:
            error.call_id = call_id
            raise

    def cancel(self, call_id: str) -> models.Call:
        return self.post("/v1/calls/{id}/cancel", params={"id": call_id})

    def approve(self, call_id: str, reason: str | None = None) -> models.Call:
        body: models.Review = {"reason": reason} if reason else {}
        return self.post("/v1/calls/{id}/approve", params={"id": call_id}, body=body)

    def reject(self, call_id: str, reason: str | None = None) -> models.Call:
        body: models.Review = {"reason": reason} if reason else {}
        return self.post("/v1/calls/{id}/reject", params={"id": call_id}, body=body)

    def install_skill(
        self,
        skill: models.SkillFiles | bytes | Path,
        *,
        enabled: bool | None = None,
        repeatable: bool | None = None,
    ) -> models.InstallResult:
        """Installs a skill from its files or its archive, and waits through a slow install.

        A switch that is left out stays as it is.
        """
        query = {"enabled": enabled, "repeatable": repeatable}
        reply = self.request("POST", "/v1/skills", body=skill, query=query)
        while reply.get("status") == "installing":
            sleep(INSTALL_POLL_SECONDS)
            reply = self.get("/v1/installations/{id}", params={"id": reply["id"]})
        if "error" in reply:
            raise create_error(reply["error"]["code"], reply["error"]["message"], 422)
        return cast(models.InstallResult, reply.get("skill", reply))

    def put_file(
        self, path: str, content: bytes | str | PathLike[str], *, user: str | None = None
    ) -> models.FileInfo:
        """Writes a workspace file. A `str` is the content itself; a `Path` is a local file to stream."""
        options = address_file(path, user)
        if isinstance(content, str):
            content = content.encode()
        options["body"] = content if isinstance(content, bytes) else Path(content)
        return cast(models.FileInfo, self.request("PUT", "/v1/files/{path}", **options))

    def get_file(self, path: str, *, user: str | None = None) -> bytes:
        return (self._fetch("GET", "/v1/files/{path}", address_file(path, user), stream=False)).content

    def save_file(self, path: str, to: str | PathLike[str], *, user: str | None = None) -> None:
        """Streams a workspace file to a local file."""
        self._save("/v1/files/{path}", address_file(path, user), Path(to))

    def delete_file(self, path: str, *, user: str | None = None) -> None:
        self.request("DELETE", "/v1/files/{path}", **address_file(path, user))

    def download(self, artifact: models.Artifact) -> bytes:
        return (self._fetch("GET", artifact["url"], {}, stream=False)).content

    def save_artifact(self, artifact: models.Artifact, to: str | PathLike[str]) -> None:
        """Streams an artifact to a local file."""
        self._save(artifact["url"], {}, Path(to))

    def _save(self, path: str, options: RequestOptions, to: Path) -> None:
        """A broken download leaves an existing file as it was."""
        partial = to.with_name(f".{uuid4()}.part")
        try:
            with self.send("GET", path, **options) as response:
                with partial.open("wb") as target:
                    for chunk in response.iter_bytes():
                        target.write(chunk)
            partial.replace(to)
        finally:
            partial.unlink(missing_ok=True)
