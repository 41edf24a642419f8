"""Skillyard's tools for Pydantic AI."""

from base64 import b64decode
from typing import Any, Unpack

from pydantic_ai import BinaryContent, Tool
from pydantic_ai.exceptions import ToolFailed

from . import AsyncSkillyard, Skillyard
from ._tools import RemoteTool, ToolOptions, list_remote_tools


def _adapt(tool: RemoteTool) -> Tool[Any]:
    async def invoke(**args: Any) -> object:
        text, images, is_error = await tool.run_async(args)
        if is_error:
            # `ModelRetry` would end the run at a tool's second failure.
            raise ToolFailed(text)
        shown = [BinaryContent(b64decode(data), media_type=kind) for kind, data in images]
        return [text, *shown] if shown else text

    return Tool.from_schema(invoke, tool.name, tool.description, tool.schema)


def skillyard_tools(
    client: Skillyard | AsyncSkillyard | None = None, **options: Unpack[ToolOptions]
) -> list[Tool[Any]]:
    """The key's tools, for `Agent(tools=...)`."""
    return [_adapt(tool) for tool in list_remote_tools(client, options)]
