"""What the adapters for agent frameworks share. The gateway words each result for the model."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypedDict
from uuid import uuid4

from anyio import to_thread

from ._async.client import AsyncSkillyard
from ._sync.client import Skillyard
from ._wire import RequestOptions, drop_none

DEFAULT_WAIT_MS = 120_000


class ToolOptions(TypedDict, total=False):
    query: str | None
    """Hands over only the tools that match these words."""
    user: str | None
    session: str | None
    wait_ms: int
    """How long a call may take before the model is told that it has no result yet. Default: two minutes."""
    images: bool
    """False for a provider that takes no images in a tool's result. The model still gets their names."""


class Image(NamedTuple):
    media_type: str
    base64: str


class Result(NamedTuple):
    text: str
    images: list[Image]
    is_error: bool


def _read_turn(turn: Any) -> Result:
    block = turn["messages"][0]["content"][0]
    content, is_error = block["content"], block.get("is_error", False)
    parts: list[Any] = [{"type": "text", "text": content}] if isinstance(content, str) else content
    text = "".join(part["text"] for part in parts if part["type"] == "text")
    sources = [part["source"] for part in parts if part["type"] == "image"]
    for call in turn["calls"]:
        # A result with images never has `is_error`.
        is_error = is_error or call["status"] != "succeeded"
        if call["status"] != "refused" and not call["finishedAt"]:
            text += f' To collect the result, use get_call_result with {{"id":"{call["id"]}"}}.'
    return Result(text, [Image(source["media_type"], source["data"]) for source in sources], is_error)


@dataclass(frozen=True)
class RemoteTool:
    name: str
    description: str
    schema: dict[str, Any]
    options: ToolOptions
    client: Skillyard
    async_client: AsyncSkillyard | None

    def run(self, args: object) -> Result:
        return _read_turn(self.client.request("POST", "/v1/turns", **self._build_turn(args)))

    async def run_async(self, args: object) -> Result:
        if self.async_client is None:
            return await to_thread.run_sync(partial(self.run, args), abandon_on_cancel=True)
        return _read_turn(await self.async_client.request("POST", "/v1/turns", **self._build_turn(args)))

    def _build_turn(self, args: object) -> RequestOptions:
        body = {
            "format": "anthropic",
            "message": [{"type": "tool_use", "id": "call", "name": self.name, "input": args}],
            "waitMs": self.options.get("wait_ms", DEFAULT_WAIT_MS),
            **{name: self.options.get(name) for name in ("user", "session", "images")},
        }
        return {"body": drop_none(body), "idempotency_key": str(uuid4())}


def list_remote_tools(client: Skillyard | AsyncSkillyard | None, options: ToolOptions) -> list[RemoteTool]:
    """Blocks, even with an async client, since frameworks take their tools in a constructor."""
    # A misspelt `user` must not make calls in the tenant's shared workspace.
    for name in options.keys() - ToolOptions.__annotations__.keys():
        raise TypeError(f"{name} is not an option of the tools.")
    async_client = None
    if isinstance(client, AsyncSkillyard):
        async_client = client
        client = Skillyard(
            client.url, "", headers=client._headers, retries=client.retries, http=client._http_options
        )
    client = client or Skillyard()
    query = {"format": "anthropic", "q": options.get("query"), "collect": True}
    return [
        RemoteTool(item["name"], item["description"], item["input_schema"], options, client, async_client)
        for item in client._read_pages("/v1/tools", query=query)
    ]
